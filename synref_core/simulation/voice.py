"""A simulated speaker saying a sentence with planted emotion."""

from dataclasses import dataclass

import numpy as np
import parselmouth
from parselmouth.praat import call, run

from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE, resample
from synref_core.reference.speech import Speech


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
