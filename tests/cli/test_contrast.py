"""`synref contrast` on a simulated sentence with one planted word."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call
from playwright.sync_api import expect, sync_playwright

from synref_core.cli import main
from synref_core.corpus.audio import write_audio
from synref_core.references.speech import speak
from synref_core.references.voices import family
from synref_core.simulation.speech import Delivery, perform
from synref_core.systems.contrast import contrast_recording
from synref_core.systems.contrast.deviation import Neutral

TEXT = "we found the yellow ladder behind the garden wall"
VOICES = "flite:slt,flite:kal16"
PLANTED = 4


def say(text, salient_word):
    delivery = Delivery(1.0, 115, 1.0, 0.0, 1.0, -8.0, 0.3, 35.0, salient_word, seed=1)
    return perform(speak(family("flite:rms")[0], tuple(text.split())), delivery)


def contrast(audio, out, text=TEXT):
    return main(["contrast", str(audio), "--text", text, "--out", str(out), "--voices", VOICES])


def copy_results(out, folder, digests=True):
    """Without digests, the folder is as 0.2.0 left it."""
    shutil.copytree(out, folder, dirs_exist_ok=True)
    if not digests:
        page = folder / "report.html"
        page.write_bytes(page.read_bytes().partition(b"\n<!-- synref contrast wrote")[0])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("contrast") / "<b>é clip.wav"
    with pytest.MonkeyPatch.context() as patch:
        for name, size in {"SEMITONES": 9, "DECIBELS": 12, "STRETCH": 2}.items():
            patch.setattr(f"synref_core.simulation.speech.SALIENT_{name}", size)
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
    monkeypatch.setattr("synref_core.systems.contrast._transcript", lambda *_: TEXT)
    page = contrast_recording(clip, voices=VOICES).save(tmp_path)
    assert "recognised automatically" in page.read_text("utf-8")
    assert pd.read_csv(tmp_path / "words.csv")["recognised"].all()


def test_bad_input_is_refused_and_the_recording_kept(clip, tmp_path, capsys):
    own = shutil.copy(clip, tmp_path / "aligned-flite-slt.wav")
    for arguments, cause in [
        ((own, tmp_path), "would overwrite"),
        ((own, own), "is a file"),
        ((tmp_path / "absent.wav", tmp_path / "new"), "absent.wav"),
        ((own, tmp_path / "new", "..."), "holds no words"),
    ]:
        assert contrast(*arguments) == 1
        assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [own] and own.read_bytes() == clip.read_bytes()


@pytest.mark.parametrize(
    "name", ["report.html", "words.csv", "frames.csv", "words.TextGrid", "aligned-flite-slt.wav"]
)
@pytest.mark.parametrize("among", [None, "results", "results without digests"])
def test_a_file_of_the_users_is_never_replaced(clip, out, tmp_path, capsys, name, among):
    if among:
        copy_results(out, tmp_path, digests=among == "results")
    if name.endswith(".wav"):
        write_audio(tmp_path / name, np.zeros(800))
    else:
        (tmp_path / name).write_text("word,start,end\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert contrast(clip, tmp_path, "...") == 1  # refused before the text is looked at
    assert name in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_edited_result_is_kept_and_so_is_one_that_is_the_input(clip, out, tmp_path, capsys):
    copy_results(out, tmp_path)
    assert contrast(tmp_path / "aligned-flite-slt.wav", tmp_path) == 1
    assert "would overwrite" in capsys.readouterr().err
    grid = tmp_path / "words.TextGrid"
    grid.write_text(grid.read_text().replace("ladder", "letter"))
    assert contrast(clip, tmp_path) == 1
    assert "words.TextGrid" in capsys.readouterr().err and "letter" in grid.read_text()


@pytest.mark.parametrize("digests", [True, False])
def test_a_rerun_removes_its_own_earlier_sounds_and_no_others(clip, out, tmp_path, digests):
    copy_results(out, tmp_path, digests)
    shutil.copy(out / "aligned-flite-slt.wav", tmp_path / "aligned-flite-slt-kept.wav")
    result = contrast_recording(clip, TEXT, "flite:rms")
    result.words.loc[0, "word"] = "é"  # which makes the TextGrid UTF-16
    for _ in range(2):
        result.save(tmp_path)
    sounds = {path.name for path in tmp_path.glob("*.wav")}
    assert sounds == {"aligned-flite-rms.wav", "aligned-flite-slt-kept.wav"}


def test_noise_is_refused(tmp_path, capsys):
    write_audio(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 48000))
    assert contrast(tmp_path / "noise.wav", tmp_path / "out") == 1
    assert "no speech" in capsys.readouterr().err


def test_added_silence_moves_the_words_with_it(clip, out, tmp_path):
    write_audio(tmp_path / "late.wav", np.pad(soundfile.read(clip)[0], 16000))
    late = contrast_recording(tmp_path / "late.wav", TEXT, VOICES).words
    words = pd.read_csv(out / "words.csv")
    assert late["start"].tolist() == pytest.approx((words["start"] + 1).tolist(), abs=0.03)
    assert late["flagged"].equals(words["flagged"])


def test_speech_that_no_word_covers_is_pointed_out(clip, out, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("synref_core.systems.contrast.uncovered", lambda *_: [(0.1, 0.35)])
    assert contrast(clip, tmp_path) == 0
    assert "No word covers the speech at 0.10 to 0.35 s" in capsys.readouterr().err
    assert "0.10 to 0.35" in (tmp_path / "report.html").read_text("utf-8")
    assert "No word covers" not in (out / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def long_page(clip):
    """Five sentences, of which the third and the last have a flagged word."""
    write_audio(clip.with_name("long.wav"), np.tile(soundfile.read(clip)[0], 5))
    result = contrast_recording(clip.with_name("long.wav"), " ".join([TEXT] * 5), VOICES)
    words = result.words.assign(flagged=result.words.index.isin([22, 40]))
    return replace(result, words=words).save(clip.with_name("long")).as_uri()


def test_flagged_words_are_found_on_a_phone_and_captions_are_whole(browser, long_page):
    page = browser.new_page(viewport={"width": 320, "height": 640})
    page.goto(long_page)
    assert f"above {Neutral.shipped().threshold} the word" in page.inner_text("body")
    for button, number in [("#next", 0), ("#next", 1), ("#previous", 0)]:
        page.click(button)
        expect(page.locator(".span .flagged").nth(number)).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#transcript .flagged").nth(number)).to_contain_class("found")
    for caption in page.locator("#chart > .axes b").all():
        caption.scroll_into_view_if_needed()
        expect(caption).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_whole_chart_is_printed(browser, long_page):
    page = browser.new_page(viewport={"width": 680, "height": 960})
    page.goto(long_page)
    page.emulate_media(media="print")
    boxes = [one.bounding_box() for one in page.locator(".span, svg").all()]
    assert len(boxes) > 45 and all(0 < box["x"] < box["x"] + box["width"] < 680 for box in boxes)


def test_the_page_plays_in_a_browser(browser, clip, out):
    word = pd.read_csv(out / "words.csv").iloc[PLANTED]
    with browser.new_page() as page:
        faults = []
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


def test_polish_speech_needs_its_language_named(data, tmp_path, capsys):
    if not (clip := data / "nEMO/samples/EB0_neutral_4.wav").exists():
        pytest.skip("needs nEMO")
    command = ["contrast", str(clip), "--text", "Dzieci muszą dużo jeść.", "--out", str(tmp_path)]
    assert main(command) == 1
    assert "--language pl" in capsys.readouterr().err
    for _ in range(2):  # the second run knows the first one's files, whose TextGrid is UTF-16
        assert main([*command, "--language", "pl_PL"]) == 0
    words = pd.read_csv(tmp_path / "words.csv")
    assert words["word"].tolist() == ["dzieci", "muszą", "dużo", "jeść"]


def test_an_array_of_arabic_gets_a_page_that_reads_from_the_right(browser):
    words = ("ذهب", "الولد", "إلى", "المدرسة", "صباحا")
    speech = speak(family("espeak:ar+Male3")[0], words)
    result = contrast_recording(
        (speech.audio, 16_000), " ".join(words), "espeak:Male1", language="ar"
    )
    assert result.words["start"].tolist() == pytest.approx(speech.spans[:, 0] / 100, abs=0.08)
    page = browser.new_page()
    page.set_content(result.page())
    lefts = [one.bounding_box()["x"] for one in page.locator("#transcript:lang(ar) .word").all()]
    assert len(lefts) == len(words) and lefts == sorted(lefts, reverse=True)
    assert "not judged in this language" in page.inner_text("#summary")
