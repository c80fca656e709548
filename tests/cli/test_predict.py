import io
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

from synref_core import SynrefError, load_model, predict, train
from synref_core.paths import PROJECT

SAVED = PROJECT / "tests/systems/format-1"


def rows_of(outcome):
    return pd.read_csv(io.StringIO(outcome.out), keep_default_na=False)


def test_a_trained_model_classifies_a_new_speaker(synref, hums, manifest, no_whisper):
    rows = [row.replace(",low", ",=low") for row in hums[:18]]
    command = "train", manifest(rows), "--label=pitch", "--system=baseline", "--out=m", "--jobs=1"
    assert synref(*command).status == synref(*command).status == 0
    low, high = (row.split(",")[0] for row in hums[-2:])
    shutil.copy(low, "=1+1.wav")
    outcome = synref("predict", "m", high, "gone.wav", "=1+1.wav", high, "--jobs=1")
    made = rows_of(outcome)
    assert list(made["file"]) == [high, "'=1+1.wav", f"{high} (copy 2)", "gone.wav"]
    assert list(made["predicted"]) == ["high", "'=low", "high", ""]
    assert outcome.status == 1 and "gone.wav: cannot open" in outcome.err

    outcome = synref("predict", "m", manifest(hums[:17:-1]), "--jobs=1")
    assert outcome.status == 0 and list(rows_of(outcome)["predicted"]) == ["high", "'=low"] * 3


@pytest.mark.parametrize("system", ["baseline", "supervector"])
def test_a_saved_model_scores_as_it_did_in_memory(synref, hums, manifest, system):
    model = train(manifest(hums[:18]), "pitch", system)
    model.save("m")
    new = manifest(hums[18:])
    pd.testing.assert_frame_equal(predict("m", new), predict(model, new), check_exact=True)


def test_text_is_needed_only_with_references(synref, no_whisper):
    table = pd.read_csv(SAVED / "manifest.csv")
    command = "predict", SAVED / "whitening.synref", *(SAVED / name for name in table["file"])
    texts = [f"--text={text}" for text in table["text"]]
    made = rows_of(synref(*command, *texts, "--jobs=1"))
    assert list(made["text"]) == list(table["text"]) and not made["recognised"].any()
    assert "pip install torch transformers" in synref(*command).err
    assert "2 files and 4 transcripts" in synref(*command, *texts, *texts).err
    assert "comes alone" in synref(*command, SAVED / "manifest.csv").err


def test_probabilities_agree_with_predictions_for_any_source(synref, hums, manifest):
    model = train(manifest(hums[:18]), "pitch", "acoustic")
    files = [row.split(",")[0] for row in hums[:17:-1]]
    p = model.predict_proba(files)
    assert list(p.index) == files and np.allclose(p.sum(axis=1), 1)
    assert list(p.idxmax(axis=1)) == list(model.predict(files)) == ["high", "low"] * 3
    assert np.allclose(model.predict_proba(soundfile.read(files[0])), p[:1], atol=1e-4)
    with pytest.raises(SynrefError, match=r"1 of 2 recordings cannot be used. gone.wav"):
        model.predict([files[0], "gone.wav"])
    with pytest.raises(SynrefError, match="format 1 has no probabilities"):
        load_model(SAVED / "baseline.synref").predict_proba(files)


@pytest.mark.parametrize("normalise", [None, "speaker"])
@pytest.mark.parametrize("system", ["baseline", "supervector", "acoustic"])
def test_ratings_come_back_on_their_own_scale(synref, hums, manifest, system, normalise):
    rows = [row.replace(",low", ",110").replace(",high", ",240") for row in hums]
    model = train(manifest(rows[:18]), "pitch", system, numeric=True, normalise=normalise)
    model.save("m")
    made = predict("m", manifest(rows[18:]))
    pd.testing.assert_frame_equal(made, predict(model, manifest(rows[18:])), check_exact=True)
    assert list(made) == ["file", "start", "end", "predicted", "problem"]
    assert list(made["predicted"]) == pytest.approx([110, 240] * 3, abs=45)


