"""A notebook's view of its study: the parameters, the speech, and a place for results."""

import json
import os
import time
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, display
from markupsafe import Markup
from matplotlib.figure import Figure

from synref_core import parallel
from synref_core.cache import digest
from synref_core.corpus.utterance import Batch, Corpus, map_utterances
from synref_core.errors import SynrefError
from synref_core.evaluation.intervals import Estimate, Scores
from synref_core.features.contours import recording_contours
from synref_core.features.extract import Method
from synref_core.features.neutral import shipped_prior
from synref_core.features.normalise import global_covariance
from synref_core.paths import data_folder, replacing, results_folder
from synref_core.reference.voices import family
from synref_core.report.claims import evidence, listed_claims
from synref_core.report.record import Record
from synref_core.report.spreadsheet import write_csv
from synref_core.report.style import RED, use_style
from synref_core.report.tables import as_text, table_cells, table_html
from synref_core.settings import load_study
from synref_core.study.sources import open_corpus

Value = TypeVar("Value")


class Run:
    """Everything that a notebook reports goes through here, and so reaches the paper."""

    def __init__(self, notebook: str, study: str, data: str = "", out: str = "") -> None:
        # JupyterLab starts beside the notebook, but paths start at the project.
        os.chdir(os.environ.get("SYNREF_PROJECT", ".." if Path.cwd().name == "notebooks" else "."))
        self.notebook = notebook
        self.study = load_study(study)
        self.data = data_folder(data)
        self.out = results_folder(self.study.name, out)
        self._started = time.monotonic()
        self._record = Record(study=self.study.model_dump(mode="json"))
        self._part = self.out / "parts" / f"{notebook}.json"
        self._part.unlink(missing_ok=True)  # a notebook that stops half way leaves no result
        parallel.configure(self.study.jobs, self.study.cluster)
        use_style()
        if self.study.simulated:
            _note("All speech, emotion and ratings in this study are simulated.")

    @cached_property
    def corpus(self) -> Corpus:
        """The emotional speech."""
        corpus = open_corpus(self.study.corpus, self.data, self.study.seed)
        self._exclude(corpus.excluded, len(corpus.table))
        self._record.corpus = digest(corpus.table.drop(columns="path").to_csv())
        return corpus

    @cached_property
    def neutral(self) -> Corpus | None:
        """The neutral corpus, if the study names one."""
        if self.study.neutral is None:
            return None
        corpus = open_corpus(self.study.neutral, self.data, self.study.seed, neutral=True)
        self._exclude(corpus.excluded, len(corpus.table))
        return corpus

    @cached_property
    def method(self) -> Method:
        """The study's voices and whitening, with the global covariance of its neutral corpus."""
        references, whitening = self.study.references, self.study.whitening
        voices = family(references.voices)
        if self.neutral is None:
            prior = shipped_prior(whitening)
        else:
            contours = map_utterances(recording_contours, self.neutral.table, label="Contours")
            sizes = whitening.window_frames, whitening.global_windows
            prior = global_covariance(self.keep(contours).values, *sizes, self.study.seed)
        return Method(voices, references.warp, prior, whitening.alpha)

    @property
    def has_text(self) -> bool:
        return bool((self.corpus.table["sentence"] != "").any())

    def require_speakers_and_text(self) -> None:
        self.require(self.has_text, "the corpus has no transcripts.")
        self.require(
            self.corpus.table["speaker"].nunique() >= 3, "it takes three speakers or more."
        )

    def require_rated_text(self) -> None:
        """What LB19's classification experiments need."""
        rated = {"arousal", "valence"} <= set(self.corpus.table)
        self.require(rated, "the corpus lacks arousal or valence.")
        self.require_speakers_and_text()

    def require(self, condition: object, reason: str) -> None:
        """End the notebook, saying why, if the study lacks what it needs."""
        if not condition:
            self._record.skipped = reason
            self.finish()
            _note(f"Not tested: {reason}")
            warnings.filterwarnings("ignore", "To exit: use")
            raise SystemExit(0)  # papermill takes this for success

    def keep(self, batch: Batch[Value]) -> Batch[Value]:
        """List the batch's failures in `excluded.csv`, and stop if they are too many."""
        self._exclude(batch.excluded, len(batch.table))
        return batch

    def note(self, batch: Batch[Value]) -> Batch[Value]:
        """Like `keep`, for a sample so small that one failure would be too many."""
        self._record.excluded += batch.excluded.to_dict("records")
        return batch

    def score(
        self, experiment: str, task: str, system: str, metric: str, estimate: Estimate
    ) -> None:
        """Add a row to `scores.csv`."""
        names = {"experiment": experiment, "task": task, "system": system, "metric": metric}
        low, high = estimate.interval
        row = {
            **names,
            "value": estimate.value,
            "ci_low": low,
            "ci_high": high,
            "n": estimate.n or None,
        }
        self._record.scores["|".join(names.values())] = row

    def scores(self, experiment: str, estimates: Scores) -> None:
        """Add a row for each `(task, system, metric)`."""
        for (task, system, metric), estimate in estimates.items():
            self.score(experiment, task, system, metric, estimate)

    def score_grid(
        self, experiment: str, metric: str, table: pd.DataFrame, suffix: str = ""
    ) -> None:
        """Add a row for each cell of a table whose rows are systems and whose columns are tasks."""
        for (system, task), cell in table.stack().dropna().items():
            estimate = cell if isinstance(cell, Estimate) else Estimate.exact(cell, 0)
            self.score(experiment, task, f"{system}{suffix}", metric, estimate)

    def score_grids(
        self, experiment: str, metric: str, tables: dict[str, pd.DataFrame], suffix: str
    ) -> None:
        """`score_grid` for several tables, each with its name in the `{}` of `suffix`."""
        for name, table in tables.items():
            self.score_grid(experiment, metric, table, suffix.format(name))

    def score_columns(self, experiment: str, task: str, table: pd.DataFrame) -> None:
        """Like `score_grid`, for a table whose columns are metrics."""
        for metric, column in table.items():
            self.score_grid(
                experiment, str(metric).lower().replace(" ", "_"), column.to_frame(task)
            )

    def claims(self, estimates: dict[str, Estimate]) -> None:
        """Give the evidence on claims listed in `params/claims/<notebook>.csv`, by id."""
        tests = listed_claims(self.notebook)["test"]
        for name, estimate in estimates.items():
            self._record.claims[name] = evidence(estimate, tests[name])

    def facts(self, **facts: Any) -> None:
        """Keep values for this notebook's prose in the paper."""
        self._record.facts.update(json.loads(json.dumps(facts, default=lambda x: x.tolist())))

    def table(self, name: str, table: pd.DataFrame, caption: str, digits: int = 1) -> None:
        """Show a table and keep it for the paper. Cells may be `Estimate`s; NaN is a dash."""
        if table.empty:
            return
        text = as_text(table, digits)
        caption = self._labelled(caption)
        write_csv(text, self.out / "tables" / f"{name}.csv")
        self._record.tables[name] = cells = table_cells(caption, text)
        display(HTML(table_html(**cells)))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure and keep it for the paper."""
        self.show(figure)
        display(HTML(Markup("<p><small>{}</small></p>").format(self._labelled(caption))))
        with replacing(self.out / "figures" / f"{name}.png") as scratch:
            figure.savefig(scratch, dpi=150, bbox_inches="tight")
        self._record.figures[name] = self._labelled(caption)

    def show(self, figure: Figure) -> None:
        """Show a figure without keeping it."""
        if self.study.simulated:
            figure.text(1, 1, "simulated", ha="right", va="bottom", color=RED, style="italic")
        display(figure)
        plt.close(figure)

    def predictions(self, name: str, table: pd.DataFrame) -> None:
        write_csv(table, self.out / "predictions" / f"{name}.csv")

    def finish(self) -> None:
        self._record.seconds = round(time.monotonic() - self._started, 1)
        with replacing(self._part) as scratch:
            scratch.write_text(self._record.model_dump_json(indent=1), encoding="utf-8")

    def _labelled(self, caption: str) -> str:
        return f"Simulated data. {caption}" if self.study.simulated else caption

    def _exclude(self, excluded: pd.DataFrame, kept: int) -> None:
        self._record.excluded += excluded.to_dict("records")
        if len(excluded) > self.study.max_excluded * (len(excluded) + kept):
            write_csv(pd.DataFrame(self._record.excluded), self.out / "excluded.csv")
            first = excluded.iloc[0]
            raise SynrefError(
                f"{len(excluded)} of {len(excluded) + kept} utterances failed, more than "
                f"max_excluded ({self.study.max_excluded:g}) allows. The first is {first['file']}: "
                f"{first['reason']}. All are listed in {self.out / 'excluded.csv'}."
            )


def _note(text: str) -> None:
    display(HTML(Markup("<p><strong>{}</strong></p>").format(text)))
