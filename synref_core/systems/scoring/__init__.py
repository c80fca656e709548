"""Score systems on a labelled corpus (docs/evaluating.md)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.intervals import FEWEST_SPEAKERS
from synref_core.evaluation.validation import cross_validate, has_label
from synref_core.systems.scoring.contenders import contenders, names_in
from synref_core.systems.scoring.page import require_folder, save_report
from synref_core.systems.scoring.protocol import (
    SENTENCE,
    Protocol,
    default_draws,
    group_column,
    with_sentences,
)
from synref_core.systems.scoring.results import Comparison, Evaluation, measure
from synref_core.systems.scoring.sides import SIDE, Sides, given_sides
from synref_core.systems.tasks import describe

LOST_SHARE = 0.1  # of a class
_NORMALISED = {
    "speaker": "Normalised on each test speaker's own audio, without its labels",
    "neutral": "Normalised on each test speaker's own audio: enrolment clips, which are not scored",
}


def evaluate(
    corpus: inputs.Source,
    label: str,
    system: Any = None,
    *,
    features: Any = None,
    test: inputs.Source | None = None,
    test_features: Any = None,
    split: str | None = None,
    hold_out: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    out: str | Path | None = None,
    folds: int = defaults.FOLDS,
    seed: int = 0,
    draws: int | None = None,
    numeric: bool = False,
    normalise: str | None = None,
    language: str | None = None,
    **options: Any,
) -> Evaluation | Comparison:
    """Score systems on `label`: by default, by cross-validation with no speaker in two folds.

    `system` is a name or a scikit-learn estimator, and `features` a file or a DataFrame. Each may
    be a list or a dictionary of several, which gives a `Comparison`. `test` is another corpus,
    and `test_features` its own table for each of `features`. `split`, `hold_out` and `by` name
    columns; `out` is a folder for the report. `options` are those of `describe`.
    """
    if folds < 2:
        raise SynrefError(f"Cross-validation needs two folds or more, not {folds}.")
    if draws is not None and draws < 1:
        raise SynrefError(f"The folds must be drawn once or more, not {draws} times.")
    if out is not None:
        require_folder(out)
    if test is None and test_features is not None:
        raise SynrefError("`--test-features` goes with another corpus, given by `--test`.")
    systems = contenders(system, features, test_features)
    corpus = inputs.open_source(corpus, language)
    label = inputs.find_label(corpus.table, label)
    other = None if test is None else inputs.open_source(test, language)
    if label != "language" and any(one and "language" in one.table for one in (corpus, other)):
        corpus, other = _with_languages(corpus), other and _with_languages(other)
    inputs.require_enough(corpus, 1)
    if other is not None:
        inputs.require_enough(other, options.get("max_excluded", defaults.MAX_EXCLUDED))
    sides = given_sides(corpus, other, split, label, numeric, enrol=normalise == "neutral")
    corpus = sides.corpus
    held_out = _held_out(corpus.table, hold_out, label)
    groups = _groups(corpus.table, by)

    for one in systems.values():
        corpus = one.measure(corpus, label)
    named = names_in([one.system for one in systems.values() if one.system])
    options |= {"numeric": numeric, "normalise": normalise, "check_classes": not sides.description}
    found = describe(corpus, label, named, **options)
    table = with_sentences(found.corpus.table)
    protocol = Protocol(table, label, found.numeric, folds, seed, held_out)
    _require_training(protocol)
    pipelines = {name: one.pipeline(found) for name, one in systems.items()}

    draws = draws or default_draws(len(table), [one.system for one in systems.values()])
    notes, new_sentences = _sentence_check(protocol)
    results = {}
    for name, one in systems.items():
        blocks = one.blocks(found, table)
        made, *others = _run(pipelines[name], blocks, protocol, draws, probabilities=True)
        tested = table.set_index("id").loc[made["file"]].reset_index()
        held_out_score = None
        if new_sentences:
            (again,) = _run(pipelines[name], blocks, new_sentences, draws=1)
            held_out_score = measure(again, found.numeric)
        results[name] = Evaluation(
            system=name,
            label=label,
            numeric=found.numeric,
            setup=found.setup,
            protocol=_in_words(protocol, sides, normalise),
            speaker_independent=not (normalise or sides.shares_speakers),
            predictions=_predictions(made, tested),
            table=tested,
            draws=[made, *others],
            sentences_held_out=held_out_score,
            by=groups,
            unshared_classes=sides.unshared_classes,
            excluded=inputs.after(found.corpus, table, sides.unused).excluded,
            warnings=[*sides.notes, *notes, *_cautions(tested, sides, protocol), *one.notes],
        )
    result = Comparison(results) if len(results) > 1 else results[name]
    if out is not None:
        save_report(result, out)
    return result


def _with_languages(corpus: Corpus) -> Corpus:
    """Beside other languages, English is named, so that it can be a group or a fold."""
    named = "language" in corpus.table and has_label(corpus.table["language"]).all()
    return corpus if named else inputs.open_source(corpus, defaults.LANGUAGE)


def _held_out(table: pd.DataFrame, names: Any, label: str) -> list[str]:
    columns = list(dict.fromkeys(group_column(table, name) for name in names_in(names)))
    for column in columns:
        if column == label:
            raise SynrefError(f"`{label}` is the label, so it cannot be held out.")
        if with_sentences(table)[column].nunique() < 2:
            raise SynrefError(f"`{column}` has one value only, so it cannot be held out.")
    return columns


def _groups(table: pd.DataFrame, names: Any) -> dict[str, str]:
    tested = table[table[SIDE] != "train"] if SIDE in table else table
    sex = ["sex"] if "sex" in table and has_label(tested["sex"]).any() else []
    return {name.lower(): group_column(table, name) for name in [*names_in(names), *sex, "speaker"]}


def _require_training(protocol: Protocol) -> None:
    rows = protocol.table[has_label(protocol.table[protocol.label])]
    if SIDE in rows and rows[SIDE].nunique() < 2:
        raise SynrefError("Every utterance on one side of the split was left out.")
    if not protocol.can_train():
        apart = " and ".join(["speakers", *(f"values of `{one}`" for one in protocol.held_out)])
        raise SynrefError(
            f"With some {apart} held out, only one {'value' if protocol.numeric else 'class'} of "
            f"`{protocol.label}` is left to train on. Each needs recordings by two {apart} or more."
        )


def _sentence_check(protocol: Protocol) -> tuple[list[str], Protocol | None]:
    """Where a system could score by recognising the sentence: a note, and a protocol without."""
    if (alone := protocol.sentence_alone()) is None:
        return [], None
    score = f"a CCC of {alone.value:.2f}" if protocol.numeric else f"{alone.value:.1f} %"
    note = f"Sentences recur and predict the label: the sentence alone, unheard, scores {score}."
    apart = replace(protocol, held_out=[*protocol.held_out, SENTENCE])
    if not apart.can_train():
        cure = "They are too few to hold out, so the score may be for recognising the sentence."
        return [f"{note} {cure}"], None
    note += " For new sentences, go by the score with sentences held out."
    if lost := apart.never_learnt():
        note += f" That one cannot learn {', '.join(map(repr, lost))}, for lack of other sentences."
    return [note], apart


def _run(
    pipeline: Pipeline,
    blocks: Blocks,
    protocol: Protocol,
    draws: int,
    probabilities: bool = False,
) -> list[pd.DataFrame]:
    """Each draw's predictions. They name the sentence only if the interval is over those too."""
    label = protocol.label
    tables = [cross_validate(pipeline, blocks, label, protocol.splitter, 1, probabilities)]
    if further := dict(enumerate(protocol.further_draws(draws), start=1)):
        made = cross_validate(pipeline, blocks, label, further)
        tables += [rows.reset_index(drop=True) for _, rows in made.groupby("protocol")]
    sampled = {SENTENCE, f"manifest_{SENTENCE}"} & set(protocol.held_out)
    spare = [] if sampled else [SENTENCE]
    return [one.drop(columns=spare, errors="ignore").astype({"speaker": str}) for one in tables]


