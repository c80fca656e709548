import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from synref_core.supervectors.mixture import (
    ADDED_VARIANCE,
    Mixture,
    Supervector,
    adapt_means,
    refine,
    supervectors,
    train_ubm,
)

UBM = Mixture(
    np.array([0.2, 0.3, 0.5]),
    np.array([[-1.0, 0], [1, 1], [0, -2]]),
    np.array([[1.0, 2], [0.5, 1], [3, 0.3]]),
)


def test_map_adaptation_on_a_case_solved_by_hand():
    # Both frames fall to the first Gaussian: (1 + 3 + 6 * 0) / (2 + 6). The other keeps its mean.
    ubm = Mixture(np.array([0.2, 0.8]), np.array([[0.0], [100]]), np.array([[4.0], [1]]))
    clips = [np.array([[1.0], [3]])]
    assert supervectors(ubm, clips, 6)[0] == pytest.approx([0.5, 100])
    scaled = [0.5 * (0.2 / 4) ** 0.5, 100 * 0.8**0.5]
    assert supervectors(ubm, clips, 6, scaled=True)[0] == pytest.approx(scaled)


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=6), st.floats(0.1, 50))
def test_map_adaptation_agrees_with_the_textbook_formula(lengths, relevance):
    rng = np.random.default_rng(0)
    clips = [rng.normal(size=(length, 2)) for length in lengths]
    for clip, means in zip(clips, adapt_means(UBM, clips, relevance), strict=True):
        joint = UBM.weights * norm.pdf(clip[:, None], UBM.means, UBM.variances**0.5).prod(axis=2)
        shares = joint / joint.sum(axis=1, keepdims=True)
        counts = shares.sum(axis=0)[:, None]
        alpha = counts / (counts + relevance)
        assert means == pytest.approx(alpha * (shares.T @ clip) / counts + (1 - alpha) * UBM.means)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_agrees_with_scikit_learn():
    frames = np.random.default_rng(0).normal(size=(5000, 2))
    start = {"weights_init": UBM[0], "means_init": UBM[1], "precisions_init": 1 / UBM[2]}
    theirs = GaussianMixture(
        3, covariance_type="diag", tol=0, reg_covar=ADDED_VARIANCE, max_iter=7, **start
    ).fit(frames)
    expected = (theirs.weights_, theirs.means_, theirs.covariances_)
    for ours, answer in zip(refine(UBM, frames, 7), expected, strict=True):
        assert ours == pytest.approx(answer)


def test_the_ubm_finds_planted_clusters_in_streams_of_unlike_scale():
    centres = np.array([[-30, 4.6], [-30, 5.4], [-10, 4.6], [-10, 5.4]])
    frames = np.random.default_rng(0).normal(centres.repeat(500, axis=0), [2, 0.05])
    ubm = train_ubm(frames, 4)
    assert np.array(sorted(map(tuple, ubm.means / [10, 1]), key=np.sum)) == pytest.approx(
        centres / [10, 1], abs=0.05
    )
    assert ubm.weights == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("mixtures", [1, 5, 64])
def test_three_constant_frames_still_give_finite_supervectors(mixtures):
    vectors = Supervector(mixtures).fit([np.ones((3, 4))]).transform([np.full((2, 4), 900.0)])
    assert vectors.shape == (1, 4 * mixtures)
    assert np.isfinite(vectors).all()


def test_in_a_pipeline_it_sees_a_correlation_that_no_single_stream_shows():
    rng, signs = np.random.default_rng(0), [1, -1] * 20
    clips = [rng.multivariate_normal([0, 0], [[1, 0.9 * s], [0.9 * s, 1]], 80) for s in signs]
    model = make_pipeline(Supervector(8, relevance=4, scaled=True), LinearSVC())
    assert cross_val_score(model, clips, signs, cv=2).mean() > 0.95
