"""One level and one noise floor for all synthetic speech."""

import numpy as np

from synref_core.corpus.audio import HOP

SPEECH_RMS = 10 ** (-26 / 20)
FLOOR_RMS = 10 ** (-70 / 20)


def set_level(samples: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Scale so that the words, given as spans of frames, are 26 dB below full scale."""
    spoken = np.concatenate([samples[first * HOP : end * HOP] for first, end in spans])
    return samples * np.float32(SPEECH_RMS / np.sqrt(np.mean(spoken**2) + 1e-12))


def add_floor(samples: np.ndarray, seed: int = 0) -> np.ndarray:
    """Add faint noise: digital silence has no spectrum, and openSMILE gives it arbitrary values."""
    noise = np.random.default_rng(seed).standard_normal(len(samples), np.float32)
    return samples + np.float32(FLOOR_RMS) * noise
