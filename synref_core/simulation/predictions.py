"""Simulated classifiers whose true scores are known, on which intervals can be checked."""

import numpy as np
import pandas as pd

from synref_core.cache import cached_array
from synref_core.evaluation.detection import eer
from synref_core.evaluation.intervals import Estimate
from synref_core.evaluation.metrics import f_score, uar

CLASSES = np.array(["a", "b", "c"])


def simulate_predictions(
    speakers: int, random: np.random.Generator, unevenness: float = 0.6, sentences: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two systems' predictions on the same clips, about 40 for each speaker.

    Speakers differ in how clear they are and in which system suits them, and their numbers of clips
    have a log standard deviation of `unevenness`. Any `sentences` differ in the same two ways.
    """
    sizes = np.ceil(40 * random.lognormal(0, unevenness, speakers)).astype(int)
    speaker = np.repeat(np.arange(speakers), sizes)
    truth = random.choice(len(CLASSES), len(speaker), p=[0.5, 0.3, 0.2])
    rows = {"speaker": pd.Categorical(speaker), "truth": CLASSES[truth]}
    effects = random.normal(0, [0.35, 0.2], (speakers, 2))[speaker]
    if sentences:
        rows["sentence"] = random.integers(sentences, size=len(speaker))
        effects += random.normal(0, [0.35, 0.2], (sentences, 2))[rows["sentence"]]
    shared, tables = random.normal(size=(len(speaker), len(CLASSES))), []
    for clarity in (1 + effects[:, 0], 1.2 + effects.sum(axis=1)):
        scores = 0.8 * shared + 0.6 * random.normal(size=shared.shape)
        scores[np.arange(len(truth)), truth] += clarity
        columns = {f"score:{name}": one for name, one in zip(CLASSES, scores.T, strict=True)}
        tables.append(pd.DataFrame(rows | columns | {"predicted": CLASSES[scores.argmax(axis=1)]}))
    return tables[0], tables[1]


def estimates(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, Estimate]:
    recall = uar(first)
    found = {"UAR": recall, "F-score": f_score(first), "EER": eer(first)}
    return found | {"paired gain": uar(second) - recall}  # type: ignore[return-value]


def covered(
    speakers: int, studies: int, unevenness: float = 0.6, sentences: int = 0, seed: int = 0
) -> pd.DataFrame:
    """Whether each simulated study's 95 % intervals hold the scores of a very large population."""

    def simulate() -> np.ndarray:
        random = np.random.default_rng([seed, speakers])
        everyone = simulate_predictions(20_000, random, 0, sentences and 20_000)
        one_group = (table.drop(columns="sentence", errors="ignore") for table in everyone)
        truth = estimates(*(table.assign(speaker="all") for table in one_group))
        hits = np.empty(studies, [(name, bool) for name in truth])
        for study in range(studies):
            found = estimates(*simulate_predictions(speakers, random, unevenness, sentences))
            ends = {name: one.interval for name, one in found.items()}
            hits[study] = tuple(low <= truth[k].value <= high for k, (low, high) in ends.items())
        return hits

    key = speakers, studies, unevenness, sentences, seed
    return pd.DataFrame(cached_array("coverage", key, simulate))
