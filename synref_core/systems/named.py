"""The named systems. Each is a way to describe utterances in blocks, and a pipeline over those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from synref_core import defaults
from synref_core.cache import Arrays
from synref_core.corpus.utterance import Utterance, languages_of, map_utterances
from synref_core.defaults import FULL_BLOCKS
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.references.family import prepare
from synref_core.references.voices import Voice, family
from synref_core.settings import Prosody, Section, Whitening
from synref_core.supervectors.fusion import ProsodicFusion, ProsodicVectors
from synref_core.supervectors.prosody import prosody_blocks
from synref_core.systems.encoder import encoder_blocks
from synref_core.systems.enhanced import acoustic_blocks, own_blocks, reference_blocks
from synref_core.systems.kernel import BlockScaler, KernelClassifier, KernelRegressor
from synref_core.systems.normaliser import SpeakerNormaliser
from synref_core.whitening.features import Method, baseline_blocks, corpus_features
from synref_core.whitening.normalise import shipped_prior
from synref_core.whitening.selection import TwoStepSelector
from synref_core.whitening.svm import BalancedSVM


class Setup(Section):
    """The choices that decide a system's features and how it learns. A saved model records them."""

    voices: str | tuple[str, ...] = defaults.VOICES
    warp: defaults.Warp | None = None  # the system's own, if not given
    encoder: str = defaults.ENCODER
    languages: tuple[str, ...] = ()
    normalise: defaults.Normalisation | None = None
    # The papers' parameters, each of which has its default if it is not given.
    alpha: float | None = Field(default=None, ge=0, lt=1)
    shortlist: int | None = Field(default=None, ge=1)
    selected: int | None = Field(default=None, ge=1)
    criterion: Literal["information_gain", "gain_ratio"] | None = None
    svm_c: float | None = Field(default=None, gt=0)
    mixtures: int | None = Field(default=None, ge=1, le=1024)
    relevance: float | None = Field(default=None, gt=0)


_ELSEWHERE = {
    "jobs": "Call `configure(jobs)` first.",
    "out": "Save what is returned.",
    "predictions": "The result has them, as `predictions`.",
    "json": "The result has `to_dict()`.",
    "normalize": "It is spelt `normalise`.",
    "recognizer": "It is spelt `recogniser`.",
}


def no_option(name: str) -> SynrefError:
    return SynrefError(f"There is no option `{name}`. {_ELSEWHERE.get(name, '')}".strip())


