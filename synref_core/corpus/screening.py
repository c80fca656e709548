"""Finding the utterances whose audio cannot be used, or is there twice."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synref_core.cache import cached_array, digest, versions
from synref_core.corpus.utterance import Corpus, Utterance, exclusions, map_utterances, utterances
from synref_core.errors import UtteranceError

# Columns in which two copies of one recording may differ without disagreeing.
_BOOKKEEPING = ["id", "path", "file", "row", "start", "end", "words", "text", "recognised"]


def screen(corpus: Corpus) -> Corpus:
    """Move missing, unreadable, silent, too short, too long and duplicate audio to `excluded`."""
    table = corpus.table
    key = [_content_key(utterance) for utterance in utterances(table)]
    prints, faults = cached_array(
        "screening", (key, versions("soundfile", "av")), lambda: _listen(table)
    )
    usable = table[faults == ""]
    reasons = _duplicates(usable, prints[faults == ""])
    rows = [(name, "audio", str(f)) for name, f in zip(table["id"], faults, strict=True) if f]
    rows += [(name, "duplicate", reason) for name, reason in reasons.items()]
    return replace(
        corpus,
        table=usable[~usable["id"].isin(reasons)].reset_index(drop=True),
        excluded=exclusions(sorted([*corpus.excluded.itertuples(index=False, name=None), *rows])),
    )


def _content_key(utterance: Utterance) -> str:
    try:
        return utterance.audio_key()
    except UtteranceError as error:
        return error.reason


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
        labels = copies.drop(columns=_BOOKKEEPING, errors="ignore")
        differing = list(labels.columns[labels.nunique(dropna=False) > 1])
        first, second, *_ = copies["id"]
        for name in copies["id"]:
            same = f"the same audio as {second if name == first else first}"
            if differing:
                reasons[name] = f"{same}, but with another {', '.join(differing)}"
            elif name != first:
                reasons[name] = f"{same}, which is kept"
    return reasons
