from difflib import SequenceMatcher

import numpy as np
import pytest

from synref_core.corpus import pretrained
from synref_core.corpus import transcribe as module
from synref_core.corpus.audio import SAMPLE_RATE, read_audio, write_audio
from synref_core.corpus.inputs import recordings
from synref_core.corpus.librispeech import read_librispeech
from synref_core.corpus.load import load_corpus
from synref_core.corpus.pretrained import has_neural_extra
from synref_core.corpus.text import normalise
from synref_core.corpus.transcribe import transcribe
from synref_core.errors import SynrefError
from synref_core.settings import Manifest

TINY = "openai/whisper-tiny"
needs_whisper = pytest.mark.skipif(not has_neural_extra(), reason="needs the `neural` extra")


def test_without_the_extra_only_missing_text_is_an_error(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    assert not transcribe(recordings(["a.wav"], "hello").table)["recognised"].any()
    with pytest.raises(SynrefError, match=r"a\.wav has no transcript.*pip install"):
        transcribe(recordings(["a.wav"]).table)


@needs_whisper
def test_a_study_may_ask_for_missing_text_to_be_recognised(data, tmp_path):
    first, second = sorted((data / "crema-d/AudioWAV").glob("100[12]_DFA_NEU*"))
    path = tmp_path / "m.csv"
    path.write_text(f"file,speaker,text\n{first},a,\n{second},b,As given\n")
    assert load_corpus(Manifest(name="manifest", path=path), data).table["text"][0] == ""
    source = Manifest(name="manifest", path=path, recogniser=TINY)
    table = load_corpus(source, data).table
    assert list(table["sentence"]) == ["don't forget a jacket", "as given"]
    assert list(table["recognised"]) == [True, False]
    module._load.cache_clear()
    assert load_corpus(source, data).table.equals(table)
    assert module._load.cache_info().misses == 0  # the second time loads no model


@needs_whisper
def test_speech_past_the_first_thirty_seconds_is_heard(data, tmp_path):
    table = read_librispeech(data / "LibriSpeech").table[:8]
    samples = np.concatenate([read_audio(path) for path in table["path"]])
    assert len(samples) > 38 * SAMPLE_RATE
    write_audio(tmp_path / "long.wav", samples)
    heard = transcribe(recordings([tmp_path / "long.wav"]).table, TINY)["text"][0]
    said = normalise(" ".join(table["text"]))
    assert SequenceMatcher(None, normalise(heard)[-20:], said[-20:]).ratio() > 0.7


@needs_whisper
def test_a_folder_without_a_model_is_named_and_bad_audio_is_left_for_later(tmp_path):
    assert not transcribe(recordings(["gone.wav"]).table, str(tmp_path))["recognised"].any()
    write_audio(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, 8000))
    with pytest.raises(SynrefError, match="Cannot load the recogniser"):
        transcribe(recordings([tmp_path / "a.wav"]).table, str(tmp_path))


@needs_whisper
def test_polish_is_written_in_polish_and_never_translated(data):
    if not (clip := data / "nEMO/samples/EB0_neutral_4.wav").exists():
        pytest.skip("needs nEMO")
    heard = transcribe(recordings([clip], language="pl").table, TINY)["text"][0]
    assert SequenceMatcher(None, heard.lower(), "dzieci muszą dużo jeść").ratio() > 0.7
    with pytest.raises(SynrefError, match="Name its language with --language"):
        transcribe(recordings([clip.with_name("EB0_surprised_1.wav")]).table, TINY)
    with pytest.raises(SynrefError, match="does not know Esperanto"):
        transcribe(recordings([clip], language="eo").table, TINY)
