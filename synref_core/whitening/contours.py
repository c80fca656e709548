"""The contours of a recording and of its aligned references, through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cachetools
import numpy as np

from synref_core import cache
from synref_core.corpus.audio import FRAME_RATE
from synref_core.corpus.utterance import Utterance
from synref_core.references.family import Family, build_family
from synref_core.references.speech import Speech
from synref_core.references.voices import Voice
from synref_core.references.warp import relative_rate
from synref_core.whitening import smile

_LIBRARIES = ("opensmile", "pocketsphinx", "praat-parselmouth", "piper-tts")


@dataclass
class Contrast:
    """A recording and its references on one grid of 10 ms frames."""

    recording: np.ndarray  # (n_frames, 65)
    references: np.ndarray  # (n_voices, n_frames, 65)
    rate: np.ndarray  # (n_frames,): see `relative_rate`
    spans: np.ndarray  # (n_words, 2): each word's first and end frame
    durations: np.ndarray  # (n_voices, n_words): frames that each voice took for each word


def recording_key(utterance: Utterance) -> tuple:
    return utterance.audio_key(), cache.versions("opensmile", "soxr")


def contrast_key(utterance: Utterance, voices: Sequence[Voice], warp: str) -> tuple:
    engines = [(v.id, v.version) for v in voices if v.language == utterance.language]
    said = utterance.words or utterance.text, utterance.language
    return recording_key(utterance), said, engines, warp, cache.versions(*_LIBRARIES)


def recording_contours(utterance: Utterance) -> np.ndarray:
    return cache.cached_array(
        "contours", recording_key(utterance), lambda: smile.contours(utterance.audio())
    )


def contrast_contours(utterance: Utterance, voices: Sequence[Voice], warp: str) -> Contrast:
    recording = recording_contours(utterance)
    arrays = cache.cached(
        "references",
        contrast_key(utterance, voices, warp),
        lambda: reference_arrays(build_family(utterance, voices), warp, len(recording)),
    )
    return Contrast(recording, **arrays)


def reference_arrays(family: Family, warp: str, n_frames: int) -> cache.Arrays:
    """The fields of a `Contrast` that come from the family.

    `waveform` measures the warped audio, as LB19 does. `frames` warps the voices' own contours.
    """
    if warp == "waveform":
        references = [smile.contours(family.aligned_audio(i)) for i in range(len(family.speech))]
    else:
        references = [
            warp_frames(speech_contours(speech), path, n_frames)
            for speech, path in zip(family.speech, family.warps, strict=True)
        ]
    return {
        "references": np.stack(references),
        "rate": relative_rate(family.warps)[:n_frames],
        "spans": np.minimum(family.spans, [n_frames - 1, n_frames]),
        "durations": np.array([np.diff(speech.spans).ravel() for speech in family.speech]),
    }


@cachetools.cached(WeakKeyDictionary(), key=lambda speech: speech)
def speech_contours(speech: Speech) -> np.ndarray:
    return smile.contours(speech.audio)


def spoken_part(spans: np.ndarray, n_frames: int) -> slice:
    """From the first word to the last, and long enough to summarise."""
    first = min(spans[0, 0], n_frames - smile.MIN_FRAMES)
    return slice(first, max(spans[-1, 1], first + smile.MIN_FRAMES))


def warp_frames(contours: np.ndarray, warp: np.ndarray, n_frames: int) -> np.ndarray:
    """Take for each frame the nearest one along `warp`; in pauses, the voice's closing silence."""
    middles = np.append(warp.mean(axis=1), np.nan)
    warped = np.empty((n_frames, contours.shape[1]), contours.dtype)
    for centre in np.unique(smile.WINDOW_CENTRES):
        ahead = round(centre * FRAME_RATE)  # a frame describes the audio this far after its start
        source = middles[np.minimum(np.arange(n_frames) + ahead, len(warp))] - 0.5 - ahead
        rows = np.nan_to_num(np.rint(source), nan=len(contours)).clip(0, len(contours) - 1)
        columns = centre == smile.WINDOW_CENTRES
        warped[:, columns] = contours[rows.astype(int)][:, columns]
    return warped
