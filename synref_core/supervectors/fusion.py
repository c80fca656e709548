"""LM09's detectors, their T-norm and fusion, and the choice of what the paper leaves open."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from synref_core.errors import SynrefError
from synref_core.evaluation.detection import mean_eer, t_norm
from synref_core.evaluation.splitters import three_parts
from synref_core.evaluation.validation import Classifier, training_limits
from synref_core.settings import Prosody
from synref_core.supervectors.mixture import Mixture, supervectors, train_ubm
from synref_core.supervectors.prosody import (
    baseline_features,
    supervector_frames,
)


class Detectors(NamedTuple):
    weights: np.ndarray  # (n_features + 1, n_detectors), with the biases last
    limits: np.ndarray  # (2, n_features): beyond which no feature counts


def train_detectors(
    features: np.ndarray, targets: np.ndarray, c: float, standardise: bool = True
) -> Detectors:
    """Train an SVM for each column of the boolean `targets`, weighing its two classes equally.

    A detector that has no targets,
    or nothing else, is all NaN. Features are scaled to a mean squared length of 1, so that `c`
    means the same for every system; `standardise` first gives each the same variance. One
    common factor gives the training scores a standard deviation of 1.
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
        svm = LinearSVC(C=c, class_weight="balanced", dual=False, tol=1e-3)
        weights = svm.fit(scaled, targets[:, column]).coef_[0] / scale
        detectors[:, column] = [*weights, svm.intercept_[0] - weights @ scaler.mean_]
    # A small `c` shrinks every score, and T-norm cannot undo that for two classes.
    spread = detect(Detectors(detectors[:, trainable], limits), features).std()
    return Detectors(detectors / (spread or 1), limits)


def detect(detectors: Detectors, features: np.ndarray) -> np.ndarray:
    """Raw scores, `(n_clips, n_detectors)`."""
    return features.clip(*detectors.limits) @ detectors.weights[:-1] + detectors.weights[-1]


SUBSYSTEMS = ("baseline", "supervector")


class Choice(NamedTuple):
    energy_range: float
    baseline_c: float
    mixtures: int
    relevance: float
    supervector_c: float


class SvmInput(NamedTuple):
    """A subsystem's features for every clip, and how `train_detectors` is to treat them."""

    features: np.ndarray
    c: float
    standardise: bool


class FrontEnd:
    """Either subsystem's features under any choice. UBMs see only the `background` clips."""

    def __init__(
        self, clips: Sequence[np.ndarray], background: np.ndarray, settings: Prosody
    ) -> None:
        self.settings = settings
        self._background = np.flatnonzero(background)
        self._statistics = cache(partial(baseline_features, clips))
        self._frames = cache(partial(supervector_frames, clips))
        self.ubm = cache(self._train_ubm)

    def _train_ubm(self, energy_range: float, mixtures: int) -> Mixture:
        frames = self._frames(energy_range)
        return train_ubm(np.vstack([frames[clip] for clip in self._background]), mixtures)

    def svm_input(self, subsystem: str, choice: Choice) -> SvmInput:
        if subsystem == "baseline":
            return SvmInput(self._statistics(choice.energy_range), choice.baseline_c, True)
        ubm, scaled = self.ubm(choice.energy_range, choice.mixtures), self.settings.ubm_scaling
        features = supervectors(ubm, self._frames(choice.energy_range), choice.relevance, scaled)
        return SvmInput(features, choice.supervector_c, not scaled)


def middle_choice(settings: Prosody) -> Choice:
    """Where the search starts, and what stands if the development data can tell nothing."""
    return Choice._make(values[len(values) // 2] for values in _candidates(settings).values())


def choose(front_end: FrontEnd, error: Callable[[SvmInput], float]) -> Choice:
    """Settle one parameter at a time, moving only to a candidate of lower `error`.

    The subsystems share the energy threshold, and the baseline chooses it.
    """

    @cache
    def error_of(subsystem: str, choice: Choice) -> float:
        return error(front_end.svm_input(subsystem, choice))

    best = middle_choice(front_end.settings)
    for name, values in _candidates(front_end.settings).items():
        subsystem = "baseline" if name in ("energy_range", "baseline_c") else "supervector"
        rivals = [Choice(**{**best._asdict(), name: value}) for value in values]
        best = min([best, *rivals], key=partial(error_of, subsystem))
    return best


def _candidates(settings: Prosody) -> dict[str, Sequence]:
    cs = settings.svm_cs
    lists = (settings.energy_ranges, cs, settings.mixtures, settings.relevances, cs)
    return {name: sorted(values) for name, values in zip(Choice._fields, lists, strict=True)}


def normalised_scores(
    svm_input: SvmInput, targets: np.ndarray, training: np.ndarray, scored: np.ndarray
) -> np.ndarray:
    """Train on one mask of the clips, and give T-normed scores for another."""
    features, c, standardise = svm_input
    detectors = train_detectors(features[training], targets[training], c, standardise)
    return t_norm(detect(detectors, features[scored]))


def choose_on_held_out(
    front_end: FrontEnd, targets: np.ndarray, training: np.ndarray, held_out: np.ndarray
) -> Choice:
    """The parameters with which detectors from `training` have the lowest EER on `held_out`."""

    def error(svm_input: SvmInput) -> float:
        scores = normalised_scores(svm_input, targets, training, held_out)
        return mean_eer(scores, targets[held_out])

    return choose(front_end, error)


class ProsodicFusion(Classifier):
    """The sum of the baseline's and the supervector's T-normed scores, on clips from `describe`.

    A third of the training speakers choose the parameters; the UBM and the SVMs are then trained
    on all of them.
    """

    def __init__(self, settings: Prosody | None = None) -> None:
        self.settings = settings

    def fit(self, X: Sequence[np.ndarray], y: Any, speakers: Any) -> Self:
        self.classes_, labels = np.unique(list(y), return_inverse=True)
        if len(self.classes_) < 2:
            raise SynrefError("Training needs at least two classes; add clips of another one.")
        settings = self.settings or Prosody()
        targets = labels[:, None] == np.arange(len(self.classes_))
        held_out = three_parts(speakers) == 0
        choice = choose_on_held_out(FrontEnd(X, held_out, settings), targets, ~held_out, held_out)

        front_end = FrontEnd(X, np.ones(len(X), bool), settings)
        self.choice_, self.scaled_ = choice, settings.ubm_scaling
        self.ubm_ = front_end.ubm(choice.energy_range, choice.mixtures)
        self.detectors_ = {}
        for name in SUBSYSTEMS:
            features, c, standardise = front_end.svm_input(name, choice)
            self.detectors_[name] = train_detectors(features, targets, c, standardise)
        return self

    def class_scores(self, X: Sequence[np.ndarray]) -> np.ndarray:
        """Fused scores, `(n_clips, n_classes)`, for two classes as for more."""
        energy_range, relevance = self.choice_.energy_range, self.choice_.relevance
        frames = supervector_frames(X, energy_range)
        features = {
            "baseline": baseline_features(X, energy_range),
            "supervector": supervectors(self.ubm_, frames, relevance, self.scaled_),
        }
        scores = [t_norm(detect(self.detectors_[name], features[name])) for name in SUBSYSTEMS]
        return np.sum(scores, axis=0)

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
