"""What the references add to `enhanced`, measured against the same system without them."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from synref_core.cache import Arrays
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.errors import SynrefError
from synref_core.evaluation.metrics import uar
from synref_core.experiments.arena import Arena
from synref_core.experiments.false_families import Cast, control_blocks, neutral_takes
from synref_core.features.enhanced import ALIGNED, EXPECTED, expected_blocks, without_references
from synref_core.features.extract import stack_blocks
from synref_core.parallel import release_workers
from synref_core.reference.speech import PHRASE_WORDS
from synref_core.reference.voices import Voice, named_voices

NONE, OWN, NATURAL = "no references", "the study's family", "other speakers' neutral takes"
WRONG = "the wrong sentence"


def reference_controls(
    arena: Arena, blocks: Arrays, voices: tuple[Voice, ...], lenders: np.ndarray
) -> pd.DataFrame:
    """UAR and its gain over no references, for each control and then for parts of the family.

    Sentences are held out if they can be. The row `NATURAL` is scored without the rows of
    `lenders`, who lend their takes to it.
    """
    protocol = arena.protocols[-1]
    plain = arena.predict_blocks(without_references(blocks), protocol)
    rows = {NONE: {"UAR": uar(plain)}}
    for name, added in _variants(arena.table, blocks, voices, lenders):
        scored = ~lenders if name == NATURAL else np.ones_like(lenders)
        found = uar(arena.predict_blocks(without_references(blocks) | added, protocol)[scored])
        rows[name] = {"UAR": found, "gain": found - uar(plain[scored])}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("references")


def _variants(
    table: pd.DataFrame, blocks: Arrays, voices: tuple[Voice, ...], lenders: np.ndarray
) -> Iterator[tuple[str, Arrays]]:
    yield OWN, blocks
    yield (
        "only what the unaligned voices predict",
        {name: x for name, x in blocks.items() if name.startswith(EXPECTED)},
    )
    yield "only the aligned blocks", {name: blocks[name] for name in ALIGNED}
    yield "only the speech rate", {"timing": blocks["timing"]}
    casters = _casters(table, voices, lenders)
    casts = {
        row.id: [cast(tuple(row.sentence.split()), row.speaker) for cast in casters.values()]
        for row in table.itertuples()
    }
    batch = map_utterances(_measure, table, voices, each=list(casts.values()), label="Controls")
    release_workers()
    if len(batch.excluded):
        raise SynrefError("A control failed on {file}: {reason}.".format(**batch.excluded.iloc[0]))
    for place, name in enumerate(casters):
        expected = [expected_blocks(row[place].voices, row[place].words) for row in casts.values()]
        yield name, stack_blocks([row[place] for row in batch.values]) | stack_blocks(expected)


def _casters(
    table: pd.DataFrame, voices: tuple[Voice, ...], lenders: np.ndarray
) -> dict[str, Callable]:
    """For each control, a function from an utterance's words and speaker to its `Cast`."""
    sentences = [tuple(text.split()) for text in sorted(set(table["sentence"]))]
    other = dict(zip(sentences, sentences[len(sentences) // 2 :] + sentences, strict=False))
    casters: dict[str, Callable] = {
        WRONG: lambda words, _: Cast(voices, other[words], "pieces"),
        "no alignment": lambda words, _: Cast(voices, words, "even"),
        "waveform warping": lambda words, _: Cast(voices, words, "waveform"),
    }
    if len(sentences) < 2:
        del casters[WRONG]
    takes = neutral_takes(table[lenders])
    if all(len(takes.get(" ".join(one), ())) > 1 and len(one) <= PHRASE_WORDS for one in sentences):
        casters[NATURAL] = lambda words, speaker: Cast(
            tuple(take for who, take in takes[" ".join(words)].items() if who != speaker), words
        )
    parts = {
        voice.method: [one for one in voices if one.method == voice.method] for voice in voices
    }
    parts |= {"portable": list(named_voices("portable")), "every other voice": list(voices[::2])}
    for name, part in sorted(parts.items(), key=lambda item: len(item[1])):
        if set(part) < set(voices):
            casters[f"{name} ({len(part)})"] = lambda words, _, part=tuple(part): Cast(part, words)
    return casters


def _measure(utterance: Utterance, casts: list[Cast], voices: tuple[Voice, ...]) -> list[Arrays]:
    for cast in casts:
        expected_blocks(cast.voices, cast.words)  # fills the cache here, in parallel
    return control_blocks(utterance, voices, casts)
