"""Setting aside the utterances whose audio cannot be used, or is there twice."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synref_core.cache import cached_array, digest, versions
from synref_core.corpus.text import normalise
from synref_core.corpus.utterance import Corpus, Utterance, exclusions, map_utterances, utterances
from synref_core.errors import UtteranceError

# Columns in which two copies of one recording may differ without disagreeing.
_BOOKKEEPING = "id|path|file|row|start|end|words|text|textgrid|recognised|manifest_.*"
_KEPT = "which is kept"


def screen(corpus: Corpus, faults: dict[str, str] | None = None) -> Corpus:
    """Move missing, unreadable, silent, too short, too long and duplicate audio to `excluded`.

    Rows whose ids are in `faults` go there too. Where the table has a `row`,
    each reason starts with it. The rest gain `sentence`: the normalised words, or "" if none.
    """
    table = corpus.table.reset_index(drop=True)
    said = [
        " ".join(word.text for word in words) if words else text
        for text, words in zip(table["text"], table["words"], strict=True)
    ]
    table["sentence"] = pd.Series(said, dtype=str).map(
        {text: _sentence(text) for text in set(said)}
    )
    key = [_content_key(utterance) for utterance in utterances(table)], versions("soundfile", "av")
    prints, audio_faults = cached_array("screening", key, lambda: _listen(table))
    faults = faults or {}
    sound = (audio_faults == "") & ~table["id"].isin(faults).to_numpy()
    stages = {
        "input": faults,
        "audio": dict(zip(table["id"], audio_faults.tolist(), strict=True)),
        "duplicate": _duplicates(table[sound], prints[sound]),
    }
    rows = []
    for name, row in zip(table["id"], table.get("row", [None] * len(table)), strict=True):
        if found := {stage: why[name] for stage, why in stages.items() if why.get(name)}:
            reason = ". Also, ".join(found.values())
            rows.append((name, next(iter(found)), f"row {row}: {reason}" if row else reason))
    kept = table[~table["id"].isin([name for name, *_ in rows])].reset_index(drop=True)
    rows += corpus.excluded.itertuples(index=False, name=None)
    return replace(corpus, table=kept, excluded=exclusions(sorted(rows)))


def is_spare_copy(reason: str) -> bool:
    """Whether an exclusion loses nothing, since an exact copy of the row is kept."""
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


def _listen(table: pd.DataFrame) -> np.ndarray:
    """Return shape `(2, n_rows)`: a hash of each row's samples, and its fault. One is empty."""
    batch = map_utterances(_fingerprint, table, label="Reading audio")
    prints = dict(zip(batch.table["id"], batch.values, strict=True))
    faults = dict(zip(batch.excluded["file"], batch.excluded["reason"], strict=True))
    return np.array(
        [[found.get(name, "") for name in table["id"]] for found in (prints, faults)], str
    )


def _fingerprint(utterance: Utterance) -> str:
    return digest(utterance.audio())


def _duplicates(table: pd.DataFrame, prints: np.ndarray) -> dict[str, str]:
    """Keep the first of copies that agree. Of copies that disagree, none can be trusted."""
    reasons = {}
    repeated = pd.Series(prints).duplicated(keep=False).to_numpy()
    for _, copies in table[repeated].groupby(prints[repeated]):
        labels = copies.loc[:, ~copies.columns.str.fullmatch(_BOOKKEEPING)]
        differing = list(labels.columns[labels.nunique(dropna=False) > 1])
        first, second, *_ = copies["id"]
        for name in copies["id"]:
            same = f"the same audio as {second if name == first else first}"
            if differing:
                reasons[name] = f"{same}, but with another {', '.join(differing)}"
            elif name != first:
                reasons[name] = f"{same}, {_KEPT}"
    return reasons
