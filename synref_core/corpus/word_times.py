"""Word times that a corpus supplies, and Praat's TextGrids."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from synref_core.corpus.languages import ESPEAK_NAMES
from synref_core.corpus.speakers import speaker_key
from synref_core.corpus.text import UNKNOWN_WORD, normalise
from synref_core.corpus.utterance import Word
from synref_core.defaults import LANGUAGE
from synref_core.errors import SynrefError, UtteranceError
from synref_core.paths import replacing

_NOT_A_WORD = re.compile(r"sil|spn?|\W*|<.*>|\[.*\]|\{.*\}|\+\+.*\+\+")  # as aligners mark them
_ROUNDING = 0.02  # seconds by which neighbours may overlap


def spoken_times(
    labels: Iterable[Word], start: float = 0, end: float = np.inf
) -> tuple[Word, ...] | None:
    """Return the words `within` a span, timed from its start.

    Returns None, which leaves the times to the aligner, if there are no words, if one has no
    length, if they overlap or are out of order, or if one label holds a whole phrase.
    """
    words = []
    previous_end = start
    for label in within(labels, start, end):
        first, last = max(label.start, previous_end), min(label.end, end)
        if first - max(label.start, start) > _ROUNDING or last <= first or " " in label.text:
            return None
        words.append(
            Word(label.text, round(float(first - start), 6), round(float(last - start), 6))
        )
        previous_end = last
    return tuple(words) or None


def within(labels: Iterable[Word], start: float = 0, end: float = np.inf) -> list[Word]:
    """Return the words, not pauses or noises, whose middles lie from `start` to `end` seconds."""
    return [
        label
        for label in labels
        if start <= (label.start + label.end) / 2 <= end
        and (UNKNOWN_WORD.fullmatch(label.text) or not _NOT_A_WORD.fullmatch(label.text))
    ]


def name_unknown_words(
    words: tuple[Word, ...] | None, text: str, language: str | None = None
) -> tuple[Word, ...] | None:
    """Give each `<unk>` the transcript's word at its place. None if the two do not line up."""
    if not (words and text and any(UNKNOWN_WORD.fullmatch(word.text) for word in words)):
        return words
    if (language := language or LANGUAGE) not in ESPEAK_NAMES:
        return words  # no voice will say them
    said, named = normalise(text, language), []
    for word in words:
        own = normalise(word.text, language)
        found, said = said[: len(own)], said[len(own) :]
        if found and UNKNOWN_WORD.fullmatch(word.text):
            word = word._replace(text=found[0])
        elif found != own:
            return None
        named.append(word)
    return None if said else tuple(named)


_WORD_TIERS = ("words?", "ort-mau", "ort")  # in order of preference; WebMAUS writes the last two


def read_textgrid(
    path: str | Path, tier: str | None = None, speaker: str = "", everyone: Collection[str] = ()
) -> list[Word]:
    """Return the labelled intervals of `tier`, timed from the start of the audio file.

    The default is the word tier, or else the only interval tier. Of tiers such as `anna - words`,
    it is `speaker`'s, and never that of another of `everyone`, who are spelt by `speaker_key`.
    """
    try:
        grid = parselmouth.read(str(path))
    except parselmouth.PraatError as error:
        cause = str(error).splitlines()[0].rstrip(".") if Path(path).exists() else "no such file"
        raise UtteranceError("text", f"cannot read the TextGrid {path}: {cause}") from error
    if not isinstance(grid, parselmouth.TextGrid):
        raise UtteranceError("text", f"{path} is not a TextGrid")
    number = _find_tier(grid, tier, speaker, everyone, path)
    return [
        Word(
            text,
            call(grid, "Get start time of interval", number, interval),
            call(grid, "Get end time of interval", number, interval),
        )
        for interval in range(1, call(grid, "Get number of intervals", number) + 1)
        if (text := call(grid, "Get label of interval", number, interval).strip())
    ]


def write_textgrid(path: str | Path, duration: float, tiers: Mapping[str, Sequence[Word]]) -> None:
    """Write an interval tier for each of `tiers`, in order, with the gaps left blank."""
    grid = call("Create TextGrid", 0, duration, "tier " * len(tiers), "")
    for number, (name, words) in enumerate(tiers.items(), 1):
        call(grid, "Set tier name", number, name)
        previous_end = 0.0
        for word in words:
            start, end = max(round(word.start, 6), previous_end), min(round(word.end, 6), duration)
            if start >= end:
                continue  # Praat has no interval of no length
            for edge in {start, end} - {previous_end, duration}:
                call(grid, "Insert boundary", number, edge)
            interval = call(grid, "Get interval at time", number, (start + end) / 2)
            call(grid, "Set interval text", number, interval, word.text)
            previous_end = end
    with replacing(Path(path)) as scratch:
        try:
            grid.save_as_text_file(str(scratch))
        except parselmouth.PraatError as error:
            raise SynrefError(f"Cannot write {path}.") from error


def _find_tier(
    grid: parselmouth.TextGrid,
    tier: str | None,
    speaker: str,
    everyone: Collection[str],
    path: str | Path,
) -> int:
    names = {
        number: call(grid, "Get tier name", number)
        for number in range(1, call(grid, "Get number of tiers") + 1)
        if call(grid, "Is interval tier", number)
    }
    keys = {number: speaker_key(name) for number, name in names.items()}
    speaker = speaker_key(speaker)
    choices = []
    for kind in [re.escape(speaker_key(tier))] if tier else _WORD_TIERS:
        owners = {n: owner for n, key in keys.items() if (owner := _owner(key, kind)) is not None}
        choices += [[n for n in owners if owners[n] == who] for who in (speaker, "")]
        if len(owners) == 1 and not any(owner in everyone for owner in owners.values()):
            choices.append(list(owners))  # an aligner may have its own name for the speaker
        if owners:
            break
    else:
        if not tier:
            choices.append([n for n, key in keys.items() if speaker and key == speaker])
            choices.append([n for n, key in keys.items() if len(keys) == 1 and "phon" not in key])
    found = next(filter(None, choices), [])
    if len(found) != 1:
        own = f" or `{speaker} - {tier or 'words'}`" if speaker else ""
        raise UtteranceError(
            "text",
            f"{path} needs one interval tier called `{tier or 'words'}`{own}, "
            f"and has: {', '.join(names.values()) or 'none'}",
        )
    return found[0]


def _owner(name: str, kind: str) -> str | None:
    """`anna` for `anna - words` or `words@anna`, "" for `words`, and None for another kind."""
    match = re.fullmatch(rf"(?:(.+?)[-_:/ ]+)?{kind}", name) or re.fullmatch(
        rf"{kind} ?[-_:@] ?(.+)", name
    )
    return speaker_key(match[1] or "") if match else None
