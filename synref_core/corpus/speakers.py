"""One name for each speaker, since a person under two names stands on both sides of a split."""

import re
import unicodedata
from decimal import Decimal
from pathlib import Path

import pandas as pd

from synref_core.errors import SynrefError

# `Nan` and `Nat` are names, so those two count only as programs spell them.
_NOBODY = re.compile(
    r"(?i:[\W_]*(unknown( speaker)?|unk|n[/.] ?a|null|none|nil|missing|undefined|unspecified"
    r"|not (available|applicable|known))?[\W_]*|<na>|\\n|#(value|ref|name|num|div/0)[!?])"
    r"|nan|NaN|NAN|NaT"
)
_BLANKS = "\u034f\u115f\u1160\u2800\ufe0e\ufe0f"  # invisible, though not format characters
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([., ']\d{3})+")
_SCIENTIFIC = re.compile(r"\d([.,]\d+e\+?|e\+)\d\d?", re.I)  # `1e5` alone may be a name


def speaker_key(name: str) -> str:
    """What all spellings of one name have in common."""
    return _spelling(name).casefold()


def speaker_names(cells: pd.Series, source: Path | str) -> pd.Series:
    """Give each speaker one spelling, and "" where a cell says that nobody knows.

    Names that may or may not be one person, such as `1001` and `01001`, are an error.
    """
    names = {cell: _spelling(cell) for cell in cells.unique()}
    written = set(names.values())
    for cell in names:
        plain = _visible(cell)
        if _THOUSANDS.fullmatch(plain) and (digits := re.sub(r"\D", "", plain)) in written:
            names[cell] = digits
    known = {name for name in names.values() if not _NOBODY.fullmatch(name)}
    # `NA` may be initials, but in a column of numbers it is how R writes a gap.
    if len(known) > 1 and all(re.fullmatch(r"0|[1-9]\d*", name) for name in known - {"NA"}):
        known.discard("NA")
    names = {cell: name if name in known else "" for cell, name in names.items()}
    _require_distinct(names, source)
    spelt = cells.map(names).astype(str)
    return spelt.groupby(spelt.str.casefold()).transform("min")


def _visible(name: str) -> str:
    """The name as it looks, without the marks that make a spreadsheet take it for text."""
    letters = []
    for letter in " ".join(unicodedata.normalize("NFKC", name).split()):
        category = unicodedata.category(letter)
        if category not in ("Cf", "Cc") and letter not in _BLANKS:
            letters.append("-" if category == "Pd" else str(unicodedata.decimal(letter, letter)))
    name = unicodedata.normalize("NFC", "".join(letters)).replace("\u2019", "'")
    return " ".join(re.sub(r"""^=?["']|["']$""", "", name.strip()).split())


def _spelling(name: str) -> str:
    name = _visible(name)
    if _SCIENTIFIC.fullmatch(name):
        name = f"{Decimal(name.replace(',', '.')):f}"
    name = re.sub(r"^\+?(-?\d+)(?:[.,]0*)?$", r"\1", name)
    return re.sub(r"^(\d+),(\d+)$", r"\1.\2", name)


def _require_distinct(names: dict[str, str], source: Path | str) -> None:
    """A spreadsheet drops leading zeros, and rounds long numbers to a form like `1.23E+11`."""
    shown = {cell: _visible(cell).replace(",", ".") for cell in names}
    figures = {
        len(Decimal(name).as_tuple().digits)
        for name in shown.values()
        if _SCIENTIFIC.fullmatch(name)
    }
    rounded = {Decimal(name): cell for cell, name in shown.items() if _SCIENTIFIC.fullmatch(name)}
    unpadded: dict[str, str] = {}
    for cell, name in names.items():
        alike = [unpadded.setdefault(re.sub(r"(?<![\d.])0+(?=\d)", "", name.casefold()), cell)]
        for count in figures if name.isdecimal() else ():
            other = rounded.get(Decimal(f"{Decimal(name):.{count - 1}e}"), cell)
            if other != cell and len(Decimal(shown[other]).as_tuple().digits) == count:
                alike.append(other)
        for other in alike:
            if names[other].casefold() != name.casefold():
                raise SynrefError(
                    f"{source} has the speakers {other!r} and {cell!r}, which is ambiguous: a "
                    "spreadsheet may have changed one into the other. If they are one person, "
                    "spell them alike; if two, rename one."
                )
