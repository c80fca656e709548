"""A trained system, and its file: a ZIP archive of JSON and plain arrays, which runs no code."""

import io
import json
import sys
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from synref_core import __version__
from synref_core.corpus.utterance import Batch
from synref_core.errors import MissingVoiceError, SynrefError
from synref_core.paths import replacing
from synref_core.reference.voices import family
from synref_core.settings.section import Section
from synref_core.systems import format_1
from synref_core.systems.registry import SYSTEMS
from synref_core.systems.system import Classifier, Setup

FORMAT, FORMAT_VERSION = "synref-model", 2
MAX_BYTES = 1_000_000_000  # unpacked

_CARD = "model.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # of the archive
    *(LookupError, ValueError, TypeError, MemoryError),  # of what it holds
)


class Card(Section):
    """What a model is, and how it was made."""

    format: Literal["synref-model"] = "synref-model"
    format_version: int = FORMAT_VERSION
    synref_version: str = __version__
    system: str
    setup: Setup  # with each voice named, since a family may change
    voice_versions: dict[str, str]
    label: str
    classes: dict[str, int]  # the training utterances of each
    speakers: int
    recognised: int  # training utterances whose text came from a recogniser


@dataclass
class Model:
    card: Card
    classifier: Classifier

    def scores(self, table: pd.DataFrame) -> Batch[np.ndarray]:
        """A score for each of `classifier.classes_`, for each row that can be described."""
        if self.card.format_version == 1:
            batch = format_1.describe(self.card.system, table, self.card.setup)
        else:
            batch = SYSTEMS[self.card.system].describe(table, self.card.setup)
        if not batch.values:
            return batch
        try:
            scores = self.classifier.decision_function(batch.values)
            if scores.shape[1] != len(self.card.classes) or not np.isfinite(scores).all():
                raise ValueError("not one finite score for each class")
        except (IndexError, ValueError) as error:
            raise SynrefError(
                f"The model's arrays do not fit the system `{self.card.system}`. Train it again."
            ) from error
        return Batch(batch.table, list(scores), batch.excluded)

    def require_voices(self) -> None:
        """Stop if one of the model's voices is missing, and warn of any that has changed."""
        if not SYSTEMS[self.card.system].uses_references:
            return
        try:
            voices = family(self.card.setup.voices)
        except MissingVoiceError as error:
            message = f"The model needs the voices that it was trained with. {error}"
            raise MissingVoiceError(message, error.packages) from error
        if changed := [v.id for v in voices if v.version != self.card.voice_versions.get(v.id)]:
            print(
                f"The model was trained with another version of {', '.join(changed)}, "
                "so its scores may differ.",
                file=sys.stderr,
            )

    def save(self, path: str | Path) -> None:
        """Write the model. The same model always gives the same bytes."""
        with replacing(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_CARD), self.card.model_dump_json(indent=1))
            for name, values in sorted(self.classifier.to_arrays().items()):
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                    np.save(member, values, allow_pickle=False)


def is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            _read_card(archive, path)
    except (SynrefError, *_DAMAGE):
        return False
    return True


def load_model(path: str | Path) -> Model:
    """Read a model that this release, or any earlier one, saved."""
    path = Path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise SynrefError(f"Cannot read the model {path}: {error.strerror}.") from error
    try:
        with file:
            if file.read(2) != b"PK":
                raise _foreign(path)
            with zipfile.ZipFile(file) as archive:
                return _read_model(archive, path)
    except _DAMAGE as error:
        raise SynrefError(f"The model {path} is damaged. Copy or train it again.") from error


def _read_model(archive: zipfile.ZipFile, path: Path) -> Model:
    fields = _read_card(archive, path)
    if fields["format_version"] > FORMAT_VERSION or fields["system"] not in SYSTEMS:
        raise SynrefError(
            f"{path} was saved by a newer synref ({fields.get('synref_version')}, format "
            f"{fields['format_version']}) than this one ({__version__}). Upgrade synref."
        )
    card = Card.model_validate(fields)
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(
            io.BytesIO(archive.read(name)), allow_pickle=False
        )
        for name in archive.namelist()
        if name != _CARD
    }
    if card.format_version == 1:
        arrays = format_1.with_limits(arrays)
    classifier = SYSTEMS[card.system].classifier.from_arrays(arrays)
    if sorted(classifier.classes_) != sorted(card.classes):
        raise ValueError("the classes of the card and of the arrays differ")
    return Model(card, classifier)


def _read_card(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    if _CARD not in archive.namelist():
        raise _foreign(path)
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise SynrefError(f"{path} unpacks to over the limit of {MAX_BYTES // 10**6} MB.")
    fields = json.loads(archive.read(_CARD))
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise _foreign(path)
    return fields


def _foreign(path: Path) -> SynrefError:
    return SynrefError(f"{path} is not a synref model. `synref train` makes one.")
