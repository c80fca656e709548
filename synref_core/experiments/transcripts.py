"""How `enhanced` fares when it is trained on true transcripts and tested on faulty ones."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.text import normalise
from synref_core.corpus.transcribe import recognise
from synref_core.corpus.utterance import Utterance, Word, map_utterances, utterances
from synref_core.errors import UtteranceError
from synref_core.evaluation.intervals import Estimate
from synref_core.evaluation.metrics import uar
from synref_core.evaluation.protocol import draw
from synref_core.experiments.arena import Arena
from synref_core.features.enhanced import as_records, own_blocks, reference_blocks
from synref_core.features.extract import stack_blocks
from synref_core.parallel import release_workers, spread
from synref_core.reference.aligner import word_times
from synref_core.reference.family import prepare
from synref_core.reference.voices import Voice
from synref_core.reference.voices.engine import share_time

SHARES = (0.25, 0.5, 1.0)  # of the words replaced
TRUE = "true"
_VERSIONS = 2  # corruptions of each sentence, few so that each is synthesised for many clips


def word_errors(reference: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one into the other."""
    row = list(range(len(heard) + 1))
    for word in reference:
        above, row = row, [row[0] + 1]
        for place, other in enumerate(heard):
            row.append(min(above[place] + (word != other), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def corrupt(sentence: str, share: float, vocabulary: Sequence[str], seed: int) -> str:
    words = sentence.split()
    random = np.random.default_rng([seed, *sentence.encode()])
    for place in random.permutation(len(words))[: int(share * len(words) + random.random())]:
        words[place] = random.choice(
            [word for word in vocabulary if word != words[place]] or ["no"]
        )
    return " ".join(words)


def faulty_transcripts(arena: Arena, blocks: cache.Arrays, voices: Sequence[Voice]) -> pd.DataFrame:
    """Word error rate, UAR and its change on a sample of clips, for each kind of transcript."""
    table, study = arena.table, arena.study
    sample = draw(table, study.beyond.transcript_clips, study.seed).sort_index()
    vocabulary = sorted(set(" ".join(table["sentence"]).split()))
    texts = {TRUE: sample["sentence"].tolist()}
    for share in SHARES:
        texts[f"{share:.0%} of the words replaced"] = [
            corrupt(text, share, vocabulary, study.seed + turn % _VERSIONS)
            for turn, text in enumerate(sample["sentence"])
        ]
    if recogniser := study.beyond.recogniser:
        heard = spread(recognise, utterances(sample), recogniser, label="Recognising")
        release_workers()
        texts[f"recognised by {recogniser}"] = list(map(_english, heard))

    copies = pd.concat([sample.assign(text=text, words=None) for text in texts.values()])
    prepare(copies, voices)
    measured = map_utterances(_describe, copies, voices, label="Faulty transcripts")
    release_workers()
    # A clip that fails with one transcript is left out with all of them.
    kept = ~sample["id"].isin(measured.excluded["file"]).to_numpy()
    texts = {name: list(compress(given, kept)) for name, given in texts.items()}
    sample, copies = sample[kept], copies[np.tile(kept, len(texts))]
    faulty = stack_blocks(list(compress(measured.values, measured.table["id"].isin(sample["id"]))))
    measured.values.clear()
    joined = as_records({name: np.vstack([blocks[name], faulty[name]]) for name in faulty})
    # The copies are tested wherever their originals are, and never train.
    protocol, rows = arena.protocols[-1], copies.index.to_numpy()
    never = np.zeros(len(rows), bool)
    splits = [
        (np.append(train, never), np.append(test, test[rows]))
        for train, test in arena.splits(protocol)
    ]
    everything = replace(arena, table=pd.concat([table, copies], ignore_index=True))
    predictions = everything.predict(joined, protocol, splits=splits)[len(table) :]

    results: dict[str, dict[str, Estimate]] = {}
    truth = [text.split() for text in texts[TRUE]]
    for place, (name, given) in enumerate(texts.items()):
        errors = sum(word_errors(a, b.split()) for a, b in zip(truth, given, strict=True))
        found = uar(predictions[place * len(sample) :][: len(sample)])
        rate = Estimate.exact(100 * errors / sum(map(len, truth)), len(sample))
        results[name] = {"word error rate": rate, "UAR": found}
        if name != TRUE:
            results[name]["change"] = found - results[TRUE]["UAR"]
    return pd.DataFrame.from_dict(results, orient="index").rename_axis("transcript")


def _english(text: str) -> str:
    try:
        return " ".join(normalise(text)) or "uh"
    except UtteranceError:
        return "uh"  # what a recogniser that heard no word is taken to have heard


def _describe(utterance: Utterance, voices: Sequence[Voice]) -> cache.Arrays:
    """Force the words on the audio, past the check that would refuse the worst of them."""
    words = utterance.text.split()

    def force() -> np.ndarray:
        audio = utterance.audio()
        try:
            return word_times(audio, words)
        except UtteranceError:
            return np.array([word[1:] for word in share_time(words, 0, len(audio) / SAMPLE_RATE)])

    key = utterance.audio_key(), words, cache.versions("pocketsphinx")
    times = cache.cached_array("forced words", key, force).tolist()
    timed = replace(utterance, words=tuple(Word(w, *t) for w, t in zip(words, times, strict=True)))
    return own_blocks(timed) | reference_blocks(timed, voices, "frames")
