"""The notebooks' records, joined into `paper.html` and the tables behind it.

The prose is in `notebooks/paper/`.
"""

import json
import platform
import time
from collections.abc import Mapping
from functools import partial
from importlib.metadata import distributions
from itertools import count
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from markupsafe import Markup
from pydantic import BaseModel, ConfigDict

from synref_core import __version__
from synref_core.corpus.tables import write_csv
from synref_core.errors import SynrefError
from synref_core.evaluation.intervals import with_interval
from synref_core.evaluation.verdicts import claims_table, claims_text, positive_controls
from synref_core.pages import data_uri, templates
from synref_core.paths import project_file, replacing
from synref_core.report.tables import as_text, table_cells, table_html, table_latex
from synref_core.settings import Study, read_yaml

SCORE_KEY = ["experiment", "task", "system", "metric"]
_PLUMBING = ("jobs", "cluster")  # parameters that change no result
_FIGURE = Markup(
    '<figure><img src="{0}" alt="{2}"><figcaption>Figure {1}. {2}</figcaption></figure>'
)


class Record(BaseModel):
    """What one notebook gave the paper."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    study: dict[str, Any]  # the parameters that it ran with
    corpus: str = ""  # a digest of the table of utterances
    skipped: str = ""  # why none of it could run
    untested: dict[str, str] = {}  # why parts could not, by subject
    seconds: float = 0
    finished: float = 0
    scores: dict[str, dict[str, Any]] = {}
    claims: dict[str, dict[str, float]] = {}
    facts: dict[str, Any] = {}
    tables: dict[str, dict[str, Any]] = {}
    figures: dict[str, str] = {}  # captions by name
    excluded: list[dict[str, str]] = []

    def save(self, out: Path, notebook: str, files: Mapping[str, bytes]) -> None:
        """Replace the notebook's last record, with its tables and figures."""
        if old := read_records(out).get(notebook):
            for name in old.tables:
                (out / f"tables/{name}.csv").unlink(missing_ok=True)
                (out / f"tables/latex/{name}.tex").unlink(missing_ok=True)
            for name in old.figures:
                (out / f"figures/{name}.png").unlink(missing_ok=True)
        self.finished = time.time()
        for name, content in files.items():
            _save(out / name, content)
        _save(out / "parts" / f"{notebook}.json", self.model_dump_json(indent=1).encode())


def read_records(out: Path) -> dict[str, Record]:
    return {path.stem: Record(**json.loads(path.read_bytes())) for path in out.glob("parts/*.json")}


class Paper:
    """The study as it was last run in `out`. Records of other parameters are left out."""

    def __init__(self, out: Path) -> None:
        self.out, found = out, read_records(out)
        if not found:
            raise SynrefError(f"{out} holds no results yet. Run `make paper` first.")
        latest = max(found.values(), key=lambda record: record.finished)
        self.study = Study(**latest.study)
        self.prose = project_file("notebooks/paper")
        self.sections = read_yaml(self.prose / "sections.yaml")
        current = {name: _if_current(record, latest) for name, record in sorted(found.items())}
        absent = Record(study={}, skipped="its notebook has not been run to the end.")
        self.records = {name: current.get(name, absent) for name in self.sections}
        # A notebook of the user's own has no section, but its scores count.
        self.records |= {name: record for name, record in current.items() if not record.skipped}
        records = self.records.values()
        self.scores = pd.DataFrame(
            [row for record in records for row in record.scores.values()],
            columns=[*SCORE_KEY, "value", "ci_low", "ci_high", "n"],
        ).astype({"n": "Int64"})
        self.excluded = pd.DataFrame(
            [row for record in records for row in record.excluded],
            columns=["file", "stage", "reason"],
        ).drop_duplicates()
        self.claims = claims_table(self.records, self.study.simulated)
        self.figures = {name: text for record in records for name, text in record.figures.items()}
        self.tables = {name: cells for record in records for name, cells in record.tables.items()}
        caption = "The claims, with our estimates and their 95 % intervals."
        if self.study.simulated:
            caption = f"Simulated data, which give no verdict. {caption}"
            text = as_text(positive_controls(self.scores), 2)
            self.tables["controls"] = table_cells("Positive controls on simulated data.", text)
        self.tables["claims"] = table_cells(caption, claims_text(self.claims))

    def write(self) -> Path:
        write_csv(self.scores, self.out / "tables" / "scores.csv")
        write_csv(self.claims, self.out / "tables" / "claims.csv")
        write_csv(self.excluded, self.out / "excluded.csv")
        if self.study.simulated:
            write_csv(positive_controls(self.scores), self.out / "tables" / "controls.csv")
        for name, cells in self.tables.items():
            _save(self.out / f"tables/latex/{name}.tex", table_latex(**cells).encode())
        _save(self.out / "run.json", json.dumps(self._provenance(), indent=1).encode())
        return _save(self.out / "paper.html", self.passage("paper").encode())

    def passage(self, name: str) -> Markup:
        """Fill in `<name>.html`, numbering tables and figures in the order that they are placed."""
        scores, environment = self.scores.set_index(SCORE_KEY), templates(self.prose)

        def render(name: str, **more: Any) -> Markup:
            return Markup(environment.get_template(f"{name}.html").render(values, **more))

        def score(*key: str, digits: int = 1) -> str:
            if key not in scores.index:
                return "–"
            value, low, high = scores.loc[key, ["value", "ci_low", "ci_high"]].astype(float)
            return with_interval(value, low, high, f".{digits}f")

        values = {
            "study": self.study,
            "simulated": self.study.simulated,
            "nemo": self.study.corpus.name == "nemo",
            "crema": self.study.corpus.name == "crema-d",
            "version": __version__,
            "sections": self.sections,
            "records": self.records,
            "claims": self.claims,
            "tables": self.tables,
            "excluded": self.excluded["file"].nunique(),
            "passage": render,
            "score": score,
            "has": lambda *key: key in scores.index,
            "table": partial(self._table, count(1)),
            "figure": partial(self._figure, count(1)),
        }
        return render(name)

    def _table(self, numbers: count, name: str) -> str:
        if cells := self.tables.get(name):
            return table_html(**cells | {"caption": f"Table {next(numbers)}. {cells['caption']}"})
        return ""

    def _figure(self, numbers: count, name: str) -> str:
        if caption := self.figures.get(name):
            image = data_uri((self.out / "figures" / f"{name}.png").read_bytes(), "image/png")
            return _FIGURE.format(image, next(numbers), caption)
        return ""

    def _provenance(self) -> dict[str, Any]:
        return {
            "parameters": self.study.model_dump(mode="json"),
            "seconds": {notebook: record.seconds for notebook, record in self.records.items()},
            "machine": {"system": platform.system(), "cores": joblib.cpu_count()},
            "voices": self.records["01_references"].facts.get("versions", {}),
            "python": platform.python_version(),
            "versions": dict(sorted((one.name.lower(), one.version) for one in distributions())),
        }


def _if_current(record: Record, latest: Record) -> Record:
    changed = [name for name, value in latest.study.items() if value != record.study.get(name)]
    if changed := [name for name in changed if name not in _PLUMBING]:
        names = ", ".join(changed)
        return Record(study={}, skipped=f"its notebook was run with other parameters ({names}).")
    if record.corpus and latest.corpus and record.corpus != latest.corpus:
        return Record(study={}, skipped="the corpus has changed since its notebook was run.")
    return record


def _save(path: Path, content: bytes) -> Path:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path
