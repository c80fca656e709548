"""A notebook's view of its study: the parameters, the speech, and a place for results."""

import io
import json
import os
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, display
from markupsafe import Markup
from matplotlib.figure import Figure

from synref_core import parallel
from synref_core.corpus.tables import csv_bytes, write_csv
from synref_core.corpus.utterance import Batch, Corpus, languages_of, map_utterances
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.intervals import Estimate
from synref_core.evaluation.verdicts import evidence, listed_claims
from synref_core.fingerprint import digest
from synref_core.paths import data_folder, results_folder
from synref_core.references.voices import Voice, family
from synref_core.report.plots import RED, use_style
from synref_core.report.tables import as_numbers, as_text, table_cells, table_html
from synref_core.report.widgets import explore
from synref_core.settings import SHORT_NAMES, Source, load_study, read_overrides
from synref_core.simulation.speech import open_corpus
from synref_core.study.paper import SCORE_KEY, Paper, Record
from synref_core.whitening.contours import recording_contours
from synref_core.whitening.features import Method
from synref_core.whitening.normalise import global_covariance, shipped_prior

Rows = TypeVar("Rows", Corpus, Batch, Blocks)


class Run:
    """Everything that a notebook reports goes through here, and so reaches the paper.

    `parameters` are the notebook's variables: `study`, `data`, `out`, `overrides`, and any of
    `settings.SHORT_NAMES` that is not None. Nothing is written before `finish`, and nothing at all
    unless `make paper` runs the notebook or `out` names a folder.
    """

    def __init__(self, notebook: str, parameters: Mapping[str, Any]) -> None:
        # JupyterLab starts beside the notebook, but paths start at the project.
        os.chdir(os.environ.get("SYNREF_PROJECT", ".." if Path.cwd().name == "notebooks" else "."))
        changes = read_overrides(parameters.get("overrides") or "") | {
            dotted: parameters[name]
            for name, dotted in SHORT_NAMES.items()
            if parameters.get(name) is not None
        }
        self.notebook = notebook
        self.study = load_study(parameters["study"], changes)
        self.data = data_folder(parameters.get("data"))
        out = parameters.get("out") or os.environ.get("SYNREF_OUT")
        self.out = results_folder(self.study.name, out) if out else None
        self._started = time.monotonic()
        self._record = Record(study=self.study.model_dump(mode="json"))
        self._files: dict[str, bytes] = {}
        parallel.configure(self.study.jobs, self.study.cluster)
        use_style()
        if self.study.simulated:
            _note("All speech, emotion and ratings in this study are simulated.")
        if changes:
            _note("Set here: " + ", ".join(f"{name} = {value}" for name, value in changes.items()))

    @cached_property
    def corpus(self) -> Corpus:
        """The emotional speech."""
        corpus = self._open(self.study.corpus)
        self._record.corpus = digest(corpus.table.drop(columns="path").to_csv())
        return corpus

    @cached_property
    def neutral(self) -> Corpus | None:
        """The neutral corpus, if the study names one."""
        return self._open(self.study.neutral, neutral=True) if self.study.neutral else None

    @cached_property
    def ratio_corpus(self) -> Corpus | None:
        """The neutral corpus that the ratios are measured against."""
        source = self.study.ratios.neutral_corpus
        return self._open(source, neutral=True) if source else self.neutral

    @cached_property
    def method(self) -> Method:
        """The study's voices and whitening, with the global covariance of its neutral corpus."""
        references, whitening = self.study.references, self.study.whitening
        if self.neutral is None:
            prior = shipped_prior(whitening)
        else:
            contours = map_utterances(recording_contours, self.neutral.table, label="Contours")
            sizes = whitening.window_frames, whitening.global_windows
            prior = global_covariance(self.keep(contours).values, *sizes, self.study.seed)
        return Method(self.voices_for(self.corpus.table), references.warp, prior, whitening.alpha)

    def voices_for(self, *tables: pd.DataFrame) -> tuple[Voice, ...]:
        """The study's voices for each language of these tables."""
        languages = [language for table in tables for language in languages_of(table)]
        return family(self.study.references.voices, languages)

    @property
    def results(self) -> Path:
        """Where the study's results are, for a notebook that reads them."""
        return self.out or results_folder(self.study.name, os.environ.get("SYNREF_RESULTS", ""))

    def require(self, condition: object, reason: str) -> None:
        """End the notebook, saying why, if the study lacks what it needs."""
        if not condition:
            self._record.skipped = reason
            self.finish()
            _note(f"Not tested: {reason}")
            warnings.filterwarnings("ignore", "To exit: use")
            raise SystemExit(0)  # papermill takes this for success

    def require_corpus(self, *columns: str, speakers: int = 1) -> None:
        """`require` values in these columns of the corpus, and so many speakers."""
        table = self.corpus.table
        for name in columns:
            given = name in table and (table[name].notna() & (table[name] != "")).any()
            self.require(given, f"the corpus has no {name.replace('sentence', 'transcripts')}.")
        self.require(table["speaker"].nunique() >= speakers, f"it takes {speakers} speakers.")

    def require_one_language(self) -> None:
        self.require(len(languages_of(self.corpus.table)) == 1, "the corpus mixes languages.")

    def untested(self, subject: str, reason: str) -> None:
        """Say, here and in the paper, why one part of the notebook cannot run."""
        self._record.untested[subject] = reason
        _note(f"Not tested, {subject}: {reason}")

    def keep(self, rows: Rows, strict: bool = True) -> Rows:
        """List the utterances that failed in `excluded.csv`; if `strict`, stop at too many."""
        failed = rows.excluded
        self._record.excluded += failed.to_dict("records")
        total = len(failed) + len(rows.table)
        if strict and len(failed) > self.study.max_excluded * total:
            listed = ""
            if self.out:
                write_csv(pd.DataFrame(self._record.excluded), self.out / "excluded.csv")
                listed = f" All are listed in {self.out / 'excluded.csv'}."
            raise SynrefError(
                f"{len(failed)} of {total} utterances failed, more than max_excluded "
                f"({self.study.max_excluded:g}) allows. The first is {failed['file'].iloc[0]}: "
                f"{failed['reason'].iloc[0]}.{listed}"
            )
        return rows

    def score(self, experiment: str, values: Any, **names: str) -> None:
        """Add rows to `scores.csv`, each named by a `task`, a `system` and a `metric`.

        `values` is one estimate or number, or a dictionary, Series or table of them. Its rows and
        then its columns supply, in the order system, task, metric, the names that are not given.
        """
        free = [axis for axis in ("system", "task", "metric") if axis not in names]
        for labels, cell in _cells(values):
            estimate = cell if isinstance(cell, Estimate) else Estimate.exact(cell, 0)
            row = {"experiment": experiment, **names, **dict(zip(free, labels, strict=True))}
            low, high = estimate.interval
            found = {"value": estimate.value, "ci_low": low, "ci_high": high}
            key = "|".join(row[name] for name in SCORE_KEY)
            self._record.scores[key] = row | found | {"n": estimate.n or None}

    def claims(self, estimates: Mapping[str, Estimate]) -> None:
        """Give the evidence on claims listed in `params/claims/<notebook>.csv`, by id."""
        tests = listed_claims(self.notebook)["test"]
        for name, estimate in estimates.items():
            self._record.claims[name] = evidence(estimate, tests[name])

    def facts(self, **facts: Any) -> None:
        """Keep values for this notebook's prose in the paper."""
        self._record.facts.update(json.loads(json.dumps(facts, default=lambda x: x.tolist())))

    def table(self, name: str, table: pd.DataFrame, caption: str, digits: Any = 1) -> None:
        """Show a table and keep it. Cells may be `Estimate`s. `digits` may be given by column."""
        if table.empty:
            return
        self._files[f"tables/{name}.csv"] = csv_bytes(as_numbers(table))
        cells = table_cells(self._labelled(caption), as_text(table, digits))
        self._record.tables[name] = cells
        display(HTML(table_html(**cells)))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure and keep it."""
        self.show(figure)
        display(HTML(Markup("<p><small>{}</small></p>").format(self._labelled(caption))))
        figure.savefig(image := io.BytesIO(), format="png", dpi=150, bbox_inches="tight")
        self._files[f"figures/{name}.png"] = image.getvalue()
        self._record.figures[name] = self._labelled(caption)

    def predictions(self, name: str, table: pd.DataFrame) -> None:
        self._files[f"predictions/{name}.csv"] = csv_bytes(table)

    def show(self, figure: Figure) -> None:
        """Show a figure without keeping it."""
        display(self._stamped(figure))
        plt.close(figure)

    def explore(self, **controls: Any) -> Callable[[Callable], None]:
        """Decorate a function that yields figures, tables, players or text, to give it controls.

        A control is a widget, a list or dictionary of choices, or a slider's `(min, max, step)`.
        """
        return lambda view: explore(lambda **values: map(self._stamped, view(**values)), controls)

    def finish(self) -> None:
        """Write what was kept, and bring `scores.csv` and the paper up to date."""
        if self.out:
            self._record.seconds = round(time.monotonic() - self._started, 1)
            self._record.save(self.out, self.notebook, self._files)
            Paper(self.out).write()

    def _open(self, source: Source, neutral: bool = False) -> Corpus:
        return self.keep(open_corpus(source, self.data, self.study.seed, neutral))

    def _labelled(self, caption: str) -> str:
        return f"Simulated data. {caption}" if self.study.simulated else caption

    def _stamped(self, part: Any) -> Any:
        if self.study.simulated and isinstance(part, Figure):
            part.text(1, 1, "simulated", ha="right", va="bottom", color=RED, style="italic")
        return part


def _cells(values: Any, labels: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(values, pd.DataFrame):
        values = values.astype(object).to_dict("index")
    if isinstance(values, Mapping | pd.Series):
        for key, value in values.items():
            more = key if isinstance(key, tuple) else (key,)
            yield from _cells(value, (*labels, *map(str, more)))
    elif not pd.isna(values):
        yield labels, values


def _note(text: str) -> None:
    display(HTML(Markup("<p><strong>{}</strong></p>").format(text)))
