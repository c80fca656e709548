"""The INTERSPEECH 2013 ComParE set from openSMILE, in two halves: contours, then functionals.

The halves are separate so that contours can be normalised in between. Both include openSMILE's
installed configuration files; none of their text is copied.
"""

import ctypes
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import opensmile
from opensmile.core.lib import OpenSMILE, smileapi

from synref_core.corpus.audio import to_pcm
from synref_core.errors import SynrefError, UtteranceError
from synref_core.whitening import smile_config

N_DESCRIPTORS = 65
F0, LOUDNESS, RMS_ENERGY = 0, 6, 8
ZERO_WHEN_UNVOICED = [0, 2, 3, 4]  # F0, both jitters and shimmer
MIN_FRAMES = 12

# openSMILE's three levels of contours: their columns, and how many of our last frames stock
# openSMILE leaves out of its functionals. Levels from 60 ms windows end four frames early (we
# repeat their last frame), and it summarises before its smoothers have given their last frames.
# In a few clips its pitch smoother holds back more; ours is the same for every signal.
_LEVELS = {
    "is13_lld_nzsmo": (slice(0, 6), 6),
    "is13_lldA_smo": (slice(6, 10), 5),
    "is13_lldB_smo": (slice(10, 65), 1),
}
_INPUTS = {**_LEVELS, "is13_lld_f0_nzsmo": (slice(0, 1), 6)}
_FUNCTIONALS = [f"is13_functionals{part}" for part in ("A", "B", "Nz", "F0", "LLD", "Delta")]
_RATE_FUNCTIONALS = ["is13_functionalsNz"]
# Seconds from the start of a frame to the centre of each descriptor's window.
WINDOW_CENTRES = np.where(np.isin(np.arange(N_DESCRIPTORS), [0, 1, 2, 3, 4, 5, 9]), 0.03, 0.01)


def contours(samples: np.ndarray) -> np.ndarray:
    """Return the low-level descriptors of 16 kHz audio, shape `(n_frames, 65)`, every 10 ms."""
    with _session(_contours_config()) as smile:
        sinks = [_collect(smile, level) for level in _LEVELS]
        smile.external_audio_source_write_data("extsource", to_pcm(samples).tobytes())
        smile.external_audio_source_set_eoi("extsource")
        smile.run()
    n_frames = len(sinks[-1])
    if n_frames < MIN_FRAMES:
        raise UtteranceError("features", "the audio is too short for openSMILE")
    levels = [np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1) for rows in sinks]
    return np.hstack([np.pad(x, ((0, n_frames - len(x)), (0, 0)), "edge") for x in levels])


def functionals(values: np.ndarray) -> np.ndarray:
    """Summarise `(n_frames, 65)` contours, as extracted or changed, by the 6,373 functionals."""
    inputs = {level: values[:-unseen, columns] for level, (columns, unseen) in _INPUTS.items()}
    return _summarise(_functionals_config(), inputs, _FUNCTIONALS)


def rate_functionals(rate: np.ndarray) -> np.ndarray:
    """The 39 functionals that ComParE gives F0, on a `(n_frames,)` contour and on its delta."""
    rate = np.pad(rate, (0, max(0, MIN_FRAMES - len(rate))), "edge")
    return _summarise(_rate_config(), dict.fromkeys(_INPUTS, rate[:, None]), _RATE_FUNCTIONALS)


@cache
def descriptor_names() -> list[str]:
    return _element_names(_contours_config(), list(_LEVELS))


@cache
def functional_names() -> list[str]:
    names = _element_names(_functionals_config(), _FUNCTIONALS)
    return [re.sub(r"(\[\d+\])_de", r"_de\1", name) for name in names]  # as openSMILE spells them


@cache
def rate_functional_names() -> list[str]:
    return _element_names(_rate_config(), _RATE_FUNCTIONALS)


