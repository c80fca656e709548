"""The table that every corpus becomes, and one row of it.

| Column | Holds |
|---|---|
| `id` | Unique; the file as users know it, with `@start-end` for a segment. Sorts the rows |
| `path` | The audio file, absolute |
| `start`, `end` | Seconds into the file; NaN for its edges |
| `speaker` | Text |
| `text` | The transcript as given; empty if there is none |
| `words` | A tuple of `Word`, timed from `start`, or None to have them aligned |

Optional: `channel` (from 1; NaN to mix them), `emotion` (text), `sex` (`female` or `male`),
`arousal` and `valence` (-1 to 1), `language` (a code from `known_language`; English if absent),
`recognised` (the text came from a recogniser), and any columns of the corpus's own.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from synref_core.cache import file_digest
from synref_core.corpus.audio import read_audio, read_sound
from synref_core.defaults import LANGUAGE
from synref_core.errors import UtteranceError
from synref_core.fingerprint import digest
from synref_core.parallel import parallel_map

Value = TypeVar("Value")

HUNG = 1800  # seconds on one utterance
_DEFAULTS = {"start": np.nan, "end": np.nan, "text": "", "words": None}


class Word(NamedTuple):
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Utterance:
    id: str
    path: str
    text: str = ""
    start: float | None = None
    end: float | None = None
    words: tuple[Word, ...] | None = None
    channel: int | None = None
    keep_silence: bool = False  # so that times are the file's own
    language: str = LANGUAGE

    def audio(self) -> np.ndarray:
        """The samples at 16 kHz, with digital silence cut out."""
        place = self.path, self.start, self.end, self.channel
        return read_audio(*place) if self.keep_silence else read_sound(*place)[0]

    def sounding(self) -> np.ndarray:
        """The stretches that are not digital silence, `(n, 2)`, in seconds from `start`."""
        return read_sound(self.path, self.start, self.end, self.channel)[1]

    def audio_key(self) -> str:
        """Identify the samples by content, for cache keys."""
        try:
            content = file_digest(self.path)
        except OSError as error:
            raise UtteranceError("audio", f"cannot open the file: {error.strerror}") from error
        return digest(content, self.start, self.end, self.channel, self.keep_silence)


def exclusions(rows: Iterable[tuple[str, str, str]] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=["file", "stage", "reason"])


@dataclass
class Corpus:
    """Utterances, those that had to be left out, and any rating traces.

    `traces` has the columns `path`, `rater`, `dimension`, `time` (seconds into the file, before
    any lag is removed) and `value` (-1 to 1).
    """

    table: pd.DataFrame
    excluded: pd.DataFrame = field(default_factory=exclusions)
    traces: pd.DataFrame | None = None


@dataclass
class Batch(Generic[Value]):
    """The rows on which some work succeeded, a value for each, and why the rest failed."""

    table: pd.DataFrame
    values: list[Value]
    excluded: pd.DataFrame


def make_table(rows: Iterable[Mapping[str, Any]] | pd.DataFrame) -> pd.DataFrame:
    """Fill in the optional columns, and sort so that no result depends on the order of rows."""
    table = pd.DataFrame(rows)
    missing = {name: value for name, value in _DEFAULTS.items() if name not in table}
    return table.assign(**missing).sort_values("id", ignore_index=True)


def utterances(table: pd.DataFrame) -> list[Utterance]:
    def given(kind: type, value: Any) -> Any:
        return None if pd.isna(value) else kind(value)

    return [
        Utterance(
            row.id,
            str(row.path),
            row.text,
            given(float, row.start),
            given(float, row.end),
            row.words,
            given(int, getattr(row, "channel", None)),
            getattr(row, "keep_silence", False) is True,
            given(str, getattr(row, "language", None)) or LANGUAGE,
        )
        for row in table.filter([field.name for field in fields(Utterance)]).itertuples()
    ]


def languages_of(table: pd.DataFrame) -> tuple[str, ...]:
    spoken = table.get("language", pd.Series([LANGUAGE])).fillna("").replace("", LANGUAGE)
    return tuple(sorted(set(spoken))) or (LANGUAGE,)


def map_utterances(
    work: Callable[..., Value],
    table: pd.DataFrame,
    *shared: Any,
    label: str,
    each: Sequence[Any] | None = None,
) -> Batch[Value]:
    """Run `work(utterance, *shared)` on every row in parallel, setting failures aside.

    `each` holds one more argument for every row, which is passed after the utterance.
    """
    items = list(zip(utterances(table), *([] if each is None else [each]), strict=True))
    results = parallel_map(_attempt, items, work, *shared, label=label, timeout=HUNG)
    succeeded = np.array([not isinstance(result, UtteranceError) for result in results], bool)
    return Batch(
        table[succeeded].reset_index(drop=True),
        [result for result in results if not isinstance(result, UtteranceError)],
        exclusions(
            (name, result.stage, result.reason)
            for name, result in zip(table["id"], results, strict=True)
            if isinstance(result, UtteranceError)
        ),
    )


def _attempt(item: tuple, work: Callable[..., Value], *shared: Any) -> Value | UtteranceError:
    try:
        return work(*item, *shared)
    except UtteranceError as error:
        return error
