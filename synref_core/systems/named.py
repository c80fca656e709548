"""The named systems. Each is a way to describe utterances in blocks, and a pipeline over those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline

from synref_core import defaults
from synref_core.cache import Arrays
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.defaults import FULL_BLOCKS
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.references.family import prepare
from synref_core.references.voices import Voice, family
from synref_core.settings import Section, Whitening
from synref_core.supervectors.fusion import ProsodicFusion
from synref_core.supervectors.prosody import prosody_blocks
from synref_core.systems.encoder import encoder_blocks
from synref_core.systems.enhanced import own_blocks, reference_blocks
from synref_core.systems.kernel import BlockScaler, KernelClassifier
from synref_core.whitening.features import Method, baseline_blocks, corpus_features
from synref_core.whitening.normalise import shipped_prior
from synref_core.whitening.selection import TwoStepSelector
from synref_core.whitening.svm import BalancedSVM


class Setup(Section):
    """The choices that decide a system's features. A saved model records them."""

    voices: str | tuple[str, ...] = defaults.VOICES
    warp: defaults.Warp | None = None  # the system's own, if not given
    encoder: str = defaults.ENCODER


@dataclass(frozen=True)
class System:
    describe: Callable[[pd.DataFrame, Setup], Blocks]
    pipeline: Pipeline  # never fitted: `fit_system` and `cross_validate` make copies
    uses_references: bool  # and so needs transcripts and voices


def default_method(setup: Setup) -> Method:
    """LB19's settings, with the global covariance that the package ships."""
    whitening = Whitening()
    warp = setup.warp or "waveform"
    return Method(family(setup.voices), warp, shipped_prior(whitening), whitening.alpha)


def enhanced_blocks(table: pd.DataFrame, setup: Setup, encoder: str = "") -> Blocks:
    """The blocks of `enhanced`, and with an `encoder` those of `neural`."""
    voices = family(setup.voices)
    prepare(table, voices)
    warp = setup.warp or "frames"
    batch = map_utterances(_enhanced, table, voices, warp, encoder, label="Features")
    return Blocks.from_batch(batch)


def _enhanced(utterance: Utterance, voices: Sequence[Voice], warp: str, encoder: str) -> Arrays:
    blocks = own_blocks(utterance) | reference_blocks(utterance, voices, warp)
    if encoder:
        blocks |= encoder_blocks(utterance, voices, encoder)
    return {name: np.asarray(values, np.float32) for name, values in blocks.items()}


SYSTEMS = {
    "baseline": System(
        lambda table, _: baseline_blocks(table),
        make_pipeline(Pick("baseline"), TwoStepSelector(), BalancedSVM()),
        uses_references=False,
    ),
    "whitening": System(
        lambda table, setup: corpus_features(table, default_method(setup), FULL_BLOCKS),
        make_pipeline(Pick(FULL_BLOCKS), TwoStepSelector(), BalancedSVM()),
        uses_references=True,
    ),
    "supervector": System(
        lambda table, _: prosody_blocks(table),
        make_pipeline(Pick("streams"), ProsodicFusion()),
        uses_references=False,
    ),
    "enhanced": System(
        enhanced_blocks, make_pipeline(BlockScaler(), KernelClassifier()), uses_references=True
    ),
    "neural": System(
        lambda table, setup: enhanced_blocks(table, setup, setup.encoder),
        make_pipeline(BlockScaler(), KernelClassifier()),
        uses_references=True,
    ),
}
