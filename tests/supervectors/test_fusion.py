from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.evaluation.detection import AVERAGE, class_eers, eer, subsystems, trials
from synref_core.evaluation.metrics import score
from synref_core.evaluation.splitters import Rotation
from synref_core.evaluation.validation import cross_validate
from synref_core.settings import Prosody
from synref_core.supervectors.fusion import (
    SYSTEMS,
    Choice,
    ProsodicFusion,
    choose,
    detect,
    speaker_trials,
    train_detectors,
)

QUICK = Prosody(energy_ranges=(30,), mixtures=(2, 4), relevances=(4,), svm_cs=(0.1,))


def pitched(classes, speakers, seed):
    """Simulated clips whose class sets their pitch."""
    rng, labels = np.random.default_rng(seed), np.arange(10 * classes * speakers) % classes
    clips = [rng.normal([-20, 5 + 0.2 * k, 0, 0], [3, 0.1, 1, 0.02], (30, 4)) for k in labels]
    return clips, np.array(list("abcd"), object)[labels], np.arange(len(labels)) // (10 * classes)


def simulated(emotion=0.0, speaker=0.0, sentences=12):
    """Six speakers who differ in pitch, and three emotions that each widen one other stream."""
    rng, cells = np.random.default_rng(0), list(product(range(6), range(3), range(sentences)))
    spreads = [3, 0.1, 1, 0.02] * (1 + emotion * np.eye(4)[[0, 2, 3]])
    clips = [rng.normal([-20, 5 + speaker * s, 0, 0], spreads[e], (30, 4)) for s, e, _ in cells]
    table = pd.DataFrame(cells, columns=["speaker", "emotion", "sentence"]).astype(str)
    return table.assign(id=table.index.astype(str)), clips


def rotated(table, clips, by="speaker", settings=QUICK, **options):
    fusion = ProsodicFusion(settings, per_speaker=by == "sentence", **options)
    system = make_pipeline(Pick("streams"), fusion)
    return cross_validate(system, Blocks(table, {"streams": clips}), "emotion", Rotation(by))


def rates(table, clips):
    """Mean EERs, with a row for each system and a column for each protocol."""
    found, known = (
        {"independent": subsystems(rotated(table, clips), SYSTEMS)},
        rotated(table, clips, "sentence"),
    )
    for reading in ("", "whole_cohort", "own_speech"):
        found[reading] = rows = speaker_trials(known, reading)
        found[f"{reading} same speaker".strip()] = rows[rows["truth"] != ""]
    del found["own_speech"]
    return pd.DataFrame({name: score(rows, lambda x: eer(x).value) for name, rows in found.items()})


def test_the_weights_hold_the_scaling_and_an_empty_detector_is_nan():
    wanted = np.arange(200) % 4 == 0
    features = np.random.default_rng(0).normal(wanted[:, None], size=(200, 4)) * [1, 10, 0.1, 5] + 7
    targets = np.column_stack([wanted, np.zeros(200, bool), np.ones(200, bool)])
    scores = detect(train_detectors(features, targets, 0.5), features)
    standard = scale(features) / 2
    svm = LinearSVC(C=0.5, class_weight="balanced").fit(standard, wanted)
    expected = svm.decision_function(standard)
    assert scores[:, 0] == pytest.approx(expected / expected.std(), abs=0.01)
    assert np.isnan(scores[:, 1:]).all()


def test_a_wild_feature_counts_as_just_outside_its_range():
    features = np.random.default_rng(0).normal(size=(50, 3))
    detectors = train_detectors(features, features[:, :1] > 0, 1)
    limit = features[:, 0].max() + np.ptp(features[:, 0]) / 4
    wild, edge = (detect(detectors, np.array([[x, 0, 0]])) for x in (1e9, limit))
    assert wild == edge


