import nbformat
from nbformat.sign import NotebookNotary

from synref_core.study.lab import working_copies


def executed(out, name, text, **run):
    (out / "notebooks").mkdir(exist_ok=True)
    cells, run = [nbformat.v4.new_code_cell(text)], {"end_time": "noon"} | run
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"papermill": run})
    nbformat.write(notebook, out / f"notebooks/{name}.ipynb")


def test_the_sources_open_until_the_study_has_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert working_copies(tmp_path / "out") == tmp_path / "notebooks"


def test_finished_notebooks_are_copied_trusted_and_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    executed(tmp_path, "01_done", "first run")
    executed(tmp_path, "02_killed", "first run", end_time=None)
    executed(tmp_path, "03_failed", "first run", exception=True)
    [copy] = working_copies(tmp_path).iterdir()
    assert copy.name == "01_done.ipynb"
    assert NotebookNotary().check_signature(nbformat.read(copy, 4))

    copy.write_text("a student's work")
    executed(tmp_path, "01_done", "second run")
    working_copies(tmp_path)
    assert copy.read_text() == "a student's work"
