"""`synref contrast` on a simulated sentence with one planted word."""

import shutil

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call
from playwright.sync_api import expect, sync_playwright

from synref_core.cli import main
from synref_core.contrast import contrast_recording
from synref_core.corpus.audio import write_audio
from synref_core.reference.speech import speak
from synref_core.reference.voices import family
from synref_core.simulation.voice import Delivery, perform

TEXT = "we found the yellow ladder behind the garden wall"
VOICES = "flite:slt,flite:kal16"
PLANTED = 4


def say(text, salient_word):
    delivery = Delivery(1.0, 115, 1.0, 0.0, 1.0, -8.0, 0.3, 35.0, salient_word, seed=1)
    return perform(speak(family("flite:rms")[0], tuple(text.split())), delivery)


def contrast(audio, out, text=TEXT):
    return main(["contrast", str(audio), "--text", text, "--out", str(out), "--voices", VOICES])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("contrast") / "<b>é clip.wav"
    with pytest.MonkeyPatch.context() as patch:
        for name, size in {"SEMITONES": 9, "DECIBELS": 12, "STRETCH": 2}.items():
            patch.setattr(f"synref_core.simulation.voice.SALIENT_{name}", size)
        write_audio(path, say(TEXT, PLANTED))
    return path


@pytest.fixture(scope="module")
def out(clip):
    assert contrast(clip, clip.with_name("out")) == 0
    return clip.with_name("out")


def test_the_planted_word_alone_is_flagged_and_in_the_planted_way(out):
    words = pd.read_csv(out / "words.csv")
    assert words.columns[:4].tolist() == ["word", "start", "end", "deviation"]
    assert words["word"].tolist() == TEXT.split()
    assert words.index[words["flagged"]].tolist() == [PLANTED]
    planted = words.iloc[PLANTED]
    assert planted.pitch_semitones > 2 and planted.loudness_db > 2 and planted.rate_percent < 0


def test_the_files_share_the_recordings_timeline(clip, out):
    words, frames = pd.read_csv(out / "words.csv"), pd.read_csv(out / "frames.csv")
    ladder = frames.loc[frames["word"] == "ladder", "time"]
    assert [ladder.min(), ladder.max() + 0.01] == pytest.approx(words.iloc[PLANTED, 1:3].tolist())
    lengths = [soundfile.info(path).frames for path in out.glob("aligned-*.wav")]
    assert lengths == 2 * [soundfile.info(clip).frames]
    grid = parselmouth.read(str(out / "words.TextGrid"))
    labels = [
        call(grid, "Get label of interval", n, call(grid, "Get interval at time", n, ladder.mean()))
        for n in (1, 2)
    ]
    assert labels == ["ladder", f"{words['deviation'][PLANTED]:.1f}"]


def test_a_quieter_copy_has_the_same_deviations(clip, out, tmp_path):
    write_audio(tmp_path / "quiet.wav", soundfile.read(clip)[0] / 4)
    quiet = contrast_recording(tmp_path / "quiet.wav", TEXT, VOICES).words
    loud = pd.read_csv(out / "words.csv")
    assert np.abs(quiet["deviation"] - loud["deviation"]).max() < 0.3


def test_a_lone_word_gets_a_page_and_no_flag(tmp_path):
    write_audio(tmp_path / "one.wav", say("tomorrow", -1))
    assert contrast(tmp_path / "one.wav", tmp_path, "Tomorrow!") == 0
    assert pd.read_csv(tmp_path / "words.csv")["deviation"].tolist() == [0]
    assert "a lone word has no deviation" in (tmp_path / "report.html").read_text("utf-8")


def test_recognised_text_is_marked(clip, monkeypatch, tmp_path):
    monkeypatch.setattr("synref_core.contrast._recognise", lambda *_: TEXT)
    page = contrast_recording(clip, voices=VOICES).save(tmp_path)
    assert "recognised automatically" in page.read_text("utf-8")
    assert pd.read_csv(tmp_path / "words.csv")["recognised"].all()


def test_bad_input_is_refused_and_the_recording_kept(clip, tmp_path, capsys):
    own = shutil.copy(clip, tmp_path / "aligned-flite-slt.wav")
    for arguments, cause in [
        ((own, tmp_path), "would overwrite"),
        ((own, own), "is a file"),
        ((tmp_path / "absent.wav", tmp_path), "absent.wav"),
        ((own, tmp_path / "new", "..."), "holds no words"),
    ]:
        assert contrast(*arguments) == 1
        assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [own] and own.read_bytes() == clip.read_bytes()


def test_the_page_plays_in_a_browser(clip, out):
    executable = shutil.which("chromium") or pytest.skip("Chromium is not on the PATH")
    word = pd.read_csv(out / "words.csv").iloc[PLANTED]
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=executable).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto((out / "report.html").as_uri())
        page.on("request", lambda sent: sent.url.startswith("data:") or faults.append(sent.url))
        expect(page.locator("h1")).to_contain_text(clip.name)

        page.click("#play")
        page.wait_for_function("position() > 0.3")
        page.click("#sources label:has-text('flite:kal16')")
        assert page.evaluate("position()") > 0.3
        page.wait_for_function("async () => playing.node?.buffer === await sound(2)")
        expect(page.locator("path.chosen")).to_have_count(2)
        heard = page.evaluate("async () => (await sound(2)).duration")
        assert heard == pytest.approx(soundfile.info(clip).duration, abs=0.01)

        page.click("#transcript .word:text('ladder')")
        expect(page.locator("#play")).to_have_text("Play")  # it stops at the word's end
        assert page.evaluate("position()") == pytest.approx(word.start)
    assert not faults
