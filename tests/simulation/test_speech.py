import pandas as pd
import pytest

from synref_core.simulation.speech import SOUNDS, wordy_corpus


@pytest.mark.parametrize(("strength", "marked"), [(0, 0), (0.5, 2)])
def test_the_dial_sets_how_many_words_have_the_sentences_sound(installed, strength, marked):
    installed("flite:awb,flite:rms")
    table = wordy_corpus(strength, speakers=1, seed=0).table
    assert (pd.crosstab(table["sound"], table["emotion"]) == 2).all(axis=None)
    for row in table.itertuples():
        pairs = zip(row.text.split(), SOUNDS[row.sound].split(), strict=True)
        assert sum(said == own for said, own in pairs) == marked
