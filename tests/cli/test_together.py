"""Where one command's output, or one option, meets another."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import synref_core
from synref_core.corpus.crema_d import read_crema_d
from synref_core.corpus.wrong_language import wrong_languages
from synref_core.systems.card import Card
from synref_core.systems.named import Setup
from synref_core.systems.prediction import admit

QUICK = ("--label=pitch", "--jobs=1", "--draws=1", "--json")


@pytest.fixture
def table(hums, synref):
    """The hums, of which ann's and bob's are marked as Polish, and a feature that tells them."""
    table = pd.DataFrame([row.split(",") for row in hums], columns=["file", "speaker", "pitch"])
    table["speaker"] = table["speaker"].replace("NA", "nan's")
    noise = np.random.default_rng(0).normal(0, 0.2, 24)
    table[["file"]].assign(f0=np.arange(24) % 2 * 3 + noise).to_csv("own.csv", index=False)
    table["language"] = np.where(table["speaker"].isin(["ann", "bob"]), "pl", "")
    table.to_csv("all.csv", index=False)
    table[:12].drop(columns="language").to_csv("english.csv", index=False)
    table[12:].to_csv("polish.csv", index=False)
    return table


def result_of(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def test_a_blank_language_is_english_as_a_group_and_as_a_fold(table, synref):
    options = ("--features=own.csv", "--by=language", "--split=language")
    result = result_of(synref("evaluate", "all.csv", *QUICK, *options))
    assert list(result["groups"]["language"]) == ["en", "pl"] and len(result["folds"]) == 2


def test_a_model_of_two_languages_reads_a_blank_as_training_did(table):
    setup = Setup(languages=("de", "en", "pl"))
    known = {"label": "pitch", "classes": {}, "speakers": 4, "recognised": 0}
    card = Card(system="acoustic", setup=setup, voice_versions={}, **known)
    corpus = admit(card, synref_core.read_manifest(table), "")
    assert corpus.table["language"].value_counts().to_dict() == {"en": 12, "pl": 12}


def test_text_in_two_languages_is_pointed_to_the_column():
    texts = ["I would like a new alarm clock", "Dzieci muszą dużo jeść i lubią czytać przed snem"]
    assert "a column `language`" in wrong_languages(pd.DataFrame({"text": texts}))[1]
    assert "column" not in wrong_languages(pd.DataFrame({"text": texts[1:]}))[0]


def test_each_corpus_may_bring_its_own_features(table, synref):
    own = pd.read_csv("own.csv")
    own[:12].assign(extra=own["f0"] ** 2).to_csv("first.csv", index=False)
    own[12:].iloc[::-1, ::-1].to_csv("second.csv", index=False)
    across = ("evaluate", "english.csv", "--test=polish.csv", *QUICK)
    whole = result_of(synref(*across, "--features=own.csv"))
    apart = result_of(synref(*across, "--features=first.csv", "--test-features=second.csv"))
    assert apart["predictions"] == whole["predictions"] and apart["uar"] == 100
    assert any("such as extra" in note for note in apart["warnings"])
    assert "--test-features" in synref(*across, "--features=first.csv", "--features=second.csv").err
    assert "for each" in synref(*across, "--test-features=second.csv").err


def test_sex_and_gender_fill_each_other(table):
    pasted = table.assign(sex=["f"] * 12 + [""] * 12, gender=[""] * 12 + ["m"] * 12)
    assert set(synref_core.read_manifest(pasted).table["sex"]) == {"female", "male"}


@pytest.mark.parametrize(
    ("column", "cells", "severity", "problem"),
    [
        ("enrol", ["maybe", ""], "error", "'maybe'"),
        ("split", ["train", "tset"], "error", "'tset'"),
        ("split", ["train", "test"], "warning", "4 of the speakers"),
    ],
)
def test_check_reads_the_columns_of_a_protocol(table, column, cells, severity, problem):
    found = synref_core.check_corpus(table.assign(**{column: cells * 12}), needs_text=False)
    assert list(found["severity"]) == [severity] and problem in found["problem"][0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train --label=pitch --system=acoustic --system=baseline --out=m", "takes one value"),
        ("evaluate --label=pitch --test=english.csv --test=polish.csv", "takes one value"),
        ("evaluate --label=pitch --out=r --predictions=r/scores.csv", "`--out` writes"),
        ("evaluate --label=pitch --test-features=own.csv", "goes with another corpus"),
        ("features --blocks=baseline --out=features.csv", "features.parquet"),
    ],
)
def test_what_would_be_lost_is_refused(table, synref, line, cause):
    before = set(Path().iterdir())
    status, _, err = synref(*line.split(), "all.csv")
    assert status and cause in err and set(Path().iterdir()) == before


def test_python_mistakes_are_named(table):
    with pytest.raises(synref_core.SynrefError, match="name of one column"):
        synref_core.evaluate(table, table["pitch"], "acoustic")
    with pytest.raises(synref_core.SynrefError, match="configure"):
        synref_core.train(table, "pitch", "acoustic", jobs=1)


def test_an_estimator_is_not_sunk_by_one_far_feature_and_its_score_is_legible(data):
    """Unclipped, ridge puts one of these clips at 15 on a scale up to 1, for a CCC of 0.05."""
    table = read_crema_d(data / "crema-d", 6).table
    table = table[table["id"].str.contains("_(?:DFA|IOM|TSI)_(?:ANG|SAD|NEU)")]
    systems = {"loose": Ridge(), "tight": Ridge(1000)}
    result = synref_core.evaluate(table, "arousal", systems, draws=1)
    score, gain = result["loose"].ccc, result.differences["difference"].iloc[0]
    assert score.value > 0.7
    assert all(str(one).startswith(f"{one.value:z.3f} [") for one in (score, gain))
