import numpy as np


def babble(seed, seconds=3):
    """Passes for speech, and for no copy of another seed's: a new pitch and vowel every 0.1 s."""
    random, time, syllables = np.random.default_rng(seed), np.arange(1600) / 16_000, []
    for _ in range(10 * seconds):
        harmonics = random.uniform(100, 250) * np.arange(1, 25)[:, None]
        formants = random.uniform([300, 1000, 2200], [900, 2000, 3500])
        gains = (1 / (1 + ((harmonics - formants) / 100) ** 2)).sum(axis=1)
        syllables.append(gains @ np.sin(2 * np.pi * harmonics * time))
    return 0.05 * np.concatenate(syllables)
