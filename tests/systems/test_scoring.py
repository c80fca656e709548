"""Simulated features stand in for audio, so that what a protocol should find is known."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from synref_core import SynrefError, evaluate
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.systems.scoring.feature_table import join_features

WORDS = ["one", "two", "three", "four", "five", "six"]
ROWS = pd.MultiIndex.from_product(
    [list("abcdef"), ["calm", "cross"], WORDS], names=["speaker", "emotion", "text"]
).to_frame(index=False)
ROWS["id"] = ROWS["file"] = ROWS["speaker"] + "/" + ROWS["emotion"] + "-" + ROWS["text"] + ".wav"
ROWS["path"] = "/corpus/" + ROWS["id"]
ROWS["sex"] = np.where(ROWS["speaker"] < "d", "female", "male")
TABLE = make_table(ROWS)
CROSS = (TABLE["emotion"] == "cross").to_numpy()


def features(signal=CROSS, strength=1.5, seed=0):
    values = np.random.default_rng(seed).normal(size=(len(TABLE), 3))
    values[:, 0] += strength * np.asarray(signal)
    return pd.DataFrame(values, columns=["f0", "f1", "f2"]).assign(file=TABLE["file"])


def run(table=TABLE, system=None, label="emotion", **options):
    options = {"features": features(), "folds": 3, "draws": 1} | options
    return evaluate(Corpus(table), label, system, **options)


def test_an_estimator_predicts_as_it_does_in_scikit_learn_and_groups_are_scored_apart():
    result = run(system=LogisticRegression(), by="text")
    made, values = result.predictions, features().drop(columns="file")
    folds = PredefinedSplit(made["fold"])
    expected = cross_val_predict(LogisticRegression(), values, TABLE["emotion"], cv=folds)
    assert made["predicted"].tolist() == expected.tolist()
    assert made.filter(like="p:").sum(axis=1).to_numpy() == pytest.approx(1)
    groups = result.to_dict()["groups"]
    assert list(groups) == ["text", "sex", "speaker"]
    for column in ("sex", "speaker"):
        for name, rows in made.groupby(TABLE[column]):
            recall = 100 * balanced_accuracy_score(rows["truth"], rows["predicted"])
            assert groups[column][name]["uar"] == pytest.approx(recall)


def test_further_draws_widen_the_interval_and_leave_the_predictions_alone():
    once, often = (run(system=KNeighborsClassifier(1), draws=n) for n in (1, None))
    assert often.predictions.equals(once.predictions) and often.uar.value == once.uar.value
    scores = often.to_dict()["draws"]
    assert len(scores) == 5 and len(set(scores)) > 1
    assert often.uar.error**2 == pytest.approx(once.uar.error**2 + np.var(scores, ddof=1))
    assert len(run(draws=None, folds=6).draws) == 1


def test_systems_are_compared_on_the_rows_that_all_have():
    tables = {"noise": features(strength=0, seed=1).iloc[2:], "clear": features(strength=6)[:-3]}
    found = run(features=tables).to_dict()
    noise, clear = found["systems"].values()
    assert (noise["n"], clear["n"], clear["excluded"]) == (67, 67, 5)
    assert noise["folds"] == clear["folds"]
    (difference,) = found["differences"]
    assert (difference["system"], difference["over"]) == ("clear", "noise")
    assert difference["difference"] == pytest.approx(clear["uar"] - noise["uar"])
    assert difference["ci_low"] > 0
    twins = run(features=[features(), features()]).differences["difference"].item()
    assert twins.interval == (0, 0)
    with pytest.raises(SynrefError, match="no values for it"):
        run(features=features()[:30])


def test_a_system_that_only_knows_the_sentence_is_found_out():
    place = TABLE["text"].map(WORDS.index)
    sentence = features(strength=0).assign(**{f"s{n}": 50.0 * (place == n) for n in range(6)})
    leaning = TABLE[(place % 2 == 0) == CROSS].reset_index(drop=True)
    result = run(leaning, KNeighborsClassifier(1), features=sentence)
    assert result.uar.value == 100 and result.sentences_held_out.value < 75
    assert "With sentences held out" in repr(result)
    asked = run(leaning, KNeighborsClassifier(1), features=sentence, hold_out="text")
    assert asked.uar.value == result.sentences_held_out.value and asked.sentences_held_out is None
    assert run().sentences_held_out is None
    fixed = run(TABLE.assign(text=TABLE["emotion"]))
    assert fixed.sentences_held_out is None and "too few to hold out" in fixed.warnings[0]


def test_ratings_are_scored_by_ccc_on_their_own_scale():
    ratings = np.random.default_rng(3).integers(1, 8, len(TABLE))
    table, given = TABLE.assign(arousal=ratings), features(ratings, 2)
    result = run(table, [Ridge(), Ridge(1e9)], "arousal", features=given, numeric=True)
    good, flat = json.loads(json.dumps(result.to_dict(), allow_nan=False))["systems"].values()
    assert 0.8 < good["ci_low"] < good["ccc"] < good["ci_high"] <= 1 and flat["ccc"] <= 0.01
    assert [row["truth"] for row in good["predictions"]] == ratings.tolist()
    with pytest.raises(SynrefError, match="need a regressor"):
        run(table, LogisticRegression(), "arousal", numeric=True)


def test_a_score_that_uses_the_test_speakers_audio_says_so():
    assert run().speaker_independent
    enrol = (TABLE["text"] < "p") & ~CROSS
    result = run(TABLE.assign(enrol=enrol), normalise="neutral")
    assert not result.speaker_independent and "test speaker's own audio" in repr(result)
    assert result.predictions["file"].tolist() == TABLE["id"][~enrol].tolist()
    assert not any("could not use" in note for note in result.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hold_out": "emotion"}, "is the label"),
        ({"by": "mood"}, "`mood`"),
        ({"system": "best"}, "No system best"),
        ({"system": LogisticRegression}, "such as `SVC"),
        ({"features": np.eye(3)}, "a file or a DataFrame"),
        ({"features": "absent.parquet"}, "no such file"),
        ({"features": features().assign(file="other.wav")}, "No row of"),
        ({"features": pd.concat([features(), features(seed=1)])}, "several rows that differ"),
        ({"features": features().assign(f1=["oops", *[0.5] * 71])}, "holds 'oops'"),
        ({"features": TABLE.drop(columns="words")}, "has no features"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(SynrefError, match=message):
        run(**options)


def test_no_label_or_speaker_gets_in_as_a_feature():
    random = np.random.default_rng(0)
    ratings = random.normal(size=len(TABLE))
    leaks = {
        "Unnamed: 0": range(len(TABLE)),
        "Emotion": CROSS + ratings,
        "speaker_id": ratings,
        "cross": CROSS + random.random(len(TABLE)),
        "k": 7 * CROSS,
        "counter": range(1, 1 + len(TABLE)),
        "who": TABLE["speaker"].map(ord),
        "is f": 1 * (TABLE["sex"] == "female"),
        "note": "fine",
    }
    joined = join_features(features().assign(**leaks), TABLE, "emotion")
    assert list(joined.values) == ["f0", "f1", "f2"] and "who" in joined.notes[0]
    rescaled = features().assign(emoact=3 * ratings + 1)
    assert "emoact" not in join_features(rescaled, TABLE.assign(arousal=ratings), "arousal").values
    ours = pd.DataFrame({"file": TABLE["file"], "joy": ratings, "baseline:f0": ratings})
    assert list(join_features(ours, TABLE, "emotion").values) == ["baseline:f0"]


@pytest.mark.parametrize(
    "names",
    [
        TABLE["path"],
        "./" + TABLE["file"],
        "C:\\elsewhere\\" + TABLE["file"].str.replace("/", "\\"),
        TABLE["file"].str.removesuffix(".wav"),
    ],
)
def test_files_are_found_however_they_are_named_and_ordered(names):
    given = features().assign(file=names).sample(frac=1, random_state=0)
    found = join_features(given.set_index("file"), TABLE, "emotion").values
    assert found["f0"].tolist() == features()["f0"].tolist()


def test_a_name_that_fits_several_files_is_not_guessed():
    with pytest.raises(SynrefError, match="full paths"):
        join_features(features().assign(file=TABLE["file"].str[2:]), TABLE, "emotion")


def test_segments_and_channels_are_told_apart(tmp_path):
    place = {"start": np.arange(72) // 2 * 100.123, "channel": 1 + np.arange(72) % 2}
    place |= {"end": place["start"] + 2, "file": "talk.wav"}
    given = features().assign(**place)[::-1]
    given["start"] = pd.to_timedelta(given["start"].round(2), "s")
    given.to_csv(tmp_path / "f.csv", sep=";", decimal=",")
    found = join_features(tmp_path / "f.csv", TABLE.assign(**place, path="/talk.wav"), "emotion")
    assert found.values.to_numpy() == pytest.approx(features().iloc[:, :3].to_numpy())


@pytest.mark.parametrize("system", [None, LogisticRegression()])
def test_gaps_are_filled_and_an_empty_row_is_left_out(system):
    given = features(strength=6)
    given.loc[0, ["f0", "f1", "f2"]], given.loc[1:2, "f1"] = np.nan, [np.nan, np.inf]
    result = run(system=system, features=given)
    assert result.uar.value > 90 and result.excluded["file"].tolist() == [TABLE["id"][0]]
    assert "2 missing or infinite" in result.warnings[-1]


def test_text_is_not_counted_as_recognised_where_tables_were_pasted_together():
    first, second = TABLE[:12].assign(recognised=True), TABLE[12:]
    assert run(pd.concat([first, second])).to_dict()["recognised"] == 12


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("normalise", [None, "speaker", "neutral"])
def test_shuffled_labels_give_chance_however_systems_normalise(normalise, numeric):
    """There are more features than training rows, so a leak would show."""
    random, names = np.random.default_rng(0), [f"{n}.wav" for n in range(300)]
    speakers, strength = np.arange(300) // 25, random.normal(size=300)
    rows = {"id": names, "file": names, "path": names, "speaker": speakers.astype(str)}
    rows["enrol"] = np.arange(300) % 25 < 3
    values = random.normal(size=(300, 250)) + random.normal(0, 0.5, (12, 250))[speakers]
    given = pd.DataFrame(values + strength[:, None] / 2).add_prefix("f").assign(file=names)
    labels = strength if numeric else np.where(strength > 0, "cross", "calm")
    planted, *shuffled = (
        run(make_table(pd.DataFrame(rows | {"emotion": y})), features=given, normalise=normalise)
        for y in (labels, *(random.permutation(labels) for _ in range(4)))
    )
    assert planted.score.interval[0] > (0.3 if numeric else 60)
    mean = np.mean([one.score.value for one in shuffled])  # its standard error is 0.03, or 2 %
    assert mean == pytest.approx(planted.chance, abs=0.1 if numeric else 6)
