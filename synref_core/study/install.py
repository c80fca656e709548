"""Install the voices and extras that a study names."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.errors import MissingVoiceError, SynrefError
from synref_core.references.voices import Voice, named_voices
from synref_core.references.voices.engine import PREFIX
from synref_core.settings import Study
from synref_core.simulation.speech import SOURCE_VOICES


def install_voices(voices: tuple[Voice, ...]) -> None:
    packages: set[str] = set()
    for voice in voices:
        try:
            _ = voice.version
        except MissingVoiceError as error:
            if not (error.packages and shutil.which("apt-get")):
                raise
            packages.update(error.packages)
    if not packages:
        return
    print(f"Installing {', '.join(sorted(packages))}", file=sys.stderr)
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    try:
        if not (PREFIX / "bin" / "festival").exists():
            subprocess.run([*as_root, "apt-get", "update", "-qq"], check=True)
            subprocess.run([*as_root, "apt-get", "install", "-y", "-qq", *packages], check=True)
            return
        if not as_root:  # a fresh container has no package lists
            subprocess.run(["apt-get", "update", "-qq"], check=True)
        _unpack_festival_voices(sorted(packages - {"festival", "flite"}))
    except (OSError, subprocess.CalledProcessError) as error:
        names = " ".join(sorted(packages))
        raise SynrefError(f"Could not install the Debian packages {names}: {error}") from error


def _unpack_festival_voices(packages: list[str]) -> None:
    """conda's Festival speaks with Debian's voices, and unpacking them needs no root."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", "-qq", *packages], cwd=folder, check=True)
        for archive in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg", "-x", archive, folder], check=True)
        voices = Path("share/festival/voices")
        shutil.copytree(Path(folder, "usr", voices), PREFIX / voices, dirs_exist_ok=True)


def install_neural_extra() -> None:
    """Add PyTorch, but only to the environment that `make setup` built."""
    pins = PREFIX / "pins.txt"
    if not has_neural_extra() and pins.exists():
        print("Installing PyTorch and transformers, which this study asks for", file=sys.stderr)
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--constraint", str(pins)]
        subprocess.run([*command, "torch", "transformers"], check=False)
    if not has_neural_extra():
        raise SynrefError(f"The study names a neural model: remove it, or {INSTALL}.")


def install_study(study: Study) -> None:
    sources = named_voices(SOURCE_VOICES) if study.simulated else ()
    install_voices(named_voices(study.references.voices) + sources)
    sections = study.beyond, study.corpus, study.neutral
    if study.beyond.encoder or any(getattr(one, "recogniser", None) for one in sections):
        install_neural_extra()
