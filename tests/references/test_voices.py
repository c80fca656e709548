import numpy as np
import pytest

from synref_core.corpus.audio import resample
from synref_core.errors import MissingVoiceError, SynrefError, UtteranceError
from synref_core.references.aligner import word_times
from synref_core.references.speech import speak
from synref_core.references.voices import family, named_voices
from synref_core.references.voices.engine import SPEECH_RMS, add_floor
from synref_core.references.voices.espeak import ESpeak

SENTENCE = ("it's", "in", "the", "doctor's", "garden", "that", "that", "happened")
each_voice = pytest.mark.parametrize("name", [voice.id for voice in named_voices("full")])


@each_voice
def test_synthesis_repeats_and_times_its_words_as_the_aligner_does(name, installed):
    (voice,) = installed(name)
    first, _, again = voice.say([SENTENCE, ("something", "else"), SENTENCE])
    np.testing.assert_array_equal(first.samples, again.samples)
    aligned = word_times(add_floor(resample(first.samples, first.rate)), SENTENCE)
    assert np.median(np.abs(first.times - aligned)) < 0.03
    assert np.abs(first.times - aligned).max() < 0.16


@each_voice
def test_awkward_words_each_get_a_span_at_the_common_level(name, installed):
    words = ("hmm", "st", "i", "am", "tv", "o'clock", "zzyzx", "a", "john's", "nil")
    speech = speak(*installed(name), words)
    assert speech.spans.shape == (len(words), 2)
    assert (np.diff(speech.spans.ravel()) >= 0).all()
    spoken = np.concatenate([speech.clean[160 * a : 160 * b] for a, b in speech.spans])
    assert spoken.std() == pytest.approx(SPEECH_RMS, rel=0.03)


def test_a_long_text_is_spoken_in_parts_on_one_clock(installed):
    words = ("we", "counted", "seven", "boxes") * 15
    speech = speak(*installed("flite:kal16"), words)
    assert np.median(np.abs(word_times(speech.audio, words) - speech.spans / 100)) < 0.03


def test_festival_never_sees_text_that_could_be_scheme(installed, tmp_path):
    (voice,) = installed("festival:kal_diphone")
    with pytest.raises(UtteranceError, match="normalised"):
        voice.say([(f'a") (system "touch {tmp_path}/ran',)])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("names", "error", "cause"),
    [
        ("festival:nobody", MissingVoiceError, "not installed"),
        ("flite:kal", SynrefError, "no voice kal"),
        ("sapi:anna", SynrefError, "engine:name"),
        ("fulll", SynrefError, "there are full"),
        ("espeak:Male1,espeak:Male1", SynrefError, "twice"),
    ],
)
def test_a_wrong_voice_is_an_error_and_never_another_voice(names, error, cause):
    with pytest.raises(error, match=cause):
        family(names)


def test_espeaks_text_may_end_in_a_one_letter_word():
    texts = ["so do i", "plan b", "the u s a", "x y", "a a", "i", "world war ii"]
    sentences = [tuple(text.split()) for text in texts]
    spoken = ESpeak("Male1").say(sentences)
    for sentence, one in zip(sentences, spoken, strict=True):
        assert one.times.shape == (len(sentence), 2)
        assert (np.diff(one.times) > 0.04).all()


def test_each_language_gets_voices_that_speak_it():
    def ids(*choice):
        return [voice.id for voice in named_voices(*choice)]

    polish = ids("portable", ["pl"])
    assert len(polish) == 4 and all(name.startswith("espeak:pl+") for name in polish)
    assert ids("portable", ["en", "pl"]) == ids("portable") + polish
    assert ids(ids("portable", ["en", "pl"]), ["pl"]) == polish
    with pytest.raises(SynrefError, match="speaks `pl`"):
        named_voices("flite:slt", ["pl"])


@pytest.mark.parametrize(
    ("language", "text"),
    [("ko", "나는 학교에 갑니다"), ("zh", "我 很 高 兴"), ("hi", "मैं घर जा रहा हूँ"), ("pl", "a z b")],
)
def test_espeak_times_every_word_of_other_scripts(language, text):
    speech = speak(ESpeak("Male1").speaking(language), tuple(text.split()))
    assert (np.diff(speech.spans) >= 4).all()
