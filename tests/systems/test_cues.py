"""A word's pitch, on made-up contours of five words of 30 frames."""

import numpy as np
import pytest

from synref_core.corpus.utterance import Word
from synref_core.systems.contrast.cues import PITCH, measure
from synref_core.whitening import smile
from synref_core.whitening.contours import Contrast


def word_pitches(number, semitones):
    """Semitones over 100 Hz. Word `number` is voiced only for `semitones`, a value a frame."""
    frames = np.zeros((150, smile.N_DESCRIPTORS))
    frames[:, [smile.F0, smile.RMS_ENERGY]] = 100, 0.1
    own = frames.copy()
    own[max(0, 30 * number - 2) : 30 * number + 30, smile.F0] = 0
    own[30 * number + 5 :, smile.F0][: len(semitones)] = 100 * 2 ** (np.array(semitones) / 12)
    spans = 30 * np.arange(5)[:, None] + [0, 30]
    contrast = Contrast(own, frames[None], np.zeros(150), spans, np.full((1, 5), 30))
    return measure(contrast, [Word("la", 0, 0)] * 5).own[:, PITCH] - 12 * np.log2(100)


@pytest.mark.parametrize("number", [0, 2, 4])
@pytest.mark.parametrize(
    ("semitones", "expected"),
    [
        ([16] * 4 + [-2] * 3, np.nan),  # a burst taken for voicing, and too little beside it
        ([-12] * 9 + [1] * 6, 1),  # an octave error
        ([7] * 4, np.nan),
        ([7] * 6, 7),
        ([12] * 12, 12),  # a real leap lasts
    ],
)
def test_stray_frames_do_not_give_a_word_its_pitch(number, semitones, expected):
    assert word_pitches(number, semitones)[number] == pytest.approx(expected, nan_ok=True)
