"""flite's voices, through its library, since its command line gives no word times."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_float, c_int, c_short, c_void_p
from functools import cache

import numpy as np

from synref_core.errors import MissingVoiceError, SynrefError
from synref_core.fingerprint import digest
from synref_core.references.voices.engine import PREFIX, Sentence, Spoken, Voice

_METHODS = {"awb": "CLUSTERGEN", "rms": "CLUSTERGEN", "slt": "CLUSTERGEN", "kal16": "diphone"}
_START = b"R:SylStructure.daughter1.daughter1.R:Segment.p.end"
_END = b"R:SylStructure.daughtern.daughtern.R:Segment.end"


class _Wave(ctypes.Structure):
    _fields_ = (
        ("type", c_char_p),
        ("rate", c_int),
        ("n_samples", c_int),
        ("channels", c_int),
        ("samples", POINTER(c_short)),
    )


_SIGNATURES = {
    "flite_synth_text": (c_void_p, [c_char_p, c_void_p]),
    "utt_relation": (c_void_p, [c_void_p, c_char_p]),
    "relation_head": (c_void_p, [c_void_p]),
    "item_next": (c_void_p, [c_void_p]),
    "item_daughter": (c_void_p, [c_void_p]),
    "ffeature_float": (c_float, [c_void_p, c_char_p]),
    "utt_wave": (POINTER(_Wave), [c_void_p]),
    "delete_utterance": (None, [c_void_p]),
}


class Flite(Voice):
    engine = "flite"

    @property
    def method(self) -> str:
        return _METHODS[self.name]

    @property
    def version(self) -> str:
        if self.name not in _METHODS:
            raise SynrefError(f"flite has no voice {self.name}; it has {', '.join(_METHODS)}.")
        return _fingerprint(self)

    def say(self, sentences: Sequence[Sentence]) -> list[Spoken]:
        return [self._say(sentence) for sentence in sentences]

    def _say(self, sentence: Sentence) -> Spoken:
        flite, voice = _flite(), _voice(self.name)
        ctypes.CDLL(None).srand(1)  # CLUSTERGEN draws its noise from the C library
        utterance = flite.flite_synth_text(" ".join(sentence).encode("ascii"), voice)
        try:
            tokens = _items(flite.relation_head(flite.utt_relation(utterance, b"Token")))
            parts = [
                (number, flite.ffeature_float(word, _START), flite.ffeature_float(word, _END))
                for number, token in enumerate(tokens)
                for word in _items(flite.item_daughter(token))
            ]
            times = self.token_times(sentence, parts)
            wave = flite.utt_wave(utterance).contents
            samples = np.ctypeslib.as_array(wave.samples, (wave.n_samples,)) / np.float32(32768)
            return Spoken(samples, wave.rate, times)
        finally:
            flite.delete_utterance(utterance)


def _items(item: int | None) -> list[int]:
    items = []
    while item:
        items.append(item)
        item = _flite().item_next(item)
    return items


@cache
def _fingerprint(voice: Flite) -> str:
    """The library states no version, and its releases sound different: so hear it."""
    return digest(voice.say([("version",)])[0].samples)


def _library(name: str) -> ctypes.CDLL:
    for pattern in (PREFIX / "lib/lib{}.so.1", PREFIX / "lib/lib{}.1.dylib", "lib{}.so.1"):
        try:
            return ctypes.CDLL(str(pattern).format(name), ctypes.RTLD_GLOBAL)
        except OSError:
            continue
    raise MissingVoiceError(
        f"flite's library lib{name} is not installed. Run `make setup`, or install flite from "
        "conda-forge or, on Debian or Ubuntu, with: apt-get install flite.",
        ("flite",),
    )


@cache
def _flite() -> ctypes.CDLL:
    flite = _library("flite")
    _library("flite_usenglish")
    _library("flite_cmulex")
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(flite, name)
        function.restype, function.argtypes = result, arguments
    flite.flite_init()
    return flite


@cache
def _voice(name: str) -> int:
    register = getattr(_library(f"flite_cmu_us_{name}"), f"register_cmu_us_{name}")
    register.restype, register.argtypes = c_void_p, [c_char_p]
    return register(None)
