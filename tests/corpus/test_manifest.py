import re
import unicodedata

import pandas as pd
import pytest

from synref_core.corpus.audio import write_audio
from synref_core.corpus.load import load_corpus
from synref_core.corpus.manifest import read_manifest
from synref_core.corpus.utterance import Word
from synref_core.corpus.word_times import write_textgrid
from synref_core.errors import SynrefError
from synref_core.settings import Traces, load_study

from .babble import babble


@pytest.fixture
def save(tmp_path):
    """Save a manifest beside three recordings of 3 s."""
    for seed, name in enumerate(["a.wav", "b.wav", "my clips/é.wav"]):
        write_audio(tmp_path / name, babble(seed))

    def save(text, name="manifest.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_a_spreadsheets_file_gives_the_same_table_as_a_clean_one(save):
    clean = "file,speaker,emotion,end,arousal\na.wav,007,very sad,1.5,2.5\nb.wav,NA,happy,,7\n"
    saved = (
        "\ufeffPilot study;;;;\r\n;;;;\r\nFile; Speaker ;EMOTION;End;Arousal\r\n"
        "b.wav;NA;Happy ;;7,0\r\n\r\na.wav;007;Very  Sad;1,5;2,5\r\n;;;;\r\n"
    )
    first, second = (read_manifest(save(text), scale=(1, 7)).table for text in (clean, saved))
    pd.testing.assert_frame_equal(first.drop(columns="row"), second.drop(columns="row"))
    assert second[["id", "speaker", "emotion", "arousal", "row"]].to_numpy().tolist() == [
        ["a.wav@-1.5", "007", "very sad", -0.5, 6],
        ["b.wav", "NA", "happy", 1, 4],
    ]


def test_paths_from_other_systems(save, tmp_path):
    written = unicodedata.normalize("NFD", "my clips\\é.wav")
    table = read_manifest(save(f"file,speaker\n{written},x\n{tmp_path / 'a.wav'},y")).table
    assert list(table["file"]) == [str(tmp_path / "a.wav"), written]


def test_nkululeko(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (
        ",file,start,end,speaker,gender,emotion\n"
        "0,./a.wav,0 days 00:00:00.500000,0 days 00:00:02,1,female,anger\n"
        "1,./b.wav,0 days 00:00:00,NaT,2,M,neutral\n"
    )
    table = read_manifest(save(text, "my clips/list.csv")).table
    assert list(table["id"]) == ["./a.wav@0.5-2", "./b.wav"]
    assert list(table["sex"]) == ["female", "male"]


def test_every_rows_faults_are_collected(save):
    rows = [
        "a.wav,Ann,0,1,3,fine",
        "a.wav,ANN ,1,2,3,fine",
        "b.wav,Unknown,,,3,fine",
        "gone.wav,x,,,9,fine",
        "a.wav,x,soon,3,3,fine",
        "a.wav,x,2,3,3,well, then",
        ",x,,,3,fine",
    ]
    text = "\n".join(["file,speaker,start,end,valence,text", *rows])
    corpus = read_manifest(save(text), scale=(1, 5))
    assert list(corpus.table["speaker"]) == ["ANN", "ANN"]
    expected = [
        "row 4: the speaker is not known",
        "row 5: valence 9 is outside the scale 1 to 5.*No such file",
        "row 6: start 'soon'",
        "row 7: 'then' stands under no header",
        "row 8: no file is named$",
    ]
    reasons = corpus.excluded["reason"].sort_values()
    for pattern, reason in zip(expected, reasons, strict=True):
        assert re.match(pattern, reason)


def test_exact_copies_leave_one(save, tmp_path):
    (tmp_path / "c.wav").write_bytes((tmp_path / "b.wav").read_bytes())
    corpus = read_manifest(save("id,file,speaker\n1,a.wav,x\n2,a.wav,x\n3,b.wav,x\n4,c.wav,y"))
    assert list(corpus.table["id"]) == ["a.wav", "b.wav"]
    assert list(corpus.excluded["reason"]) == [
        "row 3: the same audio as a.wav, which is kept",
        "row 5: the same audio as b.wav, which is kept",
    ]


def test_word_times_from_textgrids(save, tmp_path):
    words = [Word("one", 0.2, 0.8), Word("sil", 0.8, 1.2), Word("two", 1.2, 1.75)]
    write_textgrid(tmp_path / "a.TextGrid", 3, {"words": words})
    write_textgrid(tmp_path / "long.TextGrid", 9, {"words": [Word("late", 7, 8)]})
    text = "file,speaker,start,textgrid\na.wav,x,1,a.TextGrid\nb.wav,x,,\na.wav,x,,long.TextGrid"
    corpus = read_manifest(save(text))
    assert list(corpus.table["words"]) == [(("two", 0.2, 0.75),), None]
    assert list(corpus.table["sentence"]) == ["two", ""]
    assert "after the audio ends" in corpus.excluded["reason"].item()


def test_ratings_from_traces(save):
    traces = Traces(path=save("file,time,arousal\na,0,0\na,4000,100", "t.csv"), time_unit="ms")
    traces = traces.model_copy(update={"scale": (0, 100), "lag": 1})
    corpus = read_manifest(save("file,speaker,start,end\na.wav,x,1,3\nb.wav,x,,"), traces=traces)
    assert corpus.table["arousal"].item() == 0.5  # 75 of 100 at 3 s, the shifted turn's middle
    assert set(corpus.traces["path"]) == set(corpus.table["path"])
    assert "no rating trace" in corpus.excluded["reason"].item()
    with pytest.raises(SynrefError, match="time_unit: ms"):
        read_manifest(
            save("file,speaker\na.wav,x"), traces=Traces(path=traces.path, scale=(0, 100))
        )


def test_a_study_finds_its_manifest_beside_itself(save, tmp_path):
    save("file,speaker,Mood,valence\na.wav,x,Calm,1\nb.wav,y,tense,4")
    study = "corpus: {name: manifest, path: ../manifest.csv, emotion: MOOD, scale: [1, 5]}"
    table = load_corpus(load_study(save(study, "my clips/s.yaml")).corpus, tmp_path / "no").table
    assert table[["emotion", "valence"]].to_numpy().tolist() == [["calm", -1], ["tense", 0.5]]


@pytest.mark.parametrize("values", [(1, 4), (0.2, 0.9)])
def test_a_study_never_guesses_a_scale(save, tmp_path, values):
    save("file,speaker,valence\na.wav,x,{}\nb.wav,y,{}".format(*values))
    study = load_study(save("corpus: {name: manifest, path: manifest.csv}", "s.yaml"))
    with pytest.raises(SynrefError, match="State the ends of its scale"):
        load_corpus(study.corpus, tmp_path)


def test_an_unknown_emotion_column_lists_the_known(save):
    with pytest.raises(SynrefError, match=r"no label column `mod`\. It has: mood"):
        read_manifest(save("file,speaker,mood\na.wav,x,calm"), emotion="mod")
