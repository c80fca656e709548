import ast
import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import papermill
import pytest
from nbclient import NotebookClient

from synref_core.errors import SynrefError
from synref_core.paths import PROJECT
from synref_core.settings import SHORT_NAMES
from synref_core.study.execute import execute, sweep

NOTEBOOKS = sorted(PROJECT.glob("notebooks/*.ipynb"))
TINY = """
corpus: {name: simulated, speakers: 3, utterances_per_speaker: 15}
references: {voices: ["flite:slt", "flite:kal16"]}
selection: {shortlist: 40, features: 5}
protocol: {min_class_size: 5, draws: 2}
regions: {arousal: [-0.1, 0.1], valence: [-1, 1]}
"""


@pytest.fixture(autouse=True)
def in_the_project(monkeypatch):
    monkeypatch.chdir(PROJECT)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "tiny.yaml"
    path.write_text(TINY)
    return str(path)


@pytest.fixture(scope="module")
def finished(tiny, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(PROJECT)
        out = str(tmp_path_factory.mktemp("out"))
        return execute(tiny, out=out, only=("02", "04"), overrides="jobs=2")


def files(folder, pattern="**/*"):
    return {p.relative_to(folder): p.read_bytes() for p in folder.glob(pattern) if p.is_file()}


def globals_set(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from globals_set(child)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_only_the_first_cell_sets_parameters_and_no_output_is_stored(path):
    first, *rest = (cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    parameters = {"study", "data", "out", "overrides", *SHORT_NAMES}
    assert first.metadata.tags == ["parameters"]
    assert set(globals_set(ast.parse(first.source))) <= parameters
    assert set(papermill.inspect_notebook(path)) == set(globals_set(ast.parse(first.source)))
    for cell in rest:
        assert not parameters & set(globals_set(ast.parse(cell.source)))
        assert not cell.outputs and "interact" not in cell.source  # it can hang papermill


def test_one_worker_and_two_give_the_same_tables(tiny, finished, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNREF_CACHE", str(tmp_path / "cache"))
    out = execute(tiny, out=str(tmp_path / "out"), only=("02", "04"), overrides="jobs=1")
    assert files(out, "tables/*.csv") == files(finished, "tables/*.csv")


def test_tables_hold_numbers_and_what_is_not_tested_has_a_reason(finished):
    scores, claims, gains = (
        pd.read_csv(finished / f"tables/{name}.csv") for name in ("scores", "claims", "gains")
    )
    assert set(scores["experiment"]) == {"feature_sets", "draws", "normalization"}
    assert (gains.dtypes.iloc[1:] == "float64").all()
    assert set(claims["verdict"]) == {"not tested"} and claims["reason"].notna().all()
    assert "has 0 utterances" in claims.set_index("id").at["full_valence", "reason"]
    page = (finished / "paper.html").read_text()
    assert "Not tested: the study names no neutral corpus." in page
    assert "Not tested, valence: its smaller class has 0 utterances" in page


@pytest.mark.parametrize("cells", [6, None], ids=["in part", "wholly"])
def test_exploring_uses_the_first_cell_and_leaves_the_paper_as_it_was(finished, cells, monkeypatch):
    before = files(finished)
    notebook = nbformat.read(finished / "notebooks/04_whitening.ipynb", 4)
    notebook.cells[1].source = notebook.cells[1].source.replace("alpha = None", "alpha = 0.5")
    notebook.cells = notebook.cells[:cells]
    notebook.cells.append(nbformat.v4.new_code_cell("assert run.method.alpha == 0.5"))
    monkeypatch.setenv("SYNREF_RESULTS", str(finished))
    NotebookClient(notebook).execute()
    assert files(finished) == before


def test_plain_papermill_takes_a_parameter_and_the_paper_states_it(tiny, finished, tmp_path):
    out = shutil.copytree(finished, tmp_path / "copy")
    before = files(finished)
    command = [
        sys.executable,
        "-m",
        "papermill",
        "notebooks/04_whitening.ipynb",
        tmp_path / "o.ipynb",
    ]
    parameters = ["-p", "study", tiny, "-p", "out", out, "-p", "alpha", "0.5"]
    printed = subprocess.run([*command, *parameters], check=True, capture_output=True, text=True)
    assert "unknown parameter" not in printed.stderr
    execute(tiny, out=str(out), only=("08",))
    page = (out / "paper.html").read_text()
    assert "α is 0.5, not 0.9" in page
    assert "run with other parameters (whitening)" in page
    assert files(out, "tables/scores.csv") != files(finished, "tables/scores.csv")
    assert files(finished) == before


def test_a_sweep_has_each_runs_scores(tiny, finished, tmp_path):
    sweep(tiny, "", str(tmp_path), ("04",), "whitening.alpha=0.5,0.9 regions.valence=[-1, 1]")
    found = pd.read_csv(tmp_path / "sweep.csv")
    by_alpha = {
        alpha: rows.reset_index(drop=True) for alpha, rows in found.groupby("whitening.alpha")
    }
    assert by_alpha[0.9].iloc[:, :-1].equals(pd.read_csv(finished / "tables/scores.csv"))
    assert not by_alpha[0.5]["value"].equals(by_alpha[0.9]["value"])
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("whitening.alhpa=0.5", "whitening.alhpa: unknown parameter"),
        ("whitening.alpha=2", "less than 1"),
        ("seed", "name=value"),
        ("seed=1 seed=2", "one value"),
        ("seed.x=1", "seed"),
    ],
)
def test_a_bad_override_stops_the_run_before_it_writes(tiny, tmp_path, overrides, message):
    with pytest.raises(SynrefError, match=message):
        execute(tiny, out=str(tmp_path / "out"), overrides=overrides)
    assert not (tmp_path / "out").exists()


def test_too_many_failures_stop_the_run_and_are_listed(simulated, tmp_path):
    rows = simulated[:4].assign(file=lambda table: table["path"])
    rows.loc[:1, "file"] = ["gone.wav", "lost.wav"]
    rows[["file", "speaker", "text"]].to_csv(tmp_path / "list.csv", index=False)
    (tmp_path / "mine.yaml").write_text("corpus: {name: manifest, path: list.csv}")
    with pytest.raises(SynrefError, match="2 of 4 utterances failed"):
        execute(str(tmp_path / "mine.yaml"), out=str(tmp_path), only=("01",))
    assert pd.read_csv(tmp_path / "excluded.csv")["file"].tolist() == ["gone.wav", "lost.wav"]
