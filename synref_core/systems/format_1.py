"""What models of format 1 need in order to predict as they did when they were saved."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synref_core.cache import Arrays
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.silence import SHORTEST
from synref_core.corpus.utterance import Utterance, languages_of, map_utterances
from synref_core.evaluation.blocks import Blocks
from synref_core.references.family import prepare
from synref_core.systems.named import SYSTEMS, Setup, default_method
from synref_core.whitening import smile
from synref_core.whitening.contours import contrast_contours
from synref_core.whitening.features import Method, baseline_features, summarise
from synref_core.whitening.normalise import Normaliser, bridge_unvoiced, observed_values


def with_limits(arrays: Arrays) -> Arrays:
    """They did not record their features' ranges, so none is held within one."""
    unlimited = np.array([[-np.inf], [np.inf]])
    return dict.fromkeys(("limits", "baseline_limits", "supervector_limits"), unlimited) | arrays


def describe(system: str, table: pd.DataFrame, setup: Setup) -> Blocks:
    """They were trained on uncut audio, so a clip with next to no digital silence stays uncut."""
    clips = map_utterances(_hardly_silent, table, label="Reading audio")
    whole = clips.table["id"][np.array(clips.values, bool)]
    table = table.assign(keep_silence=table["id"].isin(whole))
    if system != "whitening":
        return SYSTEMS[system].describe(table, setup)
    method = default_method(setup.model_copy(update={"languages": languages_of(table)}))
    prepare(table, method.voices)
    return Blocks.from_batch(map_utterances(_whitening, table, method, label="References"))


def _hardly_silent(utterance: Utterance) -> bool:
    length = len(replace(utterance, keep_silence=True).audio()) / SAMPLE_RATE
    return np.diff([0, *utterance.sounding().ravel(), length])[::2].max() < SHORTEST


def _whitening(utterance: Utterance, method: Method) -> Arrays:
    """Whole windows were whitened, and then zeroed and cut as if their components were frames."""
    contrast = contrast_contours(utterance, method.voices, method.warp)
    signals = np.stack([bridge_unvoiced(one) for one in (contrast.recording, *contrast.references)])
    n_frames = signals.shape[1]
    filled = np.pad(signals, ((0, 0), (0, -n_frames % method.prior.shape[-1]), (0, 0)), "edge")
    whitened = Normaliser(filled[0], filled[1:], method.prior, method.alpha).whitening()[:n_frames]
    aligned = smile.functionals(np.where(observed_values(contrast.recording), whitened, 0))
    rate = summarise(contrast, method, ["rate"])["rate"]
    return {"whitening": aligned, "rate": rate, "baseline": baseline_features(utterance)}
