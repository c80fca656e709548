"""The sound of the listening test: each session as natural, synthetic and aligned speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from synref_core.corpus.audio import FULL_SCALE, HOP, SAMPLE_RATE
from synref_core.corpus.utterance import Batch, Utterance, map_utterances
from synref_core.errors import SynrefError
from synref_core.perception.design import (
    CONDITIONS,
    candidate_turns,
    cut_sessions,
    lay_out,
    stimulus_seconds,
)
from synref_core.references.family import build_family, prepare
from synref_core.references.voices import Voice
from synref_core.settings import Perception

PLAYBACK_LEVEL = -30.0  # dB below full scale, for a session's median turn


@dataclass
class Session:
    turns: pd.DataFrame  # a row for each turn in each condition
    audio: dict[str, np.ndarray]  # by stimulus
    excluded: pd.DataFrame


def speech_level(samples: np.ndarray) -> float:
    """dB below full scale, over the frames that are no more than 10 dB under the mean."""
    power = np.mean(samples[: len(samples) // HOP * HOP].reshape(-1, HOP) ** 2, axis=1)
    return float(10 * np.log10(power[power >= power.mean() / 10].mean() + 1e-12))


def at_level(samples: np.ndarray, level: float) -> np.ndarray:
    return samples * np.float32(10 ** ((level - speech_level(samples)) / 20))


def with_words(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that give a voice something to say."""
    return table[(table["sentence"] != "") | table["words"].notna()]


def measure_turns(table: pd.DataFrame) -> Batch:
    """Add each utterance's `seconds` and `level`."""
    batch = map_utterances(_measure, table, label="Turns")
    batch.table[["seconds", "level"]] = np.reshape(batch.values, (-1, 2))
    return batch


def plan_sessions(table: pd.DataFrame, settings: Perception, seed: int) -> pd.DataFrame:
    """The rows of the corpus that the test plays, in order, with their `session`."""
    return cut_sessions(measure_turns(candidate_turns(table, settings, seed)).table, settings)


def three_ways(utterance: Utterance, voice: Voice) -> tuple[np.ndarray, ...]:
    """A turn's samples in each of `CONDITIONS`, before their levels are set."""
    family = build_family(replace(utterance, keep_silence=True), [voice])
    return family.audio, family.speech[0].audio, family.aligned_audio(0)


def build_sessions(
    plan: pd.DataFrame, voices: Sequence[Voice], settings: Perception
) -> Iterator[Session]:
    """The voices take a session each in turn. A turn that fails is left out of every condition."""
    for session, rows in plan.groupby("session"):
        voice = voices[session % len(voices)]
        prepare(rows, [voice])
        batch = map_utterances(three_ways, rows, voice, label=f"Session {session + 1}")
        if batch.table.empty:
            file, _, reason = batch.excluded.iloc[0]
            raise SynrefError(f"No turn of a session can be synthesised. {file}: {reason}.")
        clips = _levelled(batch.values, batch.table["level"].median())
        turns = batch.table[["id", "session"]].merge(
            pd.Series(CONDITIONS, name="condition"), "cross"
        )
        turns["voice"] = np.where(turns["condition"] == "natural", "", voice.id)
        turns = lay_out(turns.assign(seconds=[len(c) / SAMPLE_RATE for c in clips]), settings)
        audio = {
            stimulus: np.zeros(round(seconds * SAMPLE_RATE), np.float32)
            for stimulus, seconds in stimulus_seconds(turns, settings).items()
        }
        for turn, clip in zip(turns.itertuples(), clips, strict=True):
            audio[turn.stimulus][round(turn.start * SAMPLE_RATE) :][: len(clip)] = clip
        yield Session(turns, audio, batch.excluded)


def _measure(utterance: Utterance) -> tuple[float, float]:
    samples = replace(utterance, keep_silence=True).audio()
    return len(samples) / SAMPLE_RATE, speech_level(samples)


def _levelled(turns: list[tuple[np.ndarray, ...]], median: float) -> list[np.ndarray]:
    """Natural turns keep their differences in level, which carry emotion. Voices get the median."""
    clips = [
        clip
        for natural, synthetic, aligned in turns
        for clip in (natural, at_level(synthetic, median), at_level(aligned, median))
    ]
    peak = max(np.abs(clip).max() for clip in clips)
    gain = np.float32(min(10 ** ((PLAYBACK_LEVEL - median) / 20), FULL_SCALE / peak))
    return [gain * clip for clip in clips]
