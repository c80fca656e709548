"""Intervals by the jackknife: how far a statistic moves when one speaker is left out.

Held-out sentences, and draws of the development speakers, are samples too and are left out in the
same way. Arithmetic on two estimates works on each omission, so a difference is paired. Notebook
07e measures how often the intervals cover the truth.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtr, stdtrit

from synref_core.errors import SynrefError

SAMPLED = ("speaker", "sentence", "draw")  # the columns of a table whose values are samples
FEWEST_SPEAKERS = 5  # with which the intervals are known to hold
PER_CENT = (0, 100)
_MOST_GROUPS = 200  # more are left out several at a time


class Omissions(NamedTuple):
    """A statistic without each group in turn. `scale` turns its squared moves into a variance."""

    values: pd.Series
    scale: float
    freedom: float  # degrees of it


@dataclass(frozen=True)
class Estimate:
    value: float
    n: int = 0  # utterances
    omissions: Mapping[str, Omissions] = field(default_factory=dict)  # by what was sampled
    bounds: tuple[float, float] | None = None
    speakers: tuple[str, ...] = ()

    @classmethod
    def exact(cls, value: float, n: int) -> "Estimate":
        """A figure that has no interval."""
        return cls(float(value), n)

    @cached_property
    def _spread(self) -> tuple[float, float]:
        """The standard error, and its degrees of freedom by Satterthwaite's rule."""
        variances = {
            name: one.scale * np.nansum((one.values.to_numpy() - self.value) ** 2)
            for name, one in self.omissions.items()
        }
        if "speaker" not in variances or not np.isfinite(self.value):
            return np.nan, np.nan
        parts = [(variances["speaker"], self.omissions["speaker"].freedom)]
        for name in (name for name in SAMPLED[1:] if name in variances):
            # Noise within one speaker's share of a sentence or draw has been counted already.
            own = max(variances[name] - variances.get(f"speaker and {name}", 0), 0)
            parts.append((own, self.omissions[name].freedom))
        total = sum(variance for variance, _ in parts)
        if total < 1e-18:
            return 0, parts[0][1]
        freedom = total**2 / sum(variance**2 / freedom for variance, freedom in parts)
        if "draw" in variances and "speaker and draw" not in variances:
            # From `first_of_draws`. Dealing the same speakers again must not narrow an interval.
            freedom = min(freedom, max(own for _, own in parts[:-1]))
        return np.sqrt(total), freedom

    @property
    def error(self) -> float:
        """The standard error."""
        return float(self._spread[0])

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % t interval; for a bounded score, on the scale of log odds."""
        reach = np.array([-1, 1]) * stdtrit(self._spread[1], 0.975) * self.error
        ends = self.value + reach
        if self.bounds:
            least, width = self.bounds[0], self.bounds[1] - self.bounds[0]
            if 0 < (share := (self.value - least) / width) < 1 and self.error:
                ends = least + width * expit(logit(share) + reach / width / share / (1 - share))
            ends = ends.clip(*self.bounds)
        return float(ends[0]), float(ends[1])

    @property
    def detectable(self) -> float:
        """The smallest true difference whose interval would leave out 0 four times in five."""
        return float(stdtrit(self._spread[1], [0.975, 0.8]).sum() * self.error)

    def p_above(self, bound: float) -> float:
        """The one-sided p-value for a true value above `bound`."""
        return float(stdtr(self._spread[1], (bound - self.value) / (self.error or np.nan)))

    def _without(self, name: str, groups: pd.Index) -> np.ndarray:
        """Leaving out a group that has no row changes nothing."""
        own = self.omissions[name].values if name in self.omissions else pd.Series(dtype=float)
        return own.reindex(groups, fill_value=self.value).to_numpy()

    def __add__(self, other: "Estimate | float") -> "Estimate":
        return combine(np.add, self, other)

    def __sub__(self, other: "Estimate | float") -> "Estimate":
        return combine(np.subtract, self, other)

    def __mul__(self, other: "Estimate | float") -> "Estimate":
        return combine(np.multiply, self, other)

    def __truediv__(self, other: "Estimate | float") -> "Estimate":
        return combine(np.divide, self, other)

    def __format__(self, spec: str) -> str:
        return with_interval(self.value, *self.interval, spec or ".1f")

    def __repr__(self) -> str:
        return format(self)


def jackknife(
    statistic: Callable[[np.ndarray, np.ndarray], np.ndarray],
    rows: pd.DataFrame,
    bounds: tuple[float, float] | None = None,
) -> Estimate:
    """Estimate `statistic(group, weights)`, which gives a value for each row of `weights`.

    `group` numbers each row's group, and `weights` has a column for each group. `rows` needs a
    `speaker`; if that is categorical, it can name speakers who have no row.
    """
    omissions, value = {}, np.nan
    for name, groups in _groups(rows).items():
        group, size = groups.codes.astype(int), len(groups.categories)
        with np.errstate(divide="ignore", invalid="ignore"):
            value, *values = statistic(group, np.vstack([np.ones(size), 1 - np.eye(size)]))
        shares = np.bincount(group, minlength=size) / max(len(rows), 1)
        omissions[name] = Omissions(
            pd.Series(values, groups.categories, float), *_allowance(shares)
        )
    n = rows["file"].nunique() if "draw" in omissions else len(rows)
    return Estimate(float(value), n, omissions, bounds, _speakers(rows))


def from_bootstrap(values: np.ndarray, n: int, speakers: int, bounds: Any = None) -> Estimate:
    """For a statistic too rough for the jackknife: its value, and then that of each resample.

    Resampling can bias a statistic, so only the resamples' spread is kept.
    """
    value, draws = float(values[0]), values[1:].astype(float)
    scale = speakers / (speakers - 1) / len(draws) if speakers > 1 else np.nan
    moves = Omissions(pd.Series(value + draws - np.nanmean(draws)), scale, speakers - 1)
    return Estimate(value, n, {"speaker": moves}, bounds, tuple(map(str, range(speakers))))


def first_of_draws(estimates: Sequence[Estimate]) -> Estimate:
    """The first draw's estimate, with the variance between the draws added to its own."""
    first, values = estimates[0], np.array([one.value for one in estimates])
    if (freedom := len(values) - 1) == 0:
        return first
    moves = Omissions(pd.Series(first.value + values - values.mean()), 1 / freedom, freedom)
    return replace(first, omissions={**first.omissions, "draw": moves})


