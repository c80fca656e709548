from pathlib import Path

import pandas as pd
import pytest

from synref_core.corpus.speakers import speaker_names
from synref_core.errors import SynrefError


def names(*cells):
    return list(speaker_names(pd.Series(cells), Path("list.csv")))


@pytest.mark.parametrize(
    "other",
    [
        "1001.0",
        "1001,00",
        "10\u200b01",
        "\ufeff1001\u200e",
        "\uff11\uff10\uff10\uff11",
        "\u0661\u0660\u0660\u0661",
        "1.001E+03",
        "1,001e3",
        "'1001",
        "1,001",
    ],
)
def test_one_number_in_many_spellings(other):
    assert names("1001", other, "1002") == ["1001", "1001", "1002"]


def test_different_names_stay_apart():
    given = ["007", "NA", "Nan", "Nat", "1.1", "1.10", "1.01", "1e3", "1000", "s10", "s1"]
    assert names(*given) == given


@pytest.mark.parametrize("gap", ["", "N/A", "NaN", "nan", "NULL", "None", "<NA>", "?", "\u200b"])
def test_a_gap_is_nobody(gap):
    assert names("anna", gap) == ["anna", ""]


def test_na_among_numbers_is_a_gap():
    assert names("1", "2.0", "NA") == ["1", "2", ""]


@pytest.mark.parametrize(
    "pair", [("1001", "01001"), ("7.0", "007"), ("S1", "s01"), ("123456", "1.23E+05")]
)
def test_names_that_a_spreadsheet_may_have_changed_are_ambiguous(pair):
    with pytest.raises(SynrefError, match="ambiguous"):
        names(*pair)
