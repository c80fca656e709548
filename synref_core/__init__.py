"""Speech emotion against synthetic neutral references.

The names below are the public API (docs/commands.md). Each is imported when first used.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "read_manifest": "corpus.manifest",
    "recordings": "api.inputs",
    "check_corpus": "check",
    "transcribe": "corpus.transcribe",
    "contrast_recording": "contrast",
    "extract_features": "api.features",
    "evaluate": "api.classify",
    "train": "api.classify",
    "predict": "api.classify",
    "load_model": "systems.model",
    "Features": "api.features",
    "ProsodyFrames": "api.features",
    "Supervector": "features.supervector",
    "TwoStepSelector": "evaluation.selection",
    "BalancedSVM": "evaluation.classifier",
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
