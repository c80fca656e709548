"""The published runs in docs/results/: `make publish` writes one, and `make compare` checks it."""

import re
import shutil
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from synref_core.errors import SynrefError
from synref_core.report.tables import table_markdown
from synref_core.settings import read_yaml
from synref_core.study.paper import SCORE_KEY, Paper

PUBLISHED = {"crema-d": Path("docs/results"), "nemo": Path("docs/results/nemo")}
AGREEING_SHARE = 0.95


def published_folder(study: str) -> Path:
    if study not in PUBLISHED:
        raise SynrefError(f"The published studies are {' and '.join(PUBLISHED)}, not {study}.")
    return PUBLISHED[study]


def publish(study: str, out: Path) -> None:
    folder, paper = published_folder(study), Paper(out)
    outline = read_yaml(paper.prose / f"results-{study}.yaml")
    if paper.study.name != study or any(record.skipped for record in paper.records.values()):
        raise SynrefError(f"{out} is not a whole run of {study}.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("run.json", "excluded.csv", "tables/scores.csv", "tables/claims.csv"):
        shutil.copy(out / name, folder)
    for section in outline["sections"].values():
        for name in section["figures"]:
            shutil.copy(out / "figures" / f"{name}.png", folder)
    (folder / "README.md").write_text(_readme(paper, outline), encoding="utf-8")


def _readme(paper: Paper, outline: dict) -> str:
    def passage(name: str, heading: str) -> list[str]:
        """Paragraphs stay paragraphs, and the items of a list stay items."""
        blocks = re.findall(r"<(p|li)>(.*?)</\1>", paper.passage(name), re.DOTALL)
        texts = [f"{'- ' if tag == 'li' else ''}{Markup(html).striptags()}" for tag, html in blocks]
        return [f"## {heading}\n", *(f"{text}\n" for text in texts)]

    def table(name: str) -> list[str]:
        cells = paper.tables[name]
        text = pd.DataFrame(cells["rows"], columns=cells["columns"])
        return [cells["caption"] + "\n", table_markdown(text)]

    parts = [
        outline["opening"] + "\n",
        *passage("abstract", "Summary"),
        *passage("limits", "Limits"),
    ]
    parts += passage("method", "Data and method") + passage("verdicts", "Claims") + table("claims")
    for heading, section in outline["sections"].items():
        note, tables, figures = section["note"], section["tables"], section["figures"]
        parts += [f"## {heading}\n", f"{note}\n"]
        parts += [part for name in tables for part in table(name)]
        parts += [f"![{name}]({name}.png)\n\n{paper.figures[name]}\n" for name in figures]
    return "\n".join(parts + passage("sources", "Sources"))


def compare(mine: Path, published: Path) -> tuple[bool, str]:
    """Whether the tables in the folder `mine` agree with those in `published`, and a report.

    Another processor or engine rounds differently, and greedy selection turns that into another set
    of features. So a score agrees if it lies inside the published 95 % interval, and the runs agree
    if 95 % of such scores do, none is missing, and no verdict is reversed.
    """
    if not (mine / "scores.csv").exists():
        raise SynrefError(f"No scores in {mine}. Run the study with `make paper` first.")

    def joined(name: str, key: list[str]) -> pd.DataFrame:
        theirs, ours = (pd.read_csv(folder / name) for folder in (published, mine))
        return theirs.merge(ours, "left", key, suffixes=("", "_yours"), indicator=True)

    scores, claims = joined("scores.csv", SCORE_KEY), joined("claims.csv", ["id"])
    missing = (scores["_merge"] != "both").sum()
    identical = ((scores["value"] - scores["value_yours"]).abs() < 1e-3).sum()
    bounded = scores.dropna(subset="ci_low")
    inside = bounded["value_yours"].between(bounded["ci_low"] - 1e-3, bounded["ci_high"] + 1e-3)
    verdicts = claims[["verdict", "verdict_yours"]].fillna("")
    changed = claims[verdicts["verdict"] != verdicts["verdict_yours"]]
    reversed_ = changed[verdicts.columns].isin(["supported", "contradicted"]).all(axis=1).sum()
    agree = bool(inside.mean() >= AGREEING_SHARE and not missing and not reversed_)
    lines = [
        f"{identical} of {len(scores)} scores are the same, and {missing} are missing.",
        f"{inside.sum()} of {len(bounded)} lie inside the published interval.",
        f"{len(changed)} verdicts differ, and {reversed_} of them are reversed.",
    ]
    for rows, columns in (
        (bounded[~inside], [*SCORE_KEY, "value", "value_yours"]),
        (changed, ["claim", *verdicts]),
    ):
        lines += [rows[columns].head(30).to_string(index=False)] if len(rows) else []
    return agree, "\n".join([*lines, "The runs agree." if agree else "The runs do not agree."])
