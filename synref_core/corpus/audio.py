"""Audio files to 16 kHz mono samples, and back."""

import math
from pathlib import Path

import numpy as np
import soundfile
import soxr

from synref_core.corpus.decoding import open_audio
from synref_core.corpus.silence import sounding
from synref_core.errors import UtteranceError
from synref_core.paths import replacing

SAMPLE_RATE = 16_000
HOP = 160  # samples in the 10 ms frame step that every contour uses
FRAME_RATE = SAMPLE_RATE // HOP

MIN_SECONDS, MAX_SECONDS = 0.2, 600  # of an utterance; a file of segments may be any length
MIN_RATE, MAX_RATE = 8_000, 384_000
MAX_SAMPLES = MAX_SECONDS * 192_000 * 2  # over all channels, which bounds the memory
END_TOLERANCE = 0.05  # seconds by which a segment may overrun its file, as rounded times do
SILENCE = 1e-4  # a peak of -80 dB, or three steps of 16-bit audio
FULL_SCALE = 32767 / 32768


def read_audio(
    path: str | Path,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
) -> np.ndarray:
    """Return float32 samples of shape `(n_samples,)` from `start` to `end` seconds.

    Channels are averaged unless one is named, from 1 up. The result lies within 16-bit full scale.
    Audio that is missing, damaged, silent or outside the limits above raises `UtteranceError`.
    """
    return _at_16_khz(*_read(path, start, end, channel))


def read_sound(
    path: str | Path,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`read_audio` without its digital silence, and the seconds that are kept, `(n, 2)`."""
    samples, rate = _read(path, start, end, channel)
    kept = sounding(samples, rate)
    if np.diff(kept).sum() < MIN_SECONDS * rate:
        raise UtteranceError(
            "audio", f"too short: under {MIN_SECONDS} s of it is not digital silence"
        )
    return _at_16_khz(np.concatenate([samples[slice(*span)] for span in kept]), rate), kept / rate


def duration(path: str | Path) -> float:
    """Return the file's length in seconds, from its header."""
    with open_audio(path) as file:
        return file.frames / file.rate


def write_audio(path: str | Path, samples: np.ndarray) -> None:
    """Write 16 kHz mono samples as 16-bit WAV or FLAC, by the name's extension."""
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        soundfile.write(file, to_pcm(samples), SAMPLE_RATE, "PCM_16")


def resample(samples: np.ndarray, rate: float) -> np.ndarray:
    if rate != SAMPLE_RATE:
        n_samples = math.ceil(len(samples) * (SAMPLE_RATE / rate))  # soxr may round down
        samples = np.append(soxr.resample(samples, rate, SAMPLE_RATE), 0)[:n_samples]
    return samples.astype(np.float32)


def to_pcm(samples: np.ndarray) -> np.ndarray:
    """Round to int16. Full scale is held at the limit, where a plain cast would wrap round."""
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def _read(
    path: str | Path, start: float | None, end: float | None, channel: int | None
) -> tuple[np.ndarray, int]:
    with open_audio(path) as file:
        first, last = _span(file.frames, file.rate, start, end)
        if (last - first) * file.channels > MAX_SAMPLES:
            raise UtteranceError("audio", f"{file.channels} channels are too many; save it as mono")
        if channel is not None and not 1 <= channel <= file.channels:
            raise UtteranceError("audio", f"no channel {channel}: the file has {file.channels}")
        channels = file.read(first, last)
    return _mix(channels if channel is None else channels[:, [channel - 1]]), file.rate


def _at_16_khz(samples: np.ndarray, rate: int) -> np.ndarray:
    return resample(samples, rate).clip(-1, FULL_SCALE)  # resampling overshoots on clipped audio


def _span(frames: int, rate: int, start: float | None, end: float | None) -> tuple[int, int]:
    """Return the first frame and the one after the last, if they are within the limits."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise UtteranceError(
            "audio", f"the sample rate is {rate} Hz, outside {MIN_RATE} to {MAX_RATE} Hz"
        )
    if not frames:
        raise UtteranceError("audio", "the file holds no samples")
    length = frames / rate
    start, end = start or 0, length if end is None else end
    if not 0 <= start < min(end, length) or end > length + END_TOLERANCE:
        raise UtteranceError(
            "audio",
            f"{start:.10g} to {end:.10g} s is not within the file, which lasts {length:.10g} s",
        )
    first, last = round(start * rate), min(round(end * rate), frames)
    seconds = (last - first) / rate
    if seconds < MIN_SECONDS:
        raise UtteranceError("audio", f"too short: {seconds:.10g} s, under {MIN_SECONDS} s")
    if seconds > MAX_SECONDS:
        raise UtteranceError(
            "audio",
            f"too long: {seconds:.10g} s, over {MAX_SECONDS} s; "
            "cut it into utterances, or give `start` and `end` in a manifest",
        )
    return first, last


def _mix(channels: np.ndarray) -> np.ndarray:
    """Average `(n_samples, n_channels)` to mono, turned down if it passes full scale."""
    if not np.isfinite(channels).all():
        raise UtteranceError("audio", "some samples are NaN or infinite; export the file again")
    samples = channels.mean(axis=1)
    swing = np.ptp(channels, axis=0)
    if swing.max() < 2 * SILENCE:
        raise UtteranceError("audio", "the audio is silent")
    if np.ptp(samples) < 0.1 * swing.mean():
        raise UtteranceError("audio", "the channels cancel each other; save just one of them")
    return samples / max(1, np.abs(samples).max())
