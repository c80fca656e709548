"""The speaker as the neutral reference: features are measured from each speaker's own."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone

from synref_core.cache import Arrays
from synref_core.corpus import inputs
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.validation import has_label
from synref_core.systems.class_mix import MixModel, effects, fit_mixes, group_means

FEW_CLIPS = 5
NOT_ENROLLED = "enrolment", "its speaker has no usable recording that is marked `enrol`"

_RATING_BANDS = 5  # which stand for classes
_PRIOR_CLIPS = 10  # a speaker's spread is drawn toward the usual one as if by this many clips
_YES = ("true", "t", "yes", "y", "x", "1", "1.0", "enrol", "enroll")
_NO = ("false", "f", "no", "n", "0", "0.0", "")


def enrols(table: pd.DataFrame) -> np.ndarray:
    """Which rows are marked in the column `enrol`."""
    if "enrol" not in table:
        return np.zeros(len(table), bool)
    cells = table["enrol"].astype("string").fillna("").str.strip().str.lower()
    if unknown := sorted(set(cells) - {*_YES, *_NO}):
        raise SynrefError(f"The column `enrol` holds {unknown[0]!r}. Write true or false.")
    return cells.isin(_YES).to_numpy(bool)


def only_enrolled(corpus: Corpus) -> Corpus:
    """Leave out the speakers who have no enrolment clip. If that is everyone, stop."""
    speakers, marked = corpus.table["speaker"], enrols(corpus.table)
    if not marked.any():
        raise SynrefError(
            "`--normalise neutral` needs a few neutral recordings of each speaker, and no usable "
            "one is marked. List them in the manifest, with true in a column `enrol`."
        )
    lacking = ~speakers.isin(speakers[marked])
    return inputs.leave_out(corpus, lacking, *NOT_ENROLLED)


class _Population(NamedTuple):
    """What the training speakers say of each feature. All after `spread` are in standard scores."""

    limits: np.ndarray  # (2, n_features): no clip counts for more in its speaker's statistics
    centre: np.ndarray
    spread: np.ndarray
    class_means: np.ndarray  # (n_classes, n_features); against neutral, one row for enrolment
    class_variances: np.ndarray  # the same shape: within a speaker and a class
    between: np.ndarray  # the variance of the speakers' offsets


class _Heard(NamedTuple):
    """Running sums over one speaker's clips."""

    n: int
    total: Any
    squares: Any
    points: list[np.ndarray]


Corrections = dict[str, tuple[np.ndarray, np.ndarray]]  # each speaker's offsets and gains


