"""Features of the clips that the model listener rates, its controls included."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.audio import HOP
from synref_core.corpus.utterance import Batch, Utterance, map_utterances, utterances
from synref_core.features.extract import baseline_features
from synref_core.features.smile import contours, functionals
from synref_core.listening.stimuli import at_level
from synref_core.reference.family import build_family, prepare
from synref_core.reference.voices import Voice

LOUDER = 6.0  # dB
IN_THE_ROOM = "aligned, with room noise"
VERSIONS = ("natural", "synthetic", "aligned", "aligned, 6 dB louder", IN_THE_ROOM)
NEUTRAL_VERSIONS = ("neutral corpus", "neutral corpus, with room noise")
_NOISE_FRAMES = 20


def hear_versions(turns: pd.DataFrame, voices: Sequence[Voice], level: float) -> Batch[np.ndarray]:
    """Features of each turn in all `VERSIONS`. The voices take turns, and speak at `level` dB."""
    order = sorted(turns["id"], key=cache.digest)  # so that no voice follows a file-naming pattern
    speaks = {name: voices[i % len(voices)] for i, name in enumerate(order)}
    turns = turns.assign(voice=[speaks[name].id for name in turns["id"]])
    for voice in voices:
        prepare(turns[turns["voice"] == voice.id], [voice])
    return map_utterances(_versions, turns, speaks, level, label="Model listener")


def hear_neutral(table: pd.DataFrame, turns: pd.DataFrame, level: float) -> Batch[np.ndarray]:
    """Features of each row in both `NEUTRAL_VERSIONS`, with the noise of one of `turns`."""
    rooms = utterances(turns)
    pairs = {name: rooms[i * len(rooms) // len(table)] for i, name in enumerate(table["id"])}
    return map_utterances(_neutral, table, pairs, level, label="Model listener")


def room_noise(recording: np.ndarray, n_samples: int) -> np.ndarray:
    """Noise with the spectrum and level of the recording's quietest 200 ms."""
    size = min(_NOISE_FRAMES * HOP, len(recording))
    stretches = np.lib.stride_tricks.sliding_window_view(recording, size)[::HOP]
    quietest = stretches[stretches.var(axis=1).argmin()]
    spectrum = np.abs(np.fft.rfft((quietest - quietest.mean()) * np.hanning(size), n_samples))
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(spectrum)))
    noise = np.fft.irfft(spectrum * phases, n_samples)
    return (noise * quietest.std() / max(noise.std(), 1e-12)).astype(np.float32)


def _versions(utterance: Utterance, speaks: dict[str, Voice], level: float) -> np.ndarray:
    family = build_family(utterance, [speaks[utterance.id]])

    def synthetic() -> np.ndarray:
        aligned = at_level(family.aligned_audio(0), level)
        clips = [
            at_level(family.speech[0].audio, level),
            aligned,
            at_level(aligned, level + LOUDER),
            aligned + room_noise(family.audio, len(aligned)),
        ]
        return _features(clips)

    key = family.audio, family.speech[0].audio, family.warps, level, VERSIONS
    versions = cache.versions("opensmile", "praat-parselmouth")
    features = cache.cached_array("model-listener", (key, versions), synthetic)
    return np.vstack([baseline_features(utterance), features])


def _neutral(utterance: Utterance, rooms: dict[str, Utterance], level: float) -> np.ndarray:
    room = rooms[utterance.id]

    def features() -> np.ndarray:
        clip = at_level(utterance.audio(), level)
        return _features([clip, clip + room_noise(room.audio(), len(clip))])

    key = utterance.audio_key(), room.audio_key(), level, cache.versions("opensmile")
    return cache.cached_array("model-listener", key, features)


def _features(clips: list[np.ndarray]) -> np.ndarray:
    return np.array([functionals(contours(clip)) for clip in clips])
