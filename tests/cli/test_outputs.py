from pathlib import Path

import pytest

WRITERS = [
    ("features", "--out"),
    ("train", "--label=pitch", "--out"),
    ("evaluate", "--label=pitch", "--predictions"),
]


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer[0])
def test_no_input_is_overwritten(synref, hums, manifest, writer):
    for path in (manifest(hums), Path(hums[0].split(",")[0])):
        before = path.read_bytes()
        status, _, err = synref(writer[0], "manifest.csv", *writer[1:], path)
        assert status == 1 and "did not write it" in err
        assert path.read_bytes() == before


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer[0])
@pytest.mark.parametrize(("out", "message"), [(".", "is a folder"), ("file/x", "Cannot write")])
def test_the_output_is_checked_before_the_corpus_is_read(synref, tmp_path, writer, out, message):
    (tmp_path / "file").touch()
    status, _, err = synref(writer[0], "absent.csv", *writer[1:], out)
    assert status == 1 and message in err
