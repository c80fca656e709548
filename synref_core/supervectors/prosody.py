"""Pitch and energy: LM09's four streams (Section 2) and its baseline's statistics (Table 1)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import parselmouth
from numpy.lib.stride_tricks import sliding_window_view

from synref_core.cache import cached_array, versions
from synref_core.corpus.audio import FRAME_RATE, SAMPLE_RATE
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.errors import UtteranceError
from synref_core.evaluation.blocks import Blocks

ENERGY, PITCH, DELTA_ENERGY = range(3)
WINDOW = 640  # 40 ms
PITCH_RANGE = (75, 600)  # Hz. Praat's window is three periods of the floor, so 40 ms too
MIN_FRAMES = 3


def track_prosody(samples: np.ndarray) -> np.ndarray:
    """Measure 16 kHz samples every 10 ms.

    Returns `(n_frames, 2)`: energy in dB re full scale, and pitch in Hz (0 if unvoiced).
    """
    if len(samples) <= WINDOW:
        raise UtteranceError("prosody", "too short: pitch needs more than 40 ms of audio")
    sound = parselmouth.Sound(samples.astype(float), SAMPLE_RATE)
    pitch = sound.to_pitch(1 / FRAME_RATE, *PITCH_RANGE)
    starts = np.rint(pitch.xs() * SAMPLE_RATE - WINDOW / 2).astype(int)
    frames = sliding_window_view(sound.values[0], WINDOW)[starts.clip(0, len(samples) - WINDOW)]
    frames -= frames.mean(axis=1, keepdims=True)
    taper = np.hamming(WINDOW) ** 2
    power = np.einsum("fs,fs,s->f", frames, frames, taper / taper.sum())
    return np.column_stack([10 * np.log10(power + 1e-10), pitch.selected_array["frequency"]])


def prosody_track(utterance: Utterance) -> np.ndarray:
    """`track_prosody` of an utterance, cached."""
    key = (utterance.audio_key(), WINDOW, PITCH_RANGE, versions("praat-parselmouth"))
    return cached_array("prosody", key, lambda: track_prosody(utterance.audio()))


def voiced_streams(track: np.ndarray) -> np.ndarray:
    """Energy, log pitch and their deltas, `(n_frames, 4)`, in voiced frames that follow another.

    A delta is the step from the frame before, so none spans an unvoiced gap.
    """
    voiced = track[:, PITCH] > 0
    static = np.column_stack([track[:, ENERGY], np.log(np.where(voiced, track[:, PITCH], 1))])
    streams = np.hstack([static[1:], np.diff(static, axis=0)])[voiced[1:] & voiced[:-1]]
    if len(streams) < MIN_FRAMES:
        raise UtteranceError(
            "prosody",
            f"too little voiced speech: {len(streams)} usable frames of 10 ms, and prosody needs "
            f"{MIN_FRAMES}; is it silent or whispered?",
        )
    return streams


def prosody_blocks(table: pd.DataFrame) -> Blocks:
    """The block `streams`: each utterance's `voiced_streams`."""
    return Blocks.from_batch(map_utterances(_streams, table, label="Prosody"))


def _streams(utterance: Utterance) -> dict[str, np.ndarray]:
    return {"streams": voiced_streams(prosody_track(utterance))}


def active_frames(streams: np.ndarray, energy_range: float) -> np.ndarray:
    """Keep the frames that, like the frame before, are within `energy_range` dB of the loudest.

    The loudest `MIN_FRAMES` always stay, so every threshold is judged on the same clips.
    """
    energy = streams[:, ENERGY]
    quieter = np.minimum(energy, energy - streams[:, DELTA_ENERGY])
    threshold = min(energy.max() - energy_range, np.sort(quieter)[-MIN_FRAMES:][0])
    return streams[quieter >= threshold]


def centred(streams: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """Subtract the clip's own mean from some streams."""
    means = np.zeros(streams.shape[1])
    means[list(columns)] = streams[:, columns].mean(axis=0)
    return streams - means


def statistics(streams: np.ndarray) -> np.ndarray:
    """LM09's Table 1 for each column, shape `(9 * n_columns,)`, statistic by statistic.

    Maximum, minimum, mean, standard deviation, median, first and third quartile, skewness and
    excess kurtosis. A constant stream has a skewness and kurtosis of 0.
    """
    mean, spread = streams.mean(axis=0), streams.std(axis=0)
    varies = spread > 1e-9
    z = (streams - mean) / np.where(varies, spread, np.inf)
    high, low, *quartiles = np.percentile(streams, [100, 0, 50, 25, 75], axis=0)
    shape = [(z * z * z).mean(axis=0), np.square(z * z).mean(axis=0) - 3 * varies]
    return np.concatenate([high, low, mean, spread, *quartiles, *shape])


def baseline_features(clips: Sequence[np.ndarray], energy_range: float) -> np.ndarray:
    """The baseline's input, `(n_clips, 36)`: energy alone is mean-normalised."""
    return np.array(
        [statistics(centred(active_frames(clip, energy_range), [ENERGY])) for clip in clips]
    )


def supervector_frames(clips: Sequence[np.ndarray], energy_range: float) -> list[np.ndarray]:
    """The supervector's input: energy and its delta are both mean-normalised."""
    return [centred(active_frames(clip, energy_range), [ENERGY, DELTA_ENERGY]) for clip in clips]
