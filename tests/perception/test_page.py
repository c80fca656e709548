"""The rating page in headless Chromium, from playing to the notebook's table."""

import json
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from synref_core.corpus.traces import read_traces
from synref_core.evaluation.verdicts import listed_claims
from synref_core.paths import PROJECT
from synref_core.settings import load_study
from synref_core.simulation.speech import open_corpus
from synref_core.study.execute import execute

JOYSTICK = "lean => { navigator.getGamepads = () => [null, {axes: [lean, 0]}] }"


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    executable = next(found, None) or pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser, built):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((built / "page" / "index.html").as_uri())
    page.select_option("#listener", "L01")
    yield page
    page.close()
    assert not errors


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return read_traces(path)


def rate_for(page, seconds):
    """Wait until that much more is recorded, and return how much there was before."""
    before = page.evaluate("current.trace.length")
    page.wait_for_function("n => current.trace.length > n", arg=before + 10 * seconds)
    return before / 10


def test_the_mouse_springs_back_and_a_reload_loses_no_rating(page, tmp_path):
    box = page.locator("#scale").bounding_box()
    page.click("#play")
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 20)
    untouched = rate_for(page, 0.3)
    page.mouse.down()
    held = rate_for(page, 0.5)
    page.mouse.up()
    rate_for(page, 1.2)
    page.mouse.down()
    rate_for(page, 0.1)
    heard = page.evaluate("current.trace.length")
    page.reload()
    expect(page.locator("#play")).to_have_text("Continue")
    first = save(page, tmp_path / "first.csv").set_index("time")["value"]
    assert len(first) >= heard
    assert (first[:untouched] == 0).all()
    assert first[held] == pytest.approx(0.8, abs=0.01)
    assert (first[held:] == 0).any()
    page.mouse.up()

    page.evaluate(JOYSTICK, -0.5)
    page.click("#play")
    rate_for(page, 0.2)
    page.click("#play")
    second = save(page, tmp_path / "second.csv")["value"].to_numpy()
    assert second.tolist() == [*first, *[-0.5] * (len(second) - len(first))]
    assert len(second) / 10 == pytest.approx(page.evaluate("audio.currentTime"), abs=0.5)

    page.select_option("#listener", "L02")
    expect(page.locator("#play")).to_have_text("Play")


@pytest.mark.parametrize("stop", ["click", "reload", "headset"])
def test_reaching_for_pause_is_not_a_rating(page, tmp_path, stop):
    page.click("#play")
    page.hover("#scale", position={"x": 20, "y": 20})
    page.mouse.down()
    held = rate_for(page, 0.5)
    page.mouse.up()
    rate_for(page, 0.7)
    {
        "click": lambda: page.click("#play"),
        "reload": page.reload,
        "headset": lambda: page.evaluate("audio.pause()"),
    }[stop]()
    saved = save(page, tmp_path / "saved.csv").set_index("time")["value"][held + 0.1 :]
    assert len(saved) >= 4 and (saved < -0.9).all()


def test_the_keyboard_alone_rates_a_pass(page, tmp_path):
    page.focus("#listener")
    for key in ("Tab", "Space", *["ArrowRight"] * 4, "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", "0.3")
    rate_for(page, 0.5)
    page.keyboard.press("ArrowDown")
    rate_for(page, 0.3)
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Continue")
    values = save(page, tmp_path / "saved.csv")["value"]
    assert (values == 0.3).sum() >= 5 and values.iloc[-1] == 0


def test_a_new_question_is_announced_and_cannot_be_skipped_by_habit(page):
    page.evaluate("audio.playbackRate = audio.defaultPlaybackRate = 16")
    page.focus("#play")
    for position in range(2, 6):
        expect(page.locator("#change")).to_be_hidden()
        page.keyboard.press("Space")
        expect(page.locator("#position")).to_have_text(f"Pass {position} of 8")
    page.keyboard.press("Space")
    assert page.evaluate("audio.paused")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("you rate valence")
    page.get_by_role("button", name="Start rating valence").click()
    expect(page.locator("#change")).to_be_hidden()


def test_a_page_without_its_audio_says_so(page, built, tmp_path):
    shutil.copy(built / "page" / "index.html", tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    page.select_option("#listener", "L01")
    expect(page.get_by_role("alert")).to_contain_text("Keep the audio folder")


def test_a_browser_that_cannot_store_stops_and_still_saves(page, tmp_path):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    page.click("#play")
    expect(page.get_by_role("alert")).to_contain_text("cannot keep your ratings")
    assert len(save(page, tmp_path / "rescued.csv")) >= 1


def test_a_listener_s_ratings_reach_the_notebook_s_table(page, built, study_file, tmp_path):
    # The joystick is held still through each pass, so the answer can be worked out exactly.
    def lean(row):
        return {"natural": 0.8 * row.session - 0.2, "synthetic": 0.1, "aligned": 0.9}[row.condition]

    passes = pd.read_csv(built / "assignment.csv").query("rater == 'L01'")
    for row in passes.itertuples():
        expect(page.locator("#position")).to_have_text(f"Pass {row.position} of {len(passes)}")
        if row.position == 4:
            page.reload()
        expect(page.locator("#question")).to_contain_text(row.dimension, ignore_case=True)
        page.evaluate(JOYSTICK, lean(row))
        page.evaluate("audio.playbackRate = audio.defaultPlaybackRate = 16")
        page.click("#play")
    expect(page.locator("#done")).to_be_visible()
    first = save(page, built / "traces" / "traces-L01.csv")
    # A second listener, with half the gain, hears the other half of the design.
    key = json.loads((built / "key.json").read_text())
    second = pd.DataFrame(key["passes"]).query("rater == 'L02'")
    second = second.assign(value=[lean(row) / 2 for row in second.itertuples()])
    second = pd.concat([second.assign(time=0), second.assign(time=(second["samples"] - 1) / 10)])
    second.assign(format=first["format"][0], test=key["test"]).to_csv(built / "traces" / "b.csv")

    with chdir(PROJECT):
        execute(str(study_file), out=str(tmp_path), only=("03",))

    study = load_study(study_file)
    turns = pd.DataFrame(key["turns"])
    turns = turns.merge(open_corpus(study.corpus, tmp_path, 0).table[["id", "arousal"]])
    turns["lean"] = list(map(lean, turns.itertuples()))
    natural = turns[turns["condition"] == "natural"]
    z = (turns["lean"] - natural["lean"].mean()) / natural["lean"].std()
    expected = (natural["arousal"].mean() + z * natural["arousal"].std()).groupby(
        turns["condition"]
    )
    table = pd.read_csv(tmp_path / "tables" / "perception_conditions.csv", index_col="speech")
    shown = table["mean arousal"].sort_index()
    np.testing.assert_allclose(shown, expected.mean(), atol=0.006)
    record = json.loads((tmp_path / "parts" / "03_perceptual_traces.json").read_text())
    assert record["facts"]["who"] == "listeners"
    assert set(record["claims"]) == set(listed_claims("03_perceptual_traces").index)
    calm = record["claims"]["heard_synthetic_calm"]["ours"]
    assert calm == pytest.approx(-100 * expected.mean()["synthetic"], abs=0.6)
