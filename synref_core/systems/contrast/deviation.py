"""How far each word of a recording is from neutral, and in what way.

A word's cues are predicted from its references and its place in the phrase. What is left is set
against the same remainder in the recording's other words, which removes the speaker and the gain,
and is scaled by how much neutral readers vary and how much those other words do. The deviation
pools the three scores.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import ndtri

from synref_core.defaults import LANGUAGE
from synref_core.systems.contrast.cues import CUES, RATE, WHOLE_CUES, Cue, Measures, Track

SHIPPED = Path(__file__).with_name("neutral.json")
FLAGGED_SHARE, BAND_SHARE, USUAL_SHARE = 3, 80, 90  # per cent of neutral words, frames, recordings
_TAILS = 4  # degrees of freedom of Student's t: pitch trackers and aligners make gross errors
_PHRASE_PAUSE = 25  # frames
_NOTABLE, _MARKED = 1.5, 3.5  # scores that the description names, and calls "much"
_PRIOR_WORDS = 8  # the neutral readers' spread counts as this many of the recording's own words
_CLIPPED, _LEAST_VARIANCE = 3, 0.5  # in a recording's own spread, as standard scores
FEWEST_WORDS = 3  # for the recording as a whole to be judged
# Pace is set against the voices', and how quick eSpeak is depends on the language.
PACE_LANGUAGES = ("en", "pl")
_FOLDS = 5
_DECIMALS = 2  # deviations are judged as they are shown, so that a reader can check a flag

Style = tuple[Sequence[Measures], pd.Series]  # neutral sentences of one kind, and their speakers


@dataclass
class WordModel:
    """What neutral readers do with a word, for each of `CUES`."""

    weights: list[list[float]]  # of `_predictors`
    spreads: list[list[float]]  # the remainder's log spread, as a line in the word's log length

    @classmethod
    def fit(cls, sentences: Sequence[Measures], references: bool = True) -> Self:
        weights, spreads = zip(
            *(_fit_cue(sentences, cue, references) for cue in range(len(CUES))), strict=True
        )
        model = cls(list(weights), list(spreads))
        # As in a normal distribution, nine scores in ten are to lie within 1.645.
        scores = np.abs(np.vstack([model._against_readers(one)[1] for one in sentences]))
        for line, edge in zip(spreads, np.nanpercentile(scores, 90, axis=0), strict=True):
            line[1] += float(np.log(edge / ndtri(0.95)))
        return model

    def departures(self, measures: Measures) -> tuple[np.ndarray, np.ndarray]:
        """Return `(n_words, 3)` departures in the cues' units, and as standard scores.

        Both are NaN where a word lacks the cue, or no other word has it.
        """
        departure, scores = self._against_readers(measures)
        # A lively speaker or a long recording varies more than the readers' single sentences.
        squares, known = np.nan_to_num(scores**2).clip(max=_CLIPPED**2), np.isfinite(scores)
        total, count = (values.sum(axis=0) - values for values in (squares, known.astype(int)))
        variance = (_PRIOR_WORDS + total) / (_PRIOR_WORDS + count)
        return departure, scores / np.sqrt(variance.clip(min=_LEAST_VARIANCE))

    def _against_readers(self, measures: Measures) -> tuple[np.ndarray, np.ndarray]:
        expected = [_predictors(measures, cue) @ row for cue, row in enumerate(self.weights)]
        left = measures.own - np.column_stack(expected)
        slopes, intercepts = np.transpose(self.spreads)
        variance = np.exp(2 * (slopes * np.log(np.diff(measures.spans)) + intercepts))
        # A word far from the rest has little say in where the rest lie.
        distance = left - np.ma.median(np.ma.masked_invalid(left), axis=0).filled(0)
        say = np.nan_to_num(1 / (variance + distance**2 / _TAILS))
        votes = say * np.nan_to_num(left)
        others = say.sum(axis=0) - say
        others[others == 0] = np.nan
        departure = left - (votes.sum(axis=0) - votes) / others
        return departure, departure / np.sqrt(variance + 1 / others)

    def deviations(self, measures: Measures) -> np.ndarray:
        """The score which, on all three cues, would be as unlikely as the word's own three."""
        surprise = np.log1p(np.nan_to_num(self.departures(measures)[1]) ** 2 / _TAILS)
        return np.sqrt(_TAILS * np.expm1(surprise.mean(axis=1)))


