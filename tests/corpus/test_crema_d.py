import hashlib

import pytest

from synref_core.corpus import crema_d
from synref_core.corpus.screening import screen
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError

FILES = {
    "AudioWAV/1001_IEO_ANG_HI.wav": "first",
    "AudioWAV/1001_TSI_SAD_XX.wav": "second",
    "AudioWAV/1002_TSI_SAD_XX.wav": "another actor",
    "VideoDemographics.csv": "ActorID,Sex\n1001,Female\n",
    "processedResults/tabulatedVotes.csv": ",A,D,F,H,N,S,fileName\n"
    "100001,6,0,0,0,4,0,1001_IEO_ANG_HI\n100002,0,0,0,0,5,5,1001_TSI_SAD_XX\n"
    "200001,0,0,0,9,0,0,1001_IEO_ANG_HI\n",
}


@pytest.fixture
def published(publisher, tmp_path, monkeypatch):
    folder, url = publisher
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    sums = [f"{hashlib.sha256(text.encode()).hexdigest()}  {name}" for name, text in FILES.items()]
    (tmp_path / "sums").write_text("\n".join(sums))
    for name, value in {"CHECKSUMS": tmp_path / "sums", "AUDIO_URL": url, "TABLE_URL": url}.items():
        monkeypatch.setattr(crema_d, name, value)
    return folder


def test_download_and_scores_from_voice_only_votes(published, tmp_path):
    table = crema_d.read_crema_d(tmp_path / "crema-d", actors=1).table
    columns = ["emotion", "sex", "voted", "votes_for_acted", "valence", "arousal"]
    assert table[columns].to_numpy().tolist() == [
        ["anger", "female", "anger", 0.6, -0.306, 0.354],  # 0.6 * (-0.51, 0.59)
        ["sad", "female", "", 0.5, -0.315, -0.135],  # 0.5 * (-0.63, -0.27)
    ]
    assert len(list((tmp_path / "crema-d").rglob("*.wav"))) == 2


def test_a_bad_download_is_not_kept_and_the_next_run_resumes(published, tmp_path):
    first, second = list(FILES)[:2]
    (published / second).write_text("damaged")
    with pytest.raises(SynrefError, match="checksum"):
        crema_d.read_crema_d(tmp_path / "crema-d", actors=1)
    (published / second).write_text(FILES[second])
    (published / first).unlink()
    crema_d.read_crema_d(tmp_path / "crema-d", actors=1)
    assert (tmp_path / "crema-d" / second).read_text() == FILES[second]


def test_a_failed_download_says_what_to_put_where(published, tmp_path):
    (published / "VideoDemographics.csv").unlink()
    with pytest.raises(SynrefError, match=f"404.*AudioWAV/.*d-mirror.* in {tmp_path}/crema-d"):
        crema_d.read_crema_d(tmp_path / "crema-d", actors=1)


def test_the_real_corpus_and_its_known_duplicates(data):
    table = crema_d.read_crema_d(data / "crema-d").table
    assert (len(table), table["speaker"].nunique(), table["text"].nunique()) == (2441, 30, 12)
    excluded = screen(Corpus(table[table["speaker"] == "1006"]), labels=["emotion"]).excluded
    assert list(excluded["file"].str[:12]) == ["1006_TIE_HAP", "1006_TIE_NEU"]
