"""The notebooks' records, joined into `paper.html` and the tables behind it."""

import json
import platform
from collections import Counter
from importlib.metadata import distributions
from itertools import count
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from markupsafe import Markup

from synref_core import __version__
from synref_core.errors import SynrefError
from synref_core.paths import replacing
from synref_core.report.claims import claims_table
from synref_core.report.controls import positive_controls
from synref_core.report.pages import data_uri, templates
from synref_core.report.record import Record
from synref_core.report.spreadsheet import write_csv
from synref_core.report.tables import as_text, table_html, table_latex, with_interval
from synref_core.settings import Study

SECTIONS = {
    "01_references": "Synthetic references",
    "02_feature_analysis": "Features of synthetic speech",
    "03_perceptual_traces": "How synthetic speech is perceived",
    "04_whitening": "Classifying arousal and valence",
    "05_region_tasks": "Region tasks",
    "06_prosodic_supervectors": "Prosodic supervectors",
    "07_beyond": "Beyond the papers",
}
SCORE_KEY = ["experiment", "task", "system", "metric"]
_FIGURE = Markup(
    '<figure><img src="{0}" alt="{2}"><figcaption>Figure {1}. {2}</figcaption></figure>'
)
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
        self.controls = positive_controls(self.scores) if study.simulated else pd.DataFrame()
        self._by_key = self.scores.set_index(SCORE_KEY).to_dict("index")

    def write(self) -> Path:
        write_csv(self.scores, self.out / "tables" / "scores.csv")
        write_csv(self.claims, self.out / "tables" / "claims.csv")
        write_csv(self.excluded, self.out / "excluded.csv")
        if len(self.controls):
            write_csv(self.controls, self.out / "tables" / "controls.csv")
        tables = {"claims": self._claims_cells()}
        for record in self.records.values():
            tables |= record.tables
        for name, cells in tables.items():
            self._save(f"tables/latex/{name}.tex", table_latex(**cells))
        self._save("run.json", json.dumps(self._provenance(), indent=1))
        return self._save("paper.html", self._page())

    def claims_html(self) -> Markup:
        return table_html(**self._claims_cells())

    def claims_text(self) -> pd.DataFrame:
        claims = self.claims
        return pd.DataFrame(
            {
                "claim": claims["claim"],
                "published": claims["published"],
                "ours": [
                    with_interval(row, digits=2)
                    for row in claims[["ours", "ci_low", "ci_high"]].values
                ],
                "verdict": claims["verdict"],
                "Holm p": claims["p_holm"].map("{:.3f}".format, na_action="ignore"),
                "detectable": claims["detectable"].map("{:.2g}".format, na_action="ignore"),
            }
        )

    def score(self, *key: str, digits: int = 1) -> str:
        """A row of `scores.csv` as text, by experiment, task, system and metric."""
        row = self._by_key.get(key)
        return with_interval((row["value"], row["ci_low"], row["ci_high"]), digits) if row else "–"

    def _claims_cells(self) -> dict[str, Any]:
        text = as_text(self.claims_text())
        caption = "The claims, with our estimates and their 95 % intervals."
        if self.study.simulated:
            caption = f"Simulated data, which give no verdict. {caption}"
        return {"caption": caption, "columns": list(text), "rows": text.to_numpy().tolist()}

    def _page(self) -> str:
        table_numbers, figure_numbers = count(2), count(1)
        shared = {"study": self.study, "simulated": self.study.simulated, "score": self.score}

        def section(notebook: str) -> Markup:
            record = self.records[notebook]
            if record.skipped:
                return Markup("<p>Not tested: {}</p>").format(record.skipped)

            def table(name: str) -> str:
                if cells := record.tables.get(name):
                    caption = f"Table {next(table_numbers)}. {cells['caption']}"
                    return table_html(caption, cells["columns"], cells["rows"])
                return ""

            def figure(name: str) -> str:
                if caption := record.figures.get(name):
                    image = data_uri(
                        (self.out / "figures" / f"{name}.png").read_bytes(), "image/png"
                    )
                    return _FIGURE.format(image, next(figure_numbers), caption)
                return ""

            template = templates.get_template(f"sections/{notebook}.html")
            return Markup(template.render(shared, facts=record.facts, table=table, figure=figure))

        cells = self._claims_cells()
        return templates.get_template("sections/paper.html").render(
            shared,
            paper=self,
            claims=table_html(f"Table 1. {cells['caption']}", cells["columns"], cells["rows"]),
            controls=table_html(
                "Positive controls on simulated data.",
                list(self.controls),
                self.controls.to_numpy().tolist(),
            ),
            verdicts=Counter(self.claims["verdict"]),
            sections={title: section(notebook) for notebook, title in SECTIONS.items()},
            version=__version__,
        )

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