@pytest.mark.parametrize(("classes", "speakers", "scaled"), [(2, 1, 0), (2, 4, 1), (4, 2, 0)])
def test_a_stored_model_names_the_class_of_new_clips(classes, speakers, scaled, tmp_path):
    settings = QUICK.model_copy(update={"ubm_scaling": bool(scaled), "svm_cs": (0.1, 1)})
    model, stored = ProsodicFusion(settings).fit(*pitched(classes, speakers, 0)), ProsodicFusion()
    np.savez(tmp_path / "model.npz", allow_pickle=False, **model.to_arrays())
    stored.load_arrays(dict(np.load(tmp_path / "model.npz")))
    clips, labels, _ = pitched(classes, 2, 1)
    scores = stored.class_scores(clips)
    assert np.array_equal(scores, model.class_scores(clips))
    assert np.array_equal(scores[:, 0], stored.details(clips)["fusion:a"])
    assert scores.shape == (len(clips), classes)
    assert len(np.unique(scores[:, 0].round(6))) == len(clips)  # graded, even with two classes
    assert np.mean(stored.predict(clips) == labels) > 0.85


def test_one_class_is_refused():
    with pytest.raises(SynrefError, match="two classes"):
        ProsodicFusion().fit(*pitched(1, 3, 0))


def test_the_search_follows_the_error_and_stays_put_without_one():
    def error(subsystem, choice):
        return (
            -choice.baseline_c
            if subsystem == "baseline"
            else choice.mixtures + choice.supervector_c
        )

    assert choose(Prosody(), error) == Choice(30, 10, 4, 4, 0.001)
    assert choose(Prosody(), lambda *_: np.nan) == Choice(30, 0.1, 16, 4, 0.1)


def test_each_size_scores_as_it_would_if_it_were_the_only_candidate():
    corpus = simulated(emotion=0.5)
    every = rotated(*corpus, every_size=True)
    for size in QUICK.mixtures:
        only = rotated(*corpus, settings=QUICK.model_copy(update={"mixtures": (size,)}))
        np.testing.assert_allclose(every[f"supervector_{size}:0"], only["supervector:0"])


def test_planted_emotion_is_found_under_every_protocol():
    assert (
        rates(*simulated(emotion=0.7))
        .loc["fusion", ["independent", "same speaker", "own_speech same speaker"]]
        .max()
        < 20
    )


def test_shuffled_labels_give_chance():
    table, clips = simulated(emotion=1.5, sentences=30)
    shuffled = table.assign(emotion=np.random.default_rng(0).permutation(table["emotion"]))
    np.testing.assert_allclose(rates(shuffled, clips), 50, atol=6)


def test_same_speaker_trials_expose_a_detector_that_only_knows_the_speaker():
    fusion = rates(*simulated(speaker=0.3, sentences=30)).loc["fusion"]
    assert fusion["whole_cohort"] < 35
    assert fusion["whole_cohort same speaker"] == pytest.approx(50, abs=6)


@pytest.mark.parametrize("by", ["speaker", "sentence"])
def test_a_clips_score_owes_nothing_to_the_rest_of_its_test_set(by):
    table, clips = simulated(emotion=0.3)
    kept, *others = np.flatnonzero(Rotation(by).parts(table) == 0)
    changed = [2 * clip if row in others else clip for row, clip in enumerate(clips)]
    relabelled = table.copy()
    relabelled.loc[others, "emotion"] = np.roll(table["emotion"][others], 5)
    before = rotated(table, clips, by).filter(like=":").to_numpy()
    after = rotated(relabelled, changed, by).filter(like=":").to_numpy()
    assert after[kept] == pytest.approx(before[kept])
    assert not np.allclose(after[others], before[others])


def test_empty_and_tiny_cells_have_no_detector_and_the_rest_is_scored():
    table, clips = simulated(emotion=1.5)
    table.loc[(table["speaker"] == "1") & (table["emotion"] == "2"), "emotion"] = "1"
    table.loc[0, "emotion"] = "rare"
    found = speaker_trials(rotated(table, clips, "sentence")).query("system == 'fusion'")
    scores, targets = trials(found)
    assert list(class_eers(found).index) == ["0", "1", "2", AVERAGE]
    assert (targets & scores.isna()).to_numpy().sum() == 1


def test_speakers_with_one_emotion_each_can_only_be_told_apart():
    table, clips = simulated()
    table["emotion"] = table["speaker"]
    known = rotated(table, clips, "sentence")
    assert np.isnan(eer(rotated(table, clips)))
    assert score(speaker_trials(known), eer).isna().all()
    assert score(speaker_trials(known, "whole_cohort"), eer).notna().all()
