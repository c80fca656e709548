"""LM09's detectors, their fusion, and the choice of what the paper leaves open (notebook 06)."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from synref_core.cache import Arrays
from synref_core.errors import SynrefError
from synref_core.evaluation.detection import mean_eer, subsystems, t_norm
from synref_core.evaluation.splitters import three_parts
from synref_core.evaluation.validation import Classifier, training_limits
from synref_core.settings import Prosody
from synref_core.supervectors.mixture import Mixture, supervectors, train_ubm
from synref_core.supervectors.prosody import baseline_features, supervector_frames

SUBSYSTEMS = ("baseline", "supervector")
SYSTEMS = (*SUBSYSTEMS, "fusion")
TUNING_SPEAKERS = 8  # whose detectors stand for everyone's while parameters are chosen


class Detectors(NamedTuple):
    weights: np.ndarray  # (n_features + 1, n_detectors), with the biases last
    limits: np.ndarray  # (2, n_features): beyond which no feature counts


def train_detectors(
    features: np.ndarray, targets: np.ndarray, c: float, standardise: bool = True
) -> Detectors:
    """Train an SVM for each column of the boolean `targets`, weighing its two classes equally.

    A detector that has no targets, or nothing else, is all NaN. Features are scaled to a mean
    squared length of 1, so that `c` means the same for every system; `standardise` first gives each
    the same variance. One common factor gives the training scores a standard deviation of 1.
    """
    detectors = np.full((features.shape[1] + 1, targets.shape[1]), np.nan)
    trainable = np.flatnonzero(targets.any(axis=0) & ~targets.all(axis=0))
    if not len(trainable):
        return Detectors(detectors, np.zeros((2, features.shape[1])))
    limits = training_limits(features)
    scaler = StandardScaler().fit(features)
    scale = scaler.scale_ if standardise else np.sqrt(np.mean(scaler.scale_**2))
    scale = scale * np.sqrt(features.shape[1])
    scaled = (features - scaler.mean_) / scale
    for column in trainable:
        # "balanced" and the checks of parameters would take longer than these small fits do.
        wanted = targets[:, column].astype(int)
        balanced = dict(enumerate(len(wanted) / (2 * np.bincount(wanted))))
        svm = LinearSVC(C=c, class_weight=balanced, dual=False, tol=1e-3)
        with config_context(skip_parameter_validation=True):
            weights = svm.fit(scaled, wanted).coef_[0] / scale
        detectors[:, column] = [*weights, svm.intercept_[0] - weights @ scaler.mean_]
    # A small `c` shrinks every score, and T-norm cannot undo that for two classes.
    spread = detect(Detectors(detectors[:, trainable], limits), features).std()
    return Detectors(detectors / (spread or 1), limits)


def detect(detectors: Detectors, features: np.ndarray) -> np.ndarray:
    """Raw scores, `(n_clips, n_detectors)`."""
    return features.clip(*detectors.limits) @ detectors.weights[:-1] + detectors.weights[-1]


def fuse(raw: Arrays, cohort: int | tuple[int, ...] = -1) -> Arrays:
    """Each subsystem's scores, T-normed over the axes `cohort`, and as `fusion` their sum."""
    normed = {name: t_norm(raw[name], cohort) for name in SUBSYSTEMS}
    return normed | {"fusion": normed["baseline"] + normed["supervector"]}


class Choice(NamedTuple):
    energy_range: float
    baseline_c: float
    mixtures: int
    relevance: float
    supervector_c: float


