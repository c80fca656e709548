"""Models from the Hugging Face hub or a folder. They need the `neural` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from synref_core.cache import file_digest, versions
from synref_core.errors import SynrefError

INSTALL = "install synref's `neural` extra, with `pip install torch transformers`"


def has_neural_extra() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def model_key(model: str) -> tuple:
    """Identify a model, for cache keys."""
    if not has_neural_extra():
        raise SynrefError(f"To use {model}, {INSTALL}.")
    folder = Path(model)
    files = sorted(filter(Path.is_file, folder.iterdir())) if folder.is_dir() else []
    return model, [file_digest(file) for file in files], versions("transformers", "torch")


@contextmanager
def loading(model: str, role: str) -> Iterator[Any]:
    """Yield `transformers`, and turn a failure to load `model` into a message."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        # Refuses a model that brings code of its own, where the loaders would offer to run it.
        transformers.AutoConfig.from_pretrained(model, trust_remote_code=False)
        yield transformers
    except Exception as error:  # the hub's client has no one type for a failed download
        cause = str(error).partition("\n")[0].rstrip(".")
        raise SynrefError(
            f"Cannot load the {role} {model}: {cause}. "
            "Name a model such as openai/whisper-small, or a folder that holds one."
        ) from error
