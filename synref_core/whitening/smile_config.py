"""Pieces of text in openSMILE's configuration language."""

from pathlib import Path

import opensmile

GROWING = {"writer.levelconf.growDyn": 1, "writer.levelconf.isRb": 0, "writer.levelconf.nT": 1000}
_MANAGER = "[componentInstances:cComponentManager]"


def source(level: str, names: list[str]) -> str:
    options = {"writer.dmLevel": level, "period": 0.01, "fieldNames": ";".join(names)}
    return component(f"{level}_in", "cExternalSource", options | GROWING)


def sink(level: str) -> str:
    return component(f"{level}_out", "cExternalSink", {"reader.dmLevel": level})


def component(name: str, kind: str, options: dict) -> str:
    lines = [_MANAGER, f"instance[{name}].type={kind}", f"[{name}:{kind}]"]
    return "\n".join(lines + [f"{option}={value}" for option, value in options.items()])


def installed(name: str) -> Path:
    return Path(opensmile.__file__).parent / "core" / "config" / f"{name}.conf.inc"


def include(name: str) -> str:
    return f"\\{{{installed(name)}}}"


def config(*parts: str) -> str:
    return "\n".join([_MANAGER, "instance[dataMemory].type=cDataMemory", *parts, ""])
