import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from synref_core.corpus.tables import SURPLUS, read_table, to_labels, to_numbers, to_seconds
from synref_core.errors import SynrefError

cells = st.text("abé07 ,;|\t\"'\n=", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    above=st.sampled_from([[], [["My file, 2024", ""], []], [["sep=;"]]]),
    header=st.sampled_from([["file", "speaker"], ["FILE ", "Speaker"]]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_way_of_saving_gives_the_same_cells(
    tmp_path_factory, rows, delimiter, line_end, encoding, above, header, quoting
):
    # In a TSV file, a cell with both a tab and a line break cannot be told from two rows.
    assume(delimiter != "\t" or not any("\n" in a + b and "\t" in a + b for a, b in rows))
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
        writer.writerows([*above, header, ["", ""], *rows, []])
    table = read_table(path, ["file", "speaker"])
    assert list(zip(table["file"], table["speaker"], strict=True)) == rows


def test_rows_are_numbered_as_in_the_file_and_no_cell_is_lost(tmp_path):
    (tmp_path / "t.csv").write_text('Title\na,b,\n\n007,"x\ny"\nNA\n1,well, then\n')
    table = read_table(tmp_path / "t.csv", ["a"])
    assert table.to_dict("index") == {
        4: {"a": "007", "b": "x\ny", SURPLUS: ""},
        6: {"a": "NA", "b": "", SURPLUS: ""},
        7: {"a": "1", "b": "well", SURPLUS: "then"},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"a;c\n1;2\n", "no column `b`.*a, c"),
        (b"a,b,A\n1,2,3\n", "two columns named `a`"),
        (b'a,b\n1,2\n3,"x\n4,5\n', "row 3: a quotation mark"),
        ("a,b\né,1\n".encode("cp1252"), "UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(SynrefError, match=message):
        read_table(tmp_path / "t.csv", ["a", "b"])


@pytest.mark.parametrize(
    ("given", "numbers", "bad"),
    [
        (["0,5", "1,250", "−2", "1e-1"], [0.5, 1.25, -2, 0.1], []),
        (["", "NA", "inf", "high"], [np.nan] * 4, ["inf", "high"]),
        (["980", "1,020"], [980, np.nan], ["1,020"]),
        (["0.5", "1,020"], [0.5, np.nan], ["1,020"]),
        (["0,5", "1.020"], [0.5, np.nan], ["1.020"]),
        (["100", "1.020", "0.5"], [100, 1.02, 0.5], []),
    ],
)
def test_numbers(given, numbers, bad):
    values, faults = to_numbers(pd.Series(given))
    np.testing.assert_array_equal(values, numbers)
    assert list(pd.Series(given)[faults]) == bad


@pytest.mark.parametrize(
    "texts",
    [
        ['"Go on', 'and then stop"'],
        ['"Go on', "and on", 'and then stop," he said'],
        ['"Go on', "and never stop"],
        ['"Go," he said', 'a 5" nail'],
    ],
)
def test_quotation_marks_in_a_tsv_do_not_join_rows(tmp_path, texts):
    rows = [f"{number}\t{text}\tx" for number, text in enumerate(texts)]
    (tmp_path / "t.tsv").write_text("\n".join(["a\tb\tc", *rows, '9\t"two\nlines"\tx']))
    table = read_table(tmp_path / "t.tsv", ["a"])
    assert list(table["b"]) == [*texts, "two\nlines"]
    assert list(table.index) == list(range(2, len(texts) + 3))


def test_a_quotation_that_swallows_a_row_of_a_csv_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text('file,text\na.wav,"Go on\nb.wav,and then stop"\n')
    with pytest.raises(SynrefError, match="row 2: a quotation mark"):
        read_table(tmp_path / "t.csv", ["file"])


def test_times_as_pandas_writes_them():
    seconds, bad = to_seconds(pd.Series(["0 days", "1 day, 0:00:01", "NaT", "<NA>", ""]))
    np.testing.assert_array_equal(seconds, [0, 86_401, np.nan, np.nan, np.nan])
    assert not bad.any()


def test_times():
    seconds, bad = to_seconds(pd.Series(["1.5", "0 days 01:00:01.500000", "1:02,5", "NaT", "1:99"]))
    np.testing.assert_array_equal(seconds, [1.5, 3601.5, 62.5, np.nan, np.nan])
    assert list(bad) == [False, False, False, False, True]


def test_labels_get_one_spelling():
    labels = to_labels(pd.Series(["Very  Sad.", "very\xa0sad", "2.0", "2", "NA", "None", "007"]))
    assert list(labels) == ["very sad", "very sad", "2", "2", "", "none", "007"]
