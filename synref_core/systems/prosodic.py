"""The `supervector` system: LM09's fusion as a classifier. It needs no transcript and no voices."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from synref_core.corpus.utterance import Utterance
from synref_core.errors import SynrefError
from synref_core.evaluation.detection import mean_eer, t_norm
from synref_core.evaluation.thirds import deal
from synref_core.features.prosody import (
    baseline_features,
    prosody_track,
    supervector_frames,
    voiced_streams,
)
from synref_core.features.supervector import Mixture, supervectors
from synref_core.settings.prosody import Prosody
from synref_core.systems.detectors import Detectors, detect, train_detectors
from synref_core.systems.prosodic_search import SUBSYSTEMS, Choice, FrontEnd, SvmInput, choose


def describe(utterance: Utterance) -> np.ndarray:
    """Energy, log pitch and their deltas in the voiced frames, `(n_frames, 4)`."""
    return voiced_streams(prosody_track(utterance))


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


class ProsodicFusion(ClassifierMixin, BaseEstimator):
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
        held_out = deal(speakers) == 0
        choice = choose_on_held_out(FrontEnd(X, held_out, settings), targets, ~held_out, held_out)

        front_end = FrontEnd(X, np.ones(len(X), bool), settings)
        self.choice_, self.scaled_ = choice, settings.ubm_scaling
        self.ubm_ = front_end.ubm(choice.energy_range, choice.mixtures)
        self.detectors_ = {}
        for name in SUBSYSTEMS:
            features, c, standardise = front_end.svm_input(name, choice)
            self.detectors_[name] = train_detectors(features, targets, c, standardise)
        return self

    def decision_function(self, X: Sequence[np.ndarray]) -> np.ndarray:
        """Fused scores, `(n_clips, n_classes)`, for two classes as for more."""
        energy_range, relevance = self.choice_.energy_range, self.choice_.relevance
        frames = supervector_frames(X, energy_range)
        features = {
            "baseline": baseline_features(X, energy_range),
            "supervector": supervectors(self.ubm_, frames, relevance, self.scaled_),
        }
        scores = [t_norm(detect(self.detectors_[name], features[name])) for name in SUBSYSTEMS]
        return np.sum(scores, axis=0)

    def predict(self, X: Sequence[np.ndarray]) -> np.ndarray:
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """All that prediction needs, as arrays that `numpy.savez` stores without pickling."""
        values = {"classes": self.classes_, "scaled": self.scaled_}
        for name, (weights, limits) in self.detectors_.items():
            values |= {name: weights, f"{name}_limits": limits}
        values |= self.choice_._asdict() | self.ubm_._asdict()
        return {name: np.asarray(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        model = cls()
        model.classes_, model.scaled_ = arrays["classes"], bool(arrays["scaled"])
        model.choice_ = Choice._make(arrays[name].item() for name in Choice._fields)
        model.ubm_ = Mixture._make(arrays[name] for name in Mixture._fields)
        model.detectors_ = {
            name: Detectors(arrays[name], arrays[f"{name}_limits"]) for name in SUBSYSTEMS
        }
        return model
