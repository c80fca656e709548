"""The paper's text: a template for each notebook, and for what comes before and after them."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from markupsafe import Markup

from synref_core.report.pages import data_uri, templates
from synref_core.report.record import Record
from synref_core.report.tables import table_html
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
_FIGURE = Markup(
    '<figure><img src="{0}" alt="{2}"><figcaption>Figure {1}. {2}</figcaption></figure>'
)


class Page:
    """Renders the templates, and numbers tables and figures in the order that they are placed."""

    def __init__(
        self,
        records: Mapping[str, Record],
        tables: Mapping[str, Mapping[str, Any]],
        figures: Path,
        study: Study,
        **values: Any,
    ) -> None:
        self._records, self._tables, self._figures = records, tables, figures
        self.captions = {k: v for record in records.values() for k, v in record.figures.items()}
        self._table_numbers, self._figure_numbers = count(1), count(1)
        self._values = values | {
            "study": study,
            "simulated": study.simulated,
            "crema": study.corpus.name == "crema-d",
            "records": records,
            "tables": tables,
            "table": self._table,
            "figure": self._figure,
        }

    def whole(self) -> Markup:
        return self.passage("paper", sections=SECTIONS, section=self._section)

    def passage(self, name: str, **values: Any) -> Markup:
        template = templates.get_template(f"sections/{name}.html")
        return Markup(template.render(self._values, **values))

    def _section(self, notebook: str) -> Markup:
        record = self._records[notebook]
        if record.skipped:
            return Markup("<p>Not tested: {}</p>").format(record.skipped)
        return self.passage(notebook, facts=record.facts)

    def _table(self, name: str) -> str:
        if cells := self._tables.get(name):
            caption = f"Table {next(self._table_numbers)}. {cells['caption']}"
            return table_html(caption, cells["columns"], cells["rows"])
        return ""

    def _figure(self, name: str) -> str:
        if caption := self.captions.get(name):
            image = data_uri((self._figures / f"{name}.png").read_bytes(), "image/png")
            return _FIGURE.format(image, next(self._figure_numbers), caption)
        return ""
