"""Speech emotion against synthetic neutral references.

The names below are the public API (docs/commands.md). Each is imported when first used.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "read_manifest": "corpus.manifest",
    "make_manifest": "corpus.folder",
    "recordings": "corpus.inputs",
    "check_corpus": "systems.check",
    "transcribe": "corpus.inputs",
    "contrast_recording": "systems.contrast",
    "extract_features": "systems.transformers",
    "evaluate": "systems.scoring",
    "train": "systems.tasks",
    "predict": "systems.tasks",
    "load_model": "systems.model",
    "timeline": "systems.timeline",
    "Features": "systems.transformers",
    "ProsodyFrames": "systems.transformers",
    "Supervector": "supervectors.mixture",
    "TwoStepSelector": "whitening.selection",
    "BalancedSVM": "whitening.svm",
    "configure": "parallel",
    "SynrefError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
