"""A better detector from pitch, energy, voicing and timing alone, against LM09's baseline.

It fuses two logistic regressions: on features of the whole clip, and on a supervector whose frames
keep their level and their place in the clip. Like the baseline it learns from the training third,
and takes its UBM and its parameters from the development third.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from synref_core.cache import Arrays
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.evaluation.detection import mean_eer
from synref_core.evaluation.intervals import Scores
from synref_core.evaluation.thirds import (
    Split,
    has_three_sentences,
    rotations,
    sentence_thirds,
    speaker_thirds,
)
from synref_core.experiments.supervectors import (
    Trials,
    independent_rotation,
    labelled,
    one_hot,
    rotate,
)
from synref_core.experiments.supervectors_tables import AVERAGE, eer_scores, error_rates
from synref_core.features.prosody import prosody_track, voiced_streams
from synref_core.features.prosody_rich import clip_features, frame_features, speech_contours
from synref_core.features.supervector import Supervector
from synref_core.settings import Study

SYSTEM = "rich_prosody"
CS = (0.003, 0.01, 0.03, 0.1)
SUPERVECTOR_SHARES = (1 / 3, 0, 1 / 2, 2 / 3)  # of the fused score; the first wins a tie


def compare(table: pd.DataFrame, study: Study) -> Scores:
    """Mean EERs on the same trials, by `(task, system, metric)`.

    The tasks are `new speakers` and, if the corpus allows, `new speakers and sentences`. The
    systems are `baseline` and `rich_prosody`, each with `eer`; the latter also has
    `eer_improvement`, in per cent of the baseline's. Empty without emotions or three speakers.
    Clips with too little voiced speech are left out, as in LM09's own experiments.
    """
    batch = map_utterances(_describe, labelled(table), label="Prosody")
    table = batch.table
    if table["speaker"].nunique() < 3:
        return {}
    streams, features, frames = zip(*batch.values, strict=True)
    emotions, targets = one_hot(table["emotion"])
    # Only LM09's baseline is wanted here, so its supervector is cut down to nothing.
    baseline = study.prosody.model_copy(update={"mixtures": (1,), "relevances": (1,)})
    estimates = {}
    for task, splits in _tasks(table, study.seed).items():
        theirs, _ = rotate(independent_rotation, splits, streams, targets, baseline)
        ours, _ = rotate(rich_rotation, splits, np.array(features), frames, targets)
        scores = {"baseline": theirs["baseline"], **ours}
        rates = error_rates(
            Trials(emotions, table["id"].to_numpy(), table["speaker"].to_numpy(), targets, scores)
        )
        for (emotion, system, metric), estimate in eer_scores(rates).items():
            if emotion == AVERAGE:
                estimates[task, system, metric] = estimate
    return estimates


def as_table(scores: Scores) -> pd.DataFrame:
    table = pd.Series(scores).unstack().rename_axis(["protocol", "system"])
    return table.rename(columns={"eer": "EER", "eer_improvement": "fall in EER"})


def rich_rotation(
    split: Split, features: np.ndarray, frames: Sequence[np.ndarray], targets: np.ndarray
) -> Arrays:
    """The log posterior of each emotion in each test clip."""

    def error(scores: np.ndarray) -> float:
        return mean_eer(scores[split.development], targets[split.development])

    scores = np.full(targets.shape, np.nan)
    known = targets[split.training].any(axis=0)
    if known.sum() < 2:
        return {SYSTEM: scores[split.test]}

    def posteriors(logits: np.ndarray) -> np.ndarray:
        scores[:, known] = log_softmax(logits, axis=1)
        return scores

    def best(candidates: list[np.ndarray]) -> np.ndarray:
        return min(candidates, key=lambda logits: error(posteriors(logits)))

    background = list(compress(frames, split.development))
    supervectors = Supervector(mixtures=32, relevance=8).fit(background).transform(frames)
    labels = targets.argmax(axis=1)
    whole, local = (best(_logits(x, labels, split.training)) for x in (features, supervectors))
    fusion = best([(1 - share) * whole + share * local for share in SUPERVECTOR_SHARES])
    return {SYSTEM: posteriors(fusion)[split.test]}


def _logits(features: np.ndarray, labels: np.ndarray, training: np.ndarray) -> list[np.ndarray]:
    """Every clip's log posteriors, for each of `CS`."""
    scaler = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    scaled = scaler.fit(features[training]).transform(features).clip(-3, 3)
    models = [LogisticRegression(C=c, class_weight="balanced", max_iter=500) for c in CS]
    return [
        model.fit(scaled[training], labels[training]).predict_log_proba(scaled) for model in models
    ]


def _describe(utterance: Utterance) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    track = prosody_track(utterance)
    streams, contours = voiced_streams(track), speech_contours(track)
    return streams, np.hstack(list(clip_features(contours).values())), frame_features(contours)


def _tasks(table: pd.DataFrame, seed: int) -> dict[str, list[Split]]:
    by_speaker, sentences = rotations(speaker_thirds(table, seed)), sentence_thirds(table, seed)
    by_both = [
        Split(split.development & ~new, split.training & ~new, split.test & new)
        for split in by_speaker
        for new in (sentences == third for third in range(3))
    ]
    if has_three_sentences(table) and all(split.development.any() for split in by_both):
        return {"new speakers": by_speaker, "new speakers and sentences": by_both}
    return {"new speakers": by_speaker}