def checked_setup(**given: Any) -> Setup:
    try:
        return Setup(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "extra_forbidden":
            raise no_option(str(fault["loc"][0])) from None
        raise SynrefError(f"`{fault['loc'][0]}` is {fault['input']!r}. {fault['msg']}.") from None


@dataclass(frozen=True)
class System:
    """Its pipelines are never fitted: `fit_system` and `cross_validate` make copies."""

    describe: Callable[[pd.DataFrame, Setup], Blocks]
    pipeline: Pipeline
    regression: Pipeline
    uses_references: bool  # and so needs transcripts and voices


def pipeline_for(system: str | Pipeline, setup: Setup, numeric: bool = False) -> Pipeline:
    """A named system's pipeline with the parameters of `setup`, or any other; and normalised."""
    if isinstance(system, str):
        system = clone(SYSTEMS[system].regression if numeric else SYSTEMS[system].pipeline)
        for _, step in system.steps:
            step.set_params(**_parameters(step, setup))
    if setup.normalise is None:
        return system
    return Pipeline(
        [("speakers", SpeakerNormaliser(system[0], setup.normalise)), *system.steps[1:]]
    )


def parameters_of(name: str, numeric: bool) -> set[str]:
    """Those of the papers' parameters that a system has a use for."""
    steps = SYSTEMS[name].regression if numeric else SYSTEMS[name].pipeline
    names = {key for _, step in steps.steps for key in _PARAMETERS.get(type(step), ())}
    return names | {"alpha"} if name == "whitening" else names


# What each step calls the parameters of `Setup`.
_PARAMETERS: dict[type, dict[str, str]] = {
    TwoStepSelector: {"shortlist": "shortlist", "selected": "features", "criterion": "criterion"},
    BalancedSVM: {"svm_c": "c"},
    ProsodicVectors: {"mixtures": "mixtures", "relevance": "relevance"},
    ProsodicFusion: {"mixtures": "mixtures", "relevance": "relevances", "svm_c": "svm_cs"},
}


def _parameters(step: Any, setup: Setup) -> dict[str, Any]:
    names, values = _PARAMETERS.get(type(step), {}), setup.model_dump(exclude_none=True)
    given = {names[key]: value for key, value in values.items() if key in names}
    if given and isinstance(step, ProsodicFusion):  # which chooses among lists
        return {"settings": Prosody.model_validate({key: (one,) for key, one in given.items()})}
    return given


def kernel_pipeline(numeric: bool = False, blocks: Sequence[str] | None = None) -> Pipeline:
    return make_pipeline(BlockScaler(blocks), KernelRegressor() if numeric else KernelClassifier())


def default_method(setup: Setup) -> Method:
    """LB19's settings, with the global covariance that the package ships."""
    whitening, voices = Whitening(), family(setup.voices, setup.languages)
    alpha = whitening.alpha if setup.alpha is None else setup.alpha
    return Method(voices, setup.warp or "waveform", shipped_prior(whitening), alpha)


def whitening_blocks(table: pd.DataFrame, setup: Setup) -> Blocks:
    setup = setup.model_copy(update={"languages": languages_of(table)})
    return corpus_features(table, default_method(setup), FULL_BLOCKS)


def enhanced_blocks(table: pd.DataFrame, setup: Setup, encoder: str = "") -> Blocks:
    """The blocks of `enhanced`, and with an `encoder` those of `neural`."""
    voices = family(setup.voices, languages_of(table))
    prepare(table, voices)
    warp = setup.warp or "frames"
    batch = map_utterances(_enhanced, table, voices, warp, encoder, label="Features")
    return Blocks.from_batch(batch)


def _enhanced(utterance: Utterance, voices: Sequence[Voice], warp: str, encoder: str) -> Arrays:
    blocks = own_blocks(utterance) | reference_blocks(utterance, voices, warp)
    if encoder:
        blocks |= encoder_blocks(utterance, voices, encoder)
    return {name: np.asarray(values, np.float32) for name, values in blocks.items()}


def _acoustic(utterance: Utterance) -> Arrays:
    return {name: np.asarray(one, np.float32) for name, one in acoustic_blocks(utterance).items()}


SYSTEMS = {
    "baseline": System(
        lambda table, _: baseline_blocks(table),
        make_pipeline(Pick("baseline"), TwoStepSelector(), BalancedSVM()),
        make_pipeline(BlockScaler(["baseline"]), KernelRegressor(linear=True)),
        uses_references=False,
    ),
    "whitening": System(
        whitening_blocks,
        make_pipeline(Pick(FULL_BLOCKS), TwoStepSelector(), BalancedSVM()),
        make_pipeline(BlockScaler(FULL_BLOCKS, {"rate": 0.1}), KernelRegressor(linear=True)),
        uses_references=True,
    ),
    "supervector": System(
        lambda table, _: prosody_blocks(table),
        make_pipeline(Pick("streams"), ProsodicFusion()),
        make_pipeline(Pick("streams"), ProsodicVectors(), KernelRegressor(linear=True)),
        uses_references=False,
    ),
    "acoustic": System(
        lambda table, _: Blocks.from_batch(map_utterances(_acoustic, table, label="Features")),
        kernel_pipeline(),
        kernel_pipeline(numeric=True),
        uses_references=False,
    ),
    "enhanced": System(
        enhanced_blocks, kernel_pipeline(), kernel_pipeline(numeric=True), uses_references=True
    ),
    "neural": System(
        lambda table, setup: enhanced_blocks(table, setup, setup.encoder),
        kernel_pipeline(),
        kernel_pipeline(numeric=True),
        uses_references=True,
    ),
}
