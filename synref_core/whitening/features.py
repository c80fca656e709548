"""LB19's blocks of features for each utterance, through the cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.defaults import BLOCK_NAMES, SCHEMES
from synref_core.evaluation.blocks import Blocks
from synref_core.references.family import prepare
from synref_core.references.voices import Voice
from synref_core.whitening import smile
from synref_core.whitening.contours import (
    Contrast,
    contrast_contours,
    contrast_key,
    recording_contours,
    recording_key,
)
from synref_core.whitening.normalise import normalise


@dataclass(frozen=True)
class Method:
    """All that decides the features which use references."""

    voices: tuple[Voice, ...]
    warp: str
    prior: np.ndarray  # the global covariance
    alpha: float


def baseline_features(utterance: Utterance) -> np.ndarray:
    """The 6,373 ComParE features of the recording as it is."""
    return cache.cached_array(
        "baseline",
        recording_key(utterance),
        lambda: smile.functionals(recording_contours(utterance)),
    )


def utterance_features(utterance: Utterance, method: Method, blocks: Sequence[str]) -> cache.Arrays:
    """Return a vector for each named block: 78 values for `rate`, and 6,373 for the others."""
    contrasted = [block for block in blocks if block != "baseline"]
    features = cache.cached(
        "contrasted",
        (
            contrast_key(utterance, method.voices, method.warp),
            method.prior,
            method.alpha,
            contrasted,
        ),
        lambda: summarise(
            contrast_contours(utterance, method.voices, method.warp), method, contrasted
        ),
    )
    if "baseline" in blocks:
        features["baseline"] = baseline_features(utterance)
    return features


def summarise(contrast: Contrast, method: Method, blocks: Sequence[str]) -> cache.Arrays:
    schemes = [block for block in blocks if block in SCHEMES]
    normalised = normalise(
        contrast.recording, contrast.references, method.prior, method.alpha, schemes
    )
    features = {scheme: smile.functionals(values) for scheme, values in normalised.items()}
    if "rate" in blocks:
        features["rate"] = smile.rate_functionals(contrast.rate[np.isfinite(contrast.rate)])
    return features


def corpus_features(
    table: pd.DataFrame, method: Method, blocks: Sequence[str] = BLOCK_NAMES
) -> Blocks:
    prepare(table, method.voices)
    batch = map_utterances(utterance_features, table, method, blocks, label="References")
    return Blocks.from_batch(batch)


def custom_features(table: pd.DataFrame, method: Method, **schemes: Callable) -> Blocks:
    """A block of functionals for each `scheme(recording, references)` that gives contours."""
    prepare(table, method.voices)
    return Blocks.from_batch(map_utterances(_custom, table, method, schemes, label="Normalising"))


def _custom(utterance: Utterance, method: Method, schemes: dict[str, Callable]) -> cache.Arrays:
    contrast = contrast_contours(utterance, method.voices, method.warp)
    return {
        name: smile.functionals(scheme(contrast.recording, contrast.references))
        for name, scheme in schemes.items()
    }


def baseline_blocks(table: pd.DataFrame) -> Blocks:
    """The one block that needs no transcript."""
    batch = map_utterances(baseline_features, table, label="Features")
    return Blocks(batch.table, {"baseline": batch.values}, batch.excluded)


def feature_names(block: str) -> list[str]:
    names = smile.rate_functional_names() if block == "rate" else smile.functional_names()
    return [f"{block}:{name}" for name in names]
