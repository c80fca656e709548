"""Praat's TextGrids, read and written by Praat itself."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import parselmouth
from parselmouth.praat import call

from synref_core.corpus.speakers import speaker_key
from synref_core.corpus.utterance import Word
from synref_core.errors import SynrefError, UtteranceError
from synref_core.paths import replacing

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