@pytest.mark.parametrize("system", ["baseline", "supervector", "acoustic"])
def test_normalising_by_speaker_spans_batches(synref, hums, manifest, monkeypatch, system):
    train(manifest(hums[:18]), "pitch", system, normalise="speaker").save("m")
    whole = predict("m", manifest(hums[12:]))
    assert list(whole["predicted"]) == ["low", "high"] * 6
    monkeypatch.setattr("synref_core.systems.model.BATCH", 5)
    pd.testing.assert_frame_equal(predict("m", manifest(hums[12:])), whole, atol=1e-4)
    outcome = synref("predict", "m", *whole["file"][6:], "--normalise=speaker", "--jobs=1")
    assert "for one person's" in outcome.err
    assert np.allclose(rows_of(outcome)["p:low"], whole["p:low"][6:], atol=1e-4)
    assert (
        "trained with `--normalise speaker`"
        in synref("predict", "m", "a.wav", "--normalise=neutral").err
    )


def test_enrolment_rows_are_neither_learnt_nor_scored(synref, hums, manifest):
    header = "file,speaker,pitch,enrol"
    rows = [row + ",no" if n % 6 else row.replace(",low", ",,yes") for n, row in enumerate(hums)]
    command = "--label=pitch", "--system=acoustic", "--normalise=neutral", "--out=m", "--jobs=1"
    assert "a column `enrol`" in synref("train", manifest(hums), *command).err
    assert "high (9), low (6)" in synref("train", manifest(rows[:18], header), *command).out
    made = predict("m", manifest(rows[17:], header))
    assert list(made["predicted"][:5]) == ["high", "low", "high", "low", "high"]
    assert len(made) == 6 and "marked `enrol`" in made["problem"][5]
    assert "a column `enrol`" in synref("predict", "m", made["file"][0]).err


def test_only_the_training_rows_of_a_split_are_learnt(synref, hums, manifest):
    parts = np.repeat(["Train", "train", "dev", "test"], 6)
    path = manifest(map(",".join, zip(hums, parts, strict=True)), "file,speaker,pitch,split")
    command = "train", path, "--label=pitch", "--system=acoustic", "--out=m", "--jobs=1"
    outcome = synref(*command)
    assert "on 2 speakers" in outcome.out and "12 of 24 rows" in outcome.err
    assert "on 4 speakers" in synref(*command, "--split=none").out


def test_a_long_recording_points_to_timeline(synref, hums, manifest):
    train(manifest(hums[:12]), "pitch", "supervector").save("m")
    samples, rate = soundfile.read(short := hums[0].split(",")[0])
    soundfile.write("long.wav", np.tile(samples, 32), rate)
    assert "long.wav lasts 16 s" in (err := synref("predict", "m", "long.wav", "--jobs=1").err)
    assert "synref timeline" in err and "timeline" not in synref("predict", "m", short).err


def test_a_model_keeps_its_language_and_parameters(synref, hums, manifest):
    options = {"language": "Polish", "selected": 3, "svm_c": 0.5}
    train(manifest(hums[:12]), "pitch", "baseline", **options).save("m")
    model, clip = load_model("m"), hums[-1].split(",")[0]
    assert model.card.languages == ("pl",) and model.pipeline[-1].c == 0.5
    assert 1 <= len(model.pipeline[1].selected_) <= 3
    assert not synref("predict", "m", clip).err
    assert "trained on pl and is applied to de" in synref("predict", "m", clip, "--language=de").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0.5}, "`alpha` applies only to whitening"),
        ({"svm_c": -1}, "greater than 0"),
        ({"alfa": 0.5}, "no option `alfa`"),
        ({"normalise": "loudness"}, "'speaker' or 'neutral'"),
    ],
)
def test_bad_options_are_refused(hums, manifest, options, message):
    with pytest.raises(SynrefError, match=message):
        train(manifest(hums), "pitch", "baseline", **options)
