import pandas as pd
import pytest

from synref_core.study.publish import compare


def run(folder, value=60, verdict="supported", systems=("a", "b")):
    folder.mkdir()
    key = {"experiment": "e", "task": "t", "system": systems, "metric": "m"}
    scores = pd.DataFrame(key | {"value": value, "ci_low": value - 3, "ci_high": value + 3})
    scores.to_csv(folder / "scores.csv", index=False)
    claims = pd.DataFrame({"id": ["c", "d"], "claim": "It helps", "verdict": [verdict, ""]})
    claims.to_csv(folder / "claims.csv", index=False)
    return folder


@pytest.mark.parametrize(
    ("change", "agrees"),
    [
        ({}, True),
        ({"value": 62, "verdict": "inconclusive"}, True),
        ({"value": 64}, False),
        ({"verdict": "contradicted"}, False),
        ({"systems": ("a",)}, False),
    ],
)
def test_the_stated_tolerances(tmp_path, change, agrees):
    assert compare(run(tmp_path / "mine", **change), run(tmp_path / "published"))[0] == agrees
