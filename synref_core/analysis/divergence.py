"""The J-divergence between binned features, and LB19's ratios of it (Eq. 1 to 5)."""

import numpy as np

PSEUDOCOUNT = 0.5  # in every bin, so that an empty one leaves J finite
R1_LIMIT, R2_RANGE = 1.1, (0.9, 1.1)
GROUPS = ("energy", "F0", "voice quality", "spectral", "MFCC", "RASTA")
_GROUP_BY_PREFIX = {
    "F0final": "F0",
    "audSpec_Rfilt": "RASTA",
    "mfcc": "MFCC",
    "pcm_fftMag": "spectral",
    **dict.fromkeys(("audspec", "pcm_RMS", "pcm_zcr"), "energy"),
    **dict.fromkeys(("voicing", "jitter", "shimmer", "logHNR"), "voice quality"),
}


def feature_groups(names: list[str]) -> np.ndarray:
    return np.array(
        [next(v for k, v in _GROUP_BY_PREFIX.items() if name.startswith(k)) for name in names]
    )


def histograms(bins: np.ndarray, k: int) -> np.ndarray:
    """Count `(n_rows, n_features)` bin numbers into `(k, n_features)`."""
    return np.stack([np.count_nonzero(bins == number, axis=0) for number in range(k)])


def j_divergence(counts: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Eq. 1 in nats, for histograms of shape `(..., k, n_features)`."""
    p, q = counts + PSEUDOCOUNT, other + PSEUDOCOUNT
    p, q = p / p.sum(axis=-2, keepdims=True), q / q.sum(axis=-2, keepdims=True)
    return ((p - q) * np.log(p / q)).sum(axis=-2) / 2


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Infinite where only the denominator is 0, and NaN, for undefined, where both are."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return numerator / denominator


def passes_r1(r1: np.ndarray) -> np.ndarray:
    return r1 < R1_LIMIT


def passes_r2(r2: np.ndarray) -> np.ndarray:
    return (r2 > R2_RANGE[0]) & (r2 < R2_RANGE[1])


def passes_r3(r3: np.ndarray) -> np.ndarray:
    return r3 > 1
