import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.features.normalise import SCHEMES, Normaliser, global_covariance, normalise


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
