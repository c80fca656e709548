"""Each program that is handed a temporary file must cope with the folder's name."""

import tempfile

import nbformat
import numpy as np
import pytest

from synref_core.errors import MissingVoiceError
from synref_core.references.overlap_add import analyse, overlap_add
from synref_core.references.voices.festival import Festival
from synref_core.study.execute import _run
from synref_core.whitening import smile

NOISE = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)


def opensmile():
    return smile.functionals(smile.contours(NOISE))


def praat():
    warp = np.column_stack([np.arange(60), np.arange(1, 61)]) / 2
    return overlap_add(NOISE, analyse(NOISE), warp, 9600)


def festival():
    try:
        return Festival("kal_diphone").say([("hello",)])[0].samples
    except MissingVoiceError as error:
        pytest.skip(str(error))


@pytest.fixture
def move_to(monkeypatch):
    # Not in tmp_path, whose name leaves no room for a socket's.
    with tempfile.TemporaryDirectory() as parent:

        def move(name):
            folder = tempfile.mkdtemp(name, dir=parent)
            monkeypatch.setenv("TMPDIR", folder)
            monkeypatch.setattr(tempfile, "tempdir", folder)

        yield move


@pytest.mark.parametrize("name", ["Müller 語", "Mu\u0308ller"])
@pytest.mark.parametrize("program", [opensmile, praat, festival])
def test_results_do_not_depend_on_it(program, name, move_to):
    expected = program()
    move_to(name)
    np.testing.assert_array_equal(program(), expected)


def test_a_notebook_runs(move_to, tmp_path):
    kernel = {"name": "python3", "language": "python", "display_name": "Python"}
    cells = [nbformat.v4.new_code_cell("print(6 * 7)")]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, tmp_path / "in.ipynb")
    move_to("Müller 語")
    _run(tmp_path / "in.ipynb", tmp_path / "out.ipynb")
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text == "42\n"
