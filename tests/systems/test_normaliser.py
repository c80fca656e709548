"""On simulated features: a class's mean, plus a speaker's offset, plus noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.evaluation.splitters import SpeakerFolds
from synref_core.evaluation.validation import cross_validate
from synref_core.systems.kernel import BlockScaler, KernelClassifier
from synref_core.systems.named import Setup, pipeline_for
from synref_core.systems.normaliser import SpeakerNormaliser, enrols

CLASSES = np.array(["calm", "cross", "glad"])
MEANS = np.random.default_rng(0).normal(0, 0.8, (3, 20))


def speak(codes, speakers, seed, offset=1.0):
    """The blocks, and the same clips as a speaker with no offset would give them."""
    random = np.random.default_rng(seed)
    clean = MEANS[codes] + random.normal(0, 0.7, (len(codes), 20))
    offsets = random.normal(0, offset, (max(speakers) + 1, 20))
    table = pd.DataFrame({"speaker": [f"{seed} {one}" for one in speakers], "y": CLASSES[codes]})
    table = table.assign(id=table.index.astype(str), enrol=np.arange(len(codes)) % 30 < 9)
    table["enrol"] &= table["y"] == "calm"
    return Blocks(table, {"x": clean + offsets[speakers]}), clean


BLOCKS, _ = speak(np.arange(450) % 3, np.arange(450) // 30, seed=1)


def run(normalise, blocks=BLOCKS, labels=None):
    system = make_pipeline(BlockScaler(), KernelClassifier())
    labels = blocks.table["y"].mask(blocks.table["enrol"], "") if labels is None else labels
    system = pipeline_for(system, Setup(normalise=normalise))
    return cross_validate(system, blocks, labels, SpeakerFolds(3), probabilities=True)


def accuracy(found):
    return np.mean(found["truth"] == found["predicted"])


@pytest.mark.parametrize("against", ["speaker", "neutral"])
def test_it_halves_the_errors_that_speakers_cause_and_scores_no_enrolment(against):
    found = run(against)
    assert 1 - accuracy(found) < (1 - accuracy(run(None))) / 2
    assert set(found["file"]) == set(BLOCKS.table["id"][~BLOCKS.table["enrol"]])


@pytest.mark.parametrize("against", ["speaker", "neutral"])
def test_a_test_speakers_labels_do_not_change_their_predictions(against):
    tested = next(SpeakerFolds(3).split(BLOCKS.table)).test
    labels = BLOCKS.table["y"]
    before, after = (run(against, labels=y) for y in (labels, labels.mask(tested, "glad")))
    columns = ["predicted", "p:calm", "p:glad"]
    pd.testing.assert_frame_equal(before[columns][tested], after[columns][tested])


def test_a_label_that_is_random_for_each_speaker_gives_no_false_confidence():
    blocks, _ = speak(np.zeros(900, int), np.arange(900) // 10, seed=2)
    found = run("speaker", blocks, np.repeat(np.resize(CLASSES, 90), 10))
    assert accuracy(found) < 0.48 and found.filter(like="p:").max(axis=1).mean() < 0.45


def test_a_speaker_of_one_class_keeps_it():
    codes = np.repeat([0, 1, 2] * 10, 20)
    new, _ = speak(codes, np.arange(600) // 20, seed=3)
    rows = SpeakerNormaliser(Pick("x")).fit(BLOCKS, BLOCKS.table["y"]).transform(new)
    nearest = np.linalg.norm(rows[:, None] - MEANS, axis=2).argmin(axis=1)
    assert np.mean(nearest == codes) > 0.75  # less their plain mean, it would be a third


def test_neutral_offsets_are_shrunk_as_their_variances_say():
    many, _ = speak(np.arange(6000) % 3, np.arange(6000) // 30, seed=4, offset=0.7)
    fitted = SpeakerNormaliser(Pick("x"), "neutral").fit(many, many.table["y"])
    for n, share in ((1, 1 / 2), (3, 3 / 4)):  # 0.7² / (0.7² + 0.7² / n)
        table = pd.DataFrame({"speaker": ["new"] * n, "enrol": True})
        rows = fitted.transform(Blocks(table, {"x": np.tile(MEANS[0] + 1, (n, 1))}))
        assert np.mean(MEANS[0] + 1 - rows) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("against", ["speaker", "neutral"])
def test_neither_batches_nor_order_nor_other_speakers_matter(against):
    fitted = SpeakerNormaliser(Pick("x"), against).fit(BLOCKS[:300], BLOCKS.table["y"][:300])
    new, order = BLOCKS[300:], np.random.default_rng(0).permutation(150)
    whole, heard = fitted.transform(new), fitted.listen(new[one] for one in np.split(order, 6))
    np.testing.assert_allclose(fitted.apply(new, heard), whole, atol=1e-3)
    np.testing.assert_allclose(fitted.transform(new[:30]), whole[:30], atol=1e-3)


def test_constant_wild_and_missing_features_do_no_harm():
    x = BLOCKS["x"].copy()
    x[:, 0], x[:, 1], x[5, 2], x[6, 3] = 7, np.nan, np.nan, 1e12
    rows = SpeakerNormaliser(Pick("x")).fit_transform(BLOCKS | {"x": x}, BLOCKS.table["y"])
    assert np.array_equal(np.isnan(rows), np.isnan(x))
    assert np.allclose(rows[:, 0], 7) and np.abs(np.delete(rows[:, 3], 6)).max() < 10


def test_enrol_is_read_as_people_write_it():
    cells = ["TRUE", " yes", "1", "x", True, 1.0, "no", "", None, 0, False]
    assert enrols(pd.DataFrame({"enrol": cells})).tolist() == [True] * 6 + [False] * 5
    with pytest.raises(SynrefError, match="'maybe'"):
        enrols(pd.DataFrame({"enrol": ["maybe"]}))
