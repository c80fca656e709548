import numpy as np
import pandas as pd
import pytest

from synref_core.errors import SynrefError
from synref_core.evaluation.splitters import (
    GivenSplit,
    HeldOut,
    Leaning,
    LeaveOneSpeakerOut,
    Rotation,
    SentenceFolds,
    SpeakerFolds,
    split_column,
    split_roles,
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


@pytest.mark.parametrize("seed", range(5))
def test_leaning_changes_only_which_sentences_each_class_is_learnt_from(seed):
    whole = list(SpeakerFolds(4).split(TABLE))
    own_shares = []
    for lean in (0, 0.5, 1):
        splits = list(Leaning(SpeakerFolds(4), lean, seed=seed).split(TABLE))
        for split, original in zip(splits, whole, strict=True):
            assert (split.test == original.test).all()
            assert not (split.training & ~original.training).any()
            # Nine speakers say each class's three sentences.
            assert TABLE["emotion"][split.training].value_counts().tolist() == [27, 27]
        counts = [
            pd.crosstab(*(TABLE[n][s.training] for n in ("sentence", "emotion"))) for s in splits
        ]
        own_shares.append(np.mean([one.max(axis=1).sum() / 54 for one in counts]))
    assert own_shares[0] < own_shares[1] < own_shares[2] == 1


def test_leaning_keeps_sentences_held_out_and_deals_none_to_unlabelled_rows():
    table = TABLE.assign(emotion=TABLE["emotion"].mask(TABLE["speaker"] == "a", ""))
    for training, test, _ in Leaning(SpeakerFolds(4) & SentenceFolds(), 1).split(table):
        assert not set(table["sentence"][training]) & set(table["sentence"][test])
        assert table[training].groupby("emotion")["sentence"].nunique().to_dict() == {
            "angry": 2,
            "calm": 2,
        }


@pytest.mark.parametrize(
    ("written", "roles"),
    [
        (["Train", "Development", "Test1", "Test2"], ["train", "", "test", "test"]),
        ([" TRAINING ", "val", None], ["train", "test", ""]),
        (["train-clean-100", "dev-other", "test set"], ["train", "", "test"]),
        ([1, 2, 3], ["1", "2", "3"]),
        (["Ses01", "trial"], ["ses01", "trial"]),
    ],
)
def test_a_split_is_read_as_people_write_it(written, roles):
    assert split_roles(pd.Series(written)).tolist() == roles


def test_a_misspelt_role_is_refused():
    with pytest.raises(SynrefError, match="holds 'tset'"):
        split_roles(pd.Series(["train", "tset"]))


def test_only_a_column_that_plainly_splits_is_taken_unasked():
    table = pd.DataFrame({"set": ["a", "b"], "split": "", "partition": ["train", "test"]})
    assert split_column(table) == "partition" and split_column(table, "SET") == "set"
    assert split_column(table, "none") is split_column(table[["set"]]) is None


def test_given_folds_are_tested_in_turn_and_unmarked_rows_are_never_used():
    splits = GivenSplit().split(pd.DataFrame({"split": ["1", "2", "", "2"]}))
    assert [(s.training.tolist(), s.test.tolist()) for s in splits] == [
        ([0, 1, 0, 1], [1, 0, 0, 0]),
        ([1, 0, 0, 0], [0, 1, 0, 1]),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_a_class_with_two_sentences_of_its_own_is_always_learnt(seed):
    table = TABLE.assign(emotion=TABLE["sentence"].str[-1].astype(int) % 3)
    splits = list((SpeakerFolds(3) & HeldOut("sentence", "emotion", seed)).split(table))
    assert (np.sum([split.test for split in splits], axis=0) == 1).all()
    for training, test, _ in splits:
        assert table["emotion"][training].nunique() == 3
        assert all(set(table[name][training]).isdisjoint(table[name][test]) for name in BOTH)
