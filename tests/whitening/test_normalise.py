import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.whitening.normalise import SCHEMES, Normaliser, global_covariance, normalise


def test_a_case_solved_on_paper():
    # Two voices at (3, 5) -+ (2, 2) have covariance [[4, 4], [4, 4]]. Half of it and half of 2 I
    # is [[3, 2], [2, 3]]: eigenvalue 5 along (1, 1) / sqrt 2, and 1 along (1, -1) / sqrt 2.
    # The recording lies (3, 1) from the mean, which projects to 4 / sqrt 2 and 2 / sqrt 2.
    references = np.array([[1.0, 3], [5, 7]])[..., None]
    normaliser = Normaliser(np.array([[6.0], [6]]), references, 2 * np.eye(2)[None], alpha=0.5)
    along, across = 4 / np.sqrt(2 * 5), 2 / np.sqrt(2)
    np.testing.assert_allclose(normaliser.whitening().ravel(), [along, across])
    np.testing.assert_allclose(
        normaliser.zca().ravel(), np.array([along + across, along - across]) / np.sqrt(2)
    )
    np.testing.assert_allclose(normaliser.scaling().ravel(), np.array([3, 1]) / np.sqrt(3))
    np.testing.assert_allclose(normaliser.subtraction().ravel(), [3, 1])


@given(st.integers(1, 12), st.integers(0, 1000))
def test_a_whitened_window_is_as_long_as_the_mahalanobis_distance(n_voices, seed):
    random = np.random.default_rng(seed)
    references, recording = random.normal(size=(n_voices, 23, 2)), random.normal(size=(23, 2))
    normaliser = Normaliser(recording, references, np.stack([np.eye(10)] * 2), alpha=0.9)
    family = references[:, 10:20, 1]
    covariance = 0.9 * np.cov(family, rowvar=False, bias=True) if n_voices > 1 else 0
    residual = recording[10:20, 1] - family.mean(axis=0)
    distance = residual @ np.linalg.solve(covariance + 0.1 * np.eye(10), residual)
    for values in (normaliser.whitening(), normaliser.zca()):
        assert values.shape == recording.shape
        assert np.sum(values[10:20, 1] ** 2) == pytest.approx(distance)


def test_disagreeing_on_voicing_is_not_a_leap_in_pitch():
    recording, references = np.full((30, 65), 150.0), np.full((3, 30, 65), 100.0)
    recording[5:10, 0] = references[0, 12:20, 0] = 0
    results = normalise(recording, references, np.tile(np.eye(10), (65, 1, 1)), 0.9)
    np.testing.assert_allclose(results["subtraction"][:, 0], np.where(recording[:, 0] > 0, 50, 0))
    assert all(np.isfinite(results[scheme]).all() for scheme in SCHEMES)


def test_the_global_covariance_of_random_walks():
    steps = np.random.default_rng(0).normal(size=(4000, 4, 65))
    found = global_covariance(list(steps.cumsum(axis=1)), width=4, n_windows=10_000, seed=0)
    np.testing.assert_allclose(found[30], np.minimum.outer(*[np.arange(1, 5)] * 2), rtol=0.12)


def test_unvoiced_frames_and_the_last_window_on_paper():
    # Every window has covariance [[3, 2, 2], [2, 3, 2], [2, 2, 3]], and pitch lies 4 above the
    # voices'. Three frames give 4 * 3 / sqrt 3 along (1, 1, 1) / sqrt 3, whose eigenvalue is 7.
    # Two frames give 4 * 2 / sqrt 2 with eigenvalue 5, and one gives 4 with eigenvalue 3.
    recording, references = np.full((10, 65), 104.0), np.full((2, 10, 65), 100.0)
    recording[[3, 6, 7], 0] = 0
    prior = np.tile(2 + np.eye(3), (65, 1, 1))
    found = normalise(recording, references, prior, alpha=0, schemes=["whitening"])["whitening"]
    three, two, one = 12 / np.sqrt(3 * 7), 8 / np.sqrt(2 * 5), 4 / np.sqrt(3)
    np.testing.assert_allclose(found[:, 0], [three, 0, 0, 0, two, 0, 0, 0, one, one], atol=1e-9)
    np.testing.assert_allclose(found[:, 9], [three, 0, 0] * 3 + [one], atol=1e-9)


@given(st.integers(0, 1000))
def test_a_partly_voiced_window_keeps_the_distance_of_its_voiced_frames(seed):
    random = np.random.default_rng(seed)
    references, recording = random.normal(size=(4, 10, 1)), random.normal(size=(10, 1))
    voiced = random.random(10) < 0.6
    normaliser = Normaliser(recording, references, np.eye(10)[None], 0.9, voiced[:, None])
    family = references[:, voiced, 0]
    spread, residual = family - family.mean(axis=0), recording[voiced, 0] - family.mean(axis=0)
    covariance = 0.9 * spread.T @ spread / 4 + 0.1 * np.eye(voiced.sum())
    whitened = normaliser.whitening()[:, 0]
    assert np.sum(whitened**2) == pytest.approx(residual @ np.linalg.solve(covariance, residual))
    assert not whitened[~voiced].any()
