import nbformat
from nbformat.sign import NotebookNotary

from synref_core.study.lab import working_copies


def executed(out, name, text, **run):
    (out / "notebooks").mkdir(exist_ok=True)
    cells, run = [nbformat.v4.new_code_cell(text)], {"end_time": "noon"} | run
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"papermill": run})
    nbformat.write(notebook, out / f"notebooks/{name}.ipynb")


def test_finished_notebooks_are_copied_trusted_and_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.chdir(tmp_path)
    (out := tmp_path / "out").mkdir()
    for name in ("01_done", "02_killed", "03_failed"):
        executed(tmp_path, name, "source")

    def opened():
        copies = sorted(working_copies("demo", out).iterdir())
        return [nbformat.read(copy, 4).cells[0].source for copy in copies]

    assert opened() == ["source"] * 3
    executed(out, "01_done", "first run")
    executed(out, "02_killed", "first run", end_time=None)
    executed(out, "03_failed", "first run", exception=True)
    assert opened() == ["first run", "source", "source"]
    assert NotebookNotary().check_signature(nbformat.read("out-lab/01_done.ipynb", 4))

    (tmp_path / "out-lab/02_killed.ipynb").write_text("a student's work")
    executed(out, "01_done", "second run")
    executed(out, "02_killed", "second run")
    working_copies("demo", out)
    assert (tmp_path / "out-lab/02_killed.ipynb").read_text() == "a student's work"
    assert nbformat.read("out-lab/01_done.ipynb", 4).cells[0].source == "first run"
    assert [path.name for path in out.iterdir()] == ["notebooks"]
