"""A UBM and MAP-adapted supervectors: scikit-learn clip by clip, against ours.

Both train on the same frames, from the same splits and for the same number of iterations, so
`np.allclose(plain(streams), ours(streams), atol=1e-6)` holds. `streams` is a list of clips, as in
the block of `synref_core.supervectors.prosody.prosody_blocks`.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

from synref_core.supervectors.mixture import (
    ADDED_VARIANCE,
    ITERATIONS,
    MAX_FRAMES,
    Mixture,
    Supervector,
)

MIXTURES, RELEVANCE = 32, 16


def plain(streams: list[np.ndarray]) -> np.ndarray:
    frames = np.vstack(streams)
    frames = frames[:: -(-len(frames) // MAX_FRAMES)]
    scaler = StandardScaler().fit(frames)
    frames, d = scaler.transform(frames), frames.shape[1]
    ubm = Mixture(np.ones(1), np.zeros((1, d)), np.ones((1, d)))
    while len(ubm.weights) < MIXTURES:
        ubm = ubm.split(MIXTURES)
        model = GaussianMixture(
            len(ubm.weights),
            covariance_type="diag",
            tol=0,
            reg_covar=ADDED_VARIANCE,
            max_iter=ITERATIONS,
            weights_init=ubm.weights,
            means_init=ubm.means,
            precisions_init=1 / ubm.variances,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(frames)
        ubm = Mixture(model.weights_, model.means_, model.covariances_)

    supervectors = []
    for clip in streams:
        standard = (clip - scaler.mean_) / scaler.scale_
        shares = model.predict_proba(standard)
        counts = shares.sum(axis=0)[:, None]
        means = (shares.T @ standard + RELEVANCE * ubm.means) / (counts + RELEVANCE)
        supervectors.append((means * scaler.scale_ + scaler.mean_).ravel())
    return np.array(supervectors)


def ours(streams: list[np.ndarray]) -> np.ndarray:
    return Supervector(MIXTURES, RELEVANCE).fit_transform(streams)
