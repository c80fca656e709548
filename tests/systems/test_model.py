"""`format-1/` holds models trained on simulated speech, and the scores that they gave when saved.

They stand for users' files, so never make them again: if one fails, mend the code that reads it.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.errors import MissingVoiceError, SynrefError
from synref_core.systems.model import load_model
from synref_core.systems.prediction import require_voices
from synref_core.systems.tasks import predict

SAVED = Path(__file__).with_name("format-1")
BASELINE = SAVED / "baseline.synref"


def edited(folder, source=BASELINE, members=None, **fields):
    with zipfile.ZipFile(source) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    content["model.json"] = json.dumps(json.loads(content["model.json"]) | fields)
    with zipfile.ZipFile(folder / "edited", "w") as archive:
        for name, value in (content | (members or {})).items():
            if value is not None:
                archive.writestr(name, value)
    return folder / "edited"


def npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.synref")), ids=lambda path: path.stem)
def test_format_1_loads_and_predicts_as_it_did(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    made = predict(path, SAVED / "manifest.csv")[expected.columns]
    pd.testing.assert_frame_equal(made, expected, check_dtype=False, atol=0.02)


def test_prediction_needs_no_speakers(tmp_path):
    (tmp_path / "list.csv").write_text(f"file\n{SAVED / 'simulated-sad.flac'}\n")
    assert predict(BASELINE, tmp_path / "list.csv")["predicted"].tolist() == ["sad"]


def test_saving_again_gives_the_same_bytes(tmp_path):
    load_model(BASELINE).save(tmp_path / "a")
    load_model(tmp_path / "a").save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert load_model(tmp_path / "b").card == load_model(BASELINE).card


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3, "novelty": 1}, "newer synref"),
        ({"system": "telepathy"}, "newer synref"),
        ({"format": "other"}, "not a synref model"),
        ({"members": {"model.json": None}}, "not a synref model"),
        ({"members": {"model.json": "{"}}, "damaged"),
        ({"members": {"weights.npy": None}}, "damaged"),
        ({"members": {"weights.npy": npy(np.array([{}], object))}}, "damaged"),  # a pickle
        ({"classes": {"a": 1, "b": 1}}, "damaged"),
        ({"members": {"weights.npy": npy(np.ones((1, 7000)))}}, "do not fit"),
        ({"members": {"offsets.npy": npy([np.nan])}}, "do not fit"),
    ],
)
def test_bad_models_are_refused(tmp_path, change, message):
    with pytest.raises(SynrefError, match=message):
        predict(edited(tmp_path, **change), SAVED / "manifest.csv")


def test_other_files_are_refused():
    with pytest.raises(SynrefError, match="not a synref model"):
        load_model(SAVED / "manifest.csv")
    with pytest.raises(SynrefError, match="No such file"):
        load_model(SAVED / "absent")


@given(st.integers(0, BASELINE.stat().st_size - 1), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_harmless(tmp_path_factory, place, bits, truncate):
    content = bytearray(BASELINE.read_bytes())
    content[place] ^= bits
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:place] if truncate else content)
    try:
        model = load_model(path)
    except SynrefError:
        return
    whole = load_model(BASELINE)
    assert model.card == whole.card
    for step, expected in zip(model.pipeline[1:], whole.pipeline[1:], strict=True):
        np.testing.assert_equal(vars(step), vars(expected))


def test_a_missing_voice_stops_and_a_changed_one_warns(tmp_path, capsys):
    source = SAVED / "whitening.synref"
    with pytest.raises(MissingVoiceError, match=r"trained with.*absent_diphone"):
        absent = edited(tmp_path, source, setup={"voices": ["festival:absent_diphone"]})
        require_voices(load_model(absent).card)
    require_voices(load_model(edited(tmp_path, source, voice_versions={"espeak:Male1": "0"})).card)
    assert "another version of espeak:Male1" in capsys.readouterr().err


def test_saving_replaces_only_a_model_or_an_empty_file(tmp_path, monkeypatch):
    model, mine = load_model(BASELINE), tmp_path / "manifest.csv"
    mine.write_text("file,speaker\n")
    with pytest.raises(SynrefError, match="choose another name"):
        model.save(mine)
    assert mine.read_text() == "file,speaker\n"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m").touch()
    for _ in range(2):
        model.save("~/m")
    assert load_model(tmp_path / "m").card == load_model("~/m").card == model.card
