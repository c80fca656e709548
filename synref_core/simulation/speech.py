"""The built-in corpus: simulated speakers, with emotion planted in their prosody.

Speakers are flite's `awb` and `rms` with other formants, pitch, pace and channel. Arousal raises
pitch, its range, level and pace. Valence boosts the high frequencies and lifts the end of the
sentence. Half of the aroused utterances also have one salient word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
import soundfile
from parselmouth.praat import call, run

from synref_core.cache import versions
from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE, resample, to_pcm
from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.fingerprint import digest, fingerprint
from synref_core.parallel import parallel_map
from synref_core.paths import cache_folder, replacing
from synref_core.references.speech import Speech, speak, speak_ahead
from synref_core.references.voices import Sentence, Voice, family
from synref_core.settings import Simulated, Source

SOURCE_VOICES = ("flite:awb", "flite:rms")
# Each emotion's centre as (arousal, valence). Neutral speech comes up twice as often.
_EMOTIONS = {"neutral": (0, 0), "angry": (0.5, -0.5), "happy": (0.45, 0.5), "sad": (-0.5, -0.35)}
_CYCLE = ("neutral", "angry", "happy", "sad", "neutral")


@dataclass(frozen=True)
class Delivery:
    """How one utterance departs from the synthetic speech that it is made from."""

    formant_ratio: float
    pitch: float  # median, in Hz
    pitch_range: float  # 1 keeps the voice's own
    final_rise: float  # semitones gained over the sentence
    duration: float  # 1 keeps the voice's own
    gain: float  # dB
    tilt: float  # above 0 is brighter
    noise: float  # dB below the speech
    salient_word: int  # -1 for none
    seed: int


SALIENT_SEMITONES, SALIENT_DECIBELS, SALIENT_STRETCH = 4.0, 5.0, 1.3


Take = tuple[Path, Voice, Sentence, Delivery]


def open_corpus(source: Source, data: Path, seed: int, neutral: bool = False) -> Corpus:
    """A study's corpus: simulated, or else read from files."""
    if isinstance(source, Simulated):
        return simulate_corpus(source, seed, neutral)
    return load_corpus(source, data)


