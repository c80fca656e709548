"""Bootstrap intervals over speakers.

The same speakers always get the same resamples, so arithmetic on two estimates is paired. On
estimates from different speakers it would not be, and is refused.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from synref_core.errors import SynrefError

RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A statistic: `samples[0]` on the data as they are, the rest on resampled speakers."""

    samples: np.ndarray
    n: int
    speakers: tuple[str, ...] = ()  # who was resampled

    @classmethod
    def exact(cls, value: float, n: int) -> "Estimate":
        """A figure that has no interval."""
        return cls(np.array([value], float), n)

    @property
    def value(self) -> float:
        return float(self.samples[0])

    @property
    def draws(self) -> np.ndarray:
        return self.samples[1:][np.isfinite(self.samples[1:])]

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % percentile interval."""
        if not len(self.draws):
            return np.nan, np.nan
        low, high = np.percentile(self.draws, [2.5, 97.5])
        return float(low), float(high)

    @property
    def detectable(self) -> float:
        """The smallest true difference whose interval would leave out 0 four times in five."""
        return float((ndtri(0.975) + ndtri(0.8)) * self.draws.std()) if len(self.draws) else np.nan

    def share_at_most(self, bound: float) -> float:
        """A one-sided p-value: how often a resample does not exceed `bound`."""
        return float((1 + np.sum(self.draws <= bound)) / (1 + len(self.draws)))

    def _combine(self, operation: Callable[..., Any], other: "Estimate | float") -> "Estimate":
        with np.errstate(divide="ignore", invalid="ignore"):
            samples = operation(self.samples, getattr(other, "samples", other))
        return Estimate(samples, self.n, common_speakers([self, other]))

    def __add__(self, other: "Estimate | float") -> "Estimate":
        return self._combine(np.add, other)

    def __sub__(self, other: "Estimate | float") -> "Estimate":
        return self._combine(np.subtract, other)

    def __mul__(self, other: "Estimate | float") -> "Estimate":
        return self._combine(np.multiply, other)

    def __truediv__(self, other: "Estimate | float") -> "Estimate":
        return self._combine(np.divide, other)

    def __format__(self, spec: str) -> str:
        return with_interval(self.value, *self.interval, spec or ".1f")

    def __repr__(self) -> str:
        return format(self)


Scores = dict[tuple[str, str, str], Estimate]  # by task, system and metric


def with_interval(value: float, low: float, high: float, spec: str = ".1f") -> str:
    """`1.0 [-0.3, 2.2]`, without the brackets if there is no interval, or a dash for no value."""
    if np.isnan(value):
        return "–"
    return f"{value:{spec}}" + ("" if np.isnan(low) else f" [{low:{spec}}, {high:{spec}}]")


def speaker_names(speakers: Any) -> tuple[str, ...]:
    """Who is resampled. A categorical column can name speakers who have no row."""
    return tuple(sorted(map(str, pd.Categorical(speakers).categories)))


def common_speakers(estimates: Iterable[Estimate | float]) -> tuple[str, ...]:
    groups = {one.speakers for one in estimates if isinstance(one, Estimate) and one.speakers}
    if len(groups) > 1:
        odd = min(set().union(*groups) - set.intersection(*map(set, groups)))
        raise SynrefError(
            f"These estimates come from different speakers ({odd} is not in all), so they cannot "
            "be paired. Score them on the same utterances, or compare their `value`s."
        )
    return next(iter(groups), ())


def resample_speakers(speakers: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's speaker index, and how often each resample draws each speaker.

    The counts have shape `(1 + RESAMPLES, n_speakers)`; row 0 takes every speaker once.
    """
    names = speaker_names(speakers)
    n, index = len(names), np.searchsorted(names, np.asarray(speakers, str))
    counts = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), RESAMPLES)
    return index, np.vstack([np.ones(n), counts])


def mean_over_speakers(values: Any, speakers: Any) -> Estimate:
    """The mean of one value per utterance, with speakers resampled whole."""
    index, counts = resample_speakers(speakers)
    totals = np.bincount(index, np.asarray(values, float), counts.shape[1])
    sizes = np.bincount(index, minlength=counts.shape[1])
    return Estimate(counts @ totals / (counts @ sizes), len(index), speaker_names(speakers))


def average(estimates: list[Estimate]) -> Estimate:
    samples = np.mean([estimate.samples for estimate in estimates], axis=0)
    return Estimate(samples, max(estimate.n for estimate in estimates), common_speakers(estimates))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment for testing several claims at once."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
