"""Audio files to 16 kHz mono samples."""

from pathlib import Path

import librosa
import numpy as np
import soundfile

SAMPLE_RATE = 16_000
HOP = 160  # samples in the 10 ms frame step that every contour uses
FRAME_RATE = SAMPLE_RATE // HOP


def read_audio(
    path: str | Path, start: float | None = None, end: float | None = None
) -> np.ndarray:
    """Return float32 samples of shape `(n_samples,)` from `start` to `end` seconds."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    first = 0 if start is None else round(start * rate)
    last = None if end is None else round(end * rate)
    return resample(samples[first:last].mean(axis=1), rate)


def resample(samples: np.ndarray, rate: float) -> np.ndarray:
    if rate != SAMPLE_RATE:
        samples = librosa.resample(samples, orig_sr=rate, target_sr=SAMPLE_RATE)
    return samples.astype(np.float32)


def to_pcm(samples: np.ndarray) -> np.ndarray:
    """Round to int16. Full scale is held at the limit, where a plain cast would wrap round."""
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
