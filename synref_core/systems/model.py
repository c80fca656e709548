"""A trained system, and its file: a ZIP archive of JSON and plain arrays, which runs no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from synref_core import __version__, defaults
from synref_core.corpus import inputs
from synref_core.corpus.utterance import exclusions, languages_of
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.validation import predictions, transform
from synref_core.paths import replacing
from synref_core.systems import format_1
from synref_core.systems.card import FORMAT, FORMAT_VERSION, Card
from synref_core.systems.kernel import KernelClassifier, KernelRegressor
from synref_core.systems.named import SYSTEMS, pipeline_for
from synref_core.systems.normaliser import NOT_ENROLLED, enrols
from synref_core.systems.outputs import writable
from synref_core.systems.prediction import admit, require_normalisation, setup_for
from synref_core.whitening.selection import TwoStepSelector
from synref_core.whitening.svm import BalancedSVM

BATCH = 1000  # utterances whose features are held at once
MAX_BYTES = 1_000_000_000  # unpacked

_CARD = "model.json"
# The fitted attributes to store, of the steps that have no `to_arrays` and `load_arrays`.
_FITTED = {
    TwoStepSelector: ("selected",),
    BalancedSVM: ("classes", "weights", "offsets", "limits"),
    KernelClassifier: ("classes", "landmarks", "weights"),
    KernelRegressor: ("landmarks", "weights", "centre", "range"),
}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # of the archive
    *(LookupError, ValueError, TypeError, MemoryError),  # of what it holds
)


@dataclass
class Model:
    card: Card
    pipeline: Pipeline
    sharpness: np.ndarray | None = None  # which turns scores into probabilities

    def predict(self, source: inputs.Source, **options: Any) -> pd.Series:
        """The class or rating of each recording, in the order given. `options` are `tabulate`'s."""
        return self._every_row(source, options)["predicted"]

    def predict_proba(self, source: inputs.Source, **options: Any) -> pd.DataFrame:
        """The probability of each class (columns) for each recording (rows)."""
        if self.card.numeric:
            raise SynrefError(f"`{self.card.label}` is a rating, so it has no probabilities.")
        if self.sharpness is None:
            raise SynrefError("A model of format 1 has no probabilities. Train it again.")
        made = self._every_row(source, options).filter(regex="^p:")
        return made.rename(columns=lambda name: name.removeprefix("p:"))

    def tabulate(
        self,
        source: inputs.Source,
        recogniser: str = defaults.RECOGNISER,
        *,
        text: str | Sequence[str] = "",
        language: str | None = None,
        normalise: str | None = None,
    ) -> pd.DataFrame:
        """The table that `synref predict` prints."""
        require_normalisation(self.card, normalise)
        corpus = inputs.to_predict(source, language, bool(self.card.setup.normalise), text)
        corpus = admit(self.card, corpus, recogniser)
        made, excluded = self.apply(corpus.table)
        made = made.iloc[np.argsort(made.get("row", made.index))]
        shown = made[["id", "start", "end", *self._columns()]].rename(columns={"id": "file"})
        if self.card.needs_text:
            shown = shown.assign(text=made["text"], recognised=inputs.recognised(made))
        failed = inputs.after(corpus, made, excluded).excluded
        failed = pd.DataFrame({"file": failed["file"], "problem": failed["reason"]})
        shown = shown.assign(problem="")
        return pd.concat([shown, failed] if len(failed) else [shown], ignore_index=True)

    def apply(self, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows that can be described, with `predicted`, `score:` and `p:`; and the exclusions.

        Only a batch's features are held at once. Speakers are heard out before any is scored, so
        the batches do not change the result.
        """

        @lru_cache(1)
        def describe(rows: tuple[int, ...]) -> Blocks:
            return self._describe(table.iloc[list(rows)])

        def batches(wanted: np.ndarray) -> Iterator[Blocks]:
            rows = np.flatnonzero(wanted).tolist()
            for first in range(0, len(rows), BATCH):
                blocks = describe(tuple(rows[first : first + BATCH]))
                failed.update(blocks.excluded.itertuples(index=False))
                if len(blocks):
                    yield blocks

        failed: set[tuple[str, str, str]] = set()
        normalise, scored, speakers = self.card.setup.normalise, np.ones(len(table), bool), None
        if normalise:
            heard = enrols(table) if normalise == "neutral" else scored
            speakers = self.pipeline[0].listen(batches(heard))
        if normalise == "neutral":
            lacking = ~heard & ~table["speaker"].isin(speakers).to_numpy()
            failed.update((name, *NOT_ENROLLED) for name in table["id"][lacking])
            scored = ~heard & ~lacking
        made = [self._score(blocks, speakers) for blocks in batches(scored)]
        nothing = table[:0].assign(**dict.fromkeys(self._columns(), np.nan))
        return pd.concat(made or [nothing], ignore_index=True), exclusions(sorted(failed))

    def save(self, path: str | Path) -> None:
        """Replace only a model or an empty file. The same model always gives the same bytes."""
        path = writable(path, is_model)
        with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_CARD), self.card.model_dump_json(indent=1))
            for name, values in sorted(_to_arrays(self).items()):
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                    np.save(member, values, allow_pickle=False)

    def _columns(self) -> list[str]:
        kinds = ["score"] if self.sharpness is None else ["score", "p"]
        names = () if self.card.numeric else self.pipeline.classes_
        return ["predicted", *(f"{kind}:{name}" for kind in kinds for name in names)]

    def _describe(self, table: pd.DataFrame) -> Blocks:
        setup = setup_for(self.card, languages_of(table))
        if self.card.format_version == 1:
            return format_1.describe(self.card.system, table, setup)
        return SYSTEMS[self.card.system].describe(table, setup)

    def _score(self, blocks: Blocks, speakers: Any) -> pd.DataFrame:
        first = self.pipeline[0]
        try:
            rows = first.transform(blocks) if speakers is None else first.apply(blocks, speakers)
            rows = transform(self.pipeline[1:], rows)
            made = predictions(self.pipeline[-1], rows, self.sharpness)
            if not all(np.isfinite(one).all() for one in made.values() if one.dtype.kind == "f"):
                raise ValueError("a score is not finite")
        except (IndexError, ValueError, SynrefError) as error:
            raise SynrefError(
                f"The model's arrays do not fit the system `{self.card.system}`. Train it again."
            ) from error
        return blocks.table.assign(**made)

    def _every_row(self, source: inputs.Source, options: dict[str, Any]) -> pd.DataFrame:
        made = self.tabulate(source, **options).set_index("file")
        if len(problems := made["problem"][made["problem"] != ""]):
            raise SynrefError(
                f"{len(problems)} of {len(made)} recordings cannot be used. {problems.index[0]}: "
                f"{problems.iloc[0]}\n`synref.predict(model, ...)` goes on without them."
            )
        return made


def is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            _read_card(archive, path)
    except (SynrefError, *_DAMAGE):
        return False
    return True


def load_model(path: str | Path) -> Model:
    """Read a model that this release, or any earlier one, saved."""
    path = Path(path).expanduser()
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
    pipeline = pipeline_for(card.system, card.setup, card.numeric)
    _load_arrays(pipeline, arrays)
    if not card.numeric and sorted(pipeline.classes_) != sorted(card.classes):
        raise ValueError("the classes of the card and of the arrays differ")
    calibrated = card.format_version > 1 and not card.numeric
    return Model(card, pipeline, arrays["sharpness"] if calibrated else None)


def _to_arrays(model: Model) -> dict[str, np.ndarray]:
    arrays = {} if model.sharpness is None else {"sharpness": model.sharpness}
    for _, step in model.pipeline.steps:
        arrays |= {name: getattr(step, f"{name}_") for name in _FITTED.get(type(step), ())}
        arrays |= step.to_arrays() if hasattr(step, "to_arrays") else {}
    return arrays


def _load_arrays(pipeline: Pipeline, arrays: dict[str, np.ndarray]) -> None:
    for _, step in pipeline.steps:
        vars(step).update({f"{name}_": arrays[name] for name in _FITTED.get(type(step), ())})
        if hasattr(step, "load_arrays"):
            step.load_arrays(arrays)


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
