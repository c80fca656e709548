"""Patterns that read fields from the names of files and folders."""

import re
import unicodedata
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from synref_core.corpus.tables import AUDIO_SUFFIXES, column_name
from synref_core.errors import SynrefError

_TOKEN = re.compile(r"(\{[^{}]*\}|(?<![^/])\*\*/|\*+)")
_FORM = re.compile(r"(?:\d*\.)?0*(?P<width>[1-9]\d{0,2})?(?P<kind>[dls*]?)")
_KINDS = {"d": r"\d", "l": r"[^\W\d_]", "*": "[^/]"}
_SYNTAX = (
    "A field is {name}, {name:2} for two characters, {name:d} for digits, {name:l} for letters "
    "or {name:*} for anything."
)


class _Field(NamedTuple):
    name: str  # empty for a part that is skipped
    width: str | None
    kind: str


class NamePattern:
    """A pattern for the end of a file's path, with or without its extension.

    A plain field holds none of the punctuation beside it, so a name with a part too many is
    never split in the wrong place.

    >>> NamePattern("{speaker:2}{sentence:3}{emotion:1}*").read("/emodb", "wav/03a01Fa.wav")
    {'speaker': '03', 'sentence': 'a01', 'emotion': 'F'}
    """

    def __init__(self, text: str, loose: bool = False) -> None:
        """If `loose`, a plain field may hold anything."""
        self.text = text
        spelt = unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./")
        self._from_root = "**/" in spelt
        self._depth = spelt.count("/") + 1
        self._has_suffix = spelt.lower().endswith((*AUDIO_SUFFIXES, ".*"))
        self._has_suffix |= bool(re.search(r"\.\{(ext|extension|suffix|format)\}$", spelt))
        self.fields: list[str] = []
        tokens = [self._parse(token) for token in _TOKEN.split(spelt) if token]
        self._require_borders(tokens)
        regex = "".join(
            self._regex(token, before, after, loose)
            for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)
        )
        self._match = re.compile(regex, re.I).fullmatch

    def read(self, root: str, relative: str) -> dict[str, str] | None:
        """The fields of the file at `relative` under `root`, or None if it does not match."""
        parts = f"{root}/{relative}".split("/")[-self._depth :]
        name = unicodedata.normalize("NFC", relative if self._from_root else "/".join(parts))
        match = self._match(name if self._has_suffix else name.rpartition(".")[0])
        return dict(zip(self.fields, match.groups(), strict=True)) if match else None

    def _parse(self, token: str) -> str | _Field:
        if not token.strip("*"):
            return _Field("", None, "*")
        if not _TOKEN.fullmatch(token) or token == "**/":
            if {"{", "}"} & set(token):
                raise SynrefError(f"The pattern {self.text} has an unpaired brace. {_SYNTAX}")
            return token
        name, _, form = token[1:-1].partition(":")
        if not (match := _FORM.fullmatch(form.strip())) or "/" in name:
            raise SynrefError(f"The pattern's {token} cannot be read. {_SYNTAX}")
        return _Field(column_name(name).strip("_"), match["width"], match["kind"].strip("s"))

    def _require_borders(self, tokens: list[str | _Field]) -> None:
        """Between two stretches of text, nothing else could tell where a field ends."""
        open_ended = [one for one in tokens if isinstance(one, str) or not one.width]
        for one, other in pairwise(open_ended):
            if isinstance(one, str) or isinstance(other, str):
                continue
            if not (one.kind in ("d", "l") or other.kind in ("d", "l")) or one.kind == other.kind:
                raise SynrefError(
                    f"In the pattern {self.text}, nothing tells where {{{one.name}}} ends. "
                    f"{_SYNTAX}"
                )

    def _regex(self, token: str | _Field, before: object, after: object, loose: bool) -> str:
        if isinstance(token, str):
            return "(?:[^/]+/)*" if token == "**/" else re.escape(token)
        if token.name in self.fields:
            return f"(?:\\{self.fields.index(token.name) + 1})"
        beside = before[-1:] if isinstance(before, str) else ""
        beside += after[:1] if isinstance(after, str) else ""
        barred = "" if loose or token.width else re.escape(re.sub(r"[^\W_]", "", beside))
        one = _KINDS.get(token.kind, f"[^/{barred}]")
        least = "*" if token.kind == "*" and not token.name else "+"
        # Digits and letters take all that they can, and leave the rest to their neighbours.
        count = f"{{{token.width}}}" if token.width else least + "?" * (token.kind in ("", "*"))
        if not token.name:
            return one + count
        self.fields.append(token.name)
        return f"({one}{count})"


def sketch(relative: str) -> str:
    """A pattern with a field for each part of a name, for the user to fill in.

    >>> sketch("AudioWAV/1001_DFA_ANG_XX.wav")
    '{a}_{b}_{c}_{d}'
    """
    letters = iter("abcdefghijklmnopqrstuvwxyz")
    return re.sub(r"[^\W_]+", lambda _: f"{{{next(letters, '')}}}", PurePosixPath(relative).stem)
