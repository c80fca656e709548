"""Does the contrast locate emotion in time? One word is made to differ, and should rank first."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.analysis.cues import LOUDNESS, Measures, measure, measure_utterance
from synref_core.analysis.deviation import Neutral
from synref_core.corpus.utterance import map_utterances
from synref_core.errors import SynrefError, UtteranceError
from synref_core.evaluation.intervals import Estimate, mean_over_speakers
from synref_core.experiments.splices import EMOTIONAL, Splice, plan_splices
from synref_core.features import smile
from synref_core.features.contours import Contrast, contrast_key, reference_arrays
from synref_core.parallel import spread
from synref_core.reference.aligner import align_words
from synref_core.reference.family import align_family, prepare, sentence_of
from synref_core.reference.speech import speak
from synref_core.reference.voices import Voice, family
from synref_core.settings import Study
from synref_core.settings.method import References

SYSTEMS = ["contrast", "without references", "loudest word", "longest word", "chance"]


def for_study(table: pd.DataFrame, development: np.ndarray, study: Study) -> pd.DataFrame:
    """Planted words if there are any, else splices by the evaluation speakers, else nothing."""
    if "salient_word" in table:
        return locate_planted(table, study.references)
    table = table[~development]
    table = table[table["sentence"].str.contains(" ")]
    is_neutral = (table["emotion"] == "neutral").groupby([table["speaker"], table["sentence"]])
    if not (is_neutral.nunique() == 2).any():
        return pd.DataFrame()
    return locate(table, study.references, study.seed)


def locate(
    table: pd.DataFrame, references: References, seed: int, count: int = 400, by: str = "kind"
) -> pd.DataFrame:
    """How often each system ranks a spliced word first, in per cent, as `Estimate`s.

    Rows are `SYSTEMS`, and the paired difference of the first two.
    Columns are emotional splices and their neutral control or, with
    `by="emotion"`, the donors' emotions. `table` needs `emotion` and `sentence`; nothing is fitted
    on it. Each splice is aligned afresh, as a user's recording is; one that fails is left out.
    """
    plan = plan_splices(table, count, seed)
    if not (plan["kind"] == EMOTIONAL).any():
        raise SynrefError("No speaker has both a neutral and an emotional take of one sentence.")
    voices = family(references.voices)
    prepare(table[table["id"].isin([splice.host.id for splice in plan["splice"]])], voices)
    plan["measures"] = spread(_measure_splice, list(plan["splice"]), voices, label="Splices")
    plan["word"] = [splice.word for splice in plan["splice"]]
    return _ranked_first(plan.dropna(subset="measures"), by)


def locate_planted(table: pd.DataFrame, references: References) -> pd.DataFrame:
    """The same rows for the simulated corpus, whose `salient_word` numbers the planted word."""
    planted, voices = table[table["salient_word"] >= 0], family(references.voices)
    prepare(planted, voices)
    batch = map_utterances(measure_utterance, planted, voices, "frames", label="Planted words")
    trials = batch.table.assign(
        measures=batch.values, word=batch.table["salient_word"], kind="planted word"
    )
    return _ranked_first(trials, "kind")


def first_place(scores: np.ndarray, word: int) -> float:
    """1 if `word` alone has the top score; words that tie share it."""
    top = np.isclose(scores, scores.max())
    return top[word] / top.sum()


def _ranked_first(trials: pd.DataFrame, by: str) -> pd.DataFrame:
    neutral = Neutral.shipped()

    def hits(measures: Measures, word: int) -> list[float]:
        scores = (
            neutral.model.deviations(measures),
            neutral.model_without_references.deviations(measures),
            measures.own[:, LOUDNESS],
            np.diff(measures.spans).ravel(),
            np.zeros(len(measures.own)),
        )
        return [100 * first_place(score, word) for score in scores]

    def column(rows: pd.DataFrame) -> list[Estimate]:
        found = np.array(list(map(hits, rows["measures"], rows["word"])))
        shares = [mean_over_speakers(system, rows["speaker"]) for system in found.T]
        return [*shares, shares[0] - shares[1]]

    columns = {name: column(rows) for name, rows in trials.groupby(by)}
    return pd.DataFrame(columns, pd.Index([*SYSTEMS, "gain from the references"], name="system"))


def _measure_splice(splice: Splice, voices: Sequence[Voice]) -> Measures | None:
    def compute() -> cache.Arrays:
        audio, sentence = splice.audio(), sentence_of(splice.host)
        words = align_words(audio, sentence)
        built = align_family(audio, words, [speak(voice, sentence) for voice in voices])
        recording = smile.contours(audio)
        contrast = Contrast(recording, **reference_arrays(built, "frames", len(recording)))
        return vars(measure(contrast, words))

    takes = [contrast_key(take, voices, "frames") for take in (splice.host, splice.donor)]
    try:
        return Measures(**cache.cached("splices", (takes, splice.word, splice.donor_word), compute))
    except UtteranceError:
        return None
