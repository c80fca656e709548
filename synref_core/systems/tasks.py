"""Describe a labelled corpus for a system, train it, and predict with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.inputs import find_label, labelled, require_classes
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.validation import fit_system
from synref_core.references.voices import family
from synref_core.systems.model import Card, Model, load_model
from synref_core.systems.named import SYSTEMS, Setup


@dataclass
class Described:
    corpus: Corpus
    blocks: Blocks
    column: str
    setup: Setup
    offered: pd.Series  # the size of each class before any row failed in the system


def train(
    corpus: inputs.Source, label: str, system: str = defaults.SYSTEM, **options: Any
) -> Model:
    """Fit `system` on every usable row. `options` are those of `evaluate`."""
    found = describe(corpus, label, system, **options)
    table, voices = found.corpus.table, found.setup.voices
    card = Card(
        system=system,
        setup=found.setup,
        voice_versions={voice.id: voice.version for voice in family(voices)} if voices else {},
        label=found.column,
        classes=table.groupby(found.column).size().to_dict(),
        speakers=table["speaker"].nunique(),
        recognised=int(inputs.recognised(table).sum()),
    )
    return Model(card, fit_system(SYSTEMS[system].pipeline, found.blocks, table[found.column]))


def predict(
    model: Model | str | Path, corpus: inputs.Source, recogniser: str = defaults.RECOGNISER
) -> pd.DataFrame:
    """Return `file`, `predicted`, a `score:` column for each class, and `problem`.

    There is a row for each utterance, in the order given. One that cannot be used comes last, and
    has only its `problem`. A system that uses references adds `text` and `recognised`.
    """
    model = model if isinstance(model, Model) else load_model(model)
    model.require_voices()
    corpus = inputs.to_predict(corpus)
    needs_text = SYSTEMS[model.card.system].uses_references
    if needs_text:
        corpus = inputs.with_text(corpus, recogniser)
    batch = model.scores(corpus.table)
    table, classes = batch.table, model.pipeline.classes_
    scores = np.reshape(batch.values, (len(table), len(classes)))
    made = pd.DataFrame(scores, columns=[f"score:{name}" for name in classes])
    made.insert(0, "predicted", classes[scores.argmax(axis=1)])
    made.insert(0, "file", table["id"])
    if needs_text:
        made = made.assign(text=table["text"], recognised=inputs.recognised(table))
    made = made.assign(problem="").iloc[np.argsort(table.get("row", table.index))]
    failed = inputs.after(corpus, table, batch.excluded).excluded
    failed = pd.DataFrame({"file": failed["file"], "problem": failed["reason"]})
    return pd.concat([made, failed] if len(failed) else [made], ignore_index=True)


def describe(
    source: inputs.Source,
    label: str,
    name: str,
    *,
    voices: str | Sequence[str] = defaults.VOICES,
    warp: str | None = None,
    encoder: str = defaults.ENCODER,
    recogniser: str = defaults.RECOGNISER,
    max_excluded: float = defaults.MAX_EXCLUDED,
) -> Described:
    """Whatever can be refused is refused before the long work, and again after it."""
    if name not in SYSTEMS:
        raise SynrefError(f"No system {name}; there are {', '.join(SYSTEMS)}.")
    system, corpus = SYSTEMS[name], inputs.open_source(source)
    column = find_label(corpus.table, label)
    inputs.require_enough(corpus, 1)
    corpus = labelled(corpus, column)
    offered = corpus.table.groupby(column).size()

    def require_usable() -> None:
        inputs.require_enough(corpus, max_excluded)
        require_classes(corpus.table, column, list(offered.index))

    require_usable()
    named = tuple(voice.id for voice in family(voices)) if system.uses_references else ()
    setup = Setup(voices=named, warp=inputs.known_warp(warp), encoder=encoder)
    if system.uses_references:
        others = " or ".join(key for key, one in SYSTEMS.items() if not one.uses_references)
        corpus = inputs.with_text(corpus, recogniser, f"use a `--system` that needs none: {others}")
        require_usable()
    blocks = system.describe(corpus.table, setup)
    corpus = inputs.after(corpus, blocks.table, blocks.excluded)
    require_usable()
    inputs.report_excluded(corpus)
    return Described(corpus, blocks, column, setup, offered)
