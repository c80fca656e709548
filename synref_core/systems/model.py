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
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from synref_core import __version__
from synref_core.corpus.utterance import Batch
from synref_core.errors import MissingVoiceError, SynrefError
from synref_core.evaluation.validation import transform
from synref_core.paths import replacing
from synref_core.references.voices import family
from synref_core.settings import Section
from synref_core.systems import format_1
from synref_core.systems.kernel import KernelClassifier
from synref_core.systems.named import SYSTEMS, Setup
from synref_core.whitening.selection import TwoStepSelector
from synref_core.whitening.svm import BalancedSVM

FORMAT, FORMAT_VERSION = "synref-model", 2
MAX_BYTES = 1_000_000_000  # unpacked

_CARD = "model.json"
# The fitted attributes to store, of the steps that have no `to_arrays` and `load_arrays`.
_FITTED = {
    TwoStepSelector: ("selected",),
    BalancedSVM: ("classes", "weights", "offsets", "limits"),
    KernelClassifier: ("classes", "landmarks", "weights"),
}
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
    pipeline: Pipeline

    def scores(self, table: pd.DataFrame) -> Batch[np.ndarray]:
        """A score for each of `pipeline.classes_`, for each row that can be described."""
        if self.card.format_version == 1:
            blocks = format_1.describe(self.card.system, table, self.card.setup)
        else:
            blocks = SYSTEMS[self.card.system].describe(table, self.card.setup)
        if not len(blocks):
            return Batch(blocks.table, [], blocks.excluded)
        try:
            scores = self.pipeline[-1].class_scores(transform(self.pipeline, blocks))
            if scores.shape[1] != len(self.card.classes) or not np.isfinite(scores).all():
                raise ValueError("not one finite score for each class")
        except (IndexError, ValueError, SynrefError) as error:
            raise SynrefError(
                f"The model's arrays do not fit the system `{self.card.system}`. Train it again."
            ) from error
        return Batch(blocks.table, list(scores), blocks.excluded)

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
            for name, values in sorted(_to_arrays(self.pipeline).items()):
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
    pipeline = _from_arrays(SYSTEMS[card.system].pipeline, arrays)
    if sorted(pipeline.classes_) != sorted(card.classes):
        raise ValueError("the classes of the card and of the arrays differ")
    return Model(card, pipeline)


def _to_arrays(pipeline: Pipeline) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for _, step in pipeline.steps:
        arrays |= {name: getattr(step, f"{name}_") for name in _FITTED.get(type(step), ())}
        arrays |= step.to_arrays() if hasattr(step, "to_arrays") else {}
    return arrays


def _from_arrays(unfitted: Pipeline, arrays: dict[str, np.ndarray]) -> Pipeline:
    pipeline = clone(unfitted)
    for _, step in pipeline.steps:
        vars(step).update({f"{name}_": arrays[name] for name in _FITTED.get(type(step), ())})
        if hasattr(step, "load_arrays"):
            step.load_arrays(arrays)
    return pipeline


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
