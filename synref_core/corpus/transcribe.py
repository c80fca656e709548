"""Transcripts for speech that has none, from Whisper. It needs the `neural` extra."""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from synref_core.cache import cached_array
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.pretrained import INSTALL, has_neural_extra, loading, model_key
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.defaults import RECOGNISER
from synref_core.errors import SynrefError, UtteranceError


def lacks_text(table: pd.DataFrame) -> pd.Series:
    return (table["text"].str.strip() == "") & table["words"].isna()


def transcribe(table: pd.DataFrame, model: str = RECOGNISER) -> pd.DataFrame:
    """Fill in `text` where a row has none, and mark those rows in the column `recognised`.

    `model` is a Whisper model's name on the hub, or its folder. Speech is taken for English.
    A row whose audio cannot be read stays as it is, for the next stage to report.
    """
    table = table.reset_index(drop=True).assign(
        recognised=lambda rows: rows.get("recognised", False)
    )
    wanted = table[lacks_text(table)]
    if wanted.empty:
        return table
    if not has_neural_extra():
        raise SynrefError(f"{wanted['id'].iloc[0]} has no transcript. Give one, or {INSTALL}.")
    print(
        f"No transcript for {len(wanted)} of {len(table)} utterances: "
        f"their text is recognised by {model}, and may be wrong.",
        file=sys.stderr,
    )
    # One process, since each worker would hold its own copy of the model.
    progress = tqdm(utterances(wanted), "Recognising", leave=False, delay=1, mininterval=1)
    for row, utterance in zip(wanted.index, progress, strict=True):
        with suppress(UtteranceError):
            table.loc[row, ["text", "recognised"]] = recognise(utterance, model), True
    return table


def recognise(utterance: Utterance, model: str) -> str:
    key = utterance.audio_key(), model_key(model)
    return str(cached_array("recognised", key, lambda: np.array(_decode(utterance, model))))


def _decode(utterance: Utterance, model: str) -> str:
    samples = utterance.audio()
    processor, network = _load(model)
    # Past 30 s, Whisper moves its window on by the timestamps that it predicts.
    long = len(samples) > processor.feature_extractor.n_samples
    inputs = processor(
        samples,
        sampling_rate=SAMPLE_RATE,
        truncation=False,
        padding="longest" if long else "max_length",
        return_attention_mask=True,
        return_tensors="pt",
    )
    multilingual = getattr(network.generation_config, "is_multilingual", False)
    english = {"language": "en", "task": "transcribe"} if multilingual else {}
    tokens = network.generate(**inputs, **english, return_timestamps=long)
    text = processor.batch_decode(tokens, skip_special_tokens=True)[0]
    return " ".join(text.split())


@cache
def _load(model: str) -> tuple[Any, Any]:
    with loading(model, "recogniser") as load:
        import transformers

        if load(transformers.AutoConfig).model_type != "whisper":
            raise ValueError("it is not a Whisper model")
        network = load(transformers.WhisperForConditionalGeneration)
        return load(transformers.WhisperProcessor), network.float()
