"""Features from a frozen speech encoder. They need the `neural` extra."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from synref_core.cache import Arrays, cached_array
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.pretrained import loading, model_key
from synref_core.corpus.utterance import Utterance
from synref_core.features.enhanced import in_a_room, typical
from synref_core.reference.family import sentence_of
from synref_core.reference.speech import speak
from synref_core.reference.voices import Voice

_LONGEST = 30 * SAMPLE_RATE  # Whisper knows no later position


def encoder_blocks(utterance: Utterance, voices: Sequence[Voice], encoder: str) -> Arrays:
    """The recording's two blocks, and what the voices lead us to expect of them."""
    words = sentence_of(utterance)

    def blocks(key: tuple, audio: Callable[[], np.ndarray]) -> Arrays:
        pooled = cached_array(
            "encoder", (*key, model_key(encoder)), lambda: _pool(audio(), encoder)
        )
        return {"encoder": pooled[:, 0].ravel(), "encoder_spread": pooled[:, 1].ravel()}

    def of_voice(voice: Voice) -> Arrays:
        return blocks((voice.id, voice.version, words), lambda: in_a_room(speak(voice, words)))

    return blocks((utterance.audio_key(),), utterance.audio) | typical(list(map(of_voice, voices)))


def _pool(samples: np.ndarray, encoder: str) -> np.ndarray:
    """Return `(n_layers, 2, width)`: the mean and standard deviation over time of some layers.

    They are the layers from a third to two thirds of the way up. Higher ones turn toward words.
    """
    pieces = np.array_split(samples, -(-len(samples) // _LONGEST))
    states = np.concatenate([_load(encoder)(piece) for piece in pieces], axis=1)
    return np.stack([states.mean(axis=1), states.std(axis=1)], axis=1)


@cache
def _load(name: str) -> Callable[[np.ndarray], np.ndarray]:
    with loading(name, "encoder") as transformers:
        import torch

        extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
        model = transformers.AutoModel.from_pretrained(name).float()
        depth = model.config.num_hidden_layers
        states = _whisper_states if model.config.model_type == "whisper" else _waveform_states
        network = model.encoder if model.config.model_type == "whisper" else model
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
