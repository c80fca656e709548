"""Sets of natural, synthetic and aligned speech, and J between them (LB19 IV-A; notebook 2).

Every signal is cut to its words, so that edge silence is the same in all: none. An estimate of J
grows as its sample shrinks, so sets that meet in a ratio should have one size.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.utterance import Utterance, map_utterances, utterances
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.splitters import LeaveOneSpeakerOut, draw
from synref_core.fingerprint import fingerprint
from synref_core.parallel import parallel_map
from synref_core.references.family import Family, build_family, sentence_of, spans_of, timed_words
from synref_core.references.speech import speak, speak_ahead
from synref_core.references.voices import Voice, in_language
from synref_core.settings import Study
from synref_core.whitening import contours, smile
from synref_core.whitening.divergence import Resampled, assign_bins, fit_bins, resampled_j
from synref_core.whitening.features import Method

Families = Mapping[str, Sequence[Voice]]
Versions = Mapping[str, Callable[[Family], np.ndarray]]


def natural_set(table: pd.DataFrame) -> Blocks:
    """The recordings' ComParE features, as the block `natural`."""
    batch = map_utterances(_natural, table, label="Natural speech")
    return Blocks(batch.table, {"natural": batch.values}, batch.excluded)


def reference_sets(
    table: pd.DataFrame, families: Families, kind: Literal["synthetic", "aligned"], warp: str
) -> Blocks:
    """A block for each family, whose voices take turns to say the table's sentences."""
    turns = _take_turns(table, families)
    batch = map_utterances(_references, table, kind, warp, each=turns, label="References")
    return Blocks.from_batch(batch)


def custom_sets(table: pd.DataFrame, voices: Sequence[Voice], versions: Versions) -> Blocks:
    """A block for each function that takes a `Family` of one voice, and gives its contours."""
    turns, code = _take_turns(table, {"all": voices}), fingerprint(dict(versions), data=True)
    batch = map_utterances(_custom, table, versions, code, each=turns, label="References")
    return Blocks.from_batch(batch)


def r3_sets(
    table: pd.DataFrame, is_neutral: Any, families: Families, warp: str, size: int, seed: int
) -> tuple[Blocks, Blocks, Blocks]:
    """The aligned, emotional and neutral sets of Eq. 5: as many signals in each, up to `size`."""
    size = min(size, is_neutral.sum(), (~is_neutral).sum())
    neutral = natural_set(draw(table[is_neutral], size, seed))
    emotional = natural_set(draw(table[~is_neutral], size, seed))
    # References take their timing from both kinds alike, so as to favour neither.
    timed = pd.concat([neutral.table[: size // 2], emotional.table[: size // 2]])
    return reference_sets(timed, families, "aligned", warp), emotional, neutral


def divergences(sets: Blocks, target: Blocks, edges: np.ndarray) -> dict[str, Resampled]:
    """J from each block of `sets` to the natural set `target`, in the bins of `fit_bins`."""

    def binned(blocks: Blocks, name: str) -> tuple[np.ndarray, np.ndarray]:
        return assign_bins(blocks[name], edges), blocks.table["speaker"].to_numpy(str)

    own = [binned(sets, name) for name in sets]
    shared = binned(target, "natural"), edges.shape[1] + 1
    found = parallel_map(_cached_j, own, *shared, label="Divergences")
    for values in found:
        values[:, np.isinf(edges[:, 0])] = np.nan  # a feature with one bin has no J
    sizes = len(sets), min(one.table["speaker"].nunique() for one in (sets, target))
    return {name: Resampled(values, *sizes) for name, values in zip(sets, found, strict=True)}


def whitened_r3(
    table: pd.DataFrame, neutral_table: pd.DataFrame, method: Method, study: Study
) -> np.ndarray | None:
    """Notebook 2's r3 of each feature: all voices, development speakers, region 5 as neutral.

    None if there is too little rated speech of either kind, or no usable neutral speech.
    """
    if not {"arousal", "valence"} <= set(table) or table["speaker"].nunique() < 3:
        return None
    splitter = LeaveOneSpeakerOut(study.protocol.development_speakers, study.seed)
    rows = table[splitter.is_development(table) & (table["sentence"] != "")]
    rows, borders = rows.dropna(subset=["arousal", "valence"]), study.regions
    calm = rows["arousal"].between(*borders.arousal) & rows["valence"].between(*borders.valence)
    if min(calm.sum(), (~calm).sum()) < study.ratios.bins:
        return None
    if not len(neutral_corpus := natural_set(neutral_table)):
        return None
    edges = fit_bins(neutral_corpus["natural"], study.ratios.bins)
    aligned, *sides = r3_sets(
        rows, calm, {"all": method.voices}, method.warp, 2 * study.ratios.sentences, study.seed
    )
    to_emotional, to_neutral = (divergences(aligned, side, edges)["all"] for side in sides)
    return (to_emotional / to_neutral).value


def _take_turns(table: pd.DataFrame, families: Families) -> list[dict[str, Voice]]:
    """Give each row a voice of each family, and have the voices say their sentences."""
    turns = [
        {name: _in_turn(voices, one.language, row) for name, voices in families.items()}
        for row, one in enumerate(utterances(table))
    ]
    for voice in dict.fromkeys(voice for turn in turns for voice in turn.values()):
        rows = table[[voice in turn.values() for turn in turns]]
        speak_ahead([voice], map(sentence_of, utterances(rows)))
    return turns


def _in_turn(voices: Sequence[Voice], language: str, turn: int) -> Voice:
    own = in_language(voices, language)
    return own[turn % len(own)]


def _custom(
    utterance: Utterance, turn: dict[str, Voice], versions: Versions, code: str
) -> cache.Arrays:
    def measure() -> cache.Arrays:
        family = build_family(utterance, [turn["all"]])
        return {name: smile.functionals(version(family)) for name, version in versions.items()}

    key = contours.contrast_key(utterance, [turn["all"]], ""), code
    return cache.cached("custom sets", key, measure)


def _cached_j(first: tuple, second: tuple, k: int) -> np.ndarray:
    key = [first, second], k
    return cache.cached_array("divergences", key, lambda: resampled_j(first, second, k))


def _natural(utterance: Utterance) -> np.ndarray:
    def measure() -> np.ndarray:
        return _of_words(contours.recording_contours(utterance), spans_of(timed_words(utterance)))

    return cache.cached_array("trimmed", contours.contrast_key(utterance, (), "natural"), measure)


def _references(utterance: Utterance, turn: dict[str, Voice], kind: str, warp: str) -> cache.Arrays:
    return {name: _reference(utterance, voice, kind, warp) for name, voice in turn.items()}


def _reference(utterance: Utterance, voice: Voice, kind: str, warp: str) -> np.ndarray:
    def measure() -> np.ndarray:
        if kind == "synthetic":
            speech = speak(voice, sentence_of(utterance))
            return _of_words(contours.speech_contours(speech), speech.spans)
        n_frames = len(contours.recording_contours(utterance))
        arrays = contours.reference_arrays(build_family(utterance, [voice]), warp, n_frames)
        return _of_words(arrays["references"][0], arrays["spans"])

    key = contours.contrast_key(utterance, [voice], warp), kind
    return cache.cached_array("trimmed", key, measure)


def _of_words(frames: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return smile.functionals(frames[contours.spoken_part(spans, len(frames))])
