"""LibriSpeech dev-clean (Panayotov et al. 2015): read audiobooks, as a neutral corpus."""

import sys
import tarfile
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from synref_core.corpus.audio import duration
from synref_core.corpus.download import fetch
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.errors import SynrefError, UtteranceError

URL = "https://www.openslr.org/resources/12/dev-clean.tar.gz"
SHA256 = "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"
SHORTEST, LONGEST = 2, 7  # seconds


def read_librispeech(folder: Path, per_speaker: int | Literal["all"] = 8) -> Corpus:
    """Read each speaker's first utterances that last 2 to 7 s, downloading if need be."""
    subset = folder.absolute() / "dev-clean"
    if not subset.is_dir():
        _download(subset)
    texts = {
        name: text
        for path in subset.glob("*/*/[0-9]*.trans.txt")
        for name, _, text in (line.partition(" ") for line in path.read_text("utf-8").splitlines())
    }
    rows = [
        {
            "id": path.name,
            "path": str(path),
            "speaker": speaker.name,
            "text": texts.get(path.stem, ""),
        }
        for speaker in subset.iterdir()
        for path in islice(_candidates(speaker), None if per_speaker == "all" else per_speaker)
    ]
    if not rows:
        raise SynrefError(f"{subset} holds no speech. Remove it, and it is downloaded again.")
    return Corpus(make_table(rows))


def _candidates(speaker: Path) -> Iterator[Path]:
    for path in sorted(speaker.glob("*/[0-9]*.flac"), key=lambda path: path.name):
        try:
            if SHORTEST <= duration(path) <= LONGEST:
                yield path
        except UtteranceError:
            yield path  # screening reports it


def _download(subset: Path) -> None:
    archive = subset.with_suffix(".tar.gz")
    by_hand = (
        f"Put that archive at {archive}, or set DATA to the folder that holds your LibriSpeech/."
    )
    if not archive.exists():
        print("Downloading LibriSpeech dev-clean (340 MB)", file=sys.stderr)
        fetch(URL, SHA256, archive, by_hand)
    try:
        # Unpacked aside and then moved, so that a stopped run leaves no partial corpus.
        with tempfile.TemporaryDirectory(dir=subset.parent) as aside, tarfile.open(archive) as tar:
            tar.extractall(aside, filter=_plain_data)
            Path(aside, "LibriSpeech", subset.name).rename(subset)
    except (OSError, EOFError, tarfile.TarError) as error:
        raise SynrefError(f"Cannot unpack {archive} ({error}). Delete it and retry.") from error


def _plain_data(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo:
    """Leave permissions to the umask, so that a data folder can be shared."""
    return tarfile.data_filter(member, folder).replace(mode=None)  # type: ignore[arg-type]