def _summarise(config: str, inputs: dict[str, np.ndarray], outputs: list[str]) -> np.ndarray:
    with _session(config) as smile:
        sinks = [_collect(smile, level) for level in outputs]
        for level, values in inputs.items():
            frames = np.ascontiguousarray(values, np.float32)
            # The wrapper's method for this takes only one frame at a time.
            pointer = frames.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
            source = f"{level}_in"
            if smileapi.smile_extsource_write_data(
                smile._smileobj, source.encode(), pointer, len(frames)
            ):
                raise SynrefError("openSMILE did not accept the contours.")
            smile.external_source_set_eoi(source)
        smile.run()
    summary = np.frombuffer(b"".join(rows[0] for rows in sinks), np.float32)
    # A flat contour has no finite relative peak height, and some ratios overflow.
    return np.nan_to_num(summary, nan=0, posinf=0, neginf=0)


@contextmanager
def _session(config: str) -> Iterator[OpenSMILE]:
    smile = OpenSMILE()
    try:
        with tempfile.NamedTemporaryFile(suffix=".conf") as file:
            file.write(os.fsencode(config))  # it holds paths
            file.flush()
            # The wrapper's `initialize` takes only ASCII paths.
            smile._smileobj, smile._callbacks = smileapi.smile_new(), []
            path = os.fsencode(file.name)
            smile._check_smile_result(
                smileapi.smile_initialize(smile._smileobj, path, 0, None, 0, 0, 0, None)
            )
        yield smile
    finally:
        smile.free()


def _collect(smile: OpenSMILE, level: str) -> list[bytes]:
    """Gather a level's frames as bytes, which is much quicker than the wrapper's arrays."""
    rows: list[bytes] = []

    @opensmile.core.lib.ExternalSinkCallback
    def receive(data: int, size: int, _: None) -> int:
        rows.append(ctypes.string_at(data, 4 * size))
        return 1

    smile._callbacks.append(receive)
    smileapi.smile_extsink_set_data_callback(
        smile._smileobj, f"{level}_out".encode(), receive, None
    )
    return rows


def _element_names(config: str, levels: list[str]) -> list[str]:
    with _session(config) as smile:
        return [
            smile.external_sink_get_element_name(f"{level}_out", index)
            for level in levels
            for index in range(smile.external_sink_get_num_elements(f"{level}_out"))
        ]


@cache
def _contours_config() -> str:
    return smile_config.config(
        smile_config.include("shared/standard_external_wave_input"),
        smile_config.include("is09-13/IS13_ComParE_core.lld"),
        *map(smile_config.sink, _LEVELS),
    )


@cache
def _functionals_config() -> str:
    names = descriptor_names()
    return smile_config.config(
        *(smile_config.source(level, names[columns]) for level, (columns, _) in _LEVELS.items()),
        smile_config.source("is13_lld_f0_nzsmo", [f"{names[F0]}_ff0"]),
        _summary(_FUNCTIONALS, zero_is_unvoiced=True),
    )


@cache
def _rate_config() -> str:
    return smile_config.config(
        *(smile_config.source(level, ["logRate"]) for level in _INPUTS),
        _summary(_RATE_FUNCTIONALS, zero_is_unvoiced=False),
    )


def _summary(outputs: list[str], zero_is_unvoiced: bool) -> str:
    parts = [
        # The included file uses this option, in this section, without declaring it.
        "[is13_functionalsA:cFunctionals]",
        f"\\{{\\cm[bufferModeRbConf{{{smile_config.installed('shared/BufferModeRb')}}}:buffers]}}",
        smile_config.include("is09-13/IS13_ComParE_core.func"),
        f"[is13_functionalsNz:cFunctionals]\nnonZeroFuncts={int(zero_is_unvoiced)}",
        *map(smile_config.sink, outputs),  # joining them inside openSMILE would triple the time
    ]
    # Deltas come last, so that the functionals see them no further along than in stock openSMILE.
    for level in _LEVELS:
        gaps = int(zero_is_unvoiced and level == "is13_lld_nzsmo")
        options: dict = {"onlyInSegments": gaps, "zeroSegBound": gaps} | smile_config.GROWING
        options |= {"reader.dmLevel": level, "writer.dmLevel": f"{level}_de"}
        parts.append(smile_config.component(f"{level}_delta", "cDeltaRegression", options))
    return "\n".join(parts)
