import numpy as np
import pandas as pd
import pytest

from synref_core.evaluation.splitters import rotations, sentence_thirds, speaker_thirds

TABLE = pd.MultiIndex.from_product(
    [list("abcdef"), ["calm", "angry"], [f"sentence {n}" for n in range(6)]],
    names=["speaker", "emotion", "sentence"],
).to_frame(index=False)
TABLE["id"] = TABLE.index.astype(str)
TABLE["sex"] = np.where(TABLE["speaker"] < "d", "female", "male")


def test_each_clip_has_one_role_at_a_time_and_each_role_once():
    masks = np.array(rotations(speaker_thirds(TABLE, 0)))
    assert (masks.sum(axis=0) == 1).all() and (masks.sum(axis=1) == 1).all()


@pytest.mark.parametrize("seed", range(3))
def test_speakers_stay_whole_and_sexes_are_balanced(seed):
    thirds = speaker_thirds(TABLE, seed)
    assert (TABLE.groupby([thirds, "sex"])["speaker"].nunique() == [1] * 6).all()


@pytest.mark.parametrize("dealer", [speaker_thirds, sentence_thirds])
def test_the_order_of_rows_does_not_matter(dealer):
    shuffled = TABLE.sample(frac=1, random_state=0)
    assert (dealer(shuffled, 0) == dealer(TABLE, 0)[shuffled.index]).all()


def test_sentences_stay_whole():
    assert list(TABLE.groupby(sentence_thirds(TABLE, 0))["sentence"].nunique()) == [2, 2, 2]


@pytest.mark.parametrize("sentence", ["", "always the same"])
def test_without_sentences_each_cell_is_shared_evenly(sentence):
    thirds = sentence_thirds(TABLE.assign(sentence=sentence), 0)
    assert list(TABLE.groupby(["speaker", "emotion", thirds]).size()) == [2] * 36
