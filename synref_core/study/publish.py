"""Copy a finished run's results into docs/results/: `python -m synref_core.study.publish OUT`."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd

from synref_core.errors import SynrefError
from synref_core.report.paper import Paper
from synref_core.report.tables import as_text, table_markdown
from synref_core.settings import Study

PUBLISHED = Path("docs/results")
# For each notebook: a heading, its tables and its figures.
_SHOWN = {
    "01_references": ("One recording and its references", [], ["contours"]),
    "02_feature_analysis": ("Features of synthetic speech", ["ratios", "noise_floor"], ["r1"]),
    "03_perceptual_traces": ("Perception (model-rated)", ["perception_conditions"], []),
    "04_whitening": ("Arousal and valence", ["feature_sets", "gains"], ["gains", "normalization"]),
    "05_region_tasks": ("Region tasks", ["regions", "borders"], []),
    "06_prosodic_supervectors": (
        "Prosodic supervectors",
        ["eer_independent", "eer_dependent", "eer_protocols"],
        ["det_independent"],
    ),
    "07_beyond": (
        "Beyond the papers (exploratory)",
        [
            *("systems", "leads", "dimensions", "side", "reference_controls", "naming"),
            *("transcripts", "locating", "better_prosody"),
        ],
        ["controls"],
    ),
}
_OPENING = """# Results on CREMA-D

Written by `make publish` from `make paper STUDY=crema-d`, whose `paper.html` has the method, every
table, the departures from the papers and the limits. [scores.csv](scores.csv) holds every number,
[claims.csv](claims.csv) the verdicts, and [run.json](run.json) the parameters, versions and times.
Brackets give 95 % intervals over speakers. `make compare` checks your own run against this one.

The speech is acted, has twelve sentences, and its arousal and valence are derived from listeners'
votes. CREMA-D is by Cao, Cooper, Keutmann, Gur, Nenkova and Verma (2014), with the votes of 2,443
crowd workers (ODbL 1.0). LibriSpeech is by Panayotov, Chen, Povey and Khudanpur (2015; CC BY 4.0).
"""


def publish(out: Path) -> None:
    if not (out / "run.json").exists():
        raise SynrefError(f"{out} holds no finished run. Run `make paper STUDY=crema-d` first.")
    paper = Paper(Study(**json.loads((out / "run.json").read_bytes())["parameters"]), out)
    if paper.study.name != "crema-d" or any(record.skipped for record in paper.records.values()):
        raise SynrefError(
            f"{out} is not a whole run of crema-d, which is the study that is published."
        )
    PUBLISHED.mkdir(parents=True, exist_ok=True)
    for name in ("run.json", "tables/scores.csv", "tables/claims.csv"):
        shutil.copy(out / name, PUBLISHED)
    parts = [_OPENING, "## Claims\n", table_markdown(as_text(paper.claims_text()))]
    for notebook, (heading, tables, figures) in _SHOWN.items():
        record = paper.records[notebook]
        parts.append(f"## {heading}\n")
        for cells in (record.tables[name] for name in tables):
            table = pd.DataFrame(cells["rows"], columns=cells["columns"])
            parts += [cells["caption"] + "\n", table_markdown(table)]
        for name in figures:
            shutil.copy(out / "figures" / f"{name}.png", PUBLISHED)
            parts.append(f"![{name}]({name}.png)\n\n{record.figures[name]}\n")
    (PUBLISHED / "README.md").write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    try:
        publish(Path(sys.argv[1]))
    except SynrefError as error:
        sys.exit(f"synref: {error}")
