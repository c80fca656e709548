"""A model listener, for studies that have no people's ratings of synthetic speech.

It learns the corpus's scores from the natural speech of the development speakers, and rates the
others. Synthetic speech lies outside its training data, so its ratings come with controls.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.analysis.regions import NEUTRAL_REGION, assign_regions
from synref_core.corpus.traces import DIMENSIONS
from synref_core.corpus.utterance import Batch, Corpus, map_utterances
from synref_core.evaluation.intervals import Estimate, mean_over_speakers, resample_speakers
from synref_core.evaluation.protocol import split_speakers
from synref_core.experiments.perception import MODEL, scored_rows, summarise, who_rates
from synref_core.experiments.perception_clips import (
    IN_THE_ROOM,
    NEUTRAL_VERSIONS,
    VERSIONS,
    hear_neutral,
    hear_versions,
)
from synref_core.features.extract import baseline_features
from synref_core.listening.design import CONDITIONS
from synref_core.listening.model import ModelListener
from synref_core.listening.stimuli import measure_turns, with_words
from synref_core.reference.voices import family
from synref_core.settings import Study
from synref_core.settings.method import Regions

MIN_TRAINING = 20  # utterances


@dataclass
class Hearing:
    """Clips for the model to rate: the rows of the corpus, with a `condition`, and features."""

    clips: pd.DataFrame
    features: np.ndarray

    @classmethod
    def of(cls, batch: Batch[np.ndarray], conditions: Sequence[str]) -> "Hearing":
        clips = batch.table.merge(pd.Series(conditions, name="condition"), "cross")
        return cls(clips, np.vstack(batch.values).astype(float))

    def rated_by(self, listener: ModelListener, stretched: bool = True) -> pd.DataFrame:
        scores = listener.predict(self.features, stretched).set_index(self.clips.index)
        return self.clips.filter(["id", "speaker", "condition", "voice"]).join(scores)

    def only(self, rows: pd.Series, name: str) -> "Hearing":
        return Hearing(self.clips[rows].assign(condition=name), self.features[rows])


@dataclass
class ModelRatings:
    listener: ModelListener
    training: pd.DataFrame  # the rows that it learnt from
    heard: Hearing  # other speakers' turns, in all `VERSIONS`
    neutral: Hearing | None  # real neutral speech from another recording channel

    def scores(self) -> pd.DataFrame:
        rated = self.heard.rated_by(self.listener)
        return rated[rated["condition"].isin([*CONDITIONS, IN_THE_ROOM])]


def obstacle(table: pd.DataFrame, study: Study) -> str:
    """Why the study has no model listener; empty if it has one."""
    if (who := who_rates(study)) != MODEL:
        return f"the study has {who}"
    if table["speaker"].nunique() < 4:
        return "a model listener needs at least four speakers"
    training, others = _split(table, study)
    if len(training) < MIN_TRAINING or training["speaker"].nunique() < 2:
        return (
            f"a model listener needs {MIN_TRAINING} scored utterances of two development speakers"
        )
    return "" if len(others) else "no test speaker has a scored utterance with a transcript"


def rate_by_model(
    table: pd.DataFrame, neutral: Corpus | None, study: Study, keep: Callable[[Batch], Batch]
) -> ModelRatings:
    """Train on development speakers and rate the others. `keep` is shown every batch's failures."""
    training, others = _split(table, study)
    learnt = keep(map_utterances(baseline_features, training, label="Features"))
    scores = learnt.table[list(DIMENSIONS)].to_numpy(float)
    listener = ModelListener().fit(
        np.array(learnt.values, float), scores, list(learnt.table["speaker"])
    )
    # One level for all voices, so that none inherits the loudness of an emotional recording.
    level = round(float(measure_turns(learnt.table).table["level"].median()), 1)
    turns = sample_turns(others, study.perception.model_turns, study.seed)
    heard = Hearing.of(keep(hear_versions(turns, family(study.references.voices), level)), VERSIONS)
    control = None
    if neutral is not None:
        clips = sample_turns(neutral.table, study.perception.model_turns // 3, study.seed)
        control = Hearing.of(keep(hear_neutral(clips, turns, level)), NEUTRAL_VERSIONS)
    return ModelRatings(listener, learnt.table, heard, control)


def sample_turns(table: pd.DataFrame, n: int, seed: int) -> pd.DataFrame:
    """Up to `n` rows, drawn evenly from the speakers."""
    draws = table["id"].map(lambda name: cache.digest(seed, name))
    order = pd.DataFrame({"round": draws.groupby(table["speaker"]).rank(), "draw": draws})
    return table.loc[order.sort_values(["round", "draw"]).index[:n]].sort_values(["speaker", "id"])


def accuracy(model: ModelRatings) -> pd.DataFrame:
    """How the ratings of natural speech follow the corpus's scores, for speakers it never met."""
    natural = model.heard.only(model.heard.clips["condition"] == "natural", "natural")
    truth, rated = natural.clips, natural.rated_by(model.listener)
    speaker, counts = resample_speakers(truth["speaker"])
    rows = {}
    for name in DIMENSIONS:
        x, y = truth[name].to_numpy(float), rated[name].to_numpy()
        c = np.array([np.cov(x, y, fweights=row[speaker].astype(int), ddof=0) for row in counts])
        rows[name] = {
            "correlation": Estimate(c[:, 0, 1] / np.sqrt(c[:, 0, 0] * c[:, 1, 1]), len(x)),
            "spread_ratio": Estimate(np.sqrt(c[:, 1, 1] / c[:, 0, 0]), len(x)),
            "mean_absolute_error": mean_over_speakers(np.abs(y - x), truth["speaker"]),
        }
    return pd.DataFrame(rows).T.rename_axis("dimension")


def controls(model: ModelRatings, borders: Regions) -> pd.DataFrame:
    """The share in region 5 under each change that could make it an artefact."""
    heard, listener = model.heard, model.listener
    natural = heard.clips["condition"] == "natural"
    inside = assign_regions(heard.clips, borders) == NEUTRAL_REGION
    groups = [
        heard,
        heard.only(natural & inside, "natural, scored inside region 5"),
        heard.only(natural & ~inside, "natural, scored outside region 5"),
        model.neutral,
    ]
    tables = []
    for group in groups:
        if group is not None and len(group.clips):
            summary = summarise(group.rated_by(listener), borders)
            shrunk = summarise(group.rated_by(listener, stretched=False), borders)
            strange = pd.Series(listener.unfamiliar(group.features), group.clips.index)
            summary["unstretched_share"] = shrunk["region_5_share"]
            summary["unfamiliar"] = strange.groupby(group.clips["condition"]).mean()
            tables.append(summary)
    return pd.concat(tables)


def shares_by_voice(scores: pd.DataFrame, borders: Regions) -> pd.DataFrame:
    """The share in region 5 for each voice, and for the recordings of the turns that it said."""
    shares = {
        voice: summarise(rows, borders)["region_5_share"] for voice, rows in scores.groupby("voice")
    }
    table = pd.DataFrame(shares).T.rename_axis("voice")
    table.insert(0, "turns", [share.n for share in table["natural"]])
    return table


def _split(table: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    development = np.asarray(split_speakers(table, study.protocol, study.seed))
    return scored_rows(table[development]), with_words(scored_rows(table[~development]))
