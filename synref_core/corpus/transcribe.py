"""Transcripts for speech that has none, from Whisper. It needs the `neural` extra."""

import sys
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from synref_core.cache import Arrays, cached, cached_array
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.languages import base_language, language_name
from synref_core.corpus.pretrained import INSTALL, has_neural_extra, loading, model_key
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.defaults import LANGUAGE, RECOGNISER
from synref_core.errors import SynrefError, UtteranceError
from synref_core.parallel import progress

_WHISPER_CODES = {"nb": "no"}
_SAMPLED = 5  # recordings of each language, in which Whisper listens for another
_UNLIKELY = 0.01  # its mean probability for English


def lacks_text(table: pd.DataFrame) -> pd.Series:
    return (table["text"].str.strip() == "") & table["words"].isna()


def transcribe(table: pd.DataFrame, model: str = RECOGNISER) -> pd.DataFrame:
    """Fill in `text` where a row has none, and mark those rows in the column `recognised`.

    `model` is a Whisper model's name on the hub, or its folder. Each row is heard in its language.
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
    recordings = utterances(wanted)
    for language in sorted({one.language for one in recordings}):
        _require_language([one for one in recordings if one.language == language], model)
    print(
        f"No transcript for {len(wanted)} of {len(table)} utterances: "
        f"their text is recognised by {model}, and may be wrong.",
        file=sys.stderr,
    )
    # One process, since each worker would hold its own copy of the model.
    for row, utterance in zip(wanted.index, progress(recordings, "Recognising"), strict=True):
        with suppress(UtteranceError):
            table.loc[row, ["text", "recognised"]] = recognise(utterance, model), True
    return table


def recognise(utterance: Utterance, model: str) -> str:
    key = utterance.audio_key(), model_key(model), utterance.language
    return str(cached_array("recognised", key, lambda: np.array(_decode(utterance, model))))


def _require_language(recordings: list[Utterance], model: str) -> None:
    """Whisper translates speech in another language into fluent text that nobody said."""
    declared, heard = recordings[0].language, []
    for one in recordings[:: -(-len(recordings) // _SAMPLED)]:
        with suppress(UtteranceError):
            key = one.audio_key(), model_key(model)
            odds = cached("heard language", key, partial(_language_odds, one, model))
            heard.append(pd.Series(odds["probabilities"], odds["languages"]))
    if not heard:
        return
    mean = pd.DataFrame(heard).mean()
    if _whisper_code(declared) not in mean:
        only = f" It knows English only; {RECOGNISER} knows more." * (len(mean) == 1)
        name = language_name(declared)
        raise SynrefError(f"The recogniser {model} does not know {name}, so give the text.{only}")
    # Only the default is doubted: on short clips Whisper confuses other languages with their kin.
    if declared == LANGUAGE and mean[LANGUAGE] < _UNLIKELY:
        raise SynrefError(
            f"The speech in {recordings[0].id} sounds like {language_name(str(mean.idxmax()))}, "
            "not English. Name its language with --language, or give the text."
        )


def _language_odds(utterance: Utterance, model: str) -> Arrays:
    samples = utterance.audio()
    processor, network = _load(model)
    config = network.generation_config
    if not getattr(config, "is_multilingual", False):
        return {"languages": np.array(["en"]), "probabilities": np.ones(1)}
    inputs = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    start = inputs.new_tensor([[config.decoder_start_token_id]]).long()
    logits = network(inputs, decoder_input_ids=start).logits[0, -1]
    return {
        "languages": np.array([token.strip("<|>") for token in config.lang_to_id]),
        "probabilities": logits[list(config.lang_to_id.values())].softmax(0).numpy(),
    }


def _whisper_code(language: str) -> str:
    return _WHISPER_CODES.get(language, base_language(language))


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
    task = {"language": _whisper_code(utterance.language), "task": "transcribe"}
    tokens = network.generate(**inputs, **task if multilingual else {}, return_timestamps=long)
    text = processor.batch_decode(tokens, skip_special_tokens=True)[0]
    return " ".join(text.split())


@cache
def _load(model: str) -> tuple[Any, Any]:
    with loading(model, "recogniser") as load:
        import transformers

        if load(transformers.AutoConfig).model_type != "whisper":
            raise ValueError("it is not a Whisper model")
        network = load(transformers.WhisperForConditionalGeneration)
        return load(transformers.WhisperProcessor), network.float().requires_grad_(False)
