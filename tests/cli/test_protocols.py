"""Given splits, other corpora and the report, through the command."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from playwright.sync_api import sync_playwright
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import synref_core

OWN = ("--label=pitch", "--features=own.csv", "--jobs=1", "--draws=1")
HEADER = "file,speaker,pitch,split"


@pytest.fixture(autouse=True)
def own(hums, tmp_path):
    """A feature that is higher for the high hums."""
    values = np.arange(24) % 2 * 3 + np.random.default_rng(0).normal(0, 0.2, 24)
    table = pd.DataFrame({"file": [row.split(",")[0] for row in hums], "f0": values})
    table.to_csv(tmp_path / "own.csv", index=False)
    return table


def marked(rows, parts):
    return [f"{row},{part}" for row, part in zip(rows, parts, strict=True)]


def swapped(rows):
    return [
        row.replace(",low", ",x").replace(",high", ",low").replace(",x", ",high") for row in rows
    ]


def result_of(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def test_a_split_column_is_obeyed_unasked(synref, hums, manifest):
    parts = np.repeat(["Training", "dev", "train", "TEST"], 6)
    path = manifest(marked(hums[:18] + swapped(hums[18:]), parts), HEADER)
    result = result_of(synref("evaluate", path, *OWN, "--json"))
    assert (result["uar"], result["n"], result["excluded"], result["ci_low"]) == (0, 6, 6, None)
    assert result["folds"] == [["bob"]] and result["speaker_independent"]
    assert result_of(synref("evaluate", path, *OWN, "--json", "--split=none"))["n"] == 24


def test_a_split_that_shares_speakers_is_named(synref, hums, manifest):
    path = manifest(marked(hums, (["train"] * 4 + ["test"] * 2) * 4), "file,speaker,pitch,mine")
    result = result_of(synref("evaluate", path, *OWN, "--json", "--split=mine"))
    assert result["n"] == 8 and not result["speaker_independent"]
    assert "sharing speakers" in result["protocol"]


@pytest.mark.parametrize("gain", [1, 0.5])
@pytest.mark.parametrize("two_corpora", [False, True])
def test_a_copy_is_named_and_never_on_both_sides(
    synref, hums, manifest, own, tmp_path, two_corpora, gain
):
    samples, rate = soundfile.read(own["file"][0])
    soundfile.write(tmp_path / "copy.wav", gain * samples, rate)
    own.loc[24] = str(tmp_path / "copy.wav"), 0.1
    own.to_csv("own.csv", index=False)
    training, test = hums[:12], [*hums[12:], "copy.wav,bob,low"]
    if two_corpora:
        manifest(test).rename("test.csv")
        arguments = manifest(training), "--test=test.csv"
    else:
        arguments = (manifest(marked(training + test, ["train"] * 12 + ["test"] * 13), HEADER),)
    result = result_of(synref("evaluate", *arguments, *OWN, "--json"))
    assert any("shares copies" in note and "copy.wav" in note for note in result["warnings"])
    assert {row["file"] for row in result["exclusions"]} & {"copy.wav", own["file"][0]}


def test_another_corpus_is_scored_on_the_classes_that_both_have(synref, hums, manifest):
    manifest([hums[12].replace(",low", ",odd"), *hums[13:]]).rename("test.csv")
    path = manifest([hums[0].replace(",low", ",rare"), *hums[1:12]])
    result = result_of(synref("evaluate", path, *OWN, "--json", "--test=test.csv"))
    assert result["unshared_classes"] == {"training": ["rare"], "test": ["odd"]}
    assert (result["uar"], result["n"], result["chance"]) == (100, 11, 50)
    assert result["folds"] == [["ann", "bob"]]
    assert "shares copies" in synref("evaluate", path, *OWN, "--test", path).err
    path = manifest([row + "er" for row in hums[:12]])
    assert "has higher, lower" in synref("evaluate", path, *OWN, "--test=test.csv").err


def test_repeated_systems_all_run(synref, hums, manifest):
    systems = "--system=acoustic", "--system=supervector,acoustic", "--folds=2"
    for _ in range(2):  # its own file may be replaced
        outcome = synref(
            "evaluate", manifest(hums), *OWN, *systems, "--json", "--predictions=p.csv"
        )
        assert list(result_of(outcome)["systems"]) == ["acoustic", "supervector", "own"]
    made = pd.read_csv("p.csv")
    assert list(made)[6:] == ["start", "end", "p:high", "p:low", "system"] and len(made) == 72


def test_estimators_learn_from_compare_or_measure_for_themselves(hums, manifest):
    whole = make_pipeline(synref_core.Features("baseline"), StandardScaler(), LogisticRegression())
    systems = {"bare": LogisticRegression(), "whole": whole}
    result = synref_core.evaluate(manifest(hums), "pitch", systems, folds=2, draws=1)
    assert result["bare"].uar.value == result["whole"].uar.value > 90


def test_the_report_replaces_only_its_own_unedited_files(synref, hums, manifest):
    for _ in range(2):
        result = result_of(synref("evaluate", manifest(hums), *OWN, "--out=r", "--json"))
    assert pd.read_csv("r/scores.csv")["uar"].item() == pytest.approx(result["uar"])
    assert (
        pd.read_csv("r/confusion.csv")[["high", "low"]].to_numpy().tolist() == result["confusion"]
    )
    Path("r/scores.tex").write_text("mine")
    for folder, message in [("r", "overwrite scores.tex"), ("own.csv", "is a file")]:
        assert message in synref("evaluate", "absent.csv", *OWN, "--out", folder).err
    assert Path("r/scores.tex").read_text() == "mine"


def test_the_page_plays_the_errors_on_a_phone_and_keeps_text_as_text(synref, hums, manifest):
    executable = shutil.which("chromium") or pytest.skip("Chromium is not on the PATH")
    rows = [row.replace(",high", ",<i>high</i>") for row in swapped(hums[:1]) + hums[1:]]
    assert synref("evaluate", manifest(rows), *OWN, "--out=r").status == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page = browser.new_page(viewport={"width": 320, "height": 640}, offline=True)
        page.goto(Path("r/report.html").absolute().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        worst = page.locator(".errors li").first
        assert "Labelled <i>high</i>, taken for low" in worst.inner_text()
        assert "007-0.wav" in worst.inner_text() and page.locator("i").count() == 0
        worst.locator("audio").click(position={"x": 20, "y": 19})
        page.wait_for_function("document.querySelector('audio').currentTime > 0.3")


def test_what_synref_features_writes_gives_only_its_features(synref, hums, manifest):
    path = manifest(marked(hums, np.arange(24) % 5), "file,speaker,pitch,take")
    assert synref("features", path, "--blocks=baseline", "--out=f.parquet", "--jobs=1").status == 0
    options = "--label=pitch", "--features=f.parquet", "--folds=2", "--draws=1", "--json"
    result = result_of(synref("evaluate", manifest(hums), *options))
    assert "Not used: speaker, pitch, take" in result["warnings"][-1] and result["uar"] > 90


def test_features_that_miss_the_test_side_are_pointed_out(synref, hums, manifest, own):
    path = manifest(marked(hums, ["train"] * 20 + ["test"] * 4), HEADER)
    own[:-1].to_csv("own.csv", index=False)
    assert "could not use 1 of the 2 utterances of 'high'" in synref("evaluate", path, *OWN).out
    own[:-4].to_csv("own.csv", index=False)
    assert "on one side of the split was left out" in synref("evaluate", path, *OWN).err


def test_enrolment_rows_need_no_side(synref, hums, manifest):
    parts = [",yes", *["train,"] * 5] * 2 + [",yes", *["test,"] * 5] * 2
    path = manifest(marked(hums, parts), f"{HEADER},enrol")
    result = result_of(synref("evaluate", path, *OWN, "--json", "--normalise=neutral"))
    assert (result["n"], result["excluded"]) == (10, 0) and "not used" not in result["warnings"][0]


def test_users_names_may_be_those_of_the_reports_columns(synref, hums, manifest):
    rows = [row.replace(",high", ",truth").replace(",low", ",system") for row in hums]
    result = result_of(synref("evaluate", manifest(rows), *OWN, "--out=r", "--json"))
    assert pd.read_csv("r/confusion.csv").iloc[:, 2:].to_numpy().tolist() == result["confusion"]
    tables = [f"--features={shutil.copy('own.csv', name)}" for name in ("speaker.csv", "group.csv")]
    path = manifest(marked(hums, np.arange(24) // 12), "file,speaker,pitch,n")
    assert synref("evaluate", path, *OWN, *tables, "--by=n", "--out=r").status == 0
    assert pd.read_csv("r/groups.csv")["speaker"].tolist() == [100] * 6
