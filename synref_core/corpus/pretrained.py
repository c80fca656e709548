"""Models from the Hugging Face hub or a folder. They need the `neural` extra."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from synref_core.cache import file_digest, versions
from synref_core.errors import SynrefError

INSTALL = "install synref's `neural` extra, with `pip install torch transformers~=5.4`"
REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
_WEIGHTS = "model.safetensors", "pytorch_model.bin"
_FILES = {
    "encoder": ("config.json", "preprocessor_config.json"),
    "recogniser": ("preprocessor_config.json", "generation_config.json", "tokenizer.json"),
}


def has_neural_extra() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def model_key(model: str) -> tuple:
    """Identify a model, for cache keys."""
    if not has_neural_extra():
        raise SynrefError(f"To use {model}, {INSTALL}.")
    folder = Path(model)
    files = sorted(filter(Path.is_file, folder.iterdir())) if folder.is_dir() else []
    content = [file_digest(file) for file in files] or REVISIONS.get(model)
    return model, content, versions("transformers", "torch")


@contextmanager
def loading(model: str, role: str) -> Iterator[Callable[..., Any]]:
    """Yield a function that loads a part of `model`, and turn any failure into a message."""
    import transformers

    if not (5, 4) <= tuple(map(int, transformers.__version__.split(".")[:2])) < (6, 0):
        raise SynrefError(f"transformers {transformers.__version__} will not do: {INSTALL}.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        source = {
            "revision": REVISIONS.get(model, "main"),
            "local_files_only": Path(model).is_dir() or _is_cached(model, role),
            "trust_remote_code": False,  # or the loaders would offer to run a model's own code
        }
        yield lambda part, **options: part.from_pretrained(model, **source, **options)
    except Exception as error:  # the hub's client has no one type for a failed download
        cause = str(error).partition("\n")[0].rstrip(".")
        raise SynrefError(
            f"Cannot load the {role} {model}: {cause}. "
            "Name a model such as openai/whisper-small, or a folder that holds one."
        ) from error


def _is_cached(model: str, role: str) -> bool:
    """The loaders ask the hub even for what they have, which takes minutes with no network."""
    from huggingface_hub import try_to_load_from_cache

    def has(file: str) -> bool:
        return isinstance(try_to_load_from_cache(model, file, revision=REVISIONS.get(model)), str)

    return all(map(has, _FILES[role])) and any(map(has, _WEIGHTS))
