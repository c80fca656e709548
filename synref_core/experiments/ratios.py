"""r1, r2 and r3 for every ComParE feature (LB19 IV-A), with intervals over speakers."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.analysis import divergence
from synref_core.analysis.binning import assign_bins, fit_bins
from synref_core.analysis.regions import NEUTRAL_REGION, assign_regions
from synref_core.evaluation.intervals import Estimate, resample_speakers
from synref_core.evaluation.protocol import draw, shuffled_speakers, split_speakers
from synref_core.experiments.ratio_sets import (
    Keep,
    Sample,
    as_sample,
    natural_features,
    reference_samples,
)
from synref_core.features.extract import Method
from synref_core.features.smile import functional_names
from synref_core.parallel import spread
from synref_core.settings import Study

RESAMPLES = 1000  # half the usual number, since each takes 64,000 logarithms for each J


@dataclass
class Ratio:
    """A ratio for each feature: row 0 of `values` on the data, the rest on resampled speakers."""

    values: np.ndarray
    n: int  # signals in each set

    def share(self, passes: Callable, features: np.ndarray | slice = slice(None)) -> Estimate:
        """The per cent of features that pass, among those whose ratio is defined."""
        values = self.values[:, features]
        shares = 100 * passes(values).sum(axis=1) / (~np.isnan(values)).sum(axis=1)
        return Estimate(_centred(shares).clip(0, 100), self.n)

    def median(self, features: np.ndarray | slice = slice(None)) -> Estimate:
        values = np.sort(self.values[:, features], axis=1)  # NaN goes last
        middle = (np.count_nonzero(~np.isnan(values), axis=1) - 1) // 2
        return Estimate(_centred(values[np.arange(len(values)), middle].astype(float)), self.n)


def _centred(samples: np.ndarray) -> np.ndarray:
    """Resampling adds noise, which inflates every J. So keep the draws' spread, not their mean."""
    return np.append(samples[0], samples[1:] - samples[1:].mean() + samples[0])


