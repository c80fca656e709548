import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

from synref_core.errors import SynrefError
from synref_core.paths import PROJECT
from synref_core.perception.model_listener import ModelListener, accuracy, hear, room_noise
from synref_core.settings import Simulated
from synref_core.simulation.speech import simulate_corpus
from synref_core.study.execute import execute
from synref_core.study.paper import read_records
from synref_core.whitening import smile


def noisy_speech(seed, n=600):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 0.3, (n, 2))
    return np.repeat(scores, 15, axis=1) + rng.normal(0, 1.5, (n, 30)), scores


@pytest.fixture(scope="module")
def listener():
    return ModelListener(Ridge(600)).fit(*noisy_speech(0), np.arange(600) % 6)


def test_the_stretch_undoes_shrinkage_on_new_speech(listener):
    features, scores = noisy_speech(1)
    assert (listener.predict(features, stretched=False).std() < 0.22).all()
    rated = listener.predict(features)
    np.testing.assert_allclose(rated.std(), 0.3, atol=0.03)
    assert np.corrcoef(rated["valence"], scores[:, 1])[0, 1] > 0.5


def test_scores_that_never_vary_are_refused():
    with pytest.raises(SynrefError, match="learnt nothing"):
        ModelListener(Ridge(600)).fit(noisy_speech(0)[0], np.zeros((600, 2)), np.arange(600) % 6)


def test_accuracy_on_a_case_worked_by_hand():
    table = pd.DataFrame({"speaker": list("aabb"), "arousal": [-0.2, 0.2, -0.4, 0.4]})
    table["valence"] = table["arousal"]
    rated = pd.DataFrame({"arousal": 2 * table["arousal"], "valence": -table["valence"]})
    found = accuracy(table, rated).map(lambda cell: cell.value)
    np.testing.assert_allclose(found, [[1, 2, 0.3], [-1, 1, 0.6]])


def test_each_version_of_a_turn_is_heard_as_its_own_block(simulated):
    def versions(turn, gain):
        return {"as it is": turn, "scaled": gain * turn.audio()}

    heard = hear(simulated[:2], versions, [1, 0.5])
    level = list(smile.functional_names()).index("pcm_RMSenergy_sma_amean")
    ratio = heard["scaled"][:, level] / heard["as it is"][:, level]
    np.testing.assert_allclose(ratio, [1, 0.5], rtol=0.01)


def test_room_noise_has_the_level_and_colour_of_the_pauses():
    hum = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(0, 0.001, 32_000))
    speech = np.r_[np.zeros(8000), 0.3 * np.sin(np.arange(24_000))]
    noise = room_noise(hum + speech, 20_000)
    assert len(noise) == 20_000
    assert noise.std() == pytest.approx(hum.std(), rel=0.15)
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.9, abs=0.05)


def test_the_notebook_s_model_rates_only_new_speakers_or_says_why_not(tmp_path, monkeypatch):
    monkeypatch.chdir(PROJECT)
    source = Simulated(name="simulated", speakers=4, utterances_per_speaker=10)
    table = simulate_corpus(source, 0).table
    manifest = table[["path", "speaker", "text", "arousal", "valence"]]
    manifest.rename(columns={"path": "file"}).to_csv(tmp_path / "manifest.csv", index=False)
    study = {
        "corpus": {"name": "manifest", "path": "manifest.csv"},
        "references": {"voices": ["espeak:Male1", "flite:slt"]},
        "perception": {"model_turns": 10},
        "jobs": 1,
    }
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(study))

    def record(development):
        setting = f"development_speakers={development}"
        execute(str(tmp_path / "own.yaml"), "", str(tmp_path / "out"), ("03",), setting)
        return read_records(tmp_path / "out")["03_perceptual_traces"]

    found = record("[sim01,sim02]")
    assert (found.facts["training_turns"], found.claims) == (20, {})
    rated = pd.read_csv(tmp_path / "out/predictions/perception.csv")
    assert set(rated["speaker"]) == {"sim03", "sim04"}
    assert rated.groupby(["condition", "voice"]).size().tolist() == [5] * 8
    natural = rated[rated["condition"] == "natural"].set_index("id")["arousal"]
    expected = natural.corr(table.set_index("path")["arousal"])
    correlation = found.scores["perception|arousal|model-rated|correlation"]["value"]
    assert correlation == pytest.approx(expected, abs=1e-4)
    assert "two development speakers" in record(1).untested["model listener"]
