import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from synref_core.cli import main
from synref_core.corpus.audio import SAMPLE_RATE, read_audio
from synref_core.errors import SynrefError
from synref_core.perception.listening import read_test, write_test
from synref_core.perception.panel import listeners_traces
from synref_core.perception.stimuli import speech_level
from synref_core.settings import load_study
from synref_core.simulation.speech import open_corpus


@pytest.fixture
def folder(built, tmp_path):
    shutil.copy(built / "key.json", tmp_path)
    (tmp_path / "traces").mkdir()
    return tmp_path


@pytest.fixture
def key(built):
    return json.loads((built / "key.json").read_text())


@pytest.fixture
def saved(key):
    first = {name: key["passes"][0][name] for name in ("rater", "stimulus", "dimension")}
    trace = {"time": [0, 0.1, 0.2], "value": [0, 0.25, -0.5]}
    return pd.DataFrame({"format": "synref-traces-1", "test": key["test"], **first, **trace})


def test_the_key_says_where_each_turn_sounds(built, key, study_file):
    study = load_study(study_file)
    paths = open_corpus(study.corpus, built, study.seed).table.set_index("id")["path"]
    turns = pd.DataFrame(key["turns"])
    clips = [
        read_audio(built / "page" / "audio" / f"{turn.stimulus}.wav", turn.start, turn.end)
        for turn in turns.itertuples()
    ]
    for turn, clip in zip(turns.itertuples(), clips, strict=True):
        if turn.condition == "natural":
            assert np.corrcoef(clip, read_audio(paths[turn.id]))[0, 1] > 0.999
    turns = turns.assign(level=list(map(speech_level, clips)), n=list(map(len, clips)))
    lengths = turns.pivot(index="id", columns="condition", values="n")
    assert (lengths["aligned"] == lengths["natural"]).all()
    assert (lengths["synthetic"] - lengths["natural"]).abs().max() > 0.05 * SAMPLE_RATE
    for _, session in turns.groupby("session"):
        natural = session["condition"] == "natural"
        np.testing.assert_allclose(
            session["level"][~natural], session["level"][natural].median(), atol=0.1
        )


def test_what_listeners_get_does_not_name_a_condition(built):
    names = " ".join(path.name for path in (built / "page").rglob("*"))
    text = names + (built / "page" / "index.html").read_text()
    assert not any(word in text for word in ("natural", "synthetic", "aligned", "flite", "http"))


def test_a_test_is_never_written_over(built, synref_listen):
    before = (built / "key.json").read_bytes()
    for out in (built, built / "key.json"):
        with pytest.raises(SynrefError, match="never written over"):
            synref_listen("--out", out)
    assert (built / "key.json").read_bytes() == before


def test_the_same_study_builds_the_same_test_and_another_design_another(
    built, key, synref_listen, tmp_path
):
    for listeners in (2, 3):
        synref_listen("--out", tmp_path / str(listeners), "--listeners", listeners)
        again = json.loads((tmp_path / str(listeners) / "key.json").read_text())
        assert (again["test"] == key["test"]) == (listeners == 2)
    with pytest.raises(SynrefError, match=r"--listeners: .* 2"):
        synref_listen("--out", tmp_path / "none", "--listeners", 0)


def test_listeners_who_would_share_nothing_hear_more(study_file, tmp_path, capsys):
    study = yaml.safe_load(study_file.read_text())
    study["perception"] |= {"listeners": 2, "natural_sessions": 1}
    (tmp_path / "few.yaml").write_text(yaml.safe_dump(study))
    assert main(["listen", str(tmp_path / "few.yaml"), "--out", str(tmp_path / "out")]) == 0
    assert "hears 2 natural sessions, not 1" in capsys.readouterr().err


def test_an_interrupted_build_leaves_the_folder_free(study_file, tmp_path):
    def sessions():
        raise KeyboardInterrupt
        yield

    with pytest.raises(KeyboardInterrupt):
        write_test(tmp_path, sessions(), load_study(study_file))
    assert not any(tmp_path.iterdir())


def test_an_earlier_save_and_a_spreadsheet_s_copy_change_nothing(folder, saved):
    saved.to_csv(folder / "traces" / "a.csv", index=False)
    _, expected = read_test(folder)
    assert expected["value"].tolist() == [0, 0.25, -0.5]
    saved[:2].to_csv(folder / "traces" / "a (1).csv", index=False)
    saved.to_csv(
        folder / "traces" / "b.CSV", index=False, sep=";", decimal=",", encoding="utf-8-sig"
    )
    pd.testing.assert_frame_equal(read_test(folder)[1], expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "synref-traces-2"}, "not in the format"),
        ({"test": "t0"}, "another listening test"),
        ({"rater": "L77"}, "did not ask for"),
        ({"time": [0, 100, 200]}, "did not ask for"),
        ({"value": 0.9}, "different ratings by L01"),
    ],
)
def test_traces_that_do_not_belong_are_refused_by_name(folder, saved, change, message):
    saved.to_csv(folder / "traces" / "good.csv", index=False)
    saved.assign(**change).to_csv(folder / "traces" / "odd.csv", index=False)
    with pytest.raises(SynrefError, match=f"odd.csv.*{message}"):
        read_test(folder)


def test_a_missing_or_foreign_key_and_an_empty_folder_are_explained(folder, key):
    with pytest.raises(SynrefError, match="Put the listeners' files there"):
        read_test(folder)
    with pytest.raises(SynrefError, match=r"no key\.json"):
        read_test(folder / "traces")
    (folder / "key.json").write_text(json.dumps(key | {"format": "synref-listening-2"}))
    with pytest.raises(SynrefError, match="another version"):
        read_test(folder)


def test_a_test_of_other_speech_is_refused(folder, saved, study_file):
    saved.to_csv(folder / "traces" / "a.csv", index=False)
    study = load_study(study_file)
    other = open_corpus(study.corpus, folder, study.seed).table.query("speaker == 'sim01'")
    with pytest.raises(SynrefError, match="not in this study's corpus"):
        listeners_traces(other, folder)