class Ratios:
    """The study's sets of speech, each made when a ratio first needs it."""

    def __init__(
        self, corpus: pd.DataFrame, neutral: pd.DataFrame, method: Method, study: Study, keep: Keep
    ) -> None:
        self._corpus, self._method, self._study, self._keep = corpus, method, study, keep
        self._neutral = keep(natural_features(neutral))
        self._edges = fit_bins(np.stack(self._neutral.values), study.ratios.bins)
        self.constant = np.isinf(self._edges[:, 0])  # in the neutral corpus, so J is undefined
        self.groups = divergence.feature_groups(functional_names())

    @cached_property
    def to_neutral(self) -> dict[Hashable, Ratio]:
        """J from half of the neutral corpus's speakers to each set."""
        target, sets = self._sets
        return self._divergences({name: (sample, target) for name, sample in sets.items()})

    def histograms(self, name: Hashable, feature: int) -> np.ndarray:
        """The two histograms, `(2, n_bins)`, between which `to_neutral[name]` is measured."""
        target, sets = self._sets
        values = [one.features[:, [feature]] for one in (target, sets[name])]
        bins = [assign_bins(one, self._edges[[feature]]) for one in values]
        return np.hstack([divergence.histograms(one, self._study.ratios.bins) for one in bins]).T

    @cached_property
    def _sets(self) -> tuple[Sample, dict[Hashable, Sample]]:
        """Half of the neutral corpus's speakers, and the sets that are compared with them.

        The other half lends its sentences to the voices, and as natural speech is the noise floor.
        """
        table, seed = self._neutral.table, self._study.seed
        first = table["speaker"].isin(shuffled_speakers(table, seed)[::2])
        size = min(
            self._study.ratios.sentences,
            first.sum(),
            (~first).sum(),
            len(_transcribed(self._corpus)) // 2,
        )
        lent = draw(table[first], size, seed)
        emotional = as_sample(
            self._keep(natural_features(draw(_transcribed(self._corpus), 2 * size, seed)))
        )
        neutral = as_sample(self._neutral)
        sets: dict[Hashable, Sample] = {
            "other half": neutral.take(lent.index),
            "emotional": emotional.take(np.arange(len(emotional.speakers))[::2]),
            "emotional again": emotional.take(np.arange(len(emotional.speakers))[1::2]),
        }
        sets.update(
            reference_samples(lent, self._method, ("synthetic", "aligned"), self._keep).items()
        )
        return neutral.take(draw(table[~first], size, seed).index), sets

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(voice.method for voice in self._method.voices))

    def r1(self, method: str) -> Ratio:
        return _divide(self.to_neutral["synthetic", method], self.to_neutral["emotional"])

    def r2(self, method: str) -> Ratio:
        return _divide(self.to_neutral["synthetic", method], self.to_neutral["aligned", method])

    def r2_by_chance(self) -> Ratio:
        """Eq. 4 for two samples of the same natural speech: what sampling noise alone does."""
        return _divide(self.to_neutral["emotional"], self.to_neutral["emotional again"])

    def can_split(self, acted: bool = False) -> bool:
        """Whether the development speakers have enough neutral and emotional speech for r3."""
        needed = {"emotion"} if acted else {"arousal", "valence"}
        if not needed <= set(self._corpus) or self._corpus["speaker"].nunique() < 3:
            return False
        _, is_neutral = self._development(acted)
        return min(is_neutral.sum(), (~is_neutral).sum()) >= self._study.ratios.bins

    def r3(self, acted: bool = False, full: bool = True) -> dict[str, Ratio]:
        """Eq. 5 on development speakers, for all voices and, if `full`, for each TTS method.

        Neutral speech is region 5 or, if `acted`, what is labelled neutral.
        """
        study = self._study
        table, is_neutral = self._development(acted)
        size = min(2 * study.ratios.sentences, is_neutral.sum(), (~is_neutral).sum())
        neutral, emotional = (
            self._keep(natural_features(draw(table[rows], size, study.seed)))
            for rows in (is_neutral, ~is_neutral)
        )
        # References take their timing from both kinds alike, so as to favour neither.
        timed = pd.concat([neutral.table[: size // 2], emotional.table[: size // 2]])
        aligned = reference_samples(timed, self._method, ["aligned"], self._keep, full)
        sides = {"emotional": as_sample(emotional), "neutral": as_sample(neutral)}
        pairs: dict[Hashable, tuple[Sample, Sample]] = {
            (method, side): (sample, sides[side])
            for (_, method), sample in aligned.items()
            for side in sides
        }
        j = self._divergences(pairs)
        return {name: _divide(j[name, "emotional"], j[name, "neutral"]) for _, name in aligned}

    def _development(self, acted: bool) -> tuple[pd.DataFrame, np.ndarray]:
        """The development speakers' labelled rows, and which of them are neutral."""
        study = self._study
        table = _transcribed(self._corpus[split_speakers(self._corpus, study.protocol, study.seed)])
        if acted:
            table = table[table["emotion"].fillna("") != ""]
            return table, (table["emotion"] == "neutral").to_numpy()
        regions = assign_regions(table, study.regions)
        return table[regions > 0], regions[regions > 0] == NEUTRAL_REGION

    def _divergences(self, pairs: dict[Hashable, tuple[Sample, Sample]]) -> dict[Hashable, Ratio]:
        jobs = [
            [(assign_bins(sample.features, self._edges), sample.speakers) for sample in pair]
            for pair in pairs.values()
        ]
        results = spread(_resampled_j, jobs, self._study.ratios.bins, label="Divergences")
        for values in results:
            values[:, self.constant] = np.nan
        return {
            name: Ratio(values, len(pair[0].speakers))
            for (name, pair), values in zip(pairs.items(), results, strict=True)
        }


def _transcribed(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["sentence"] != ""]


def _divide(numerator: Ratio, denominator: Ratio) -> Ratio:
    return Ratio(divergence.ratio(numerator.values, denominator.values), numerator.n)


def _resampled_j(pair: list[tuple[np.ndarray, np.ndarray]], k: int) -> np.ndarray:
    def compute() -> np.ndarray:
        sides = []
        shared = set(pair[0][1]) & set(pair[1][1])
        for side, (bins, speakers) in enumerate(pair):
            index, weights = resample_speakers(speakers)
            # Sets by different speakers are resampled independently of each other.
            weights = np.vstack([weights[0], weights[1:][:: -1 if side and not shared else 1]])
            counts = [divergence.histograms(bins[index == i], k) for i in range(index.max() + 1)]
            sides.append(
                (weights[: 1 + RESAMPLES].astype(np.float32), np.array(counts, np.float32))
            )
        return np.vstack(
            [
                divergence.j_divergence(*(np.tensordot(w[rows], counts, 1) for w, counts in sides))
                for rows in np.array_split(np.arange(1 + RESAMPLES), 100)
            ]
        )

    return cache.cached_array("divergences", (pair, k), compute)