@dataclass
class Neutral:
    """All that the contrast needs of a neutral corpus."""

    model: WordModel
    model_without_references: WordModel  # for experiments on what the references add
    threshold: float  # the deviation above which a word is flagged
    bands: dict[str, list[float]]  # each track's usual distance from its references
    usual: list[list[float]]  # the range of each of `WHOLE_CUES`
    false_alarms: dict[str, float]  # per cent flagged among speakers left out of the fit

    @classmethod
    def fit(
        cls,
        sentences: Sequence[Measures],
        tracks: Sequence[dict[str, Track]],
        speakers: pd.Series,
        other_styles: Sequence[Style] = (),
    ) -> Self:
        """`other_styles` of neutral speech widen the ranges of the recording as a whole."""
        styles = [(sentences, speakers), *other_styles]
        model = WordModel.fit(sentences)
        gaps = {
            cue.name: np.concatenate([one[cue.name].own - one[cue.name].neutral for one in tracks])
            for cue in CUES
        }
        return cls(
            model,
            WordModel.fit(sentences, references=False),
            round(_threshold(model, sentences), _DECIMALS),
            {name: _middle(gap, BAND_SHARE) for name, gap in gaps.items()},
            _usual([np.array([one.whole for one in style]) for style, _ in styles]),
            _false_alarms(sentences, speakers) | {"whole": max(unusual_shares(styles))},
        )

    @classmethod
    def shipped(cls, path: Path = SHIPPED) -> Self:
        """As `make statistics` fits it, on English with the `portable` voices."""
        fields = json.loads(path.read_bytes())
        models = {name: WordModel(**fields[name]) for name in fields if name.startswith("model")}
        return cls(**fields | models)

    def save(self, path: Path) -> None:
        rounded = json.loads(json.dumps(asdict(self)), parse_float=lambda x: round(float(x), 4))
        path.write_text(json.dumps(rounded, indent=1) + "\n")


def judge_words(measures: Measures, neutral: Neutral) -> pd.DataFrame:
    """A row for each word: `deviation`, `flagged`, `how`, and each cue's departure and score."""
    departures, scores = neutral.model.departures(measures)
    departures[:, RATE] = 100 * np.expm1(departures[:, RATE])
    deviations = neutral.model.deviations(measures).round(_DECIMALS)
    return pd.DataFrame(
        {"deviation": deviations, "flagged": deviations > neutral.threshold}
        | {"how": [_describe(row) for row in scores]}
        | {cue.column: values for cue, values in zip(CUES, departures.T, strict=True)}
        | {f"{cue.name}_score": values for cue, values in zip(CUES, scores.T, strict=True)}
    )


def judge_whole(measures: Measures, neutral: Neutral, language: str = LANGUAGE) -> pd.DataFrame:
    """A row for each of `WHOLE_CUES`. `how` is empty within the usual range, or without one."""
    ranges = np.array(neutral.usual, float)
    if len(measures.own) < FEWEST_WORDS:
        ranges[:] = np.nan
    if language not in PACE_LANGUAGES:
        ranges[RATE] = np.nan

    def row(cue: Cue, value: float, usual: list[float]) -> tuple:
        shown, low, high = np.round([value, *usual], 1)
        how = cue.less if shown < low else cue.more if shown > high else ""
        return cue.name, cue.unit, value, *usual, how

    rows = map(row, WHOLE_CUES, measures.whole, ranges.tolist())
    return pd.DataFrame(rows, columns=["measure", "unit", "value", "low", "high", "how"])


def _describe(scores: np.ndarray) -> str:
    notable = [pair for pair in zip(scores, CUES, strict=True) if abs(pair[0]) >= _NOTABLE]
    return ", ".join(
        "much " * int(abs(score) >= _MARKED) + (cue.more if score > 0 else cue.less)
        for score, cue in sorted(notable, key=lambda pair: -abs(pair[0]))
    )