def _predictions(made: pd.DataFrame, tested: pd.DataFrame) -> pd.DataFrame:
    place = tested.filter(["start", "end", "channel"]).astype(float)
    known = made[["file", "speaker", "truth", "predicted", "fold"]]
    shares = made.filter(regex="^p:")
    if len(shares.columns):  # a class that was never learnt has none
        names = {*shares, *("p:" + made["truth"])}
        shares = shares.reindex(columns=sorted(names)).fillna(0.0)
    return pd.concat([known.assign(recognised=inputs.recognised(tested)), place, shares], axis=1)


def _in_words(protocol: Protocol, sides: Sides, normalise: str | None) -> str:
    folds = min(protocol.folds, protocol.table["speaker"].nunique())
    words = sides.description or f"Cross-validation in {folds} folds of speakers"
    if protocol.held_out:
        names = [name.removeprefix("manifest_") for name in protocol.held_out]
        words += f", with each {' and '.join(names)} held out too"
    return f"{words}. {_NORMALISED[normalise]}" if normalise else words


def _cautions(tested: pd.DataFrame, sides: Sides, protocol: Protocol) -> list[str]:
    """What a reader of the score should know."""
    found = []
    if (speakers := tested["speaker"].nunique()) < FEWEST_SPEAKERS:
        found.append(
            f"With only {speakers} speakers, the interval cannot be relied on."
            if speakers > 1
            else "With one test speaker, there is no interval."
        )
    if count := inputs.recognised(tested).sum():
        found.append(f"The text was recognised automatically for {count} of the utterances.")
    offered = inputs.labelled(sides.corpus, protocol.label, protocol.numeric).table
    offered = offered[offered[SIDE] != "train"] if SIDE in offered else offered
    lost = ~offered["id"].isin(protocol.table["id"])
    parts = [(protocol.label, lost)] if protocol.numeric else lost.groupby(offered[protocol.label])
    for name, rows in parts:
        if rows.mean() > LOST_SHARE:
            found.append(
                f"The system could not use {rows.sum()} of the {len(rows)} utterances of {name!r}. "
                "If those are the hard ones, the score is too high."
            )
    for name in protocol.never_learnt():
        found.append(
            f"No training set had {name!r} when it was tested, so its recall is 0."
            if sides.description or protocol.held_out
            else f"All speakers of {name!r} fell into one fold, so it was never learnt and its "
            "recall is 0. Use more folds, or another seed."
        )
    return found