def choose(settings: Prosody, error: Callable[[str, Choice], float]) -> Choice:
    """From each list's middle, settle one parameter at a time by a subsystem's `error`.

    The subsystems share the energy threshold, and the baseline chooses it.
    """
    cs, error = settings.svm_cs, cache(error)
    lists: Any = (settings.energy_ranges, cs, settings.mixtures, settings.relevances, cs)
    best = Choice._make(sorted(values)[len(values) // 2] for values in lists)
    for name, values in zip(Choice._fields, lists, strict=True):
        subsystem = "baseline" if name in ("energy_range", "baseline_c") else "supervector"
        rivals = [best._replace(**{name: value}) for value in sorted(values)]
        best = min([best, *rivals], key=partial(error, subsystem))
    return best


_SvmInput = tuple[np.ndarray, float, bool]  # every clip's features, `c` and `standardise`


class _FrontEnd:
    """Either subsystem's features under any choice. UBMs see only the `background` clips."""

    def __init__(self, clips: Sequence[np.ndarray], background: np.ndarray, scaled: bool) -> None:
        self.background, self.scaled = np.flatnonzero(background), scaled
        self.statistics = cache(partial(baseline_features, clips))
        self.frames = cache(partial(supervector_frames, clips))
        self.ubm = cache(self._train_ubm)
        self.vectors = lru_cache(4)(self._adapt)

    def _train_ubm(self, energy_range: float, mixtures: int) -> Mixture:
        frames = self.frames(energy_range)
        return train_ubm(np.vstack([frames[clip] for clip in self.background]), mixtures)

    def _adapt(self, energy_range: float, mixtures: int, relevance: float) -> np.ndarray:
        ubm = self.ubm(energy_range, mixtures)
        return supervectors(ubm, self.frames(energy_range), relevance, self.scaled)

    def svm_input(self, subsystem: str, choice: Choice) -> _SvmInput:
        if subsystem == "baseline":
            return self.statistics(choice.energy_range), choice.baseline_c, True
        features = self.vectors(choice.energy_range, choice.mixtures, choice.relevance)
        return features, choice.supervector_c, not self.scaled


def _train(svm_input: _SvmInput, targets: np.ndarray, rows: np.ndarray) -> Detectors:
    features, c, standardise = svm_input
    return train_detectors(features[rows], targets.reshape(len(rows), -1)[rows], c, standardise)


class ProsodicFusion(Classifier):
    """The sum of the baseline's and the supervector's T-normed scores, on `voiced_streams`.

    The `development` clips train the UBM and choose the parameters, and the others train the SVMs.
    Without them a third of the speakers choose, and all then train the UBM and the SVMs.

    With `per_speaker` each speaker owns a set of detectors, which `speaker_trials` lays out, and a
    class scores as its highest. `every_size` also trains the supervector at each size of UBM.
    """

    def __init__(
        self, settings: Prosody | None = None, per_speaker: bool = False, every_size: bool = False
    ) -> None:
        self.settings = settings
        self.per_speaker = per_speaker
        self.every_size = every_size

    def fit(
        self, X: Sequence[np.ndarray], y: Any, speakers: Any, development: np.ndarray | None = None
    ) -> Self:
        settings, y = self.settings or Prosody(), np.array(list(y))
        held_out = three_parts(speakers) == 0 if development is None else development
        training = np.ones(len(y), bool) if development is None else ~development
        self.classes_, self.scaled_ = np.unique(y[training]), settings.ubm_scaling
        if len(self.classes_) < 2:
            raise SynrefError("Training needs at least two classes; add clips of another one.")
        owners = np.asarray(speakers, str) if self.per_speaker else np.full(len(y), "")
        self.owners_, classes = np.unique(owners), y[:, None] == self.classes_
        targets = (owners[:, None] == self.owners_)[:, :, None] & classes[:, None, :]

        front_end = _FrontEnd(X, held_out, self.scaled_)
        self.choice_ = choice = self._choose(settings, front_end, targets, held_out)
        if development is None:
            front_end = _FrontEnd(X, training, self.scaled_)
        inputs = {name: front_end.svm_input(name, choice) for name in SUBSYSTEMS}
        self.ubm_ = front_end.ubm(choice.energy_range, choice.mixtures)
        self.detectors_ = {name: _train(x, targets, training) for name, x in inputs.items()}

        self.own_speech_, self.sizes_ = [], {}
        for owner in self.owners_ if self.per_speaker else ():
            own = training & (owners == owner)
            self.own_speech_.append({name: _train(x, classes, own) for name, x in inputs.items()})
        for size in settings.mixtures if self.every_size else ():
            x = front_end.svm_input("supervector", choice._replace(mixtures=size))
            ubm = front_end.ubm(choice.energy_range, size)
            self.sizes_[size] = ubm, _train(x, targets, training)
        return self

    def class_scores(self, X: Sequence[np.ndarray]) -> np.ndarray:
        """Fused scores, `(n_clips, n_classes)`, for two classes as for more."""
        fused = fuse(self._raw_scores([self.detectors_], self._features(X)))["fusion"]
        return np.fmax.reduce(fused, axis=1, initial=-np.inf)

    def details(self, X: Sequence[np.ndarray]) -> Arrays:
        """The `Choice`, and `<system>:<class>` for each of `SYSTEMS` and `supervector_<size>`."""
        features = self._features(X)
        raw = self._raw_scores([self.detectors_], features)
        readings = {"": fuse(raw)}
        if self.per_speaker:
            readings["whole_cohort"] = fuse(raw, cohort=(1, 2))
            readings["own_speech"] = fuse(self._raw_scores(self.own_speech_, features))
        frames = supervector_frames(X, self.choice_.energy_range)
        for size, (ubm, detectors) in self.sizes_.items():
            x = supervectors(ubm, frames, self.choice_.relevance, self.scaled_)
            readings[""][f"supervector_{size}"] = t_norm(self._detect(detectors, x))

        columns = {name: np.full(len(X), value) for name, value in self.choice_._asdict().items()}
        for reading, systems in readings.items():
            for system, scores in systems.items():
                pairs = product(self.owners_, self.classes_)
                names = [f"{_heading(reading, system, owner)}:{name}" for owner, name in pairs]
                columns |= zip(names, scores.reshape(len(X), -1).T, strict=True)
        return columns

    def to_arrays(self) -> dict[str, np.ndarray]:
        """All that prediction needs, as arrays that `numpy.savez` stores without pickling."""
        values = {"classes": self.classes_, "scaled": self.scaled_}
        for name, (weights, limits) in self.detectors_.items():
            values |= {name: weights, f"{name}_limits": limits}
        values |= self.choice_._asdict() | self.ubm_._asdict()
        return {name: np.asarray(value) for name, value in values.items()}

    def load_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        self.classes_, self.scaled_ = arrays["classes"], bool(arrays["scaled"])
        self.choice_ = Choice._make(arrays[name].item() for name in Choice._fields)
        self.ubm_ = Mixture._make(arrays[name] for name in Mixture._fields)
        self.detectors_ = {
            name: Detectors(arrays[name], arrays[f"{name}_limits"]) for name in SUBSYSTEMS
        }
        self.owners_, self.sizes_ = np.array([""]), {}

    def _choose(
        self, settings: Prosody, front_end: _FrontEnd, targets: np.ndarray, held_out: np.ndarray
    ) -> Choice:
        """The parameters with which the other clips' detectors have the lowest EER on these."""
        few, n = targets[:, :: -(-targets.shape[1] // TUNING_SPEAKERS)], len(self.classes_)

        def error(subsystem: str, choice: Choice) -> float:
            x = front_end.svm_input(subsystem, choice)
            scores = t_norm(self._detect(_train(x, few, ~held_out), x[0][held_out]))
            return mean_eer(scores.reshape(-1, n), few[held_out].reshape(-1, n))

        return choose(settings, error)

    def _features(self, X: Sequence[np.ndarray]) -> Arrays:
        energy_range, relevance = self.choice_.energy_range, self.choice_.relevance
        frames = supervector_frames(X, energy_range)
        return {
            "baseline": baseline_features(X, energy_range),
            "supervector": supervectors(self.ubm_, frames, relevance, self.scaled_),
        }

    def _detect(self, detectors: Detectors, features: np.ndarray) -> np.ndarray:
        """Raw scores, `(n_clips, n_owners, n_classes)`."""
        return detect(detectors, features).reshape(len(features), -1, len(self.classes_))

    def _raw_scores(self, sets: list[dict[str, Detectors]], features: Arrays) -> Arrays:
        return {
            name: np.hstack([self._detect(one[name], features[name]) for one in sets])
            for name in SUBSYSTEMS
        }


class ProsodicVectors(TransformerMixin, BaseEstimator):
    """Both subsystems' features side by side, for a regressor. Rows are about 1 long."""

    def __init__(self, mixtures: int = 16, relevance: float = 4, energy_range: float = 30) -> None:
        self.mixtures = mixtures
        self.relevance = relevance
        self.energy_range = energy_range

    def fit(self, X: Sequence[np.ndarray], y: Any = None) -> Self:
        self.ubm_ = train_ubm(np.vstack(supervector_frames(X, self.energy_range)), self.mixtures)
        scaler = StandardScaler().fit(self._features(X))
        self.standard_ = np.array([scaler.mean_, scaler.scale_])
        return self

    def transform(self, X: Sequence[np.ndarray]) -> np.ndarray:
        mean, spread = self.standard_
        return ((self._features(X) - mean) / spread).clip(-4, 4) / np.sqrt(len(mean))

    def to_arrays(self) -> Arrays:
        return {"standard": self.standard_} | {
            f"ubm_{k}": v for k, v in self.ubm_._asdict().items()
        }

    def load_arrays(self, arrays: Arrays) -> None:
        self.standard_ = arrays["standard"]
        self.ubm_ = Mixture._make(arrays[f"ubm_{name}"] for name in Mixture._fields)

    def _features(self, X: Sequence[np.ndarray]) -> np.ndarray:
        vectors = supervectors(self.ubm_, supervector_frames(X, self.energy_range), self.relevance)
        return np.hstack([baseline_features(X, self.energy_range), vectors])


def speaker_trials(predictions: pd.DataFrame, reading: str = "") -> pd.DataFrame:
    """From a `per_speaker` fusion's table, a row for each system, clip and owner of detectors.

    `speaker` becomes the owner, and `truth` is "" in the clips of anyone else. The T-norm's cohort
    is the owner's detectors, or with `reading="whole_cohort"` everyone's. With "own_speech" the
    detectors have heard only their owner.
    """
    tables = []
    for system, owner in product(SYSTEMS, predictions["speaker"].unique()):
        rows = subsystems(predictions, [_heading(reading, system, owner)])
        truth = rows["truth"].where(rows["speaker"] == owner, "")
        tables.append(rows.assign(system=system, speaker=owner, truth=truth))
    return pd.concat(tables, ignore_index=True)


def _heading(*parts: str) -> str:
    return " ".join(filter(None, parts))
