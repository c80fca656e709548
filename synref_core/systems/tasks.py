"""Describe a labelled corpus for systems, train one, and predict with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.inputs import find_label, labelled, require_classes
from synref_core.corpus.utterance import Corpus, languages_of
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.splitters import NO_SPLIT, split_column, split_roles
from synref_core.evaluation.validation import calibrate, fit_system, has_label
from synref_core.references.voices import family
from synref_core.systems.card import Card
from synref_core.systems.model import Model, load_model
from synref_core.systems.named import SYSTEMS, Setup, checked_setup, parameters_of, pipeline_for
from synref_core.systems.normaliser import enrols, only_enrolled
from synref_core.systems.prediction import note, seconds_of
from synref_core.systems.timeline.speech import usual_margins

_WITHOUT_TEXT = "use `--system acoustic`, which like baseline or supervector needs none"


@dataclass
class Described:
    """Rows with no label serve only to normalise their speaker's others."""

    corpus: Corpus  # the rows that every system could use
    features: dict[str, Blocks]  # of those rows, by system
    column: str
    setup: Setup

    @property
    def labels(self) -> pd.Series:
        return self.corpus.table[self.column]

    @property
    def numeric(self) -> bool:
        return pd.api.types.is_float_dtype(self.labels)

    def pipeline(self, system: str | Pipeline) -> Pipeline:
        return pipeline_for(system, self.setup, self.numeric)


def train(
    corpus: inputs.Source,
    label: str,
    system: str = defaults.SYSTEM,
    *,
    split: str | None = None,
    language: str | None = None,
    **options: Any,
) -> Model:
    """Fit `system` on every usable row, or on those that the column `split` marks for training.

    `options` are those of `describe`.
    """
    if not isinstance(system, str):
        raise SynrefError(f"A model is one system, by its name: {', '.join(SYSTEMS)}.")
    corpus = _training_rows(inputs.open_source(corpus, language), split)
    found = describe(corpus, label, system, **options)
    known, blocks, voices = has_label(found.labels), found.features[system], found.setup.voices
    table, labels = found.corpus.table[known], found.labels[known]
    seconds = seconds_of(table)
    card = Card(
        system=system,
        setup=found.setup,
        voice_versions={voice.id: voice.version for voice in family(voices)} if voices else {},
        label=found.column,
        classes={} if found.numeric else labels.groupby(labels).size().to_dict(),
        scale=(labels.min(), labels.max()) if found.numeric else None,
        speakers=table["speaker"].nunique(),
        recognised=int(inputs.recognised(table).sum()),
        seconds=(round(np.median(seconds), 3), round(seconds.max(), 3)),
        margins=usual_margins(table),
    )
    fitted = fit_system(found.pipeline(system), blocks, found.labels)
    return Model(card, fitted, None if found.numeric else calibrate(fitted, blocks, found.labels))


def predict(
    model: Model | str | Path,
    corpus: inputs.Source,
    recogniser: str = defaults.RECOGNISER,
    *,
    text: str | Sequence[str] = "",
    language: str | None = None,
    normalise: str | None = None,
) -> pd.DataFrame:
    """Return `file`, `start`, `end`, `predicted`, each class's `score:` and `p:`, and `problem`.

    There is a row for each utterance, in the order given. One that cannot be used comes last, and
    has only its `problem`. A system that uses references adds `text` and `recognised`.
    """
    model = model if isinstance(model, Model) else load_model(model)
    return model.tabulate(corpus, recogniser, text=text, language=language, normalise=normalise)


