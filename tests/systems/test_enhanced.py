import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline

from synref_core.corpus.pretrained import has_neural_extra
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.metrics import uar
from synref_core.evaluation.splitters import Folds
from synref_core.evaluation.validation import cross_validate, fit_system, transform
from synref_core.systems import kernel, summaries
from synref_core.systems.kernel import BlockScaler, KernelClassifier
from synref_core.systems.named import SYSTEMS, Setup, enhanced_blocks

N = 360
SPEAKERS, SENTENCES = np.arange(N) // 30, np.arange(N) % 12
TABLE = pd.DataFrame({"id": range(N), "speaker": SPEAKERS}).astype(str)
NEW_SPEAKERS = Folds(SPEAKERS % 3)


def cross_validated(system, blocks, labels, splitter=NEW_SPEAKERS):
    return uar(cross_validate(SYSTEMS[system].pipeline, Blocks(TABLE, blocks), labels, splitter))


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
    ours = KernelClassifier().fit(rows, labels, SPEAKERS)
    error = np.abs(ours.class_scores(rows * 0.9) - theirs.predict(rows * 0.9))
    assert error.mean() < (0.001 if landmarks == N else 0.02)


@pytest.mark.parametrize("system", ["enhanced", "baseline"])
def test_a_planted_effect_is_found_and_shuffled_labels_give_chance(planted, system):
    labels, features = planted
    blocks, shuffled = {"baseline": features}, np.random.default_rng(1).permutation(labels)
    assert cross_validated(system, blocks, labels).value > 90
    low, high = cross_validated(system, blocks, shuffled).interval
    assert low < 100 / 3 < high


def test_expected_blocks_cancel_what_new_sentences_do_to_the_features(planted):
    labels, features = planted
    words = 3 * np.random.default_rng(1).normal(size=(12, 20))[SENTENCES]
    own = {"compare": 3 * features[:, :20] + 5 * words}
    without, told = (
        cross_validated("enhanced", blocks, labels, NEW_SPEAKERS & Folds(SENTENCES % 3)).value
        for blocks in (own, own | {"expected:compare": 5 * words})
    )
    assert told > without + 10


def test_a_score_depends_on_no_other_test_row_and_survives_wild_values(planted):
    labels, features = planted
    features[:, 0], features[::2, 1], features[:, 2] = 1, np.nan, np.nan
    features[301, :5] = 3e38
    blocks = Blocks(TABLE, {"compare": features})
    model = fit_system(make_pipeline(BlockScaler(), KernelClassifier()), blocks[:300], labels[:300])
    together, alone = (model[-1].class_scores(transform(model, blocks[300:n])) for n in (N, 301))
    assert np.isfinite(together).all()
    np.testing.assert_allclose(alone, together[:1], atol=1e-4)


def test_a_blocks_say_follows_its_weight_and_not_its_width(planted):
    blocks = Blocks(TABLE, {"mine": planted[1][:, :20], "wide": planted[1][:, 20:]})
    rows = BlockScaler(weights={"mine": 3}).fit_transform(blocks)
    assert np.sum(rows[:, :20] ** 2) / np.sum(rows[:, 20:] ** 2) == pytest.approx(3, rel=0.02)


def test_unvoiced_speech_has_as_many_prosodic_features_as_voiced(simulated):
    blocks = enhanced_blocks(simulated[:1], Setup(voices="flite:slt"))
    assert blocks["prosody"][0].shape == summaries.prosody(np.zeros((50, 2))).shape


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
    blocks = enhanced_blocks(simulated[:1], Setup(voices="flite:slt"), name)
    assert blocks["expected:encoder"].shape == blocks["encoder"].shape == (1, 2 * 384)
