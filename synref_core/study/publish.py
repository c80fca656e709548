"""Copy a finished run's results into docs/results/: `python -m synref_core.study.publish OUT`."""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from synref_core.errors import SynrefError
from synref_core.report.paper import Paper
from synref_core.report.tables import table_markdown
from synref_core.settings import Study

PUBLISHED = Path("docs/results")
# Under each heading: what a reader must know first, the tables and the figures.
_SHOWN = {
    "One recording and its references": (
        "Each voice says the recording's words, and is aligned to it in time.",
        [],
        ["contours"],
    ),
    "Features of synthetic speech": (
        "J is the divergence between two sets' histograms of a feature. A feature passes r1 below "
        "1.1, and r2 between 0.9 and 1.1. Our sets are far smaller than LB19's, so sampling noise "
        "alone can fail a feature on r2: compare the dotted line in the second figure.",
        ["ratios", "noise_floor"],
        ["r1", "r2"],
    ),
    "Perception (model-rated)": (
        "No person listened. A regression trained on natural speech rated the clips, and it hears "
        "the recording channel as well as the voice: compare the rows for the neutral corpus, "
        "which is real speech. These figures give no verdict on LB19's listeners.",
        ["perception_conditions", "perception_model_controls"],
        [],
    ),
    "Arousal and valence": (
        'Each task is high against low. "Aligned" is the whitened features, "rate" those of speech '
        'rate, and "new sentences" keeps the test sentences out of selection and training.',
        ["feature_sets", "gains"],
        ["gains", "normalization"],
    ),
    "Region tasks": (
        "Regions are numbered by rows, from 1 (high arousal, low valence) to 9. Their borders are "
        "our choice, so the second table moves them outward (+) and inward (-).",
        ["regions", "borders"],
        [],
    ),
    "Prosodic supervectors": (
        "[The protocols](../supervectors.md#protocols) differ in the T-norm's cohort and in whose "
        "clips are the non-targets.",
        ["eer_independent", "eer_dependent", "eer_protocols"],
        ["det_independent"],
    ),
    "Beyond the papers (exploratory)": (
        "UAR is the mean recall of the six acted emotions. `baseline` and `whitening` are LB19's "
        "baseline and full system. [`enhanced` and `neural`](../method.md#our-own-systems) are "
        "ours, and were designed on the actors that score them here.",
        ["systems", "leads", "dimensions", "side"],
        ["confusions"],
    ),
    "What the references do (exploratory)": (
        "`enhanced` is given other references, and then faulty transcripts, with speakers and "
        "sentences held out. A number in brackets counts voices. Features from which the words had "
        "been removed would name the sentence only by chance. In the last table, a word from "
        "another take is spliced into a neutral one.",
        ["reference_controls", "transcripts", "naming", "locating"],
        ["controls"],
    ),
    "Prosody alone (exploratory)": (
        "[`rich_prosody`](../supervectors.md#a-better-detector-from-prosody-alone) adds level, "
        "timing and contour shape to LM09's features.",
        ["better_prosody"],
        [],
    ),
}
_OPENING = """# Results on CREMA-D

Written by `make publish` from `make paper STUDY=crema-d`, whose `paper.html` has every table and
every departure from the papers. [scores.csv](scores.csv) holds every number,
[claims.csv](claims.csv) the verdicts, and [run.json](run.json) the parameters, versions and times.
`make compare` checks your own run against this one.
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
    for name in ("run.json", "excluded.csv", "tables/scores.csv", "tables/claims.csv"):
        shutil.copy(out / name, PUBLISHED)
    for _, _, figures in _SHOWN.values():
        for name in figures:
            shutil.copy(out / "figures" / f"{name}.png", PUBLISHED)
    (PUBLISHED / "README.md").write_text(_readme(paper), encoding="utf-8")


def _readme(paper: Paper) -> str:
    page = paper.page()

    def passage(name: str, heading: str) -> list[str]:
        """Paragraphs stay paragraphs, and the items of a list stay items."""
        blocks = re.findall(r"<(p|li)>(.*?)</\1>", page.passage(name), re.DOTALL)
        texts = [f"{'- ' if tag == 'li' else ''}{Markup(html).striptags()}" for tag, html in blocks]
        return [f"## {heading}\n", *(f"{text}\n" for text in texts)]

    def table(name: str) -> list[str]:
        cells = paper.tables[name]
        text = pd.DataFrame(cells["rows"], columns=cells["columns"])
        return [cells["caption"] + "\n", table_markdown(text)]

    parts = [_OPENING, *passage("abstract", "Summary"), *passage("limits", "Limits")]
    parts += passage("method", "Data and method") + passage("verdicts", "Claims") + table("claims")
    for heading, (note, tables, figures) in _SHOWN.items():
        parts += [f"## {heading}\n", f"{note}\n"]
        parts += [part for name in tables for part in table(name)]
        parts += [f"![{name}]({name}.png)\n\n{page.captions[name]}\n" for name in figures]
    return "\n".join(parts + passage("sources", "Sources"))


if __name__ == "__main__":
    try:
        publish(Path(sys.argv[1]))
    except SynrefError as error:
        sys.exit(f"synref: {error}")
