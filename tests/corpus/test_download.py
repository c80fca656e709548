import hashlib
import io
import os
import tarfile
import time
from http.server import SimpleHTTPRequestHandler

import pytest

from synref_core.corpus import download, librispeech
from synref_core.errors import SynrefError

SHA256 = hashlib.sha256(b"speech").hexdigest()


@pytest.fixture
def url(publisher):
    (publisher[0] / "a").write_bytes(b"speech")
    return f"{publisher[1]}/a"


@pytest.fixture
def refusals(monkeypatch):
    """The (status, seconds to wait) that the publisher answers with before it serves a file."""
    answers, serve = [], SimpleHTTPRequestHandler.do_GET

    def answer(handler):
        if not answers:
            return serve(handler)
        status, seconds = answers.pop(0)
        handler.send_response(status)
        handler.send_header("Retry-After", seconds)
        handler.end_headers()

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", answer)
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0)
    return answers


@pytest.fixture
def group_umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


def test_a_busy_server_is_given_the_time_it_asks_for(url, refusals, tmp_path):
    refusals += [(429, 1), (500, 0), (503, 0)]
    started = time.monotonic()
    download.fetch(url, SHA256, tmp_path / "a", "")
    assert time.monotonic() - started >= 1
    assert (tmp_path / "a").read_bytes() == b"speech"


def test_a_server_that_stays_busy_is_reported_and_leaves_no_file(url, refusals, tmp_path):
    refusals += [(429, 0)] * (download.RETRIES + 1)
    with pytest.raises(SynrefError, match=r"HTTP 429.*By hand"):
        download.fetch(url, SHA256, tmp_path / "data/a", "By hand")
    assert not list((tmp_path / "data").iterdir())


def test_a_download_follows_the_umask(url, group_umask, tmp_path):
    download.fetch(url, SHA256, tmp_path / "a", "")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o664


def test_an_unpacked_corpus_follows_the_umask(group_umask, tmp_path):
    with tarfile.open(tmp_path / "dev-clean.tar.gz", "w:gz") as tar:
        member = tarfile.TarInfo("LibriSpeech/dev-clean/1/2/1-2-0.flac")
        member.mode = 0o600
        tar.addfile(member, io.BytesIO())
    librispeech.read_librispeech(tmp_path)
    for path in tmp_path.glob("dev-clean/**/*"):
        assert path.stat().st_mode & 0o777 == (0o775 if path.is_dir() else 0o664)
