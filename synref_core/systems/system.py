"""What every system has in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from synref_core import defaults
from synref_core.corpus.utterance import Batch
from synref_core.settings.section import Section


class Setup(Section):
    """The choices that decide a system's features. A saved model records them."""

    voices: str | tuple[str, ...] = defaults.VOICES
    warp: defaults.Warp | None = None  # the system's own, if not given
    encoder: str = defaults.ENCODER


class Classifier(Protocol):
    """Learns from the values that its system's `describe` gives, one for each utterance."""

    classes_: np.ndarray

    def fit(self, X: Sequence[Any], y: Any, speakers: Any) -> Self: ...

    def decision_function(self, X: Sequence[Any]) -> np.ndarray:
        """Scores of shape `(n_utterances, n_classes)`; the highest wins."""

    def to_arrays(self) -> dict[str, np.ndarray]: ...

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self: ...


@dataclass(frozen=True)
class System:
    describe: Callable[[pd.DataFrame, Setup], Batch]
    classifier: type[Classifier]
    uses_references: bool  # and so needs transcripts and voices
