"""Praat's TextGrids, read and written by Praat itself."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import parselmouth
from parselmouth.praat import call

from synref_core.corpus.utterance import Word
from synref_core.errors import SynrefError, UtteranceError
from synref_core.paths import replacing


def read_textgrid(path: str | Path, tier: str | None = None) -> list[Word]:
    """Return the labelled intervals of `tier`, timed from the start of the audio file.

    The default is the tier called `words` or `word`, or else the only interval tier.
    """
    try:
        grid = parselmouth.read(str(path))
    except parselmouth.PraatError as error:
        cause = str(error).splitlines()[0].rstrip(".") if Path(path).exists() else "no such file"
        raise UtteranceError("text", f"cannot read the TextGrid {path}: {cause}") from error
    if not isinstance(grid, parselmouth.TextGrid):
        raise UtteranceError("text", f"{path} is not a TextGrid")
    number = _find_tier(grid, tier, path)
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


def _find_tier(grid: parselmouth.TextGrid, tier: str | None, path: str | Path) -> int:
    names = {
        number: call(grid, "Get tier name", number)
        for number in range(1, call(grid, "Get number of tiers") + 1)
        if call(grid, "Is interval tier", number)
    }
    wanted = (tier.casefold(),) if tier else ("words", "word")
    found = [number for number, name in names.items() if name.strip().casefold() in wanted]
    if not found and not tier:
        found = [number for number, name in names.items() if len(names) == 1 and "phon" not in name]
    if len(found) != 1:
        raise UtteranceError(
            "text",
            f"{path} needs one interval tier called `{tier or 'words'}`, "
            f"and has: {', '.join(names.values()) or 'none'}",
        )
    return found[0]
