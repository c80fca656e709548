"""Run the benchmarks, all or those named, and write `results/bench.md`."""

import sys
from pathlib import Path

import pandas as pd

from benchmarks import algorithms, alignment, commands, extraction, manifests, nkululeko, timeline
from synref_core.report.tables import table_markdown

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        extraction.different_sentences,
        extraction.repeated_sentences,
        extraction.engine_share,
        alignment.boundaries,
        alignment.refusals,
        nkululeko.evaluation,
        algorithms.wrapper,
        algorithms.ratios,
        algorithms.ubm,
        commands.one_recording,
        commands.corpora,
        commands.tenfold,
        manifests.manifests,
        timeline.hour,
        timeline.agreement,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"No benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}.")
    Path("results").mkdir(exist_ok=True)
    rows = []
    for name in sys.argv[1:] or BENCHMARKS:
        for row in BENCHMARKS[name]():
            print(*row.values(), sep=" | ", flush=True)
            rows.append(row)
            Path("results/bench.md").write_text(table_markdown(pd.DataFrame(rows)))
