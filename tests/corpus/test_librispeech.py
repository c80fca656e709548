import shutil

import numpy as np
import pytest

from synref_core.cache import file_digest
from synref_core.corpus import librispeech
from synref_core.corpus.audio import write_audio
from synref_core.errors import SynrefError


def test_download_and_the_subset_rule(publisher, tmp_path, monkeypatch):
    folder, url = publisher
    chapter = tmp_path / "source/LibriSpeech/dev-clean/84/1"
    for number, seconds in enumerate([1.9, 2, 7.1, 7, *[3] * 7]):
        write_audio(chapter / f"84-1-{number:04}.flac", np.zeros(round(seconds * 16_000)))
    (chapter / "84-1.trans.txt").write_text("84-1-0001 GO ON\n")
    archive = shutil.make_archive(folder / "dev-clean", "gztar", tmp_path / "source")
    monkeypatch.setattr(librispeech, "SHA256", file_digest(archive))
    monkeypatch.setattr(librispeech, "URL", f"{url}/absent.tar.gz")
    with pytest.raises(SynrefError, match=f"Put that archive at {tmp_path}/LibriSpeech"):
        librispeech.read_librispeech(tmp_path / "LibriSpeech")
    monkeypatch.setattr(librispeech, "URL", f"{url}/dev-clean.tar.gz")
    table = librispeech.read_librispeech(tmp_path / "LibriSpeech").table
    assert [int(name[5:9]) for name in table["id"]] == [1, 3, 4, 5, 6, 7, 8, 9]
    assert table["text"][0] == "GO ON"
    everything = librispeech.read_librispeech(tmp_path / "LibriSpeech", "all").table
    assert len(everything) > 8 and everything[:8].equals(table)


def test_the_real_subset(data):
    table = librispeech.read_librispeech(data / "LibriSpeech").table
    assert (len(table), table["speaker"].nunique(), table["text"].nunique()) == (319, 40, 319)
