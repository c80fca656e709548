import numpy as np

from synref_core.corpus.audio import read_audio
from synref_core.experiments.supervectors_example import Examples


def test_examples_keep_to_the_first_clip_s_speaker_and_words(simulated):
    rows = ["a hi sad", "b hi angry", "a bye angry", "a hi angry", "b hi calm", "a bye calm"]
    table = simulated[:6].copy()
    table[["speaker", "sentence", "emotion"]] = [row.split() for row in rows]
    clips = [np.random.default_rng(row).normal(size=(10 + row, 4)) for row in range(6)]
    examples = Examples(table, clips)
    for emotion, row in {"sad": 0, "angry": 3, "calm": 5}.items():
        assert len(examples.frames[emotion]) == 10 + row
        np.testing.assert_array_equal(examples.audio[emotion], read_audio(table["path"][row]))
    assert examples.ubm(2).means.shape == (2, 4)
