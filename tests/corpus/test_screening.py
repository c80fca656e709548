import numpy as np
import pytest
from scipy import signal

from synref_core.corpus.audio import SAMPLE_RATE, read_audio
from synref_core.corpus.screening import require_speech
from synref_core.errors import UtteranceError

TIME = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE


def noise(slope, n=TIME.size):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(n))
    samples = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** (slope / 2), n)
    return samples / samples.std()


def telephone(samples):
    band = signal.butter(8, [300, 3400], "band", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(band, samples)


def vowels(*formants):
    """A buzz at 120 Hz through each pair of resonances for a quarter of a second."""
    buzz = signal.sawtooth(2 * np.pi * 120 * TIME[:4000])
    return np.concatenate(
        [
            sum(signal.lfilter(*signal.iirpeak(hertz, 8, SAMPLE_RATE), buzz) for hertz in pair)
            for pair in formants
        ]
    )


def whispered(samples):
    envelope = np.abs(signal.stft(samples, nperseg=128)[2])
    return signal.istft(envelope * signal.stft(noise(0, len(samples)), nperseg=128)[2])[1]


def recorded(samples, peak=0.5):
    return np.float32(np.round(samples / (np.abs(samples).max() or 1) * peak * 32768) / 32768)


NOT_SPEECH = {
    "white": noise(0),
    "pink": noise(1),
    "brown": noise(2),
    "faded": noise(1) * np.hanning(TIME.size),
    "band": telephone(noise(0)),
    "padded": np.pad(noise(1), 8000),
    "hum": signal.sawtooth(2 * np.pi * 50 * TIME) + 0.01 * noise(1),
    "beeps": np.sin(2 * np.pi * 440 * TIME) * (TIME % 0.5 < 0.25),
    "sweep": signal.chirp(TIME, 100, 3, 7000) + 0.01 * noise(0),
    "click": signal.unit_impulse(TIME.size, 9000),
    "clicks": (np.arange(TIME.size) % 3000 == 0) + 0.001 * noise(1),
    "silence": 0 * TIME,
}
SPOILED = {
    "as it is": recorded,
    "faint": lambda x: recorded(x, 0.002),
    "whispered": lambda x: recorded(whispered(x)),
    "overloaded": lambda x: recorded(np.clip(x, -x.std(), x.std())),
    "telephone": lambda x: recorded(telephone(x)),
    "at 0 dB": lambda x: recorded(x + x.std() * noise(1, len(x))),
    "after a roar": lambda x: np.append(recorded(noise(0), 0.9), recorded(x, 0.01)),
}


@pytest.mark.parametrize("peak", [0.9, 0.002])
@pytest.mark.parametrize("sound", NOT_SPEECH)
def test_other_sound_is_refused(sound, peak):
    with pytest.raises(UtteranceError, match="no speech"):
        require_speech(recorded(NOT_SPEECH[sound], peak))


@pytest.mark.parametrize("how", SPOILED)
def test_changing_vowels_pass(how):
    require_speech(SPOILED[how](np.pad(vowels((700, 1200), (300, 2300), (450, 800)), 4000)))


@pytest.mark.parametrize("silence", [0, SAMPLE_RATE])
def test_a_word_of_one_vowel_passes(silence):
    require_speech(recorded(np.pad(vowels((700, 1200)), silence)))


@pytest.mark.parametrize("how", SPOILED)
def test_every_emotion_passes(how, data):
    for path in (data / "crema-d/AudioWAV").glob("100[1-3]_TSI_*"):
        require_speech(SPOILED[how](read_audio(path)))
