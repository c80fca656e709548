import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from synref_core import BalancedSVM, SynrefError, TwoStepSelector, parallel
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.evaluation.metrics import f_score, gain, score, uar
from synref_core.evaluation.splitters import Folds, LeaveOneSpeakerOut, SentenceFolds, Split
from synref_core.evaluation.validation import chosen_features, cross_validate
from synref_core.perception.regions import DIMENSION_TASKS, large_tasks
from synref_core.settings import Regions

N = 720
SPEAKERS, SENTENCES = np.arange(N) // 60, np.arange(N) % 12
TABLE = pd.DataFrame({"id": range(N), "speaker": SPEAKERS, "sentence": SENTENCES}).astype(str)
LB19 = make_pipeline(Pick("x"), TwoStepSelector(60, 15), BalancedSVM())
PLAIN = make_pipeline(Pick("x"), StandardScaler(), LogisticRegression())
PROTOCOL = LeaveOneSpeakerOut()


def named(high):
    return np.where(high, "high", "low")


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    high, features = random.random(N) < 0.3, random.normal(size=(N, 500))
    features[:, :5] += 1.2 * high[:, None]
    return Blocks(TABLE, {"x": features, "noise": features[:, 5:9]}), high


def test_it_agrees_with_scikit_learn(planted):
    blocks, high = planted
    found = cross_validate(PLAIN, blocks, named(high), Folds("speaker"))
    options = {"groups": SPEAKERS, "cv": LeaveOneGroupOut(), "method": "decision_function"}
    expected = cross_val_predict(PLAIN[1:], blocks["x"], named(high), **options)
    assert found["file"].tolist() == TABLE["id"].tolist()
    np.testing.assert_allclose(found["score:low"], expected, atol=1e-6)
    assert (found["predicted"] == named(expected < 0)).all()


def test_a_planted_effect_is_found_and_shuffled_labels_give_chance(planted):
    blocks, high = planted
    labels = {"planted": named(high), "shuffled": named(np.roll(high, 7))}
    scores = score(cross_validate(LB19, blocks, labels, PROTOCOL), f_score)
    chosen = chosen_features(LB19, blocks, labels, PROTOCOL).query("task == 'planted'")
    assert set(range(5)) <= set(chosen["column"])
    assert scores["planted"].value > 80
    assert scores["shuffled"].interval[0] < 50 < scores["shuffled"].interval[1]


def test_a_speakers_own_labels_reach_neither_selection_nor_their_predictions(planted):
    blocks, high = planted
    before = cross_validate(LB19, blocks, named(high), PROTOCOL)
    speaker = before["speaker"][0]
    after = cross_validate(LB19, blocks, named(high ^ (int(speaker) == SPEAKERS)), PROTOCOL)
    own = before["speaker"] == speaker
    assert before["score:low"][own].equals(after["score:low"][own])
    assert not before["score:low"].equals(after["score:low"])


def test_holding_out_sentences_exposes_features_that_only_name_the_sentence():
    blocks = Blocks(TABLE, {"x": np.eye(12)[SENTENCES]})
    protocols = {"known": PROTOCOL, "new": PROTOCOL & SentenceFolds()}
    scores = score(cross_validate(LB19, blocks, named(SENTENCES % 2), protocols), f_score)
    assert scores["known"].value == 100
    assert scores["new"].value <= 55


def test_gains_are_paired_even_if_a_speaker_has_no_row_in_a_task(planted):
    blocks, high = planted
    systems = {"baseline": make_pipeline(Pick("noise"), BalancedSVM()), "mine": LB19}
    tasks = {"all": named(high), "some": np.where(SPEAKERS == 3, "", named(high))}
    gains = gain(score(cross_validate(systems, blocks, tasks, Folds("speaker")), uar))
    assert [one.n for one in gains.loc["mine"]] == [N, N - 60]
    assert gains.at["mine", "all"].interval[0] > 20
    assert abs((gains.at["mine", "all"] - gains.at["mine", "some"]).value) < 5


def test_draws_choose_other_speakers_and_the_first_is_the_single_split(planted):
    blocks, high = planted
    protocol = PROTOCOL & SentenceFolds()
    found = cross_validate(PLAIN, blocks, named(high), protocol, draws=3)
    single = cross_validate(PLAIN, blocks, named(high), protocol)
    assert found[found["draw"] == 0]["score:low"].tolist() == single["score:low"].tolist()
    assert len({frozenset(rows["speaker"]) for _, rows in found.groupby("draw")}) == 3
    assert {"speaker", "sentence", "draw"} <= set(uar(found).omissions)
    assert set(uar(cross_validate(PLAIN, blocks, named(high), PROTOCOL)).omissions) == {"speaker"}


def test_a_function_in_a_pipeline_is_keyed_on_its_code_and_values(planted):
    blocks, high = planted

    def accuracy(first):
        step = FunctionTransformer(lambda x: x[:, first : first + 5])
        system = make_pipeline(Pick("x"), step, LogisticRegression())
        return uar(cross_validate(system, blocks, named(high), PROTOCOL)).value

    assert accuracy(0) > 80 > 60 > accuracy(5)


def test_workers_change_nothing(planted, tmp_path, monkeypatch, capsys):
    blocks, high = planted
    alone = cross_validate(PLAIN, blocks, named(high), SentenceFolds())
    monkeypatch.setenv("SYNREF_CACHE", str(tmp_path))
    parallel.configure(jobs=2)
    assert alone.equals(cross_validate(PLAIN, blocks, named(high), SentenceFolds()))
    assert "differs" not in capsys.readouterr().err


def test_a_splitter_that_leaks_is_refused(planted):
    class Leaky:
        def split(self, table):
            yield Split(SPEAKERS > 0, SPEAKERS < 2)

    with pytest.raises(SynrefError, match="also learns from"):
        cross_validate(PLAIN, planted[0], named(planted[1]), Leaky())


def test_blocks_join_by_id_and_name_what_is_wrong():
    ours = Blocks(TABLE[:4], {"a": np.arange(4)})
    joined = ours | Blocks(TABLE.iloc[[5, 3, 1]], {"b": [50, 30, 10]})
    assert Pick(["a", "b"]).transform(joined).tolist() == [[1, 10], [3, 30]]
    assert joined[[False, True]]["b"].tolist() == [[30]]
    with pytest.raises(SynrefError, match="No block `c`; there are a, b"):
        joined["c"]
    with pytest.raises(SynrefError, match="3 rows, for 4"):
        ours | {"b": [1, 2, 3]}


@pytest.mark.parametrize(("size", "runs"), [(49, False), (50, True)])
def test_the_rule_of_fifty(size, runs):
    high = np.isin(np.arange(N), np.arange(size) * 14)
    table = TABLE.assign(arousal=np.where(high, 1.0, -1.0), valence=0.0)
    tasks, reasons = large_tasks(table, DIMENSION_TASKS, Regions(), SPEAKERS < 4, 50)
    assert ("arousal" in tasks) == runs
    assert "has 0 utterances, and needs 50" in reasons["valence"]