def _predictors(measures: Measures, cue: int) -> np.ndarray:
    """Each word's references, how far into its phrase it is, if it is first or last, its size."""
    starts, ends = measures.spans.T
    pause = starts[1:] - ends[:-1] >= _PHRASE_PAUSE
    first, last = np.append(True, pause), np.append(pause, True)
    phrase = np.cumsum(first) - 1
    begin, end = starts[first][phrase], ends[last][phrase]
    place = ((starts + ends) / 2 - begin) / (end - begin)
    columns = [measures.reference[:, cue], place, first, last, np.log(measures.letters)]
    return np.column_stack(columns)


def _fit_cue(
    sentences: Sequence[Measures], cue: int, references: bool
) -> tuple[list[float], list[float]]:
    """A robust regression within sentences, and a line through its log absolute remainders."""
    rows, lengths = [], []
    for one in sentences:
        known = np.isfinite(one.own[:, cue])
        if known.sum() > 1:
            values = np.column_stack([one.own[:, cue], _predictors(one, cue)])[known]
            rows.append(values - values.mean(axis=0))
            lengths.append(np.diff(one.spans)[known, 0])
    table = np.vstack(rows)
    used = np.arange(table.shape[1] - 1) >= (not references)
    target, predictors, weights = table[:, 0], table[:, 1:][:, used], np.zeros(len(used))
    fitted = least_squares(
        lambda trial: predictors @ trial - target,
        weights[used],
        loss="cauchy",
        f_scale=2 * np.median(np.abs(target)),
    )
    weights[used] = fitted.x
    line = np.polyfit(np.log(np.concatenate(lengths)), np.log(np.abs(fitted.fun) + 1e-3), 1)
    line[1] += (np.euler_gamma + np.log(2)) / 2  # from a normal's mean log size to its log spread
    return weights.tolist(), line.tolist()


def _threshold(model: WordModel, sentences: Sequence[Measures]) -> float:
    deviations = np.concatenate([model.deviations(one) for one in sentences])
    return float(np.percentile(deviations, 100 - FLAGGED_SHARE))


def _middle(values: np.ndarray, share: float) -> list[float]:
    return np.nanpercentile(values, [50 - share / 2, 50 + share / 2]).tolist()


def _usual(styles: Sequence[np.ndarray]) -> list[list[float]]:
    """Ranges inside all of which lie `USUAL_SHARE` of each style's `(n, 3)` recordings."""
    share = 100 - (100 - USUAL_SHARE) / len(WHOLE_CUES)
    edges = np.array([[_middle(values, share) for values in style.T] for style in styles])
    return np.column_stack([edges[..., 0].min(axis=0), edges[..., 1].max(axis=0)]).tolist()


def unusual_shares(styles: Sequence[Style]) -> list[float]:
    """Per cent of each style's recordings that leave a range fitted without their speakers."""
    wholes = [np.array([one.whole for one in sentences]) for sentences, _ in styles]
    folds = [speaker_folds(speakers) for _, speakers in styles]
    outside = np.zeros(len(styles))
    for fold in range(_FOLDS):
        pairs = list(zip(wholes, folds, strict=True))
        low, high = np.transpose(_usual([values[own != fold] for values, own in pairs]))
        tested = [values[own == fold] for values, own in pairs]
        outside += [((values < low) | (values > high)).any(axis=1).sum() for values in tested]
    return (100 * outside / list(map(len, wholes))).tolist()


def speaker_folds(speakers: pd.Series) -> np.ndarray:
    return pd.factorize(speakers, sort=True)[0] % _FOLDS


def _false_alarms(sentences: Sequence[Measures], speakers: pd.Series) -> dict[str, float]:
    folds, flags = speaker_folds(speakers), []
    for fold in np.unique(folds):
        training = list(compress(sentences, folds != fold))
        model = WordModel.fit(training)
        limit = _threshold(model, training)
        flags += [model.deviations(one) > limit for one in compress(sentences, folds == fold)]
    return {
        "words": 100 * float(np.concatenate(flags).mean()),
        "sentences": 100 * float(np.mean([words.any() for words in flags])),
        "sentences_tested": len(flags),
        "speakers": speakers.nunique(),
    }
