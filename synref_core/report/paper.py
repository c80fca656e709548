"""The notebooks' records, joined into `paper.html` and the tables behind it."""

import json
import platform
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from markupsafe import Markup

from synref_core import __version__
from synref_core.errors import SynrefError
from synref_core.evaluation.intervals import with_interval
from synref_core.paths import replacing
from synref_core.report.claims import claims_table, claims_text
from synref_core.report.controls import positive_controls
from synref_core.report.latex import table_latex
from synref_core.report.record import Record
from synref_core.report.sections import SECTIONS, Page
from synref_core.report.spreadsheet import write_csv
from synref_core.report.tables import table_cells, table_html
from synref_core.settings import Study

SCORE_KEY = ["experiment", "task", "system", "metric"]
_PLUMBING = ("jobs", "cluster")  # parameters that change no result


class Paper:
    def __init__(self, study: Study, out: Path) -> None:
        self.study, self.out = study, out
        self.records = {notebook: self._read(notebook) for notebook in SECTIONS}
        if len({record.corpus for record in self.records.values()} - {""}) > 1:
            raise SynrefError("The corpus changed between the notebooks' runs. Run them all again.")
        self.scores = pd.DataFrame(
            [row for record in self.records.values() for row in record.scores.values()],
            columns=[*SCORE_KEY, "value", "ci_low", "ci_high", "n"],
        ).astype({"n": "Int64"})
        self.claims = claims_table(
            {notebook: record.claims for notebook, record in self.records.items()}, study.simulated
        )
        self.excluded = pd.DataFrame(
            [row for record in self.records.values() for row in record.excluded],
            columns=["file", "stage", "reason"],
        ).drop_duplicates()
        self._by_key = self.scores.set_index(SCORE_KEY)
        self.controls = positive_controls(self._by_key) if study.simulated else pd.DataFrame()
        self.tables = self._own_tables()
        for record in self.records.values():
            self.tables |= record.tables

    def write(self) -> Path:
        write_csv(self.scores, self.out / "tables" / "scores.csv")
        write_csv(self.claims, self.out / "tables" / "claims.csv")
        write_csv(self.excluded, self.out / "excluded.csv")
        if len(self.controls):
            write_csv(self.controls, self.out / "tables" / "controls.csv")
        for name, cells in self.tables.items():
            self._save(f"tables/latex/{name}.tex", table_latex(**cells))
        self._save("run.json", json.dumps(self._provenance(), indent=1))
        return self._save("paper.html", self.page().whole())

    def claims_html(self) -> Markup:
        return table_html(**self.tables["claims"])

    def page(self) -> Page:
        return Page(
            self.records,
            self.tables,
            self.out / "figures",
            study=self.study,
            score=self._score,
            has=lambda *key: key in self._by_key.index,
            claims=self.claims,
            excluded=self.excluded["file"].nunique(),
            version=__version__,
        )

    def _score(self, *key: str, digits: int = 1) -> str:
        """A row of `scores.csv` as text, by experiment, task, system and metric."""
        if key not in self._by_key.index:
            return "–"
        value, low, high = self._by_key.loc[key, ["value", "ci_low", "ci_high"]].astype(float)
        return with_interval(value, low, high, f".{digits}f")

    def _own_tables(self) -> dict[str, dict[str, Any]]:
        caption = "The claims, with our estimates and their 95 % intervals."
        if not self.study.simulated:
            return {"claims": table_cells(caption, claims_text(self.claims))}
        caption = f"Simulated data, which give no verdict. {caption}"
        return {
            "claims": table_cells(caption, claims_text(self.claims)),
            "controls": table_cells("Positive controls on simulated data.", self.controls),
        }

    def _provenance(self) -> dict[str, Any]:
        return {
            "parameters": self.study.model_dump(mode="json"),
            "seconds": {notebook: record.seconds for notebook, record in self.records.items()},
            "machine": {"system": platform.system(), "cores": joblib.cpu_count()},
            "voices": self.records["01_references"].facts.get("versions", {}),
            "python": platform.python_version(),
            "versions": dict(sorted((one.name.lower(), one.version) for one in distributions())),
        }

    def _read(self, notebook: str) -> Record:
        path = self.out / "parts" / f"{notebook}.json"
        if not path.exists():
            return Record(study={}, skipped=f"the notebook {notebook} has not been run to its end.")
        record = Record(**json.loads(path.read_bytes()))
        current = self.study.model_dump(mode="json", exclude=set(_PLUMBING))
        if changed := [name for name in current if current[name] != record.study.get(name)]:
            raise SynrefError(
                f"{notebook} was run with other parameters ({', '.join(changed)}). Run it again."
            )
        return record

    def _save(self, name: str, text: str) -> Path:
        with replacing(self.out / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
        return self.out / name
