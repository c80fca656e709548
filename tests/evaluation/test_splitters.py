import numpy as np
import pandas as pd
import pytest

from synref_core.errors import SynrefError
from synref_core.evaluation.splitters import held_out, sentence_folds, speaker_folds, split_speakers
from synref_core.settings import Protocol

TABLE = pd.DataFrame(
    [
        {"speaker": f"s{speaker}", "sex": "female" if speaker < 14 else "male", "sentence": f"t{n}"}
        for speaker in range(30)
        for n in range(6)
    ]
)


@pytest.mark.parametrize("seed", range(3))
def test_development_speakers_are_balanced_whatever_the_order_of_rows(seed):
    chosen = TABLE[split_speakers(TABLE, Protocol(development_speakers=10), seed)]
    assert chosen.groupby("sex")["speaker"].nunique().tolist() == [5, 5]
    backward = TABLE[::-1]
    again = backward[split_speakers(backward, Protocol(development_speakers=10), seed)]
    assert set(again["speaker"]) == set(chosen["speaker"])


@pytest.mark.parametrize(
    ("wanted", "cause"), [(29, "leave at least two"), (("x",), "no speaker x")]
)
def test_an_impossible_split_is_refused(wanted, cause):
    with pytest.raises(SynrefError, match=cause):
        split_speakers(TABLE, Protocol(development_speakers=wanted), 0)


def test_each_row_is_tested_once_by_a_model_new_to_its_speaker_and_sentence():
    splits = list(held_out(speaker_folds(TABLE, 5, 0), sentence_folds(TABLE, 3, 0)))
    assert (np.sum([test for _, test in splits], axis=0) == 1).all()
    for train, test in splits:
        assert train.sum() == 24 * 4
        for column in ("speaker", "sentence"):
            assert not set(TABLE[column][train]) & set(TABLE[column][test])
