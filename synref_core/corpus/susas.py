"""SUSAS (LDC99S78): 35 single words, under simulated and actual stress."""

import string
import warnings
from collections.abc import Sequence
from pathlib import Path

from synref_core.corpus.folders import find_files
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.errors import SynrefError

STYLES = {
    "simulated": (
        *("angry", "clear", "cond50", "cond70", "fast", "lombard"),
        *("loud", "neutral", "question", "slow", "soft"),
    ),
    "actual": ("neutral", "medst", "hist", "freefall", "scream"),
}
_CUT_SHORT = {"destin": "destination", "histog": "histogram"}  # names hold six letters
_SEXES = {"f": "female", "m": "male"}


def read_susas(
    folder: Path, part: str = "simulated", styles: Sequence[str] | None = None
) -> Corpus:
    """Read `<part>/.../<speaker>/<style>/<word><n>.sph`. The style is the `emotion`."""
    wanted = {style.lower() for style in styles or STYLES[part]}
    pattern = rf"{part}/([^/]+/){{2,3}}[^/]+\.sph"
    rows, others = [], set()
    for path in find_files(folder, pattern, f"{part}/<speaker>/<style>/<word>.sph"):
        *_, domain, speaker, style = (name.lower() for name in path.parent.parts)
        if style not in wanted:
            others.add(style)
            continue
        word = path.stem.lower().rstrip(string.digits)
        on_a_ride = domain == "roller"
        rows.append(
            {
                "id": path.relative_to(folder).as_posix(),
                "path": str(path),
                "speaker": speaker if on_a_ride or domain == part else f"{domain}-{speaker}",
                "text": _CUT_SHORT.get(word, word),
                "emotion": style,
                **({"sex": _SEXES.get(speaker[0], "")} if on_a_ride else {}),
            }
        )
    unknown = ", ".join(sorted(style for style in others if "_oov" not in style))
    if not rows:
        raise SynrefError(f"{folder} has none of the styles asked for. Set `styles` to: {unknown}.")
    if unknown and not styles:
        warnings.warn(f"SUSAS folders left out, as not in `styles`: {unknown}.", stacklevel=2)
    return Corpus(make_table(rows).fillna({"sex": ""}))
