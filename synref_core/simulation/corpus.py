"""The built-in corpus: simulated speakers, with emotion planted in their prosody.

Speakers are flite's `awb` and `rms` with other formants, pitch, pace and channel. Arousal raises
pitch, its range, level and pace. Valence boosts the high frequencies and lifts the end of the
sentence. Half of the aroused utterances also have one salient word.
"""

from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from synref_core import __version__
from synref_core.cache import digest, versions
from synref_core.corpus.audio import SAMPLE_RATE, to_pcm
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.parallel import spread
from synref_core.paths import cache_folder, replacing
from synref_core.reference.speech import speak, speak_ahead
from synref_core.reference.voices import Sentence, Voice, family
from synref_core.settings.corpus import Simulated
from synref_core.simulation.sentences import draw_sentences
from synref_core.simulation.voice import Delivery, perform

SOURCE_VOICES = ("flite:awb", "flite:rms")
# Each emotion's centre as (arousal, valence). Neutral speech comes up twice as often.
_EMOTIONS = {"neutral": (0, 0), "angry": (0.5, -0.5), "happy": (0.45, 0.5), "sad": (-0.5, -0.35)}
_CYCLE = ("neutral", "angry", "happy", "sad", "neutral")

Take = tuple[Path, Voice, Sentence, Delivery]


def simulate_corpus(settings: Simulated, seed: int, neutral: bool = False) -> Corpus:
    """Besides the usual columns, `salient_word` numbers the planted word from 0, or is -1."""
    random = np.random.default_rng([seed, neutral])
    voices = family(SOURCE_VOICES)
    sentences = draw_sentences(2 * settings.utterances_per_speaker, random)
    rows, takes = [], []
    for number in range(settings.speakers):
        speaker = f"{'neutral' if neutral else 'sim'}{number + 1:02d}"
        female = number % 2 == 1
        voice, habits = voices[number // 2 % 2], _habits(female, random)
        for turn, pick in enumerate(random.permutation(len(sentences))[: len(sentences) // 2]):
            emotion = "neutral" if neutral else _CYCLE[turn % len(_CYCLE)]
            scatter = 0.04 if neutral else 0.12 if emotion == "neutral" else 0.22
            arousal, valence = random.normal(_EMOTIONS[emotion], scatter).clip(-1, 1)
            words = sentences[pick]
            delivery = _delivery(habits, arousal, valence, words, random)
            name = digest(
                __version__, versions("praat-parselmouth"), voice.version, words, delivery
            )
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
    spread(_write, missing, label="Simulating speech")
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
