"""Features from a frozen speech encoder. They need the `neural` extra."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from synref_core.cache import Arrays, cached_array
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.pretrained import loading, model_key
from synref_core.corpus.utterance import Utterance
from synref_core.references.family import sentence_of
from synref_core.references.speech import speak
from synref_core.references.voices import Sentence, Voice, in_language
from synref_core.systems.enhanced import in_a_room, typical

_LONGEST = 30 * SAMPLE_RATE  # Whisper knows no later position


def encoder_blocks(utterance: Utterance, voices: Sequence[Voice], encoder: str) -> Arrays:
    """The recording's two blocks, and what the voices lead us to expect of them."""
    own = _blocks((utterance.audio_key(),), utterance.audio, encoder)
    return own | _expected(in_language(voices, utterance.language), sentence_of(utterance), encoder)


@lru_cache(maxsize=256)
def _expected(voices: tuple[Voice, ...], words: Sentence, encoder: str) -> Arrays:
    def of_voice(voice: Voice) -> Arrays:
        key = voice.id, voice.version, words
        return _blocks(key, lambda: in_a_room(speak(voice, words)), encoder)

    return typical([of_voice(voice) for voice in voices])


def _blocks(key: tuple, audio: Callable[[], np.ndarray], encoder: str) -> Arrays:
    pooled = cached_array("encoder", (*key, model_key(encoder)), lambda: _pool(audio(), encoder))
    return {"encoder": pooled[:, 0].ravel(), "encoder_spread": pooled[:, 1].ravel()}


def _pool(samples: np.ndarray, encoder: str) -> np.ndarray:
    """Return `(n_layers, 2, width)`: the mean and standard deviation over time of some layers.

    They are the layers from a third to two thirds of the way up. Higher ones turn toward words.
    """
    pieces = np.array_split(samples, -(-len(samples) // _LONGEST))
    states = np.concatenate([_load(encoder)(piece) for piece in pieces], axis=1)
    return np.stack([states.mean(axis=1), states.std(axis=1)], axis=1)


@cache
def _load(name: str) -> Callable[[np.ndarray], np.ndarray]:
    with loading(name, "encoder") as load:
        import torch
        import transformers

        config = load(transformers.AutoConfig)
        extractor = load(transformers.AutoFeatureExtractor)
        depth, whisper = config.num_hidden_layers, config.model_type == "whisper"
        if whisper:  # the layers that never run are two thirds of its memory
            config.update({"encoder_layers": 2 * depth // 3, "decoder_layers": 0})
        model = load(transformers.AutoModel, config=config).float()
        network, states = (model.encoder, _whisper_states) if whisper else (model, _waveform_states)
    torch.set_num_threads(1)  # the workers already fill the cores

    @torch.inference_mode()
    def encode(samples: np.ndarray) -> np.ndarray:
        inputs = extractor(samples, sampling_rate=SAMPLE_RATE, padding=False, return_tensors="pt")
        layers = islice(states(network, inputs), depth // 3, 2 * depth // 3 + 1)
        return torch.cat(list(layers)).numpy()

    return encode


def _whisper_states(encoder: Any, inputs: Any) -> Iterator[Any]:
    """Whisper's own forward pass insists on 30 s, most of which would be padding."""
    from torch.nn.functional import gelu

    state = gelu(encoder.conv2(gelu(encoder.conv1(inputs["input_features"])))).transpose(1, 2)
    state = state + encoder.embed_positions.weight[: state.shape[1]]
    yield state
    for layer in encoder.layers:
        state = layer(state, None)
        yield state


def _waveform_states(model: Any, inputs: Any) -> Iterator[Any]:
    """wav2vec 2.0, HuBERT, WavLM and their like."""
    yield from model(**inputs, output_hidden_states=True).hidden_states
