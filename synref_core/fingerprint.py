"""Hashes of data, and of all the code that a function can reach, for the cache's keys.

The code is read from the running objects, so a method that was replaced in a notebook's cell counts
as much as an edit to its file. Comments and docstrings do not count. A library counts by its
version.
"""

import dis
import hashlib
import re
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, cached_property, partial
from operator import getitem, is_
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_PLUMBING = {f"{__package__}.{name}" for name in ("cache", "fingerprint", "parallel", "paths")}
_PLAIN = (type(None), bool, int, float, str, bytes, np.generic)

_known: dict[CodeType | type, str] = {}  # the hash of each function and class of the core
_watched: dict[tuple[int, str], tuple[Mapping, str, Any]] = {}  # the names that those rest on


def digest(*parts: Any) -> str:
    """Hash arrays by content, sequences by their items and all else by `repr`."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype != object:
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, list | tuple | np.ndarray):
            state.update(digest(*part).encode())
        elif hasattr(part, "to_numpy"):
            state.update(digest(part.to_numpy()).encode())  # pandas abridges its repr
        else:
            state.update(repr(part).encode() + b"\0")
    return state.hexdigest()[:32]


def fingerprint(thing: Any, data: bool = False) -> str:
    """Hash the code in and behind `thing`; with `data`, also the values that it holds.

    The core's functions are taken to depend only on their arguments and on UPPER_CASE constants.
    Anyone else's depend on every global and enclosed value that they use.
    """
    _forget_if_patched()
    walk = _Walk(recall=True)
    walk.visit(thing, data)
    return walk.result()


def _forget_if_patched() -> None:
    with suppress(KeyError):
        spaces, names, values = zip(*_watched.values(), strict=True) if _watched else ((),) * 3
        if all(map(is_, map(getitem, spaces, names), values)):
            return
    _known.clear()
    _watched.clear()
    # What the core remembers in memory came from the old code too.
    for module in [one for name, one in list(sys.modules.items()) if _in_core(name)]:
        for value in vars(module).values():
            if hasattr(type(value), "cache_clear") or "cache_clear" in getattr(
                value, "__dict__", ()
            ):
                value.cache_clear()


class _Walk:
    def __init__(self, recall: bool = False) -> None:
        self.recall = recall
        self.all_core = True
        self.parts: list[str] = []
        self.seen: dict[int, Any] = {}

    def result(self) -> str:
        return hashlib.sha256("\0".join(self.parts).encode()).hexdigest()[:16]

    def visit(self, value: Any, data: bool = True) -> None:
        if isinstance(value, _PLAIN):
            self.parts += [repr(value)] if data else []
        elif isinstance(value, list | tuple):
            self.parts += [f"[{len(value)}"] if data else []
            for item in value:
                self.visit(item, data)
        elif isinstance(value, Mapping):
            self.visit(list(value.items()), data)
        elif isinstance(value, set | frozenset):
            self.visit(sorted(value, key=repr), data)
        elif isinstance(value, FunctionType | type):
            self._definition(value, data)
        elif isinstance(value, ModuleType):
            self._library(value.__name__)
        elif isinstance(value, np.ndarray) or hasattr(value, "to_numpy"):
            labels = getattr(value, "axes", ())
            self.parts += [digest(value, labels)] if data else []
        elif id(value) not in self.seen:
            self.seen[id(value)] = value
            self.visit(_contents(value), data)
            del self.seen[id(value)]

    def _definition(self, thing: FunctionType | type, data: bool) -> None:
        home = thing.__module__ if isinstance(thing, type) else thing.__globals__.get("__name__")
        home = home or "__main__"
        if id(thing) in self.seen:
            return
        self.seen[id(thing)] = thing
        if _is_library(home):
            self._library(home, thing.__qualname__)
            return self.visit(getattr(thing, "__wrapped__", None), data)
        self.all_core &= _in_core(home)
        if home in _PLUMBING:
            pass  # it changes no result, but may enclose a function that does
        elif self.recall and _in_core(home):
            self.parts.append(_recalled(thing, home))
        else:
            self._body(thing, home)
        if isinstance(thing, FunctionType):
            for cell in thing.__closure__ or ():
                with suppress(ValueError):  # the cell is still empty
                    self.visit(cell.cell_contents, data or not _in_core(home))

    def _body(self, thing: FunctionType | type, home: str) -> None:
        if isinstance(thing, type):
            self.visit(thing.__bases__)
            for name, member in sorted(vars(thing).items()):
                if not name.startswith("_") or hasattr(member, "__get__"):
                    self._follow(vars(thing), name, home, id(thing))
            return
        code, names, attributes = _read(thing.__code__)
        self.visit([code, thing.__defaults__, thing.__kwdefaults__])
        for name in (name for name in names if name in thing.__globals__):
            value = thing.__globals__[name]
            if isinstance(value, ModuleType) and value.__name__ in _PLUMBING:
                continue
            if isinstance(value, ModuleType) and not _is_library(value.__name__):
                for attribute in (one for one in attributes if one in vars(value)):
                    self._follow(vars(value), attribute, value.__name__)
            elif callable(value) or isinstance(value, ModuleType) or name.isupper():
                self._follow(thing.__globals__, name, home)
            elif not _in_core(home):
                self.visit(value)

    def _follow(self, space: Mapping, name: str, home: str, owner: int = 0) -> None:
        if _in_core(home):
            _watched[owner or id(space), name] = space, name, space[name]
        self.visit(space[name])

    def _library(self, module: str, name: str = "") -> None:
        package = vars(sys.modules.get(module.partition(".")[0], sys))
        self.parts.append(f"{module}.{name} {package.get('__version__')}")


def _recalled(thing: FunctionType | type, home: str) -> str:
    key = thing if isinstance(thing, type) else thing.__code__
    if key in _known:
        return _known[key]
    walk = _Walk()
    walk._body(thing, home)
    if walk.all_core:  # other code may read variables that change
        _known[key] = walk.result()
    return walk.result()


def _contents(value: Any) -> Any:
    """What an object stands for, in terms that a `_Walk` knows."""
    match value:
        case partial():
            return value.func, value.args, value.keywords
        case MethodType():
            return value.__func__, value.__self__
        case property():
            return value.fget
        case cached_property():
            return value.func
        case re.Pattern():
            return value.pattern, value.flags
        case PurePath():
            return value.name  # so that a project can move; files' contents belong in keys
    if hasattr(value, "__wrapped__"):
        return value.__wrapped__
    if is_dataclass(value):
        return type(value), [getattr(value, field.name) for field in fields(value)]
    if hasattr(value, "get_params") or not _is_library(type(value).__module__):
        return type(value), getattr(value, "__dict__", None)
    with suppress(Exception):  # what cannot be pickled is machinery, such as a lock
        return type(value), joblib.hash(value)
    return type(value)


@cache
def _read(code: CodeType) -> tuple[str, list[str], list[str]]:
    """A hash of the instructions, the globals that they load, and every name that they use."""
    loaded: set[str] = set()
    steps, names = [], set(code.co_names)
    for step in dis.get_instructions(code):
        argument = step.argval
        if isinstance(argument, CodeType):
            argument, inner_loaded, inner_names = _read(argument)
            loaded, names = loaded | set(inner_loaded), names | set(inner_names)
        elif isinstance(argument, frozenset):
            argument = sorted(map(repr, argument))
        elif step.opname == "LOAD_GLOBAL":
            loaded.add(argument)
        steps.append((step.opname, argument))
    return digest(repr(steps)), sorted(loaded), sorted(names)


def _in_core(module: str) -> bool:
    return module.partition(".")[0] == __package__


@cache
def _is_library(module: str) -> bool:
    if _in_core(module) or module == "__main__":
        return False
    if module not in sys.modules:  # generated code, or a function that was sent to a worker
        return module.startswith("namedtuple_")
    file = getattr(sys.modules[module], "__file__", None)
    return file is None or file.startswith(_LIBRARY_FOLDERS)
