"""Audio in memory. It is saved without loss, and from there takes the same path as any file."""

import atexit
import shutil
import uuid
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import wavfile

from synref_core.corpus.audio import MAX_RATE, MIN_RATE
from synref_core.errors import SynrefError
from synref_core.fingerprint import digest
from synref_core.paths import cache_folder, replacing

MAX_CHANNELS = 8  # more rows than this are recordings stacked for a batch
_HEADROOM = 16  # times full scale, which no float audio passes
_PROCESS = uuid.uuid4().hex


def is_samples(thing: Any) -> bool:
    """Whether this is an array of numbers, a tensor, or a list of numbers."""
    if isinstance(thing, list | tuple):
        return bool(thing) and isinstance(thing[0], Real) and isinstance(thing[-1], Real)
    kind = getattr(getattr(thing, "dtype", None), "kind", "f")  # a tensor's has none
    return getattr(thing, "ndim", 0) > 0 and kind in "iufcb"


def in_memory(thing: Any) -> bool:
    """Whether this is one recording's samples, with their rate or without."""
    if isinstance(thing, Mapping):
        return "array" in thing
    is_pair = isinstance(thing, list | tuple) and len(thing) == 2 and any(map(_is_rate, thing))
    return is_samples(thing) or (is_pair and not any(isinstance(one, str | Path) for one in thing))


def array_name(number: int, count: int) -> str:
    """Names that sort in the order given."""
    return f"array {number:0{len(str(count))}}"


def as_file(recording: Any, name: str) -> Path:
    """A WAV file of `(samples, rate)` or `(rate, samples)`, which lasts as long as the process."""
    if isinstance(recording, Mapping):  # as the `datasets` library gives it
        recording = recording["array"], recording.get("sampling_rate")
    if is_samples(recording) or not any(map(_is_rate, recording)):
        raise SynrefError(f"{name} has no sample rate. Give it as (samples, rate).")
    given, rate = recording if _is_rate(recording[1]) else recording[::-1]
    if not MIN_RATE <= rate <= MAX_RATE or rate % 1:
        raise SynrefError(
            f"{name} has the sample rate {rate}. "
            f"It must be a whole number of Hz from {MIN_RATE} to {MAX_RATE}."
        )
    samples = _full_scale(_frames(given, name), name)
    # In the cache, which a cluster's workers share.
    folder = cache_folder() / "arrays" / _PROCESS
    if not folder.exists():
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = folder / f"{digest(samples, int(rate))}.wav"
    if not path.exists():
        with replacing(path) as scratch:
            wavfile.write(scratch, int(rate), samples)  # libsndfile would stamp it with the time
    return path


def _is_rate(thing: Any) -> bool:
    is_scalar = isinstance(thing, np.ndarray) and thing.ndim == 0  # as an .npz file holds it
    return isinstance(thing.item() if is_scalar else thing, Real)


def _frames(given: Any, name: str) -> np.ndarray:
    """`(n_samples, n_channels)`, from either order of the two."""
    if isinstance(given, list | tuple) and not is_samples(given):
        raise SynrefError(f"{name} is a list. Give a list of (samples, rate), one for each.")
    try:
        samples = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:  # such as a tensor on a GPU
        raise SynrefError(f"{name} is not an array of samples: {error}") from error
    if samples.dtype.kind not in "iuf":
        raise SynrefError(f"{name} holds {samples.dtype}, where samples are floats or integers.")
    if not samples.size:
        raise SynrefError(f"{name} holds no samples.")
    shape, samples = samples.shape, np.atleast_2d(samples.squeeze())
    if samples.ndim > 2 or min(samples.shape) > MAX_CHANNELS:
        raise SynrefError(
            f"{name} has the shape {shape}, which is not one recording in up to {MAX_CHANNELS} "
            "channels. Give several recordings as a list of (samples, rate)."
        )
    return samples.T if samples.shape[0] < samples.shape[1] else samples


def _full_scale(samples: np.ndarray, name: str) -> np.ndarray:
    """Float32 from -1 to 1, as soundfile reads each kind of WAV. Level is a cue, so it is kept."""
    kind = samples.dtype.newbyteorder("=")
    if kind in (np.int8, np.uint8, np.int16, np.int32):
        half = np.float32(2 ** (8 * kind.itemsize - 1))
        return samples.astype(np.float32) / half - np.float32(kind == np.uint8)
    samples = samples.astype(np.float32)
    peak = np.abs(samples).max()
    if kind.kind == "f" and not _HEADROOM < peak < np.inf:
        return samples
    if kind.kind != "u" and peak <= 2**15 and not (samples % 1).any():  # int16, cast
        return samples / np.float32(2**15)
    raise SynrefError(
        f"{name} holds {kind} that reach {peak:.6g}, so its full scale is not known. "
        "Give floats from -1 to 1, or int16."
    )
