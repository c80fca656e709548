"""Piper's neural voices, downloaded on first use and run without randomness."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from synref_core.cache import file_digest, versions
from synref_core.corpus.audio import SAMPLE_RATE, resample
from synref_core.corpus.languages import known_language
from synref_core.defaults import LANGUAGE
from synref_core.errors import MissingVoiceError, SynrefError
from synref_core.paths import data_folder
from synref_core.references.aligner import word_times
from synref_core.references.by_synthesis import align_to_rendering
from synref_core.references.voices.engine import Sentence, Spoken, Voice, add_floor
from synref_core.references.voices.espeak import template_voice
from synref_core.references.warp import word_spans

_REPOSITORY = "rhasspy/piper-voices"
_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-\w+")  # language, speaker and quality
_SUFFIXES = (".onnx", ".onnx.json")
_CHECKSUMS = {
    "en_US-ljspeech-medium": {
        ".onnx": "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        ".onnx.json": "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    },
    "en_US-john-medium": {
        ".onnx": "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        ".onnx.json": "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
    },
}


class Piper(Voice):
    """Any voice of Piper's collection, by its name there. Those in `_CHECKSUMS` were checked."""

    engine = "piper"

    @property
    def language(self) -> str:
        if not _NAME.fullmatch(self.name):
            raise SynrefError(
                f"No Piper voice {self.name}. A name is such as {next(iter(_CHECKSUMS))}."
            )
        return known_language(self.name.partition("-")[0])

    @property
    def method(self) -> str:
        return "neural"

    @property
    def version(self) -> str:
        timer = "pocketsphinx" if self.language == LANGUAGE else "praat-parselmouth"
        files = {suffix: model_file(self.name, suffix) for suffix in _SUFFIXES}
        checksums = _CHECKSUMS.get(self.name) or {s: file_digest(f) for s, f in files.items()}
        return repr((checksums, versions("piper-tts", "onnxruntime", timer)))

    def say(self, sentences: Sequence[Sentence]) -> list[Spoken]:
        audio = [self._say(sentence) for sentence in sentences]
        # Piper runs words together ("in the"), so they are timed as a recording's are.
        if self.language == LANGUAGE:
            times = list(map(word_times, map(add_floor, audio), sentences))
        else:
            templates = template_voice(self.language).say(sentences)
            times = list(map(_times_from, templates, map(add_floor, audio)))
        return [
            Spoken(samples, SAMPLE_RATE, one) for samples, one in zip(audio, times, strict=True)
        ]

    def _say(self, sentence: Sentence) -> np.ndarray:
        from piper import SynthesisConfig

        model = _model(self.name)
        steady = SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False)
        chunks = model.synthesize(" ".join(sentence) + ".", steady)
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        return np.pad(resample(samples, model.config.sample_rate), SAMPLE_RATE // 10)


def _times_from(template: Spoken, samples: np.ndarray) -> np.ndarray:
    rendering = resample(template.samples, template.rate)
    return align_to_rendering(samples, rendering, word_spans(template.times)).times


@cache
def model_file(name: str, suffix: str) -> Path:
    """Find a voice's file in the data folder or the hub's cache, or else download it."""
    from huggingface_hub import hf_hub_download

    remote = f"{name.partition('_')[0]}/{name.replace('-', '/')}/{name}{suffix}"
    by_hand = data_folder() / "piper" / f"{name}{suffix}"
    if by_hand.is_file():
        return by_hand
    try:
        # Given a commit, this asks the hub only for a file that is not in the cache.
        return Path(hf_hub_download(_REPOSITORY, remote, revision=_REVISION))
    except Exception as error:  # the hub's client has no one type for a failed download
        raise MissingVoiceError(
            f"Could not download the voice piper:{name} ({type(error).__name__}). Put {name}.onnx "
            f"and {name}.onnx.json from https://huggingface.co/{_REPOSITORY} in {by_hand.parent}."
        ) from error


@cache
def _model(name: str) -> Any:
    import onnxruntime
    from piper import PiperConfig, PiperVoice

    model, config = files = [model_file(name, suffix) for suffix in _SUFFIXES]
    for path, checksum in zip(files, _CHECKSUMS.get(name, {}).values(), strict=False):
        if file_digest(path) != checksum:
            raise SynrefError(f"{path} has the wrong checksum. Delete it to download it again.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the workers already fill the cores
    options.enable_cpu_mem_arena = False  # it would keep the longest sentence's memory for good
    return PiperVoice(
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]),
        PiperConfig.from_dict(json.loads(config.read_bytes())),
    )
