import hashlib

import pytest

from synref_core.corpus import nemo
from synref_core.corpus.download import read_checksums
from synref_core.errors import SynrefError

FILES = {
    "LICENSE": "terms",
    "data.tsv": "file_id\temotion\traw_text\tspeaker_id\tgender\n"
    "B_sadness_1.wav\tsadness\tŻółw śpi.\t   B\tmale\n"
    "A_surprised_1.wav\tsurprised\tKot.\tA\tfemale\n",
    "samples/A_surprised_1.wav": "first",
    "samples/B_sadness_1.wav": "second",
}


@pytest.fixture
def published(publisher, tmp_path, monkeypatch):
    folder, url = publisher
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    sums = [f"{hashlib.sha256(text.encode()).hexdigest()}  {name}" for name, text in FILES.items()]
    (tmp_path / "sums").write_text("\n".join(sums))
    monkeypatch.setattr(nemo, "CHECKSUMS", tmp_path / "sums")
    monkeypatch.setattr(nemo, "URL", url)
    return folder


def test_it_downloads_with_its_licence_and_takes_scores_from_the_emotion(published, tmp_path):
    table = nemo.read_nemo(tmp_path / "nEMO").table
    columns = ["speaker", "text", "language", "emotion", "sex", "valence", "arousal"]
    assert table[columns].to_numpy().tolist() == [
        ["A", "Kot.", "pl", "surprised", "female", 0.4, 0.67],
        ["B", "Żółw śpi.", "pl", "sad", "male", -0.63, -0.27],
    ]
    assert all((tmp_path / "nEMO" / name).read_text("utf-8") == FILES[name] for name in FILES)


def test_a_damaged_clip_is_not_kept(published, tmp_path):
    (published / "samples/B_sadness_1.wav").write_text("damaged")
    with pytest.raises(SynrefError, match=r"checksum.*amu-cai/nEMO"):
        nemo.read_nemo(tmp_path / "nEMO")
    assert not (tmp_path / "nEMO/samples/B_sadness_1.wav").exists()


def test_the_checksums_are_those_of_the_real_clips(data):
    checksums = read_checksums(nemo.CHECKSUMS)
    clips = sorted(data.glob("nEMO/samples/*.wav"))[:120] or pytest.skip("needs nEMO/")
    assert len(checksums) == 4481 + 2
    for clip in clips:
        assert hashlib.sha256(clip.read_bytes()).hexdigest() == checksums[f"samples/{clip.name}"]
