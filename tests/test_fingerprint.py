"""A changed method gives new results, and leaves the cache of all else as it is."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from synref_core import cache, parallel
from synref_core.fingerprint import fingerprint
from synref_core.paths import PACKAGE
from synref_core.references.voices import family
from synref_core.supervectors import prosody
from synref_core.systems.named import Setup, default_method
from synref_core.whitening.features import corpus_features
from synref_core.whitening.normalise import Normaliser

HASHES = """
from synref_core.fingerprint import fingerprint
from synref_core.references.speech import speak
from synref_core.whitening.contours import contrast_contours
from synref_core.whitening.features import utterance_features
print(*map(fingerprint, (speak, contrast_contours, utterance_features)))
"""


def test_an_edited_file_changes_only_the_stages_that_reach_it(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    source = tmp_path / PACKAGE.name / "whitening" / "normalise.py"

    def after_edit(old, new):
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))
        command = [sys.executable, "-B", "-c", HASHES]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    before = after_edit("", "")
    assert after_edit('"""Eq. 6. ', '# A comment.\n        """Equation 6. ') == before
    changed = after_edit("/ np.sqrt(values)", "/ values")
    assert [a == b for a, b in zip(before, changed, strict=True)] == [True, True, False]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_method_replaced_in_a_cell_is_used_and_then_forgotten(simulated, jobs, tmp_path):
    method = default_method(Setup(voices=("flite:slt", "flite:kal16"), warp="frames"))

    def whitened():
        return corpus_features(simulated[:2], method, ["whitening"])["whitening"]

    def noise(self):
        return np.random.default_rng(jobs).normal(size=self.subtraction().shape)

    parallel.configure(jobs=jobs)
    before = whitened()
    entries = cache.cache_folder() / "entries"
    spoken = {path for stage in ("speech", "references") for path in entries.glob(f"{stage}/*/*")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Normaliser, "whitening", noise)
        assert not np.allclose(whitened(), before)
    np.testing.assert_array_equal(whitened(), before)
    assert spoken == {p for stage in ("speech", "references") for p in entries.glob(f"{stage}/*/*")}


def test_a_changed_constant_is_seen(simulated, monkeypatch):
    before = prosody.prosody_blocks(simulated[:1])["streams"][0]
    monkeypatch.setattr(prosody, "FRAME_RATE", 50)
    assert len(prosody.prosody_blocks(simulated[:1])["streams"][0]) < 0.6 * len(before)


def test_a_notebooks_function_is_keyed_on_the_variables_that_it_reads():
    cell = {"__name__": "__main__", "weights": np.ones(2000), "unused": 1}
    exec("def scale(x): return x * weights", cell)
    before = fingerprint(cell["scale"])
    cell["unused"] = 2
    assert fingerprint(cell["scale"]) == before
    cell["weights"][1000] = 2
    assert fingerprint(cell["scale"]) != before


def test_a_voice_stands_for_its_engines_code(monkeypatch):
    [voice] = family(["flite:slt"])
    before = fingerprint(voice)
    monkeypatch.setattr(type(voice), "say", lambda self, sentences: [])
    assert fingerprint(voice) != before
