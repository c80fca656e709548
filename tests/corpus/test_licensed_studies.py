"""The shipped studies of licensed corpora, on small simulated trees in their layouts."""

import pandas as pd
import pytest
import yaml

from synref_core.paths import PARAMS, PROJECT
from synref_core.references.speech import speak
from synref_core.references.voices import family
from synref_core.study.execute import execute
from synref_core.study.paper import read_records

from . import trees

SMALL = {
    "references": {"voices": ["flite:slt", "flite:kal16"], "warp": "frames"},
    "selection": {"shortlist": 30, "features": 4},
    "protocol": {"development_speakers": 2, "min_class_size": 6, "draws": 2},
    "ratios": {"bins": 3},
    "beyond": {"transcript_clips": 8},
    "prosody": {"mixtures": [2, 4]},
}
NEED_NO_CORPUS = {"07e_intervals", "07f_planted_gain"}

# With one voice for all, two speakers' takes would be copies.
SPEAKERS = ["flite:rms", "flite:awb", "flite:slt", "flite:kal16", "espeak:Male1"]


def say(text, speaker):
    return speak(*family(SPEAKERS[speaker]), tuple(text.lower().split())).audio


def semaine(data):
    trees.semaine(data / "semaine", say, speakers=5, sessions_each=2, turns=8)
    trees.wsj(data / "wsj", say, speakers=4, sentences=4)


def susas(data):
    trees.susas(data / "susas", say, "actual", speakers=4)


@pytest.mark.parametrize(
    ("name", "build", "experiments"),
    [
        ("semaine", semaine, {"ratios", "perception", "feature_sets", "regions", "systems"}),
        ("susas-actual", susas, {"eer_independent", "eer_dependent", "systems"}),
    ],
)
def test_every_notebook_runs_or_says_why_not(name, build, experiments, tmp_path, monkeypatch):
    monkeypatch.chdir(PROJECT)
    build(tmp_path)
    study = tmp_path / f"{name}.yaml"
    study.write_text(yaml.dump(yaml.safe_load((PARAMS / study.name).read_text()) | SMALL))
    readers = {path.stem for path in PROJECT.glob("notebooks/*.ipynb")} - NEED_NO_CORPUS
    out = execute(str(study), str(tmp_path), str(tmp_path / "out"), tuple(readers))
    assert experiments <= set(pd.read_csv(out / "tables/scores.csv")["experiment"])
    assert any(record.skipped or record.untested for record in read_records(out).values())