def combine(operation: Callable[..., Any], *parts: Estimate | float) -> Estimate:
    """Apply `operation` to the values, and to every omission. They must share their speakers."""
    estimates = [part if isinstance(part, Estimate) else Estimate(part) for part in parts]
    speakers = _common_speakers(estimates)
    omissions = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name in dict.fromkeys(name for one in estimates for name in one.omissions):
            found = [one.omissions[name] for one in estimates if name in one.omissions]
            groups = found[0].values.index.append([one.values.index for one in found]).unique()
            values = operation(*(one._without(name, groups) for one in estimates))
            warier = min(found, key=lambda one: one.freedom)
            omissions[name] = warier._replace(values=pd.Series(values, groups))
        value = float(operation(*(one.value for one in estimates)))
    return Estimate(value, estimates[0].n, omissions, None, speakers)


def average(estimates: Iterable[Estimate]) -> Estimate:
    parts = list(estimates)
    mean = combine(lambda *values: sum(values) / len(values), *parts)
    return replace(mean, n=max(part.n for part in parts), bounds=parts[0].bounds)


def mean_over_speakers(values: Any, speakers: Any, bounds: Any = None) -> Estimate:
    """The mean of one value for each utterance."""

    def means(group: np.ndarray, weights: np.ndarray) -> np.ndarray:
        totals = np.bincount(group, np.asarray(values, float), weights.shape[1])
        return weights @ totals / (weights @ np.bincount(group, minlength=weights.shape[1]))

    return jackknife(means, pd.DataFrame({"speaker": pd.Categorical(speakers)}), bounds)


def covariance(x: Any, y: Any, speakers: Any) -> Estimate:
    x, y = np.asarray(x) - np.mean(x), np.asarray(y) - np.mean(y)
    mean_xy, mean_x, mean_y = (mean_over_speakers(values, speakers) for values in (x * y, x, y))
    return mean_xy - mean_x * mean_y


def with_interval(value: float, low: float, high: float, spec: str = ".1f") -> str:
    """`1.0 [-0.3, 2.2]`, without the brackets if there is no interval, or a dash for no value."""
    if np.isnan(value):
        return "–"
    return f"{value:{spec}}" + ("" if np.isnan(low) else f" [{low:{spec}}, {high:{spec}}]")


def _speakers(rows: pd.DataFrame) -> tuple[str, ...]:
    return tuple(sorted(map(str, pd.Categorical(rows["speaker"]).categories)))


def _groups(rows: pd.DataFrame) -> dict[str, pd.Categorical]:
    """What is left out in turn. Groups go by their names, so that any two tables agree on them."""

    def merged(*names: str) -> pd.Categorical:
        hashes = pd.util.hash_pandas_object(rows[list(names)], index=False)
        return pd.Categorical(hashes.to_numpy() % _MOST_GROUPS)

    def whole(name: str) -> pd.Categorical:
        own = pd.Categorical(rows[name]).remove_unused_categories().rename_categories(str)
        return own if len(own.categories) <= _MOST_GROUPS else merged(name)

    groups = {"speaker": whole("speaker")}
    for name in SAMPLED[1:]:
        if name in rows and rows[name].notna().all() and rows[name].nunique() > 1:
            groups |= {name: whole(name), f"speaker and {name}": merged("speaker", name)}
    return groups


def _allowance(shares: np.ndarray) -> tuple[float, float]:
    """The scale and degrees of freedom that are right for a mean of groups with these shares.

    Equal groups give (n - 1) / n and n - 1. A few large ones count as fewer (Bell and McCaffrey).
    """
    shares = shares[shares > 0]
    if len(shares) < 2:
        return np.nan, np.nan
    moves = (np.diag(shares) - np.outer(shares, shares)) / np.outer(1 - shares, 1 - shares)
    return 1 / np.trace(moves), np.trace(moves) ** 2 / np.sum(moves**2)


def _common_speakers(estimates: list[Estimate]) -> tuple[str, ...]:
    groups = {one.speakers for one in estimates if one.speakers}
    if len(groups) > 1:
        odd = min(set().union(*groups) - set.intersection(*map(set, groups)))
        raise SynrefError(
            f"These estimates come from different speakers ({odd} is not in all), so they cannot "
            "be paired. Score them on the same utterances, or compare their `value`s."
        )
    return next(iter(groups), ())
