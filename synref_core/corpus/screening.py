"""Setting aside the utterances whose audio cannot be used, or is there twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from synref_core.cache import Arrays, cached, versions
from synref_core.corpus.activity import require_speech
from synref_core.corpus.copies import landmarks, near_copies
from synref_core.corpus.text import normalise
from synref_core.corpus.utterance import Corpus, Utterance, exclusions, map_utterances, utterances
from synref_core.errors import UtteranceError
from synref_core.fingerprint import digest

# Columns that are not labels, so that a kept copy has its own.
_BOOKKEEPING = (
    "(manifest_)?(id|path|row)|file|start|end|channel|speaker|words|text|sentence|recognised"
)
_KEPT = "which is kept"


@dataclass
class Screened(Corpus):
    """A corpus that remembers, as they were given, the rows that are `copies` of each other."""

    copies: pd.DataFrame = field(default_factory=pd.DataFrame)

    def with_copies(self) -> Corpus:
        if self.copies.empty:
            return self
        table = pd.concat([self.copies, self.table]).drop_duplicates("id")
        excluded = self.excluded[~self.excluded["file"].isin(table["id"])]
        return Corpus(table.sort_values("id", ignore_index=True), excluded, self.traces)


def screen(
    corpus: Corpus, faults: dict[str, str] | None = None, labels: Sequence[str] = ()
) -> Screened:
    """Move audio that is unusable, holds no speech or is a copy to `excluded`.

    Rows whose ids are in `faults` go there too. Where the table has a `row`,
    each reason starts with it. The rest gain `sentence`: the normalised words, or "" if none.

    A take under several speakers' names stays with one of them. Of exact copies one is kept, with
    the labels on which they disagree left blank, or none if they disagree on one of `labels`.
    A table that names no speaker, as for prediction, keeps its copies.
    """
    table = corpus.table.reset_index(drop=True)
    said = [
        " ".join(word.text for word in words) if words else text
        for text, words in zip(table["text"], table["words"], strict=True)
    ]
    table["sentence"] = pd.Series(said, dtype=str).map(
        {text: _sentence(text) for text in set(said)}
    )
    contents = [_content_key(utterance) for utterance in utterances(table)]
    key = contents, table["speaker"], versions("soundfile", "av")
    heard = cached("screening", key, lambda: _listen(table))
    faults = faults or {}
    sound = table[(heard["faults"] == "") & ~table["id"].isin(faults).to_numpy()]
    kept, copies, prints = sound, dict[str, str](), pd.Series(heard["prints"])
    if (sound["speaker"] != "").any():
        kept, copies = _without_copies(sound, prints, heard["pairs"], labels)
    stages = {
        "input": faults,
        "audio": dict(zip(table["id"], heard["faults"].tolist(), strict=True)),
        "duplicate": copies,
    }
    rows = []
    for name, row in zip(table["id"], table.get("row", [None] * len(table)), strict=True):
        if found := {stage: why[name] for stage, why in stages.items() if why.get(name)}:
            reason = ". Also, ".join(found.values())
            rows.append((name, next(iter(found)), f"row {row}: {reason}" if row else reason))
    rows += corpus.excluded.itertuples(index=False, name=None)
    twice = sound[sound["id"].isin(copies) | prints[sound.index].duplicated(keep=False)]
    return Screened(kept.reset_index(drop=True), exclusions(sorted(rows)), corpus.traces, twice)


def is_spare_copy(reason: str) -> bool:
    """Whether an exclusion loses nothing, since a copy of the row is kept."""
    return reason.endswith(_KEPT)


def _sentence(text: str) -> str:
    try:
        return " ".join(normalise(text))
    except UtteranceError:
        return ""


def _content_key(utterance: Utterance) -> str:
    try:
        return utterance.audio_key()
    except UtteranceError as error:
        return utterance.path + error.reason


def _listen(table: pd.DataFrame) -> Arrays:
    """For each row a hash of its samples or else its fault, and the pairs that are near-copies."""
    compare = table["speaker"].nunique() > 1
    batch = map_utterances(_fingerprint, table, compare, label="Reading audio")
    read = np.flatnonzero(table["id"].isin(batch.table["id"]))
    prints = {name: one[0] for name, one in zip(batch.table["id"], batch.values, strict=True)}
    faults = dict(zip(batch.excluded["file"], batch.excluded["reason"], strict=True))
    marks = [one[1] for one in batch.values]
    return {
        "prints": np.array([prints.get(name, "") for name in table["id"]], str),
        "faults": np.array([faults.get(name, "") for name in table["id"]], str),
        "pairs": read[near_copies(utterances(batch.table), list(batch.table["speaker"]), marks)],
    }


def _fingerprint(utterance: Utterance, compare: bool) -> tuple[str, np.ndarray]:
    samples = utterance.audio()
    require_speech(samples)
    return digest(samples), landmarks(samples) if compare else np.empty((2, 0), np.int32)


def _without_copies(
    table: pd.DataFrame, prints: pd.Series, pairs: np.ndarray, labels: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows to keep, and why each of the others goes."""
    reasons = {}
    for copies in _identical(table, prints):
        if disputed := ", ".join(name for name in _disputed(copies) if name in labels):
            first, second, *_ = copies["id"]
            for name in copies["id"]:
                other = second if name == first else first
                reasons[name] = f"the same audio as {other}, but with another {disputed}"
    table = table[~table["id"].isin(reasons)].copy()
    identical = _identical(table, prints)
    links = [(copies.index[0], row) for copies in identical for row in copies.index[1:]]
    links += [(a, b) for a, b in pairs[np.isin(pairs, table.index).all(axis=1)]]
    foreign = _under_other_names(table, links)
    reasons |= foreign
    for copies in identical:
        if own := [row for row, name in copies["id"].items() if name not in foreign]:
            keeper, disputed = own[0], ", ".join(_disputed(copies))
            for column, given in _given(copies).items():
                blank = "" if isinstance(given[0], str) else np.nan
                table.at[keeper, column] = given[0] if len(given) == 1 else blank
            but = f" (their {disputed} differs, and is left blank)" if disputed else ""
            for name in copies["id"].drop(keeper):
                reasons[name] = f"the same audio as {table.at[keeper, 'id']}{but}, {_KEPT}"
    return table[~table["id"].isin(reasons)], reasons


