"""Each command as users call it, on an input and on one ten times its size."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.corpora import crema_d, librispeech
from benchmarks.measure import cold_cache, row, time_command
from synref_core.corpus.audio import SAMPLE_RATE, read_audio, write_audio
from synref_core.corpus.utterance import utterances
from synref_core.systems.model import load_model

SYNREF = Path(sys.executable).with_name("synref")


def crema_d_manifest(folder: Path, actors: int, every: int = 1) -> Path:
    table = crema_d(actors)[::every]
    rows = table.assign(file=table["path"])[["file", "speaker", "emotion", "text"]]
    rows.to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def one_recording() -> Iterator[dict]:
    yield row("`--help`", time_command([SYNREF, "--help"])[0], target="at once")
    takes = utterances(librispeech())
    takes = [take for take in takes if 3 < len(take.audio()) / SAMPLE_RATE < 5]
    for count, target in ((1, "5 s"), (10, "")):
        with cold_cache() as folder:
            samples = np.concatenate([take.audio() for take in takes[:count]])
            write_audio(folder / "clip.wav", samples)
            text = " ".join(take.text for take in takes[:count])
            cost, _ = time_command(
                [SYNREF, "contrast", "clip.wav", "--text", text, "--out", "out"], folder
            )
            yield row(
                f"`contrast`, {len(samples) / SAMPLE_RATE:.0f} s of speech", cost, None, target
            )


def corpora() -> Iterator[dict]:
    """The commands run in this order on one cache, as in a user's session; it starts cold."""
    label = ["--label", "emotion"]
    for every in (10, 1):
        with cold_cache() as folder:
            manifest = crema_d_manifest(folder, 5, every)
            clips = len(manifest.read_text().splitlines()) - 1
            for command in (
                ["check", manifest],
                ["evaluate", manifest, *label],
                ["train", manifest, *label, "--out", "model.synref"],
                ["predict", "model.synref", manifest],
                ["features", manifest, "--warp", "frames", "--out", "features.parquet"],
            ):
                cost, _ = time_command([SYNREF, *command], folder)
                yield row(f"`{command[0]}`, {clips} clips", cost)


def tenfold() -> Iterator[dict]:
    """The 30 actors once and ten times. Each copy starts a little later, so no work is shared."""
    for count in (1, 10):
        with cold_cache() as folder:
            manifest = crema_d_manifest(folder, 30)
            rows = pd.read_csv(manifest)
            rows["end"] = [len(read_audio(file)) / SAMPLE_RATE for file in rows["file"]]
            rows = pd.concat(rows.assign(start=copy * 0.0013) for copy in range(count))
            rows.to_csv(manifest, index=False)
            options = ["--label", "emotion", "--system", "baseline", "--out", "model.synref"]
            cost, _ = time_command([SYNREF, "train", manifest, *options], folder)
            clips = sum(load_model(folder / "model.synref").card.classes.values())
        yield row(f"`train --system baseline`, {clips:,} clips", cost)
