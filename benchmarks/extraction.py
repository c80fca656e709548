"""Audio to features with the ten voices, each side in a new process with a cold cache."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.corpora import crema_d, librispeech
from benchmarks.measure import Cost, cold_cache, row, time_command
from synref_core import parallel
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.utterance import utterances
from synref_core.defaults import FULL_BLOCKS
from synref_core.references import aligner, overlap_add
from synref_core.references.voices import ENGINES
from synref_core.systems.named import Setup, default_method
from synref_core.whitening import smile
from synref_core.whitening.contours import contrast_contours
from synref_core.whitening.divergence import feature_groups
from synref_core.whitening.features import corpus_features


def different_sentences() -> Iterator[dict]:
    table = librispeech()[::10]
    yield _compare("LibriSpeech", table, "waveform", _run("plain", table, "waveform"), "2.5")


def repeated_sentences() -> Iterator[dict]:
    table = crema_d(actors=4)
    plain = _run("plain", table, "waveform")
    for warp, target in (("waveform", "2.5"), ("frames", "10")):
        yield _compare("CREMA-D", table, warp, plain, target)


def engine_share() -> Iterator[dict]:
    for name, table, warp in (
        ("LibriSpeech", librispeech()[5::20], "waveform"),
        ("CREMA-D", crema_d(actors=1), "waveform"),
        ("CREMA-D", crema_d(actors=4), "frames"),
    ):
        cost, found = _run("engines", table, warp)
        above = 100 * (cost.cpu / found["inside"] - 1)
        check = f"{found['inside']:.0f} s of CPU inside the engines; the rest adds {above:.0f} %"
        yield row(f"One worker: {_title(name, table, warp)}", cost, None, "20 % added", check)


def _title(name: str, table: pd.DataFrame, warp: str) -> str:
    seconds = sum(len(one.audio()) for one in utterances(table)) / SAMPLE_RATE
    return f"{len(table)} {name} clips ({seconds:.0f} s), `{warp}`"


def _compare(name: str, table: pd.DataFrame, warp: str, plain: tuple, target: str) -> dict:
    (cost, ours), (plain_cost, theirs) = _run("ours", table, warp), plain
    agreements, same = [], []
    for file in theirs:
        same.append(np.isclose(ours[file]["baseline"], theirs[file]["baseline"], rtol=1e-4))
        loudness = theirs[file]["loudness"]
        agreements.append(np.corrcoef(ours[file]["loudness"][: len(loudness)], loudness)[0, 1])
    # docs/method.md says why the voicing functionals of a few clips differ.
    voicing = np.isin(feature_groups(smile.functional_names()), ["F0", "voice quality"])
    assert np.array(same)[:, ~voicing].all() and np.median(agreements) > 0.9
    check = f"baseline features equal, but for voicing in {np.sum(~np.all(same, axis=1))} clips; "
    check += f"references' loudness correlates {np.median(agreements):.2f}"
    return row(f"Audio to features: {_title(name, table, warp)}", cost, plain_cost, target, check)


def _run(side: str, table: pd.DataFrame, warp: str) -> tuple[Cost, dict]:
    with cold_cache() as folder:
        table.to_pickle(folder / "table.pickle")
        cost, _ = time_command([sys.executable, "-m", __name__, side, warp, folder])
        found = pd.read_pickle(folder / "found.pickle")
        if side == "ours":  # from the cache, after the clock has stopped
            voices = default_method(Setup(voices="full")).voices
            for utterance in utterances(table[table["id"].isin(found)]):
                references = contrast_contours(utterance, voices, warp).references
                found[utterance.id]["loudness"] = references.mean(axis=0)[:, smile.LOUDNESS]
        return cost, found


def _clock_the_engines() -> dict[str, float]:
    # Kept on a library's module, where the cache's keys do not look: they would see it tick.
    clock = time.engine_clock = {"inside": 0.0, "depth": 0}

    def clocked(function: Callable) -> Callable:
        def wrapper(*arguments: object) -> object:
            clock = time.engine_clock
            started = sum(os.times()[:4])
            clock["depth"] += 1
            try:
                return function(*arguments)
            finally:
                clock["depth"] -= 1
                clock["inside"] += 0 if clock["depth"] else sum(os.times()[:4]) - started

        return wrapper

    places = [(aligner, "_align"), (aligner, "_learn"), (smile, "contours"), (smile, "_summarise")]
    places += [(overlap_add, "analyse"), (overlap_add, "_resynthesise")]
    for owner, name in places + [(engine, "say") for engine in ENGINES.values()]:
        setattr(owner, name, clocked(getattr(owner, name)))
    return clock


def _side(side: str, warp: str, folder: Path) -> dict:
    table = pd.read_pickle(folder / "table.pickle")
    method = default_method(Setup(voices="full", warp=warp))
    if side == "plain":
        from benchmarks import plain

        return {one.id: plain.features(one, method) for one in utterances(table)}
    if side == "engines":
        parallel.configure(jobs=1)
        clock = _clock_the_engines()
        corpus_features(table, method, FULL_BLOCKS)
        return clock
    blocks = corpus_features(table, method, FULL_BLOCKS)
    rows = zip(blocks.table["id"], blocks["baseline"], strict=True)
    return {name: {"baseline": values} for name, values in rows}


if __name__ == "__main__":
    side, warp, folder = sys.argv[1:]
    pd.to_pickle(_side(side, warp, Path(folder)), Path(folder, "found.pickle"))
