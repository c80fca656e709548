import io
import shutil

import pandas as pd
import pytest

from synref_core import predict, train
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
