import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge

from synref_core.corpus.pretrained import has_neural_extra
from synref_core.evaluation.metrics import uar
from synref_core.evaluation.splitters import held_out
from synref_core.evaluation.validation import cross_validate
from synref_core.systems import kernel, summaries
from synref_core.systems.enhanced import as_records
from synref_core.systems.kernel import BlockKernel, describe_enhanced, describe_neural
from synref_core.systems.named import SelectedSVM, Setup

N = 360
SPEAKERS, SENTENCES = np.arange(N) // 30, np.arange(N) % 12


def cross_validated(make, values, labels, *folds):
    table = pd.DataFrame({"id": range(N), "speaker": SPEAKERS, "label": labels}).astype(str)
    return uar(cross_validate(make, values, table, "label", held_out(SPEAKERS % 3, *folds)))


@pytest.fixture
def planted():
    random = np.random.default_rng(0)
    labels = random.choice(3, N, p=[0.5, 0.3, 0.2])
    return labels, random.normal(size=(N, 200)) + 0.35 * random.normal(size=(3, 200))[labels]


@pytest.mark.parametrize("landmarks", [N, N // 2])
def test_kernel_ridge_is_scikit_learns_or_close_to_it(planted, monkeypatch, landmarks):
    labels, rows = planted[0], np.float32(planted[1][:, :8] / 8**0.5)
    monkeypatch.setattr(kernel, "PENALTIES", (0.2,))
    monkeypatch.setattr(kernel, "LANDMARKS", landmarks)
    weights = N / 3 / np.bincount(labels)[labels]
    theirs = KernelRidge(alpha=0.2, kernel="rbf", gamma=kernel.GAMMA)
    theirs.fit(rows, np.eye(3)[labels] - 1 / 3, weights)
    ours = kernel.fit_kernel_ridge(rows, labels, SPEAKERS)
    error = np.abs(ours.scores(rows * 0.9) - theirs.predict(rows * 0.9))
    assert error.mean() < (0.001 if landmarks == N else 0.02)


@pytest.mark.parametrize("make", [BlockKernel, SelectedSVM])
def test_a_planted_effect_is_found_and_shuffled_labels_give_chance(planted, make):
    labels, features = planted
    values = as_records({"compare": features}) if make is BlockKernel else features
    assert cross_validated(make, values, labels).value > 90
    low, high = cross_validated(make, values, np.random.default_rng(1).permutation(labels)).interval
    assert low < 100 / 3 < high


def test_expected_blocks_cancel_what_new_sentences_do_to_the_features(planted):
    labels, features = planted
    words = 3 * np.random.default_rng(1).normal(size=(12, 20))[SENTENCES]
    own = {"compare": 3 * features[:, :20] + 5 * words}
    without, told = (
        cross_validated(BlockKernel, as_records(blocks), labels, SENTENCES % 3).value
        for blocks in (own, own | {"expected:compare": 5 * words})
    )
    assert told > without + 10


def test_a_score_depends_on_no_other_test_row_and_survives_wild_values(planted):
    labels, features = planted
    features[:, 0], features[::2, 1], features[:, 2] = 1, np.nan, np.nan
    model = BlockKernel().fit(as_records({"compare": features[:300]}), labels[:300], SPEAKERS[:300])
    features[301, :5] = 3e38
    test = as_records({"compare": features[300:]})
    together = model.decision_function(test)
    assert np.isfinite(together).all()
    np.testing.assert_allclose(model.decision_function(test[:1]), together[:1], atol=1e-4)


def test_unvoiced_speech_has_as_many_prosodic_features_as_voiced(simulated):
    record = describe_enhanced(simulated[:1], Setup(voices="flite:slt")).values[0]
    assert record["prosody"].shape == summaries.prosody(np.zeros((50, 2))).shape


@pytest.mark.skipif(not has_neural_extra(), reason="needs the `neural` extra")
def test_the_encoder_on_thirty_seconds_is_whispers_own(simulated):
    import transformers

    from synref_core.systems.encoder import _pool

    name = "openai/whisper-tiny"
    samples = np.random.default_rng(0).normal(0, 0.05, 30 * 16_000).astype(np.float32)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    inputs = extractor(samples, sampling_rate=16_000, return_tensors="pt")
    stock = transformers.AutoModel.from_pretrained(name).encoder(
        **inputs, output_hidden_states=True
    )
    expected = [state[0].mean(dim=0).detach().numpy() for state in stock.hidden_states[1:3]]
    np.testing.assert_allclose(_pool(samples, name)[:, 0], expected, atol=1e-3)
    record = describe_neural(simulated[:1], Setup(voices="flite:slt", encoder=name)).values[0]
    assert record["expected:encoder"].shape == record["encoder"].shape == (2 * 384,)
