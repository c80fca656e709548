"""The page, in a browser."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

import synref_core as synref

MARKUP = '</script><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def result(model, talk):
    given = talk[2][["start", "end"]].assign(speaker=["ann", "<i>bob</i> b"] * 3, text=MARKUP)
    return replace(synref.timeline(model, talk[0], segments=given), name=MARKUP)


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    executable = shutil.which("chromium") or pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page, errors = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(result.save(tmp_path_factory.mktemp("page")).as_uri())
        yield page
        assert not errors


def audio(page, name):
    return page.evaluate(f"document.querySelector('audio').{name}")


def test_it_fits_a_phone_and_text_stays_text(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("#list .text").first).to_have_text(MARKUP)
    assert page.locator("img").count() == 0 and page.title().startswith(MARKUP)


def test_a_click_plays_that_segment_and_stops(page, result):
    segment = result.segments.iloc[3]
    page.locator("[data-segment='3']").click()
    assert not audio(page, "paused") and segment.start <= audio(page, "currentTime") + 1e-3
    expect(page.locator("#now")).to_contain_text(segment.predicted)
    page.wait_for_function("document.querySelector('audio').paused")
    assert audio(page, "currentTime") == pytest.approx(segment.end, abs=0.01)
    assert audio(page, "duration") == pytest.approx(result.duration, abs=0.01)


def test_the_keyboard_moves_through_a_filtered_list(page, result):
    starts = result.segments.query("predicted == 'sad'")["start"].tolist()
    page.locator("[data-by=label]").select_option(label="sad")
    expect(page.locator("#list button:visible")).to_have_count(len(starts))
    page.locator("[data-by=lane]").focus()
    for keys, start in ((["Tab", "ArrowDown", "Enter"], starts[1]), (["n"], starts[2])):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#list .current")).to_have_attribute("data-start", str(start))
        assert audio(page, "currentTime") >= start - 1e-3
