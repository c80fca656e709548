"""Each speaker's neutral speech, for a model that was trained with `--normalise neutral`."""

import re
from typing import Any, NamedTuple

import pandas as pd

from synref_core.corpus import inputs
from synref_core.corpus.arrays import in_memory, is_samples
from synref_core.corpus.speakers import speaker_key
from synref_core.corpus.tables import to_seconds
from synref_core.errors import SynrefError
from synref_core.systems.card import Card
from synref_core.systems.normaliser import enrols

_COLUMNS = ["path", "start", "end", "channel", "speaker", "text", "language"]
_STRETCH = re.compile(r"([\d:.]+) ?[-–] ?([\d:.]+)")


class Enrolment(NamedTuple):
    stretches: list[list[float]]  # of the recording, in seconds
    clips: pd.DataFrame  # in other files

    def added_to(self, segments: pd.DataFrame) -> pd.DataFrame:
        """The segments and then the clips, with the neutral ones marked in `enrol`."""
        rows = segments.assign(enrol=enrols(segments))
        for start, end in self.stretches:
            rows["enrol"] |= ((rows["start"] + rows["end"]) / 2).between(start, end)
        if len(self.clips):
            clips = self.clips.assign(enrol=True, speaker=self._owners(set(rows["speaker"])))
            rows = pd.concat([rows, clips.dropna(subset="speaker")], ignore_index=True)
        if not rows["enrol"].any():
            raise SynrefError("No speech lies in the stretch that `--enrol` gives.")
        return rows

    def _owners(self, speakers: set[str]) -> pd.Series:
        """One speaker on each side is one person, unless both are named."""
        names, spellings = self.clips["speaker"], {speaker_key(name): name for name in speakers}
        if len(speakers) == names.nunique() == 1 and "" in {*speakers, *names}:
            spellings[speaker_key(names.iloc[0])] = min(speakers)
        owners = names.map(speaker_key).map(spellings)
        if owners.isna().all():
            raise SynrefError(
                "No enrolment clip is known to be of a speaker of the recording "
                f"({', '.join(sorted(speakers)) or 'one, unnamed'}). List the clips in a manifest "
                "with a column `speaker`, or give a stretch such as `--enrol 0-30`."
            )
        return owners


def read_enrolment(
    card: Card, enrol: inputs.Source | None, given: pd.DataFrame | None, language: str | None
) -> Enrolment | None:
    """What `enrol` and the `given` segments name as neutral; None if the model needs nothing."""
    if card.setup.normalise != "neutral":
        if enrol is not None:
            raise SynrefError(
                "`--enrol` needs a model that was trained with `--normalise neutral`."
            )
        return None
    if enrol is None and (given is None or not enrols(given).any()):
        raise SynrefError(
            "The model compares each speaker with their neutral speech. Give some with `--enrol`: "
            "a stretch of the recording such as 0-30, audio files, or a manifest."
        )
    stretches, clips = [], [] if given is None else [given[given["path"] != ""]]
    for one in _each(enrol):
        if stretch := _stretch(one):
            stretches.append(stretch)
            continue
        corpus = inputs.to_predict(one, language, speakers=True)
        if len(corpus.excluded):
            raise SynrefError(f"Cannot enrol:\n{inputs.listing(corpus.excluded)}")
        marked = enrols(corpus.table)
        clips.append(corpus.table[marked] if marked.any() else corpus.table)
    return Enrolment(
        stretches, pd.concat([pd.DataFrame(), *clips], ignore_index=True).filter(_COLUMNS)
    )


def _each(enrol: Any) -> list:
    """A pair of times is one thing, as are samples with their rate."""
    if isinstance(enrol, list | tuple) and not in_memory(enrol):
        return list(enrol)
    return [] if enrol is None else [enrol]


def _stretch(given: Any) -> list[float] | None:
    """The seconds of `"0-0:30"` or `(0, 30)`; None for anything else."""
    if isinstance(given, str) and (match := _STRETCH.fullmatch(given)):
        start, end = to_seconds(pd.Series(match.groups(), dtype=str))[0]
    elif isinstance(given, list | tuple) and len(given) == 2 and is_samples(given):
        start, end = given
        given = f"{start}-{end}"
    else:
        return None
    if not 0 <= start < end:
        raise SynrefError(f"`--enrol {given}` is no stretch of time, such as 0-30 or 1:00-1:30.")
    return [start, end]