def _identical(table: pd.DataFrame, prints: pd.Series) -> list[pd.DataFrame]:
    """Groups of exact copies, the best transcribed first, whatever the order of the rows."""
    repeated = table[prints[table.index].duplicated(keep=False)]
    order = repeated.assign(untimed=repeated["words"].isna(), untold=repeated["sentence"] == "")
    order = order.sort_values(["untold", "untimed", "sentence", "id"])
    return [copies for _, copies in repeated.loc[order.index].groupby(prints)]


def _given(copies: pd.DataFrame) -> dict[str, list]:
    """The values that copies give for each label. An empty cell disagrees with nothing."""
    labels = copies.columns[~copies.columns.str.fullmatch(_BOOKKEEPING)]
    values = {name: [one for one in copies[name].dropna().unique() if one != ""] for name in labels}
    return {name: given for name, given in values.items() if given}


def _disputed(copies: pd.DataFrame) -> list[str]:
    return [name for name, given in _given(copies).items() if len(given) > 1]


def _under_other_names(table: pd.DataFrame, links: list[tuple[int, int]]) -> dict[str, str]:
    """Leave each set of linked rows to one speaker, and say why the others' rows go.

    Speakers have one order throughout. Last come those who share takes with many, as a heap of
    augmented clips does; then those with fewer rows, as a misspelt name has.
    """
    speaker, name = table["speaker"].to_dict(), table["id"].to_dict()
    links = [(a, b) for a, b in links if speaker[a] != speaker[b]]
    if not links:
        return {}
    graph = coo_array((np.ones(len(links)), np.transpose(links)), [max(speaker) + 1] * 2)
    ends = pd.DataFrame(links + [(b, a) for a, b in links], columns=["row", "other"])
    ends["take"] = connected_components(graph, directed=False)[1][ends["row"]]
    ends["speaker"] = ends["other"].map(speaker)
    partners = ends["row"].map(speaker).groupby(ends["speaker"]).nunique()
    ends["partners"] = ends["speaker"].map(partners)
    ends["fewer"] = -ends["speaker"].map(table["speaker"].value_counts())
    ends = ends.sort_values(["partners", "fewer", "speaker", "other"])
    ends["keeper"] = ends.groupby("take")["other"].transform("first")
    reasons = {}
    for row, other, keeper in ends.drop_duplicates("row")[["row", "other", "keeper"]].to_numpy():
        if speaker[row] != speaker[keeper]:
            chain = [other] if speaker[other] == speaker[keeper] else [other, keeper]
            of = ", and so of ".join(f"{name[one]} (speaker {speaker[one]})" for one in chain)
            reasons[name[row]] = f"a near-copy, under another speaker's name, of {of}, {_KEPT}"
    return reasons
