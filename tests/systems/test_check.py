import re
import shutil

import numpy as np
import pytest

from synref_core.corpus import pretrained
from synref_core.corpus.audio import read_audio, write_audio
from synref_core.corpus.librispeech import read_librispeech
from synref_core.corpus.manifest import read_manifest
from synref_core.references.speech import speak
from synref_core.systems.check import check_corpus


def check(folder, rows, **options):
    (folder / "m.csv").write_text("\n".join(["file,speaker,emotion,text", *rows]), "utf-8")
    return check_corpus(read_manifest(folder / "m.csv"), **options)


def noises(folder, labels):
    for seed in range(len(labels)):
        write_audio(folder / f"{seed}.wav", np.random.default_rng(seed).normal(0, 0.1, 4000))
    return [f"{seed}.wav,{label}" for seed, label in enumerate(labels)]


def test_a_sound_corpus_has_no_problems(tmp_path):
    rows = noises(tmp_path, ["a,sad", "b,sad", "a,calm", "b,calm"] * 3)
    assert check(tmp_path, rows, label="Emotion", needs_text=False).empty


@pytest.mark.parametrize(
    ("labels", "label", "severity", "problem"),
    [
        (["a,sad", "a,calm"], None, "error", "one speaker only"),
        (["a,sad", "b,sad"], None, "error", "one class only"),
        (["a,sad", "b,sad", "a,calm"], None, "error", "'calm' of `emotion` is too small to split"),
        (["a,sad", "b,sad", "a,calm"], None, "warning", "only 2 utterances"),
        (["a,sad", "b,"], None, "warning", "no `emotion`"),
        (["a,sad", "b,sad"], "mood", "error", "no label column `mood`"),
        (["a,0.5", "b,0.5"], None, "error", "one value only"),
        (["a,sad", "b,calm"], "speaker", "error", "no label column `speaker`"),
        ([",sad"], None, "error", "no utterance can be used"),
    ],
)
def test_problems_of_the_whole_corpus(tmp_path, labels, label, severity, problem):
    found = check(tmp_path, noises(tmp_path, labels), label=label, needs_text=False)
    assert list(found["severity"][found["problem"].str.contains(problem)]) == [severity]


@pytest.mark.parametrize(("whisper", "severity"), [(True, "warning"), (None, "error")])
def test_no_text_is_an_error_only_if_it_loses_the_row(tmp_path, monkeypatch, whisper, severity):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: whisper)
    found = check(tmp_path, noises(tmp_path, ["a,sad"])).dropna()
    assert found[["row", "severity"]].to_numpy().tolist() == [[2, severity]]


def test_one_pass_finds_each_fault_at_its_row(tmp_path, data):
    speech = read_librispeech(data / "LibriSpeech").table
    for number in range(6):
        write_audio(tmp_path / f"{number}.wav", read_audio(speech["path"][number]))
    shutil.copy(tmp_path / "0.wav", tmp_path / "copy.wav")
    write_audio(tmp_path / "5.wav", 30 * read_audio(tmp_path / "5.wav"))
    write_audio(tmp_path / "silent.wav", np.zeros(8000))
    (tmp_path / "cut.wav").write_bytes((tmp_path / "1.wav").read_bytes()[:30_000])
    cases = [
        ("0.wav", speech["text"][0], None),
        ("copy.wav", speech["text"][0], "same audio"),
        ("1.wav", " ".join(speech["text"][10:16]), "transcript"),
        ("2.wav", "Это не английский", "not English"),
        ("3.wav", "", "no transcript"),
        ("4.wav", "[noise]", "no words"),
        ("5.wav", speech["text"][5], "clipped"),
        ("silent.wav", "hello", "silent"),
        ("cut.wav", "hello", "cut short"),
        ("gone.wav", "hello", "No such file"),
    ]
    found = check(tmp_path, [f"{file},a,sad,{text}" for file, text, _ in cases]).dropna()
    found = found.groupby(["row", "file"])["problem"].sum()
    assert list(found.index) == [(row, case[0]) for row, case in enumerate(cases[1:], 3)]
    for problem, (*_, expected) in zip(found, cases[1:], strict=True):
        assert expected in problem


def test_a_missing_word_is_reported_on_the_clock_of_the_file(tmp_path, installed):
    words = ("maybe", "tomorrow", "the", "children", "will", "visit")
    speech = speak(installed(["flite:rms"])[0], words)
    write_audio(tmp_path / "a.wav", np.pad(speech.audio, 32_000))
    [problem] = check(tmp_path, [f"a.wav,a,sad,{' '.join(words[1:])}"]).dropna()["problem"]
    start, end = map(float, re.findall(r"\d+\.\d+", problem))
    assert "no word covers" in problem
    assert [start, end] == pytest.approx(2 + speech.spans[0] / 100, abs=0.15)


def test_ratings_are_not_held_to_the_rules_for_classes(tmp_path):
    assert check(tmp_path, noises(tmp_path, ["a,0.5", "b,0.7", "a,1.5"]), needs_text=False).empty


def test_polish_is_checked_in_polish_and_caught_in_english(tmp_path, data):
    if not (folder := data / "nEMO/samples").is_dir():
        pytest.skip("needs nEMO")
    said = {1: "Lubię czytać przed snem.", 4: "Dzieci muszą dużo jeść."}
    rows = [f"{folder}/EB0_neutral_{number}.wav,a,,{text}" for number, text in said.items()]
    assert check(tmp_path, rows, language="pl").dropna().empty
    found = check(tmp_path, rows)
    assert found["problem"].str.fullmatch("in every row, .* give --language pl").sum() == 1
    assert found.dropna().empty
    assert not check(tmp_path, rows, needs_text=False)["problem"].str.contains("language").any()
