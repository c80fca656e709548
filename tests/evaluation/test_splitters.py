import numpy as np
import pandas as pd
import pytest

from synref_core.errors import SynrefError
from synref_core.evaluation.splitters import (
    LeaveOneSpeakerOut,
    Rotation,
    SentenceFolds,
    SpeakerFolds,
)

TABLE = pd.MultiIndex.from_product(
    [list("abcdefghijkl"), ["calm", "angry"], [f"sentence {n}" for n in range(6)]],
    names=["speaker", "emotion", "sentence"],
).to_frame(index=False)
TABLE["id"] = TABLE.index.astype(str)
TABLE["sex"] = np.where(TABLE["speaker"] < "g", "female", "male")
BOTH = ["speaker", "sentence"]
SPLITTERS = [
    (SpeakerFolds(), ["speaker"], 144),
    (SpeakerFolds() & SentenceFolds(), BOTH, 144),
    (LeaveOneSpeakerOut(4), ["speaker"], 96),
    (LeaveOneSpeakerOut(4) & SentenceFolds(), BOTH, 96),
    (Rotation(), ["speaker"], 144),
    (Rotation() & SentenceFolds(), BOTH, 144),
    (Rotation("sentence"), ["sentence"], 144),
]


@pytest.mark.parametrize(("splitter", "apart", "tested"), SPLITTERS)
def test_a_row_is_tested_once_by_a_model_that_is_new_to_its_groups(splitter, apart, tested):
    splits = list(splitter.split(TABLE))
    times = np.sum([split.test for split in splits], axis=0)
    assert (times.max(), times.sum()) == (1, tested)
    for training, test, development in splits:
        assert training.any()
        seen = training if development is None else training | development
        for column in apart:
            assert not set(TABLE[column][seen]) & set(TABLE[column][test])


@pytest.mark.parametrize("splitter", [case[0] for case in SPLITTERS])
def test_the_order_of_rows_does_not_matter(splitter):
    shuffled = TABLE.sample(frac=1, random_state=0)
    for a, b in zip(splitter.split(TABLE), splitter.split(shuffled), strict=True):
        assert set(TABLE["id"][a.test]) == set(shuffled["id"][b.test])
        assert set(TABLE["id"][a.training]) == set(shuffled["id"][b.training])


@pytest.mark.parametrize("seed", range(3))
def test_the_sexes_are_balanced(seed):
    for splitter in (LeaveOneSpeakerOut(4, seed), Rotation(seed=seed)):
        for split in splitter.split(TABLE):
            assert TABLE[split.development].groupby("sex")["speaker"].nunique().tolist() == [2, 2]


@pytest.mark.parametrize(
    ("wanted", "cause"), [(11, "leave at least two"), (("x",), "no speaker x")]
)
def test_an_impossible_split_is_refused(wanted, cause):
    with pytest.raises(SynrefError, match=cause):
        LeaveOneSpeakerOut(wanted).is_development(TABLE)


@pytest.mark.parametrize("sentence", ["", "always the same"])
def test_without_sentences_each_cell_is_shared_evenly(sentence):
    parts = Rotation("sentence").parts(TABLE.assign(sentence=sentence))
    assert list(TABLE.groupby(["speaker", "emotion", parts]).size()) == [2] * 72
