"""LM09's two subsystems, and the choice on development data of what the paper leaves open."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from synref_core.features.prosody import baseline_features, supervector_frames
from synref_core.features.supervector import Mixture, supervectors, train_ubm
from synref_core.settings.prosody import Prosody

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
