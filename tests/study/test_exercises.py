"""Every notebook, with its exercises, as a student runs it after `make paper`.

These need the built-in study's cache and results, so `make exercises` runs them, not `make test`.
"""

import nbformat
import pytest
from nbclient import NotebookClient

from synref_core.paths import PROJECT

RESULTS = PROJECT / "results" / "demo"


@pytest.fixture(scope="session")
def empty_cache():
    """Keep the study's cache."""


def files():
    return {path: path.read_bytes() for path in RESULTS.rglob("*") if path.is_file()}


@pytest.mark.exercises
@pytest.mark.parametrize("path", sorted(PROJECT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_the_exercises_run_as_written_and_leave_the_paper_alone(path):
    before, notebook = files(), nbformat.read(path, 4)
    assert before, "run `make paper` first"
    place = {"metadata": {"path": path.parent}}
    NotebookClient(notebook, skip_cells_with_tag="none", resources=place).execute()
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert cell.execution_count, "the notebook ended early"
        assert cell.outputs or "exercise" not in cell.metadata.get("tags", ())
        assert not [one.text for one in cell.outputs if one.get("name") == "stderr"]
    assert files() == before
