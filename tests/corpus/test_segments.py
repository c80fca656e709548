import numpy as np
import pytest
import soundfile

from synref_core.corpus.inputs import label_columns
from synref_core.corpus.manifest import read_manifest
from synref_core.corpus.utterance import utterances
from synref_core.errors import SynrefError
from synref_core.systems.transformers import extract_features

from .babble import babble

LEFT, RIGHT = babble(0), babble(1)


@pytest.fixture
def read(tmp_path):
    """Read a manifest beside a mono and a stereo recording of 3 s."""
    soundfile.write(tmp_path / "a.wav", LEFT, 16_000)
    soundfile.write(tmp_path / "call.wav", np.c_[LEFT, RIGHT], 16_000)

    def read(columns, *rows, **options):
        (tmp_path / "list.csv").write_text("\n".join([f"file,speaker,{columns}", *rows]))
        return read_manifest(tmp_path / "list.csv", **options)

    return read


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("start,stop", "0.5,2"),
        ("start,duration", "0.5,1.5"),
        ("end,dur", "2,1.5"),
        ("StartTime,EndTime", "0.5,2"),
        ("onset,offset", "0.5,2"),
        ("offset,duration", "0.5,1.5"),
        ("tmin,tmax", "\uff10.\uff15,\uff12"),
        ("start,end,onset,stop", ",,0.5,2"),
        ("start (s),length (s)", "0.5,1.5"),
        ("segment_start_ms,segment_end_ms", "500,2000"),
        ("Begin Time - hh:mm:ss.ms,Begin Time - msec,End Time - ss.msec", "00:00:00.5,500,2"),
    ],
)
def test_times_under_other_names(read, columns, cells):
    table = read(columns, f"a.wav,x,{cells}").table
    assert list(table["id"]) == ["a.wav@0.5-2"]
    assert label_columns(table) == []


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("offset", "1"),
        ("start_frame,end_frame", "50,200"),
        ("start,end_sample", "0,16000"),
        ("start,length", "0,2"),
        ("from,to", "1,2"),
        ("timestamps", "0.5-2.0"),
        ("onset,begin", "1,2"),
    ],
)
def test_an_unclear_time_is_refused(read, columns, cells):
    with pytest.raises(SynrefError, match=r"looks like a time|disagree"):
        read(columns, f"a.wav,x,{cells}")


@pytest.mark.parametrize(
    ("column", "cell"),
    [("duration", "3.01"), ("duration", "3000"), ("length", "7"), ("onset", "soft"), ("time", "2")],
)
def test_what_describes_the_whole_file_stays_a_label(read, column, cell):
    table = read(column, f"a.wav,x,{cell}").table
    assert table[["id", column]].to_numpy().tolist() == [["a.wav", cell]]


def test_a_duration_that_is_not_the_files_needs_a_start(read):
    assert "add `start`" in read("duration", "a.wav,x,1.5").excluded["reason"].item()


@pytest.mark.parametrize("sides", [("1", "2.0"), ("Left", "right"), ("L", "R"), ("A", "B")])
def test_each_speaker_has_a_channel(read, sides):
    corpus = read("channel", f"call.wav,x,{sides[0]}", f"call.wav,y,{sides[1]}")
    assert list(corpus.table["id"]) == ["call.wav#1", "call.wav#2"]
    for utterance, samples in zip(utterances(corpus.table), (LEFT, RIGHT), strict=True):
        assert utterance.audio()[-999:] == pytest.approx(samples[-999:], abs=1e-4)


def test_features_name_the_channel(read):
    table = extract_features(read("channel", "call.wav,y,2"), blocks="baseline")
    assert table.iloc[0, :3].to_dict() == {"file": "call.wav", "channel": 2, "speaker": "y"}


@pytest.mark.parametrize("speakers", [True, False])
def test_two_speakers_are_not_mixed_down(read, speakers):
    corpus = read("emotion", "call.wav,x,sad", "call.wav,y,sad", speakers=speakers)
    assert corpus.excluded["reason"].str.contains("give each row's `channel`").sum() == 2


def test_channel_0_is_clear_only_for_mono(read):
    assert list(read("channel", "a.wav,x,0").table["id"]) == ["a.wav"]
    with pytest.raises(SynrefError, match="row 2: channel 0 is ambiguous"):
        read("channel", "call.wav,x,0", "call.wav,y,1")


def test_another_kind_of_channel_is_a_label(read):
    assert label_columns(read("channel", "a.wav,x,radio").table) == ["manifest_channel"]