class SpeakerNormaliser(TransformerMixin, BaseEstimator):
    """Wrap a pipeline's `first` step, and take each speaker's own voice out of what it gives.

    A feature is taken to be its class's mean, plus its speaker's offset, plus noise. With `n` clips
    the offset is their mean's distance from what their classes would give, times
    `between / (between + noise / n)`, so a few clips move only the features that tell speakers
    apart. `against="neutral"` uses the rows marked `enrol`. `against="speaker"` uses all of a
    speaker's rows, guesses their mix of classes, and evens out the speakers' spreads too.

    `fit` learns from the speakers who have labels in `y`. `transform` uses no label.
    """

    uses_context = True

    def __init__(self, first: Any, against: str = "speaker") -> None:
        self.first = first
        self.against = against

    @property
    def blocks(self) -> Any:
        return getattr(self.first, "blocks", None)

    def fit(self, X: Blocks, y: Any) -> Self:
        self._fit(X, np.asarray(y))
        return self

    def fit_transform(self, X: Blocks, y: Any) -> np.ndarray:
        """Training speakers are judged as new ones will be, by a projection that never met them."""
        rows, projections = self._fit(X, np.asarray(y))
        heard = self._hear({}, rows, X.table, projections)
        return self._correct(rows, X.table, self._corrections(heard))

    def transform(self, X: Blocks) -> np.ndarray:
        rows = self._rows(X)
        return self._correct(rows, X.table, self._corrections(self._hear({}, rows, X.table, {})))

    def listen(self, batches: Iterable[Blocks]) -> Corrections:
        """The first half of `transform`, for more rows than memory holds. `apply` is the second."""
        heard: dict[str, _Heard] = {}
        for batch in batches:
            self._hear(heard, self._rows(batch), batch.table, {})
        return self._corrections(heard)

    def apply(self, X: Blocks, corrections: Corrections) -> np.ndarray:
        return self._correct(self._rows(X), X.table, corrections)

    def to_arrays(self) -> Arrays:
        own = self.population_._asdict() | (self.mix_._asdict() if self.mix_ else {})
        arrays = self.first_.to_arrays() if hasattr(self.first_, "to_arrays") else {}
        return arrays | {f"speakers_{name}": values for name, values in own.items()}

    def load_arrays(self, arrays: Arrays) -> None:
        def read(kind: Any) -> Any:
            return kind._make(arrays[f"speakers_{name}"] for name in kind._fields)

        self.first_, self.population_ = clone(self.first), read(_Population)
        self.mix_ = read(MixModel) if self.against == "speaker" else None
        if hasattr(self.first_, "load_arrays"):
            self.first_.load_arrays(arrays)

    def _fit(self, X: Blocks, y: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        known, speakers = has_label(y), X.table["speaker"].to_numpy(str)
        self.first_ = clone(self.first).fit(X[known], y[known])
        rows = self._rows(X)
        names, who = np.unique(speakers[known], return_inverse=True)
        codes, values = _classes(y[known]), _summaries(rows[known])
        finite = np.ma.masked_invalid(values[:: -(-len(values) // 600)])
        sample = np.sort(finite.filled(finite.mean(axis=0).filled(0)), axis=0)
        limits = sample[[len(sample) // 200, -1 - len(sample) // 200]]
        sample = sample.clip(*limits)
        standard = limits, sample.mean(axis=0), np.where(np.ptp(limits, axis=0), sample.std(0), 1)
        scores = _standard(values, *standard)

        means, offsets = effects(scores, codes, who)
        left = np.square(scores - means[codes] - offsets[who])
        noise = left.sum(axis=0) / max(1, len(who) - len(names) - len(means) + 1) + 1e-3
        between = (np.mean(offsets**2, axis=0) - noise * np.mean(1 / np.bincount(who))).clip(1e-3)
        self.mix_, projections = None, {}
        if self.against == "speaker":
            variances = _pooled(group_means(left, codes), np.bincount(codes)[:, None], noise)
            self.mix_, unheard = fit_mixes(scores, codes, who)
            projections = dict(zip(names, unheard, strict=True))
        else:
            enrolling = enrols(X.table) & np.isin(speakers, names)
            if not enrolling.any():
                raise SynrefError("No training speaker has a recording that is marked `enrol`.")
            scores = _standard(_summaries(rows[enrolling]), *standard)
            who = np.unique(speakers[enrolling], return_inverse=True)[1]
            own, free = group_means(scores, who), len(who) - who.max() - 1
            variances = _pooled(np.square(scores - own[who]).sum(0) / max(1, free), free, noise)
            means, variances = own.mean(axis=0, keepdims=True), variances[None]
        self.population_ = _Population(*standard, means, variances, between)
        return rows, projections

    def _rows(self, X: Blocks) -> np.ndarray:
        return np.asarray(self.first_.transform(X))

    def _hear(
        self,
        heard: dict[str, _Heard],
        rows: np.ndarray,
        table: pd.DataFrame,
        projections: dict[str, np.ndarray],
    ) -> dict[str, _Heard]:
        used = enrols(table) if self.against == "neutral" else np.ones(len(table), bool)
        speakers = table["speaker"].to_numpy(str)
        for name in np.unique(speakers[used]):
            scores = _standard(_summaries(rows[used & (speakers == name)]), *self.population_[:3])
            n, total, squares, points = heard.get(name, (0, 0, 0, []))
            if self.mix_:
                points.append(scores @ projections.get(name, self.mix_.projection))
            sums = total + scores.sum(axis=0), squares + np.square(scores).sum(axis=0)
            heard[name] = _Heard(n + len(scores), *sums, points)
        return heard

    def _corrections(self, heard: dict[str, _Heard]) -> Corrections:
        *_, spread, means, variances, between = self.population_
        within = variances.mean(axis=0) + means.var(axis=0)
        # With the speakers' part gone, each feature is brought back to the spread that it had.
        restored, found = np.sqrt(1 + between / within).clip(max=2), {}
        for name, (n, total, squares, points) in heard.items():
            shares = self.mix_.shares(np.vstack(points)) if self.mix_ else np.ones(1)
            expected, noise = shares @ means, shares @ variances
            offset = (total / n - expected) * between / (between + noise / n)
            gain = np.ones(len(offset))
            if self.mix_:
                usual = noise + shares @ (means - expected) ** 2
                own = (squares - total**2 / n).clip(0) / max(1, n - 1)
                gain = restored * np.sqrt(usual / _pooled(own, n - 1, usual))
            found[name] = (offset * spread).astype(np.float32), gain.astype(np.float32)
        return found

    def _correct(self, rows: np.ndarray, table: pd.DataFrame, found: Corrections) -> np.ndarray:
        speakers, centre = table["speaker"].to_numpy(str), self.population_.centre
        made = np.empty(rows.shape, np.result_type(rows, np.float32))
        for name in np.unique(speakers):
            if name not in found:
                raise SynrefError(f"The speaker {name} has no recording that is marked `enrol`.")
            own, (offset, gain) = np.flatnonzero(speakers == name), found[name]
            if rows.dtype == object:  # frames, which are only shifted
                for place in own:
                    made[place] = rows[place] - offset[: rows[place].shape[1]]
            else:
                made[own] = centre + (rows[own] - centre - offset) * gain
        return made


def _summaries(rows: np.ndarray) -> np.ndarray:
    """A matrix as it is; or for clips of frames, their means and then their deviations."""
    if rows.dtype == object:
        rows = np.array([np.append(clip.mean(axis=0), clip.std(axis=0)) for clip in rows])
    return np.asarray(rows, np.float32)


def _standard(
    values: np.ndarray, limits: np.ndarray, centre: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    scores = (values.clip(*limits) - centre) / np.maximum(spread, 1e-30)
    scores[np.isnan(scores)] = 0
    return scores


def _classes(labels: np.ndarray) -> np.ndarray:
    values, codes = np.unique(labels, return_inverse=True)
    if labels.dtype.kind != "f" or len(values) <= _RATING_BANDS:
        return codes
    bands = pd.Series(labels).rank(pct=True).to_numpy() * _RATING_BANDS
    return np.unique(np.ceil(bands), return_inverse=True)[1]


def _pooled(variance: np.ndarray, n: Any, usual: np.ndarray) -> np.ndarray:
    return (n * variance + _PRIOR_CLIPS * usual) / (n + _PRIOR_CLIPS)
