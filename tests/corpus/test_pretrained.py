import re
import socket
from pathlib import Path

import pytest

from synref_core import defaults
from synref_core.corpus import pretrained, transcribe
from synref_core.errors import SynrefError
from synref_core.systems import encoder

TINY = "openai/whisper-tiny"
ROOT = Path(__file__).parents[2]
needs_whisper = pytest.mark.skipif(
    not pretrained.has_neural_extra(), reason="needs the `neural` extra"
)


def test_every_model_that_we_name_is_pinned():
    studies = "".join(path.read_text() for path in ROOT.glob("params/*.yaml"))
    named = {defaults.ENCODER, defaults.RECOGNISER, *re.findall(r"openai/[\w-]+", studies)}
    assert named <= set(pretrained.REVISIONS)


def test_the_hint_asks_for_the_declared_versions():
    (wanted,) = re.findall(r'"(transformers.*?)"', (ROOT / "pyproject.toml").read_text())
    assert wanted in pretrained.INSTALL


@needs_whisper
def test_an_old_transformers_is_named(monkeypatch):
    monkeypatch.setattr("transformers.__version__", "4.57.1")
    with pytest.raises(SynrefError, match=r"4\.57\.1.*pip install"):
        encoder._load.__wrapped__(TINY)


@needs_whisper
@pytest.mark.parametrize("module", [transcribe, encoder])
def test_a_cached_model_loads_without_the_network(module, monkeypatch):
    module._load(TINY)
    tried = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: tried.append(address))
    monkeypatch.setattr("huggingface_hub.utils._http._GLOBAL_CLIENT", None)  # open connections
    module._load.__wrapped__(TINY)
    assert not tried


@needs_whisper
def test_a_model_cached_as_an_encoder_still_lacks_its_tokenizer(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    folder = tmp_path / "models--openai--whisper-tiny/snapshots" / pretrained.REVISIONS[TINY]
    folder.mkdir(parents=True)
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        assert not pretrained._is_cached(TINY, "encoder")
        (folder / name).touch()
    assert pretrained._is_cached(TINY, "encoder")
    assert not pretrained._is_cached(TINY, "recogniser")