def describe(
    source: inputs.Source,
    label: str,
    systems: str | Sequence[str],
    *,
    normalise: str | None = None,
    numeric: bool = False,
    language: str | None = None,
    voices: str | Sequence[str] = defaults.VOICES,
    warp: str | None = None,
    encoder: str = defaults.ENCODER,
    recogniser: str = defaults.RECOGNISER,
    max_excluded: float = defaults.MAX_EXCLUDED,
    check_classes: bool = True,
    **method: Any,
) -> Described:
    """Whatever can be refused is refused before the long work, and again after it.

    `method` holds the papers' parameters, as `Setup` names them. `check_classes` requires two
    speakers of each class, which a split that is given may do without.
    """
    names = [known_system(name) for name in ([systems] if isinstance(systems, str) else systems)]
    setup = checked_setup(
        warp=inputs.known_warp(warp), encoder=encoder, normalise=normalise, **method
    )
    corpus = inputs.open_source(source, language)
    column = find_label(corpus.table, label)
    inputs.require_enough(corpus, 1)
    corpus = _labelled(corpus, column, numeric, normalise)
    labels = corpus.table[column]
    numeric = pd.api.types.is_float_dtype(labels)
    offered = sorted(set(labels[has_label(labels)]))  # before any row fails in a system
    _require_used(method, names, numeric)

    def usable(corpus: Corpus) -> Corpus:
        inputs.require_enough(corpus, max_excluded)
        if normalise == "neutral":
            corpus = only_enrolled(corpus)
            inputs.require_enough(corpus, max_excluded)
        rows = corpus.table[has_label(corpus.table[column])]
        if numeric or rows.empty:
            _require_ratings(rows, column)
        elif check_classes:
            require_classes(rows, column, offered)
        return corpus

    corpus, named = usable(corpus), []
    if any(SYSTEMS[name].uses_references for name in names):
        corpus = inputs.in_known_languages(corpus)
        named = [voice.id for voice in family(voices, languages_of(corpus.table))]
        corpus = usable(inputs.with_text(corpus, recogniser, _WITHOUT_TEXT))
    setup = setup.model_copy(
        update={"voices": tuple(named), "languages": languages_of(corpus.table)}
    )
    features = {}
    for name in names:
        features[name] = blocks = SYSTEMS[name].describe(corpus.table, setup)
        corpus = usable(inputs.after(corpus, blocks.table, blocks.excluded))
    inputs.report_excluded(corpus)
    for name, blocks in features.items():
        features[name] = blocks[blocks.table["id"].isin(corpus.table["id"]).to_numpy()]
    return Described(corpus, features, column, setup)


def known_system(name: str) -> str:
    if name not in SYSTEMS:
        raise SynrefError(f"No system {name}; there are {', '.join(SYSTEMS)}.")
    return name


def _require_used(method: dict[str, Any], names: Sequence[str], numeric: bool) -> None:
    for key in (key for key, value in method.items() if value is not None):
        users = [name for name in SYSTEMS if key in parameters_of(name, numeric)]
        if not set(users) & set(names):
            whose = f"only to {', '.join(users)}" if users else "to no system"
            raise SynrefError(f"`{key}` applies {whose}{' for ratings' * numeric}. Leave it out.")


def _require_ratings(rows: pd.DataFrame, column: str) -> None:
    if rows["speaker"].nunique() < 2:
        raise SynrefError(
            f"Fewer than two speakers have a usable recording with `{column}`, so none can be held "
            "out. Add recordings by others."
        )
    if rows[column].nunique() < 2:
        raise SynrefError(
            f"Every `{column}` is {rows[column].iloc[0]:g}, so nothing can be learnt."
        )


def _labelled(corpus: Corpus, column: str, numeric: bool, normalise: str | None) -> Corpus:
    """The rows that have a label and, with theirs blank, those that only serve to normalise."""
    table = corpus.table
    if normalise is None:
        return labelled(corpus, column, numeric)
    context = enrols(table) if normalise == "neutral" else ~has_label(table[column])
    if context.all() and normalise == "neutral":
        raise SynrefError("Every row is marked `enrol`, which leaves none to learn from.")
    rest = corpus if context.all() else replace(corpus, table=table[~context])
    rest = labelled(rest, column, numeric)
    blank = np.nan if pd.api.types.is_float_dtype(rest.table[column]) else ""
    heard = context & table["speaker"].isin(rest.table["speaker"])
    joined = pd.concat([rest.table, table[context].assign(**{column: blank})])
    corpus = replace(rest, table=joined.sort_values("id", ignore_index=True))
    unused = corpus.table["id"].isin(table["id"][context & ~heard])
    return inputs.leave_out(corpus, unused, "label", f"its speaker has no `{column}`")


def _training_rows(corpus: Corpus, split: str | None) -> Corpus:
    column = split_column(corpus.table, split)
    if column is None:
        return corpus
    table, roles = corpus.table, split_roles(corpus.table[column])
    if not roles.isin(["train", "test"]).any():
        note(f"The column `{column}` marks no row as train or test, so all are learnt from.")
        return corpus
    cure = f"`--split {NO_SPLIT}` learns from every row."
    training = roles == "train"
    if not training.any():
        raise SynrefError(f"The column `{column}` marks no usable row as train. {cure}")
    note(f"Using the {training.sum()} of {len(table)} rows that `{column}` marks as train. {cure}")
    if shared := set(table["speaker"][training]) & set(table["speaker"][roles == "test"]):
        note(f"{len(shared)} of their speakers also speak in its test rows.")
    # Enrolment rows are never learnt from, so they need no part.
    unassigned = ~has_label(table[column]) & table["speaker"].isin(table["speaker"][training])
    return replace(
        corpus, table=table[training | (unassigned & enrols(table))].reset_index(drop=True)
    )
