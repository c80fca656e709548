import sys
from types import SimpleNamespace

import IPython.display
import pytest
import tqdm.std

from synref_core.parallel import progress


@pytest.fixture
def work(monkeypatch):
    """Go through items that seem to take two seconds each."""
    clock = iter(range(0, 1000, 2))
    monkeypatch.setattr(tqdm.std, "time", lambda: next(clock))
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    for name in ("SYNREF_OUT", "SYNREF_TERMINAL"):
        monkeypatch.delenv(name, raising=False)
    return lambda: list(progress(range(3), "Counting"))


@pytest.mark.parametrize("terminal", [False, True])
def test_a_bar_shows_at_a_terminal_and_not_in_a_log(work, capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert work() == [0, 1, 2]
    assert ("Counting" in capsys.readouterr().err) == terminal


def test_a_bar_shows_in_a_notebook(work, monkeypatch):
    shown = []
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    monkeypatch.setattr(IPython.display, "display", lambda line, **_: shown.append(line))
    work()
    assert "Counting" in shown[0]["text/plain"]
