"""The blocks of features that the `enhanced` and `neural` systems use.

The references serve twice. *Unaligned*, they are summarised just as the recording is, which says
what the words alone do to each feature (`expected:<block>`). *Aligned*, they give the blocks
`agreement`, `residual` and `timing`.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from synref_core import cache
from synref_core.corpus.audio import HOP
from synref_core.corpus.utterance import Utterance
from synref_core.references.family import build_family, sentence_of, spans_of, timed_words
from synref_core.references.speech import Speech, speak
from synref_core.references.voices import Sentence, Voice, in_language
from synref_core.supervectors.prosody import prosody_track, track_prosody
from synref_core.systems import summaries
from synref_core.whitening import smile
from synref_core.whitening.contours import (
    Contrast,
    contrast_key,
    recording_contours,
    recording_key,
    reference_arrays,
    spoken_part,
)
from synref_core.whitening.features import baseline_features

EXPECTED = "expected:"
ALIGNED = ("agreement", "residual", "timing")
_SPEECH_LEVEL = 0.35  # the share of the range of loudness that speech exceeds
_MARGIN = 35  # frames of quiet on each side of a voice's words
_REFERENCE_GAIN = 0.6  # natural contours follow the voices' only in part


def own_blocks(utterance: Utterance) -> cache.Arrays:
    """What needs no reference, but is cut to the words."""
    return cache.cached(
        "summaries",
        (contrast_key(utterance, (), ""), summaries.basis_key()),
        lambda: _summarise(
            recording_contours(utterance),
            spans_of(timed_words(utterance)),
            baseline_features(utterance),
            prosody_track(utterance),
        ),
    )


def acoustic_blocks(utterance: Utterance) -> cache.Arrays:
    """The same with no transcript, cut to the first and the last loud frame."""

    def compute() -> cache.Arrays:
        contours, track = recording_contours(utterance), prosody_track(utterance)
        return _summarise(contours, _loud_span(contours), baseline_features(utterance), track)

    key = recording_key(utterance), cache.versions("praat-parselmouth"), summaries.basis_key()
    return cache.cached("acoustic", key, compute)


def reference_blocks(utterance: Utterance, voices: Sequence[Voice], warp: str) -> cache.Arrays:
    def compute() -> cache.Arrays:
        recording = recording_contours(utterance)
        arrays = reference_arrays(build_family(utterance, voices), warp, len(recording))
        return aligned_blocks(Contrast(recording, **arrays))

    key = contrast_key(utterance, voices, warp), summaries.basis_key()
    aligned = cache.cached("aligned", key, compute)
    return aligned | expected_blocks(
        in_language(voices, utterance.language), sentence_of(utterance)
    )


def aligned_blocks(contrast: Contrast) -> cache.Arrays:
    part = spoken_part(contrast.spans, len(contrast.recording))
    frames = summaries.standard_frames(contrast.recording)[part]
    reference = np.mean([summaries.standard_frames(x[part]) for x in contrast.references], axis=0)
    voiced = frames[:, summaries.VOICED] > 0
    return {
        "agreement": summaries.agreement(frames, reference),
        "residual": summaries.statistics(frames - _REFERENCE_GAIN * reference, voiced),
        "timing": summaries.timing(contrast.spans, contrast.durations, contrast.rate),
    }


@lru_cache(maxsize=256)
def expected_blocks(voices: tuple[Voice, ...], words: Sentence) -> cache.Arrays:
    def of_voice(voice: Voice) -> cache.Arrays:
        libraries = cache.versions("opensmile", "praat-parselmouth")
        key = voice.id, voice.version, words, libraries, summaries.basis_key()
        return cache.cached("expected", key, lambda: _summarise_voice(speak(voice, words)))

    return typical([of_voice(voice) for voice in voices])


def typical(members: Sequence[cache.Arrays]) -> cache.Arrays:
    """The median of a family's summaries, under the names of expected blocks."""
    return {
        EXPECTED + name: np.median([one[name] for one in members], axis=0) for name in members[0]
    }


def in_a_room(speech: Speech) -> np.ndarray:
    """The voice's words over a low rumble: clean silence makes features unlike any recording's."""
    samples = np.pad(
        speech.clean[speech.spans[0, 0] * HOP : speech.spans[-1, 1] * HOP], _MARGIN * HOP
    )
    rumble = lfilter([1.2e-3], [1, -0.97], np.random.default_rng(0).standard_normal(len(samples)))
    return (samples + rumble).astype(np.float32)


def without_references(names: Iterable[str]) -> list[str]:
    """The names of the blocks that describe the recording alone."""
    return [name for name in names if name not in ALIGNED and not name.startswith(EXPECTED)]


def _loud_span(contours: np.ndarray) -> np.ndarray:
    level = gaussian_filter1d(np.log(contours[:, smile.LOUDNESS] + 1e-3), 2)
    floor = np.percentile(level, 5)
    loud = np.flatnonzero(level >= floor + _SPEECH_LEVEL * (level.max() - floor))
    return np.array([[loud[0], loud[-1] + 1]])


def _summarise_voice(speech: Speech) -> cache.Arrays:
    samples = in_a_room(speech)
    contours, spans = smile.contours(samples), speech.spans - speech.spans[0, 0] + _MARGIN
    return _summarise(contours, spans, smile.functionals(contours), track_prosody(samples))


def _summarise(
    contours: np.ndarray, spans: np.ndarray, compare: np.ndarray, track: np.ndarray
) -> cache.Arrays:
    frames = summaries.standard_frames(contours)[spoken_part(spans, len(contours))]
    return {
        "compare": compare,
        "statistics": summaries.statistics(frames, frames[:, summaries.VOICED] > 0),
        "probes": summaries.probes(frames),
        "prosody": summaries.prosody(track),
    }
