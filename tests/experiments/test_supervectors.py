from itertools import product

import numpy as np
import pandas as pd
import pytest

from synref_core.evaluation.splitters import sentence_thirds, speaker_thirds
from synref_core.evaluation.verdicts import listed_claims
from synref_core.experiments import supervectors as experiment
from synref_core.experiments import supervectors_tables as tables
from synref_core.experiments.supervectors_tables import AVERAGE
from synref_core.report.tables import published
from synref_core.settings import Study

QUICK = {"energy_ranges": [30], "mixtures": [2, 4], "relevances": [4], "svm_cs": [0.1]}
STUDY = Study(name="test", corpus={"name": "simulated"}, prosody=QUICK)


def simulated(emotion=0.0, speaker=0.0, sentences=12):
    """Six speakers who differ in pitch, and three emotions that each widen one other stream."""
    rng, cells = np.random.default_rng(0), list(product(range(6), range(3), range(sentences)))
    spreads = [3, 0.1, 1, 0.02] * (1 + emotion * np.eye(4)[[0, 2, 3]])
    clips = [rng.normal([-20, 5 + speaker * s, 0, 0], spreads[e], (30, 4)) for s, e, _ in cells]
    table = pd.DataFrame(cells, columns=["speaker", "emotion", "sentence"]).astype(str)
    return table.assign(id=table.index.astype(str)), clips


def run(table, clips, study=STUDY):
    independent = experiment.speaker_independent(table, clips, study)
    dependent = experiment.speaker_dependent(table, clips, study)
    return tables.rates_by_protocol(independent) | tables.rates_by_protocol(dependent)


def fusion(rates, protocol):
    return rates[protocol].loc[AVERAGE, "fusion"].value


def test_planted_emotion_is_found_and_every_claim_has_evidence():
    rates = run(*simulated(emotion=0.7))
    assert max(fusion(rates, protocol) for protocol in ("independent", "same_speaker")) < 20
    assert set(tables.claim_evidence(rates)) == set(listed_claims("06_prosodic_supervectors").index)


def test_shuffled_labels_give_chance():
    table, clips = simulated(emotion=1.5, sentences=30)
    rates = run(table.assign(emotion=np.random.default_rng(0).permutation(table["emotion"])), clips)
    for protocol in tables.PROTOCOLS:
        for eer in rates[protocol].loc[AVERAGE]:
            assert eer.value == pytest.approx(50, abs=6)


def test_same_speaker_trials_expose_a_detector_that_only_knows_the_speaker():
    rates = run(*simulated(speaker=0.3, sentences=30))
    assert fusion(rates, "whole_cohort") < 35
    assert fusion(rates, "whole_cohort_same_speaker") == pytest.approx(50, abs=6)


@pytest.mark.parametrize(
    ("protocol", "thirds", "name"),
    [
        (experiment.speaker_independent, speaker_thirds, "independent"),
        (experiment.speaker_dependent, sentence_thirds, "same_speaker"),
    ],
)
def test_a_clips_score_owes_nothing_to_the_rest_of_its_test_set(protocol, thirds, name):
    table, clips = simulated(emotion=0.3)
    kept, *others = np.flatnonzero(thirds(table, 0) == 0)
    changed = [2 * clip if row in others else clip for row, clip in enumerate(clips)]
    relabelled = table.copy()
    relabelled.loc[others, "emotion"] = np.roll(table["emotion"][others], 5)
    before = protocol(table, clips, STUDY).trials[name].scores["fusion"]
    after = protocol(relabelled, changed, STUDY).trials[name].scores["fusion"]
    assert after[kept] == pytest.approx(before[kept])
    assert not np.allclose(after[others], before[others])


def test_empty_and_tiny_cells_are_counted_and_the_rest_is_scored():
    table, clips = simulated(emotion=1.5)
    table.loc[(table["speaker"] == "1") & (table["emotion"] == "2"), "emotion"] = "1"
    table.loc[0, "emotion"] = "rare"
    rates = run(table, clips)
    assert list(rates["dependent"].index) == ["0", "1", "2", AVERAGE]
    assert tables.untried(experiment.speaker_dependent(table, clips, STUDY))["dependent"] == 1
    assert len(tables.protocol_table(rates)) == 15


def test_protocols_that_cannot_run_have_no_rates():
    table, clips = simulated()
    assert run(table.assign(emotion=table["speaker"]), clips).keys() <= {
        "whole_cohort"  # a speaker with one emotion can still be told from other speakers
    }
    few = Study(name="few", corpus=STUDY.corpus, prosody={**QUICK, "max_dependent_speakers": 5})
    assert run(table, clips, few).keys() == {"independent", "mixtures"}


def test_only_clips_with_an_emotion_are_used():
    table = pd.DataFrame({"id": list("abc"), "emotion": ["", "sad", None]})
    assert list(experiment.labelled(table)["id"]) == ["b"]
    assert experiment.labelled(table[["id"]]).empty


@pytest.mark.parametrize("number", [2, 3, 4, 5])
def test_published_rows_give_their_printed_improvement(number):
    rows = published(f"lm09-table{number}").drop("average")
    improvement = 100 * (1 - rows["fusion"] / rows["baseline"])
    assert list(improvement) == pytest.approx(list(rows["improvement"]), abs=0.02)
