"""The licensed corpora, read through their studies from trees in the documented layouts."""

import shutil

import numpy as np
import pytest

from synref_core.corpus.load import load_corpus
from synref_core.corpus.text import normalise
from synref_core.errors import SynrefError
from synref_core.settings import Iemocap, Wsj, load_study

from . import trees


def load(study, data):
    return load_corpus(load_study(study).corpus, data)


@pytest.mark.parametrize("study", ["semaine", "susas", "susas-actual", "iemocap"])
def test_an_absent_corpus_says_where_it_belongs(study, tmp_path):
    with pytest.raises(SynrefError, match=f"Put your copy at {tmp_path}"):
        load(study, tmp_path)
    (tmp_path / study.split("-")[0]).mkdir()
    with pytest.raises(SynrefError, match="holds no"):
        load(study, tmp_path)


def test_semaine_recovers_the_planted_ratings_despite_the_lag(tmp_path):
    home = trees.semaine(tmp_path / "semaine", sessions_each=2) / "Sessions"
    for decoy in ("R1S1TOCPoDA.txt", "R1S1TUCPoDAn.txt"):  # the operator; anger
        (home / "1" / decoy).write_text("0 1\n99 1\n")
    (home / "4/session.xml").write_text('<session recording="4" character="Forbidden"/>')
    corpus = load("semaine", tmp_path)
    table = corpus.table.sort_values(["session", "start"])
    planted = [trees.semaine_values(session, turn) for session in (1, 2, 3) for turn in range(3)]
    np.testing.assert_allclose(table[["arousal", "valence"]], planted, atol=1e-6)
    assert list(table["speaker"]) == ["user0"] * 3 + ["user1"] * 3 + ["user0"] * 3
    first = table.iloc[0]
    assert (first["start"], first["sentence"]) == (1.1, trees.SENTENCES[1])
    assert first["words"][0].start == 0
    assert first["words"][-1].end == pytest.approx(first["end"] - 1.1)
    assert set(corpus.traces["rater"]) == {"R1", "R2"}
    assert corpus.excluded.empty


def test_semaine_with_faulty_turns(tmp_path):
    home = trees.semaine(tmp_path / "semaine", speakers=1) / "Sessions/1"
    (home / "wordLevel_alignedTranscript_1_user").write_text(
        "---recording 1 turn 1---\n.\n"
        "---recording 1 turn 2---\n900 1000 <LAUGH>\n1500 1900 WELL\n1100 1500 MAYBE?\n.\n"
        "---recording 1 turn 3---\n90000 91000 LATE\n.\n"
    )
    corpus = load("semaine", tmp_path)
    assert corpus.table[["start", "end", "words"]].to_numpy().tolist() == [[1.1, 1.9, None]]
    assert corpus.excluded["file"].item().endswith("@90-91")


def test_semaine_never_guesses_speakers(tmp_path):
    table = trees.semaine(tmp_path / "semaine") / "speakers.csv"
    table.write_text("Session;Speaker\n01;anna\n")
    with pytest.raises(SynrefError, match="one speaker for the sessions 2"):
        load("semaine", tmp_path)
    table.write_text("session,speaker\n1,7.0\n2,N/A\n")
    with pytest.raises(SynrefError, match="one speaker for the sessions 2"):
        load("semaine", tmp_path)
    table.write_text("session,speaker\n1,7\n2,07\n")
    with pytest.raises(SynrefError, match="ambiguous"):
        load("semaine", tmp_path)
    table.unlink()
    with pytest.raises(SynrefError, match=r"Write .*speakers"):
        load("semaine", tmp_path)


def test_wsj_takes_spontaneous_speech_and_cleans_its_transcripts(tmp_path):
    folder = trees.wsj(tmp_path / "wsj", speakers=1, sentences=4)
    audio = next(folder.rglob("400s0100.wv1"))
    for other in ("400c0100.wv1", "400s0100.wv2"):  # read speech; the second microphone
        shutil.copy(audio, audio.with_name(other))
    audio.rename(audio.with_name("400S0100.WV1"))
    next(folder.rglob("*.dot")).write_text(
        "[<door] Mr\\. O\\'Neil <said> . *rose* fi(ve)- s:ix \\%PERCENT \\.PERIOD ~ (400s0100)\n"
        "[bad_recording] (400S0101)\nyes (400s0102)\n"
    )
    corpus = load_corpus(Wsj(name="wsj"), tmp_path)
    assert list(corpus.table["sentence"]) == [
        "mister o'neil said rose fi six percent period",
        "yes",
    ]
    assert list(corpus.table["speaker"]) == ["400", "400"]
    assert list(corpus.excluded["file"]) == ["400s0101.wv1", "400s0103.wv1"]


def test_susas_keeps_its_parts_and_styles_apart(tmp_path):
    folder = trees.susas(tmp_path / "susas", tokens=1)
    trees.susas(folder, part="actual", tokens=1)
    speech = folder / "speech"
    shutil.copytree(speech / "actual/roller/f1/hist", speech / "actual/roller/f1/hist_oov_all")
    shutil.copytree(speech / "simulated/boston1/slow", speech / "simulated/boston1/train")
    with pytest.warns(UserWarning, match=r"left out.*train"):
        simulated = load("susas", tmp_path).table
    actual = load("susas-actual", tmp_path).table
    assert (len(simulated), simulated["emotion"].nunique()) == (2 * 11 * 4, 11)
    assert (len(actual), actual["emotion"].nunique()) == (2 * 5 * 4, 5)
    assert set(simulated["speaker"]) == {"boston1", "general1"}
    assert set(actual["speaker"] + actual["sex"]) == {"f1female", "m1male"}
    assert set(actual["sentence"]) == {"break", "destination", "histogram", "zero"}


def test_a_stray_byte_does_not_cut_a_transcript_short(tmp_path):
    path = next(trees.iemocap(tmp_path / "iemocap").rglob("transcriptions/*.txt"))
    path.write_bytes("Ses01F_impro01_F000 [1.2-3.4]: Well… maybe not.\r\n".encode("cp1252"))
    table = load("iemocap", tmp_path).table.set_index("id")
    assert normalise(table.at["Ses01F_impro01_F000.wav", "text"]) == ["well", "maybe", "not"]


def test_iemocap(tmp_path):
    next(trees.iemocap(tmp_path / "iemocap").rglob("*_M000.wdseg")).unlink()
    table = load("iemocap", tmp_path).table.set_index("id")
    assert list(table["emotion"]) == ["anger", "happy", "neutral", "sad"] * 2
    angry = table.loc["Ses01F_impro01_M000.wav"]
    assert list(angry[["speaker", "valence", "arousal", "words"]]) == ["Ses01M", -0.75, 0.75, None]
    words = table.at["Ses01F_impro01_F000.wav", "words"]
    assert " ".join(word.text for word in words).lower() == angry["sentence"] == trees.SENTENCES[0]
    assert (words[0].start, words[0].end) == (0.1, words[1].start)
    assert len(load_corpus(Iemocap(name="iemocap"), tmp_path).table) == 10
