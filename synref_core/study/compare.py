"""Compare a run with the published one: `python -m synref_core.study.compare OUT`.

Another processor or engine rounds differently, and greedy selection turns that into another set of
features. So a score agrees if it lies inside the published 95 % interval, and the runs agree if
95 % of such scores do, none is missing, and no verdict is reversed.
"""

import sys
from pathlib import Path

import pandas as pd

from synref_core.report.paper import SCORE_KEY
from synref_core.study.publish import PUBLISHED

AGREEING_SHARE = 0.95


def compare(mine: Path, published: Path) -> tuple[bool, str]:
    """Whether the tables in the folder `mine` agree with those in `published`, and a report."""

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


if __name__ == "__main__":
    tables = Path(sys.argv[1], "tables")
    if not (tables / "scores.csv").exists():
        sys.exit(f"synref: no scores in {tables}. Run `make paper STUDY=crema-d` first.")
    agreed, report = compare(tables, PUBLISHED)
    print(report)
    sys.exit(not agreed)