def simulate_corpus(settings: Simulated, seed: int, neutral: bool = False) -> Corpus:
    """Besides the usual columns, `salient_word` numbers the planted word from 0, or is -1."""
    random = np.random.default_rng([seed, neutral])
    sentences = draw_sentences(2 * settings.utterances_per_speaker, random)

    def script() -> list[tuple[str, Sentence]]:
        picks = random.permutation(len(sentences))[: len(sentences) // 2]
        emotions = cycle(["neutral"] if neutral else _CYCLE)
        return [(next(emotions), sentences[pick]) for pick in picks]

    return _simulate(settings.speakers, script, random, neutral)


def wordy_corpus(strength: float, speakers: int, seed: int) -> Corpus:
    """Each speaker says each of `SOUNDS` twice in each emotion, which the column `sound` names.

    `strength` is the share of a sentence's words that have its sound. At 0, all say the same.
    """
    marked = round(strength * len(_CARRIER))
    script = [
        (emotion, (*words.split()[:marked], *_CARRIER[marked:]))
        for words in SOUNDS.values()
        for emotion in 2 * list(_EMOTIONS)
    ]
    table = _simulate(speakers, lambda: script, np.random.default_rng(seed), False).table
    return Corpus(table.assign(sound=np.resize(np.repeat(list(SOUNDS), 8), len(table))))


def _simulate(
    speakers: int, script: Callable[[], list], random: np.random.Generator, neutral: bool
) -> Corpus:
    """`script()` gives a speaker's turns, each an emotion and its words."""
    voices = family(SOURCE_VOICES)
    code = fingerprint((_write, voices)), versions("praat-parselmouth")
    rows, takes = [], []
    for number in range(speakers):
        speaker = f"{'neutral' if neutral else 'sim'}{number + 1:02d}"
        female = number % 2 == 1
        voice, habits = voices[number // 2 % 2], _habits(female, random)
        for turn, (emotion, words) in enumerate(script()):
            scatter = 0.04 if neutral else 0.12 if emotion == "neutral" else 0.22
            arousal, valence = random.normal(_EMOTIONS[emotion], scatter).clip(-1, 1)
            delivery = _delivery(habits, arousal, valence, words, random)
            name = digest(code, voice.version, words, delivery)
            path = cache_folder() / "entries" / "simulated" / f"{name}.flac"
            takes.append((path, voice, words, delivery))
            rows.append(
                {
                    "id": f"{speaker}-{turn + 1:03d}",
                    "path": str(path),
                    "speaker": speaker,
                    "sex": "female" if female else "male",
                    "text": " ".join(words),
                    "sentence": " ".join(words),
                    "emotion": emotion,
                    "arousal": arousal,
                    "valence": valence,
                    "salient_word": delivery.salient_word,
                }
            )
    missing = [take for take in takes if not take[0].exists()]
    speak_ahead(voices, [words for _, _, words, _ in missing])
    parallel_map(_write, missing, label="Simulating speech")
    return Corpus(make_table(rows))


def _habits(female: bool, random: np.random.Generator) -> dict[str, Any]:
    return {
        "formant_ratio": random.uniform(1.08, 1.16) if female else random.uniform(0.93, 1.03),
        "pitch": (190 if female else 115) * 2 ** (random.normal(0, 1.2) / 12),
        "duration": np.exp(random.normal(0, 0.05)),
        "gain": random.normal(-2, 1.5),
        "tilt": random.uniform(0.2, 0.5),
        "noise": random.uniform(28, 38),
    }


def _delivery(
    habits: dict[str, Any],
    arousal: float,
    valence: float,
    words: Sentence,
    random: np.random.Generator,
) -> Delivery:
    def shown(emotion: float, error: float = 0.45) -> float:
        """Each cue shows the emotion with an error of its own, so that no one cue gives it away."""
        return float(emotion + random.normal(0, error))

    content_words = [index for index, word in enumerate(words) if len(word) > 3]
    has_salient_word = arousal > 0.25 and random.random() < 0.5
    return Delivery(
        formant_ratio=habits["formant_ratio"],
        pitch=habits["pitch"] * 2 ** (2 * shown(arousal) / 12),
        pitch_range=float(np.exp(0.3 * shown(arousal))),
        final_rise=3 * shown(valence),
        duration=float(habits["duration"] * np.exp(-0.12 * shown(arousal))),
        gain=habits["gain"] + 3 * shown(arousal),
        tilt=float(habits["tilt"] * np.exp(2.5 * shown(valence, 0.3))),
        noise=habits["noise"],
        salient_word=int(random.choice(content_words)) if has_salient_word else -1,
        seed=int(random.integers(1, 2**31)),
    )


def _write(take: Take) -> None:
    path, voice, words, delivery = take
    with replacing(path) as scratch:
        soundfile.write(scratch, to_pcm(perform(speak(voice, words), delivery)), SAMPLE_RATE)


def perform(speech: Speech, delivery: Delivery) -> np.ndarray:
    start, end = speech.spans[0, 0] / FRAME_RATE, speech.spans[-1, 1] / FRAME_RATE
    salient = np.zeros(len(speech.clean))
    if delivery.salient_word >= 0:
        first, last = speech.spans[delivery.salient_word] * HOP
        salient[first:last] = np.minimum(1, 3 * np.hanning(last - first))

    sound = parselmouth.Sound(speech.clean * 10 ** (SALIENT_DECIBELS * salient / 20), SAMPLE_RATE)
    track = sound.to_pitch(0.02, 60, 300)
    voiced = track.selected_array["frequency"] > 0
    times, semitones = track.xs()[voiced], 12 * np.log2(track.selected_array["frequency"][voiced])
    semitones = (semitones - np.median(semitones)) * delivery.pitch_range
    semitones += delivery.final_rise * ((times - start) / (end - start) - 0.5)
    semitones += SALIENT_SEMITONES * salient[(times * SAMPLE_RATE).astype(int)]

    # Playing the result faster raises the formants; the tiers allow for that beforehand.
    speed = delivery.formant_ratio
    pitch = call("Create PitchTier", "pitch", 0, sound.duration)
    for time, hertz in zip(times, delivery.pitch * 2 ** (semitones / 12) / speed, strict=True):
        call(pitch, "Add point", time, hertz)
    duration = call("Create DurationTier", "duration", 0, sound.duration)
    for sample in range(0, len(salient), 4 * HOP):
        stretch = delivery.duration * speed * SALIENT_STRETCH ** salient[sample]
        call(duration, "Add point", sample / SAMPLE_RATE, stretch)
    manipulation = call(sound, "To Manipulation", 0.01, 60, 300)
    call([manipulation, pitch], "Replace pitch tier")
    call([manipulation, duration], "Replace duration tier")
    run(f"random_initializeWithSeedUnsafelyButPredictably({delivery.seed})")
    samples = call(manipulation, "Get resynthesis (overlap-add)").values[0]
    return _record(resample(samples, round(SAMPLE_RATE * speed)), delivery)


def _record(samples: np.ndarray, delivery: Delivery) -> np.ndarray:
    samples = samples + delivery.tilt * np.diff(samples, prepend=0)
    samples = np.pad(samples, SAMPLE_RATE // 10) * 10 ** (delivery.gain / 20)
    noise = np.random.default_rng(delivery.seed).standard_normal(len(samples))
    samples += noise * samples.std() * 10 ** (-delivery.noise / 20)
    return samples / max(1, np.abs(samples).max() / 0.99)  # the loudest takes would clip


_SUBJECTS = "the driver, my sister, our teacher, a neighbour, the captain, his uncle, that student"
_VERBS = "moved, painted, counted, borrowed, opened, carried, measured, ordered, found"
_OBJECTS = "the boxes, a window, seven chairs, the ladder, some paper, two bottles, the garden gate"
_ENDINGS = "today, on monday, after lunch, by the river, at noon, last week, in the kitchen, again"

_CARRIER = ("they", "came", "back", "later")
SOUNDS = {
    "hissing": "she sees six sisters",
    "humming": "nine men mean money",
    "popping": "pete kept two tickets",
    "rolling": "we were all aware",
}


def draw_sentences(count: int, random: np.random.Generator) -> list[Sentence]:
    slots = [slot.split(", ") for slot in (_SUBJECTS, _VERBS, _OBJECTS, _ENDINGS)]
    return [tuple(" ".join(random.choice(slot) for slot in slots).split()) for _ in range(count)]
