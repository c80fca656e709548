import json
import tracemalloc
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synref_core.corpus.audio import SAMPLE_RATE, resample
from synref_core.corpus.utterance import utterances
from synref_core.errors import UtteranceError
from synref_core.references import family as families
from synref_core.references.by_synthesis import mismatch
from synref_core.references.family import by_synthesis, place_words, sentence_of
from synref_core.references.speech import speak, speak_ahead
from synref_core.references.voices import family, piper
from synref_core.references.voices.engine import add_floor
from synref_core.references.voices.espeak import ESpeak, template_voice

SAID = {
    "pl": ("jutro dzieci odwiedzą babcię w szpitalu", "proszę wyłączyć telefony przed obiadem"),
    "de": ("morgen besuchen die kinder ihre großmutter", "bitte schalten sie das telefon aus"),
    "es": ("mañana los niños visitarán a su abuela", "por favor apague el teléfono ahora"),
    "ru": ("завтра дети навестят бабушку в больнице", "пожалуйста выключите телефон сейчас"),
    "zh": ("明 天 孩 子 们 去 看 奶 奶", "请 你 现 在 关 掉 手 机 吧"),
}


def spoken(language, variant="Steph"):
    words = tuple(SAID[language][0].split())
    speech = speak(ESpeak(variant).speaking(language), words)
    return words, speech.audio, speech.spans / 100


def edges(words):
    return np.array([word[1:] for word in words])


@pytest.mark.parametrize("language", SAID)
def test_another_voice_at_another_pace_fits_its_own_words_and_no_others(language):
    words, audio, times = spoken(language)
    slow = add_floor(resample(audio, SAMPLE_RATE / 1.1))
    assert np.abs(edges(place_words(slow, words, language)) - 1.1 * times).mean() < 0.025
    right, wrong = (by_synthesis(slow, tuple(t.split()), language).lead for t in SAID[language])
    assert right > 0.8 and wrong < 0.3


def test_acted_polish_keeps_its_transcripts_and_refuses_others(nemo):
    sentences = sorted({sentence_of(one) for one in utterances(nemo)})
    accepted = Counter()
    for one in utterances(nemo):
        audio = one.audio()
        for words in sentences:
            with suppress(UtteranceError):
                place_words(audio, words, "pl")
                accepted[words == sentence_of(one)] += 1
    assert accepted[True] >= 0.99 * len(nemo)
    assert accepted[False] < 0.05 * len(nemo) * (len(sentences) - 1)


def test_pauses_breaths_and_leading_noise_lie_outside_the_words():
    words, audio, times = spoken("pl")
    random, cut = np.random.default_rng(0), round(times[2, 0] * SAMPLE_RATE)
    noise = random.normal(0, audio.std(), SAMPLE_RATE)
    breath = random.normal(0, audio.std() / 3, 8000) * np.hanning(8000)
    pause = np.pad(breath, 12000)
    samples = add_floor(np.concatenate([noise, np.zeros(8000), audio[:cut], pause, audio[cut:]]))
    expected = times + 1.5 + 2 * (np.arange(len(words)) >= 2)[:, None]
    assert np.abs(edges(place_words(samples, words, "pl")) - expected).max() < 0.12


def test_a_transcript_of_a_small_part_or_of_far_more_is_refused():
    words, audio, _ = spoken("pl")
    with pytest.raises(UtteranceError, match="does not match"):
        place_words(np.tile(audio, 5), words, "pl")
    with pytest.raises(UtteranceError, match="too many words"):
        place_words(audio, words * 5, "pl")


def test_english_that_pocketsphinx_refuses_is_aligned_by_synthesis(installed, monkeypatch):
    def refuse(*_):
        raise mismatch("planted")

    monkeypatch.setattr(families, "align_words", refuse)
    words = ("maybe", "tomorrow", "the", "children", "will", "visit", "grandmother")
    speech = speak(*installed("flite:rms"), words)
    assert np.abs(edges(place_words(speech.audio, words, "en")) - speech.spans / 100).mean() < 0.03
    with pytest.raises(UtteranceError, match="does not match"):
        place_words(speech.audio, ("please", "switch", "off", "your", "phones", "now"), "en")


@pytest.fixture(scope="module")
def read_aloud(librispeech, data):
    """Real utterances, each with its words and another aligner's times for most of them."""
    if not (data / "LibriSpeech/word-boundaries.csv").exists():
        pytest.skip("needs LibriSpeech/word-boundaries.csv")
    known = pd.read_csv(data / "LibriSpeech/word-boundaries.csv").set_index("utterance")
    some = [one for one in utterances(librispeech)[::3] if Path(one.path).stem in known.index]
    speak_ahead([template_voice("en")], map(sentence_of, some))
    times = [known.loc[[Path(one.path).stem], ["start", "end"]].to_numpy() for one in some]
    return [(one.audio(), sentence_of(one), own) for one, own in zip(some, times, strict=True)]


def errors(found, known):
    overlap = np.minimum(found[:, 1], known[:, 1:]) - np.maximum(found[:, 0], known[:, :1])
    return np.abs(found[overlap.argmax(axis=1)] - known).ravel()


def test_librispeech_has_most_boundaries_where_an_acoustic_model_put_them(read_aloud):
    found = [errors(by_synthesis(x, words, "en").checked(), own) for x, words, own in read_aloud]
    assert np.mean(np.concatenate(found) <= 0.0501) >= 0.85


def test_a_long_recording_aligns_as_well_in_linear_memory(read_aloud):
    def align(count):
        audio, words, known = zip(*read_aloud[:count], strict=True)
        audio = list(audio)
        audio[5] = np.pad(audio[5], (0, 30 * SAMPLE_RATE))  # longer than the band of the search
        starts = np.cumsum([0, *map(len, audio)]) / SAMPLE_RATE
        samples, words = add_floor(np.concatenate(audio)), sum(words, ())
        speak(template_voice("en"), words)
        tracemalloc.start()
        times = by_synthesis(samples, words, "en").checked()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        wanted = np.vstack([own + start for own, start in zip(known, starts, strict=False)])
        return errors(times, wanted), peak / len(samples)

    (_, short), (found, long) = align(10), align(50)
    assert np.mean(found <= 0.0501) >= 0.8 and np.mean(found > 0.5) < 0.01
    assert long < 1.5 * short


def test_a_piper_voice_of_another_language_is_timed_by_synthesis(installed, tmp_path, monkeypatch):
    """An English model stands in, reading Polish phonemes."""
    name = installed("piper:en_US-john-medium")[0].name
    config = json.loads(piper.model_file(name, ".onnx.json").read_bytes())
    (tmp_path / "piper").mkdir()
    (tmp_path / "piper/pl_PL-jan-medium.onnx").symlink_to(piper.model_file(name, ".onnx"))
    config["espeak"]["voice"] = "pl"
    (tmp_path / "piper/pl_PL-jan-medium.onnx.json").write_text(json.dumps(config))
    monkeypatch.setenv("SYNREF_DATA", str(tmp_path))
    voice, other = family("piper:pl_PL-jan-medium,espeak:Max", ["pl"])
    assert (voice.language, other.id) == ("pl", "espeak:pl+Max")
    words = tuple(SAID["pl"][0].split())
    speech = speak(voice, words)
    lengths = np.diff(speech.spans).ravel()
    assert np.corrcoef(lengths, list(map(len, words)))[0, 1] > 0.8
    assert lengths.sum() > 0.8 * (speech.spans[-1, 1] - speech.spans[0, 0])
