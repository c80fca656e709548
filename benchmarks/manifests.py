"""`synref manifest` on made-up trees of empty files, since it never opens the audio."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from benchmarks.commands import SYNREF
from benchmarks.measure import cold_cache, row, time_command


def manifests() -> Iterator[dict]:
    for speakers in (10, 100):
        with cold_cache() as folder:
            clips = pd.DataFrame(product(range(speakers), range(100), "ADFHN"), columns=[*"abc"])
            stems = [f"S{who}_{sentence:03}_{emotion}" for who, sentence, emotion in clips.values]
            for stem in stems:
                path = folder / stem.partition("_")[0] / f"{stem}.wav"
                path.parent.mkdir(exist_ok=True)
                path.touch()
            tables = {
                "clips.csv": {"clip": stems, "rating": clips.index % 7},
                "people.csv": {"who": [f"S{who}" for who in range(speakers)], "sex": "f"},
                "texts.csv": {"code": range(100), "text": [f"Sentence {n}" for n in range(100)]},
            }
            command = [SYNREF, "manifest", ".", "--pattern", "{speaker}_{sentence}_{emotion}"]
            for name, columns in tables.items():
                pd.DataFrame(columns).to_csv(folder / name, index=False)
                command += ["--join", name]
            cost, _ = time_command([*command, "--out", "m.csv"], folder)
            whole = len(pd.read_csv(folder / "m.csv").dropna())
        yield row(f"`manifest`, {len(stems):,} files, 3 tables", cost, check=f"{whole:,} full rows")
