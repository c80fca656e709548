"""Features for other tools: as a table, and from scikit-learn transformers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.columns import with_numbers
from synref_core.corpus.inputs import label_columns
from synref_core.corpus.utterance import Corpus, languages_of, make_table
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Pick
from synref_core.supervectors.prosody import prosody_blocks, supervector_frames
from synref_core.systems.named import checked_setup, default_method, no_option
from synref_core.whitening.features import baseline_blocks, corpus_features, feature_names


class _Measurer(TransformerMixin, BaseEstimator):
    """Measures recordings. It learns nothing, so it cannot leak, and its work is cached.

    `X` is a corpus's table, a manifest, or a list of audio files or of `(samples, rate)`.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: inputs.Source) -> Any:
        corpus = _in_given_order(X)
        if corpus.excluded.empty:
            corpus, values = self.describe(corpus)
        if len(corpus.excluded):
            raise SynrefError(
                "A transformer cannot leave rows out, so remove these first:\n"
                + inputs.listing(corpus.excluded)
            )
        return values

    @abstractmethod
    def describe(self, corpus: Corpus) -> tuple[Corpus, Any]:
        """The corpus without the rows that fail, and the values of the rest."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _in_given_order(source: inputs.Source) -> Corpus:
    if isinstance(source, Corpus):
        source = source.table
    if isinstance(source, pd.DataFrame) and "path" in source:
        table = source.assign(id=source.get("id", source["path"]).astype(str))
        ordered = make_table(table.assign(id=range(len(table))))
        return Corpus(ordered.assign(id=table["id"].to_numpy()).fillna({"text": ""}))
    corpus = inputs.to_predict(source) if inputs.is_manifest(source) else inputs.recordings(source)
    return Corpus(corpus.table.sort_values("row", ignore_index=True), corpus.excluded)


class ProsodyFrames(_Measurer):
    """Recordings to LM09's pitch and energy, `(n_frames, 4)` each, which `Supervector` takes.

    It keeps voiced frames within `energy_range` dB of the loudest, and centres their energy.
    """

    def __init__(self, energy_range: float = 30) -> None:
        self.energy_range = energy_range

    def describe(self, corpus: Corpus) -> tuple[Corpus, list[np.ndarray]]:
        found = prosody_blocks(corpus.table)
        frames = supervector_frames(found["streams"], self.energy_range) if len(found) else []
        return inputs.after(corpus, found.table, found.excluded), frames


class Features(_Measurer):
    """Recordings to LB19's features, `(n_utterances, n_features)`.

    `blocks` are named in `defaults.BLOCK_NAMES`; all but `baseline` need voices and a transcript.
    `language` is that of the rows for which no column of that name gives one. `alpha` is the
    weight in Eq. 7.
    """

    def __init__(
        self,
        blocks: str | Sequence[str] = defaults.FULL_BLOCKS,
        voices: str | Sequence[str] = defaults.VOICES,
        warp: str | None = None,
        recogniser: str = defaults.RECOGNISER,
        language: str | None = None,
        alpha: float | None = None,
    ) -> None:
        self.blocks = blocks
        self.voices = voices
        self.warp = warp
        self.recogniser = recogniser
        self.language = language
        self.alpha = alpha

    def describe(self, corpus: Corpus) -> tuple[Corpus, np.ndarray]:
        blocks = self._blocks()
        corpus = inputs.open_source(corpus, self.language)
        if self.alpha is not None and not {"whitening", "zca", "scaling"} & set(blocks):
            raise SynrefError("`alpha` applies only to whitening, zca and scaling. Leave it out.")
        if blocks == ["baseline"]:
            found = baseline_blocks(corpus.table)
        else:
            voices = self.voices if isinstance(self.voices, str) else tuple(self.voices)
            corpus = inputs.in_known_languages(corpus)
            warp, languages = inputs.known_warp(self.warp), languages_of(corpus.table)
            setup = checked_setup(voices=voices, warp=warp, alpha=self.alpha, languages=languages)
            method = default_method(setup)
            corpus = inputs.with_text(corpus, self.recogniser, "use `--blocks baseline`")
            found = corpus_features(corpus.table, method, blocks)
        rows = Pick(blocks).transform(found) if len(found) else np.empty(0)
        return inputs.after(corpus, found.table, found.excluded), np.asarray(rows, np.float32)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([name for block in self._blocks() for name in feature_names(block)], object)

    def _blocks(self) -> list[str]:
        blocks = self.blocks.split(",") if isinstance(self.blocks, str) else self.blocks
        blocks = list(dict.fromkeys(name.strip() for name in blocks))
        if not blocks or not set(blocks) <= set(defaults.BLOCK_NAMES):
            raise SynrefError(
                f"Choose blocks from {', '.join(defaults.BLOCK_NAMES)}, not {self.blocks!r}."
            )
        return blocks


def extract_features(
    corpus: inputs.Source, *, max_excluded: float = defaults.MAX_EXCLUDED, **options: Any
) -> pd.DataFrame:
    """A row for each usable utterance: `file`, `speaker`, its labels, and `block:name` columns.

    `options` are those of `Features`. Segments have `start` and `end`, and single channels have
    `channel`; blocks that use references add `text` and `recognised`. Ratings are numbers, on
    their own scale. A table's rows are sorted by file, and a list's stay in their order.
    """
    if unknown := set(options) - set(Features().get_params()):
        raise no_option(min(unknown))
    features = Features(**options)
    names = features.get_feature_names_out()
    is_table = isinstance(corpus, Corpus) or inputs.is_manifest(corpus)
    corpus = inputs.open_source(corpus, features.language, speakers=None)
    inputs.require_enough(corpus, max_excluded)
    corpus, values = features.describe(corpus)
    inputs.require_enough(corpus, max_excluded)
    inputs.report_excluded(corpus)
    table = corpus.table.assign(file=corpus.table.get("file", corpus.table["id"]))
    columns = (
        ["file", "start", "end"] if table[["start", "end"]].notna().any(axis=None) else ["file"]
    )
    columns += ["channel"] if "channel" in table and table["channel"].notna().any() else []
    labels = label_columns(table)
    table[labels] = with_numbers(table[labels])
    columns += ["speaker", *labels]
    columns += ["text", "recognised"] if "recognised" in table else []
    made = pd.concat([table[columns], pd.DataFrame(values, columns=names)], axis=1)
    return made if is_table else made.iloc[np.argsort(table["row"])].reset_index(drop=True)
