"""Audio to features as a competent researcher would write it first: one process, stock calls.

Each engine is called once for each distinct sentence and voice, and Piper's models are loaded
once. openSMILE's wrapper cannot summarise changed contours, so that step and the whitening are
borrowed from synref at no charge to either side.
"""

from functools import cache
from itertools import pairwise

import librosa
import numpy as np
import opensmile
import parselmouth
from parselmouth.praat import call
from piper import PiperVoice, SynthesisConfig

from synref_core.corpus.text import normalise as spell
from synref_core.corpus.utterance import Utterance
from synref_core.references.aligner import word_times
from synref_core.references.voices import Sentence, Voice
from synref_core.references.voices.engine import add_floor, set_level
from synref_core.references.voices.piper import model_file
from synref_core.references.warp import word_spans
from synref_core.whitening import smile
from synref_core.whitening.features import Method
from synref_core.whitening.normalise import normalise

RATE = 16_000
STEPS = np.array([[1, 1], [1, 2], [2, 1], [1, 3], [3, 1]])
FUNCTIONALS = opensmile.Smile(opensmile.FeatureSet.IS13)
CONTOURS = opensmile.Smile(opensmile.FeatureSet.IS13, opensmile.FeatureLevel.LowLevelDescriptors)


def features(utterance: Utterance, method: Method) -> dict[str, np.ndarray]:
    audio, words = utterance.audio(), tuple(spell(utterance.text))
    spans, described = word_spans(word_times(audio, words)), mfccs(audio)
    recording = CONTOURS(audio, RATE)[0].T
    references, rates = [], []
    for voice in method.voices:
        speech, speech_spans, speech_mfccs = speak(voice, words)
        path = warping_path(described, spans, speech_mfccs, speech_spans)
        references.append(CONTOURS(overlap_add(speech, path, len(audio)), RATE)[0].T)
        rates.append(np.diff(np.interp(np.arange(spans[0, 0], spans[-1, 1]), *path.T)))
    window = np.hamming(51) / np.hamming(51).sum()
    rate = np.log([np.convolve(one, window, "same") + 1e-3 for one in rates]).mean(axis=0)
    contrast = normalise(recording, np.array(references), method.prior, method.alpha, ["whitening"])
    return {
        "baseline": FUNCTIONALS(audio, RATE).ravel(),
        "whitening": smile.functionals(contrast["whitening"]),
        "rate": smile.rate_functionals(rate),
        "loudness": np.mean(references, axis=0)[:, smile.LOUDNESS],
    }


@cache
def speak(voice: Voice, words: Sentence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    times = None
    if voice.engine == "piper":
        steady = SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False)
        chunks = piper(voice.name).synthesize(" ".join(words) + ".", steady)
        samples, rate = np.concatenate([chunk.audio_float_array for chunk in chunks]), 22_050
    elif voice.engine == "espeak":
        synthesiser = call("Create SpeechSynthesizer", "English (America)", voice.name)
        _, sound = call(synthesiser, "To Sound", " ".join(words), "yes")
        samples, rate = sound.values[0], sound.sampling_frequency
    else:
        samples, rate, times = voice.say([words])[0]
    samples = np.pad(librosa.resample(samples, orig_sr=rate, target_sr=RATE), 1600).astype("f4")
    spans = word_spans(word_times(add_floor(samples), words) if times is None else times + 0.1)
    samples = add_floor(set_level(samples, spans))
    return samples, spans, mfccs(samples)


@cache
def piper(name: str) -> PiperVoice:
    return PiperVoice.load(model_file(name, ".onnx"), model_file(name, ".onnx.json"))


def mfccs(samples: np.ndarray) -> np.ndarray:
    values = librosa.feature.mfcc(
        y=samples, sr=RATE, n_mfcc=13, n_fft=400, hop_length=160, n_mels=26
    )
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def warping_path(
    target: np.ndarray, spans: np.ndarray, source: np.ndarray, source_spans: np.ndarray
) -> np.ndarray:
    """Points `(recording frame, synthetic frame)`."""
    points = []
    for (first, end), (source_first, source_end) in zip(spans, source_spans, strict=True):
        try:
            word = target[:, first:end], source[:, source_first:source_end]
            path = librosa.sequence.dtw(*word, step_sizes_sigma=STEPS)[1][::-1]
        except librosa.ParameterError:  # no path has an allowed slope
            path = np.zeros((1, 2))
        points += [*(path + np.array([first, source_first])), (end - 0.5, source_end - 0.5)]
    return np.array(points)


def overlap_add(speech: np.ndarray, path: np.ndarray, n_samples: int) -> np.ndarray:
    sound = parselmouth.Sound(speech[round(path[0, 1] * 160) :], RATE)
    tier = call("Create DurationTier", "warp", 0, sound.duration)
    for (target, source), (next_target, next_source) in pairwise((path - path[0]) / 100):
        factor = (next_target - target) / (next_source - source)
        call(tier, "Add point", source + 1e-5, factor)
        call(tier, "Add point", next_source - 1e-5, factor)
    manipulation = call(sound, "To Manipulation", 0.01, 75, 600)
    call([manipulation, tier], "Replace duration tier")
    warped = call(manipulation, "Get resynthesis (overlap-add)").values[0]
    warped = np.pad(warped, (round(path[0, 0] * 160), n_samples))[:n_samples]
    return add_floor(warped.clip(-1, 0.999).astype(np.float32))
