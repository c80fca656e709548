import json

import pandas as pd
import pytest

from synref_core.errors import SynrefError
from synref_core.paths import PROJECT
from synref_core.settings import load_study
from synref_core.study.execute import execute
from synref_core.study.paper import Paper

TINY = """
corpus: {name: simulated, speakers: 3, utterances_per_speaker: 15}
references: {voices: ["flite:slt", "flite:kal16"]}
selection: {shortlist: 40, features: 5}
protocol: {min_class_size: 5}
regions: {arousal: [-0.1, 0.1], valence: [-1, 1]}
"""


@pytest.fixture(autouse=True)
def in_the_project(monkeypatch):
    monkeypatch.chdir(PROJECT)


@pytest.mark.parametrize("path", sorted(PROJECT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_notebooks_have_parameters_and_no_outputs(path):
    cells = json.loads(path.read_bytes())["cells"]
    assert sum("parameters" in cell["metadata"].get("tags", ()) for cell in cells) == 1
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_one_worker_and_two_give_the_same_tables(tmp_path, monkeypatch):
    tables = []
    for jobs in (1, 2):
        monkeypatch.setenv("SYNREF_CACHE", str(tmp_path / f"cache{jobs}"))
        (tmp_path / "tiny.yaml").write_text(f"{TINY}jobs: {jobs}")
        out = execute(
            str(tmp_path / "tiny.yaml"), out=str(tmp_path / f"{jobs}"), only=("02", "04", "08")
        )
        tables.append({path.name: path.read_bytes() for path in out.glob("tables/*.csv")})
    assert tables[0] == tables[1]

    scores, claims = (pd.read_csv(out / f"tables/{name}.csv") for name in ("scores", "claims"))
    assert set(scores["experiment"]) == {"feature_sets", "normalization"}
    assert set(claims["verdict"]) == {"not tested"}
    page = (out / "paper.html").read_text()
    assert "Not tested: the study names no neutral corpus." in page
    assert "simulated" in page

    (tmp_path / "tiny.yaml").write_text(f"{TINY}seed: 1")
    with pytest.raises(SynrefError, match=r"other parameters \(seed\)"):
        Paper(load_study(tmp_path / "tiny.yaml"), out)


def test_too_many_failures_stop_the_run_and_are_listed(simulated, tmp_path):
    rows = simulated[:4].assign(file=lambda table: table["path"])
    rows.loc[:1, "file"] = ["gone.wav", "lost.wav"]
    rows[["file", "speaker", "text"]].to_csv(tmp_path / "list.csv", index=False)
    (tmp_path / "mine.yaml").write_text("corpus: {name: manifest, path: list.csv}")
    with pytest.raises(SynrefError, match="2 of 4 utterances failed"):
        execute(str(tmp_path / "mine.yaml"), out=str(tmp_path), only=("01",))
    assert pd.read_csv(tmp_path / "excluded.csv")["file"].tolist() == ["gone.wav", "lost.wav"]
