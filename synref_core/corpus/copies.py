"""Finding a take that is there twice, though re-encoded, trimmed or turned down, and keeping one.

Hashes of spectral peaks name the candidates, and their waveforms decide (see docs/copies.md).
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.utterance import Utterance
from synref_core.parallel import parallel_map

MIN_CORRELATION = 0.7
SYLLABLE, MIN_FOR_SYLLABLE = 0.4, 0.9  # seconds, and correlation: two steady vowels can be alike
MIN_SHARE = 0.3  # of a clip; less is how turns overlap in a conversation
BRIEF, LONG = 1.0, 3.0  # seconds in common: an interjection, and more than any change of turn

_RATE = 8_000  # the band that every codec and sample rate keeps
_BAND = 150, 3500  # Hz
_WINDOW, _HOP = 256, 32  # a short hop, so that peaks stay put when a clip is trimmed
_PEAK = 25, 9  # frames and bins over which a peak is the highest
_AHEAD = 6, 80  # frames from a peak to its partners
_PARTNERS = 4
_STEP = 4  # frames; times are compared no more finely than this
_POSTINGS = 8  # read from each end of a hash's list, which keeps the search linear
_VOTES = 3  # moments at which hashes agree
_PER_CLIP, _PER_SPEAKER = 16, 3  # candidates at most

# Columns that are not labels, so that a kept copy has its own.
_BOOKKEEPING = (
    "(manifest_)?(id|path|row)|file|start|end|channel|speaker|words|text|sentence|recognised"
)
_KEPT = "which is kept"


class _Candidate(NamedTuple):
    one: int
    other: int
    # Where hashes agree: frames to add for the time in `other`, and first and last frame in `one`.
    # There are several if one copy has lost its pauses. The likeliest comes first.
    stretches: list[tuple[int, int, int]]


def landmarks(samples: np.ndarray) -> np.ndarray:
    """Return shape `(2, n)`: a hash of three nearby spectral peaks, and the frame of the first.

    Pairs of peaks would be too few to tell apart the clips of a large corpus.
    """
    frames = sliding_window_view(np.pad(_narrow(samples), _WINDOW // 2), _WINDOW)[::_HOP]
    low, high = (hertz * _WINDOW // _RATE for hertz in _BAND)
    level = np.abs(fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32))[:, low:high])
    is_peak = (level == ndimage.maximum_filter(level, _PEAK)) & (level > level.max() / 300)
    time, bin_ = np.nonzero(is_peak)
    # The strongest of the peaks ahead, since those are the ones that a codec keeps.
    ahead = np.searchsorted(time, time + _AHEAD[0])[:, None] + np.arange(48)
    ahead = ahead.clip(max=len(time))
    within = np.append(time, len(level) + _AHEAD[1])[ahead] < time[:, None] + _AHEAD[1]
    strength = np.append(level[is_peak], 0)[ahead] * within
    best = np.argsort(-strength, kind="stable")[:, :_PARTNERS]
    partners = np.take_along_axis(ahead, best, 1).clip(max=len(time) - 1)
    real = np.take_along_axis(strength, best, 1) > 0
    codes = bin_[partners] * 32 + (time[partners] - time[:, None]) // _STEP
    a, b = np.transpose(list(combinations(range(_PARTNERS), 2)))
    hashes = np.minimum(codes[:, a], codes[:, b]) << 12 | np.maximum(codes[:, a], codes[:, b])
    found = np.broadcast_arrays(bin_[:, None] << 24 | hashes, time[:, None])
    return np.array(found, np.int32)[:, real[:, a] & real[:, b]]


def near_copies(
    clips: Sequence[Utterance], speakers: Sequence[str], marks: Sequence[np.ndarray]
) -> np.ndarray:
    """Return shape `(n_pairs, 2)`: positions of clips by different speakers that share a take.

    `marks` are each clip's `landmarks`. Many copies of one take are linked, but not each to each.
    """
    if len(set(speakers)) < 2:
        return np.empty((0, 2), int)
    found = _candidates(np.unique(speakers, return_inverse=True)[1], marks)
    work = [(clips[match.one], clips[match.other], match) for match in found]
    same = parallel_map(_is_copy, work, label="Comparing audio")
    return np.array([match[:2] for match in found], int).reshape(-1, 2)[np.array(same, bool)]


def without_copies(
    table: pd.DataFrame, prints: pd.Series, pairs: np.ndarray, labels: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows to keep, and why each of the others goes."""
    reasons = {}
    for copies in _identical(table, prints):
        if disputed := ", ".join(name for name in _disputed(copies) if name in labels):
            first, second, *_ = copies["id"]
            for name in copies["id"]:
                other = second if name == first else first
                reasons[name] = f"the same audio as {other}, but with another {disputed}"
    table = table[~table["id"].isin(reasons)].copy()
    identical = _identical(table, prints)
    links = [(copies.index[0], row) for copies in identical for row in copies.index[1:]]
    links += [(a, b) for a, b in pairs[np.isin(pairs, table.index).all(axis=1)]]
    foreign = _under_other_names(table, links)
    reasons |= foreign
    for copies in identical:
        if own := [row for row, name in copies["id"].items() if name not in foreign]:
            keeper, disputed = own[0], ", ".join(_disputed(copies))
            for column, given in _given(copies).items():
                blank = "" if isinstance(given[0], str) else np.nan
                table.at[keeper, column] = given[0] if len(given) == 1 else blank
            but = f" (their {disputed} differs, and is left blank)" if disputed else ""
            for name in copies["id"].drop(keeper):
                reasons[name] = f"the same audio as {table.at[keeper, 'id']}{but}, {_KEPT}"
    return table[~table["id"].isin(reasons)], reasons


def is_spare_copy(reason: str) -> bool:
    """Whether an exclusion loses nothing, since a copy of the row is kept."""
    return reason.endswith(_KEPT)


def _candidates(speakers: np.ndarray, marks: Sequence[np.ndarray]) -> list[_Candidate]:
    # Postings are in order of speaker, so one end of a list has another speaker if any part has.
    by_speaker = np.argsort(speakers, kind="stable").astype(np.int32)
    hashes, times = np.concatenate([marks[clip] for clip in by_speaker], axis=1)
    owners = by_speaker.repeat([marks[clip].shape[1] for clip in by_speaker])
    order = np.argsort(hashes, kind="stable")
    hashes, times, owners = hashes[order], times[order], owners[order]
    found: dict[frozenset[int], _Candidate] = {}
    for clip, its in enumerate(marks):
        its_hashes, its_times = its[0], its[1]
        start, end = hashes.searchsorted(its_hashes), hashes.searchsorted(its_hashes, "right")
        mark, place = np.nonzero(np.arange(2 * _POSTINGS) < (end - start)[:, None])
        skipped = (end - start - 2 * _POSTINGS).clip(0)[mark]
        hits = start[mark] + place + skipped * (place >= _POSTINGS)
        foreign = speakers[owners[hits]] != speakers[clip]
        hits, when = hits[foreign], its_times[mark[foreign]]
        tried: list[int] = []
        for match in _vote(clip, owners[hits], times[hits] - when, when):
            if len(tried) < _PER_CLIP and tried.count(speakers[match.other]) < _PER_SPEAKER:
                tried.append(speakers[match.other])
                found.setdefault(frozenset(match[:2]), match)
    return list(found.values())


def _vote(clip: int, others: np.ndarray, lags: np.ndarray, when: np.ndarray) -> list[_Candidate]:
    """The clips with which enough hashes agree on one lag, the likeliest first."""
    keys = (others.astype(np.int64) << 32) + lags
    order = np.argsort(keys, kind="stable")
    keys, others, lags, when = keys[order], others[order], lags[order], when[order]
    votes = np.searchsorted(keys, keys + _STEP) - np.arange(len(keys))
    found: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for hit in np.argsort(-votes, kind="stable")[: np.sum(votes >= _VOTES)].tolist():
        moments = set(when[hit : hit + votes[hit]].tolist())
        if len(moments) >= _VOTES:
            stretches, first, last = found[int(others[hit])], min(moments), max(moments)
            if all(last < start or first > end for _, start, end in stretches):
                stretches.append((int(lags[hit]), first, last))
    return [_Candidate(clip, other, stretches) for other, stretches in found.items()]


def _is_copy(work: tuple[Utterance, Utterance, _Candidate]) -> bool:
    """Compare all that overlaps, then only where hashes agree, in case the rest was edited."""
    clip, other_clip, match = work
    one, other = _narrow(clip.audio()), _narrow(other_clip.audio())

    def shared(lag: int, first: int = 0, last: int = len(one)) -> float:
        lag *= _HOP
        start = max(first * _HOP, -lag)
        end = min((last + _AHEAD[1] // 2) * _HOP, len(one), len(other) - lag)
        seconds = (end - start) / _RATE
        least = MIN_CORRELATION if seconds > SYLLABLE else MIN_FOR_SYLLABLE
        if seconds > 0 and _correlation(one[start:end], other[start + lag : end + lag]) >= least:
            return seconds
        return 0

    seconds = shared(match.stretches[0][0])
    # While one talker speaks alone, the other's microphone carries a faint copy.
    if clip.path != other_clip.path or clip.channel == other_clip.channel:
        seconds = max(seconds, sum(shared(*stretch) for stretch in match.stretches))
    return _is_much(seconds, len(one) / _RATE, len(other) / _RATE)


def _is_much(shared: float, *lengths: float) -> bool:
    return shared >= min(LONG, MIN_SHARE * (min(lengths) if shared >= BRIEF else max(lengths)))


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    """The peak of the cross-correlation's envelope, which a codec's shift of phase leaves alone."""
    size = fft.next_fast_len(len(one) + _WINDOW)
    hertz = fft.rfftfreq(size, 1 / _RATE)
    # Tilted upwards: two takes at one pitch can agree in their lowest harmonic.
    weight = np.sqrt(hertz) * ((hertz >= _BAND[0]) & (hertz <= _BAND[1]))
    a, b = fft.rfft(one, size) * weight, fft.rfft(other, size) * weight
    envelope = np.abs(fft.ifft(a * b.conj(), size, norm="forward"))
    return float(envelope.max() / (np.linalg.norm(a) * np.linalg.norm(b) or 1))


def _narrow(samples: np.ndarray) -> np.ndarray:
    return soxr.resample(samples.astype(np.float32), SAMPLE_RATE, _RATE)


def _identical(table: pd.DataFrame, prints: pd.Series) -> list[pd.DataFrame]:
    """Groups of exact copies, the best transcribed first, whatever the order of the rows."""
    repeated = table[prints[table.index].duplicated(keep=False)]
    order = repeated.assign(untimed=repeated["words"].isna(), untold=repeated["sentence"] == "")
    order = order.sort_values(["untold", "untimed", "sentence", "id"])
    return [copies for _, copies in repeated.loc[order.index].groupby(prints)]


def _given(copies: pd.DataFrame) -> dict[str, list]:
    """The values that copies give for each label. An empty cell disagrees with nothing."""
    labels = copies.columns[~copies.columns.str.fullmatch(_BOOKKEEPING)]
    values = {name: [one for one in copies[name].dropna().unique() if one != ""] for name in labels}
    return {name: given for name, given in values.items() if given}


def _disputed(copies: pd.DataFrame) -> list[str]:
    return [name for name, given in _given(copies).items() if len(given) > 1]


def _under_other_names(table: pd.DataFrame, links: list[tuple[int, int]]) -> dict[str, str]:
    """Leave each set of linked rows to one speaker, and say why the others' rows go.

    Speakers have one order throughout. Last come those who share takes with many, as a heap of
    augmented clips does; then those with fewer rows, as a misspelt name has.
    """
    speaker, name = table["speaker"].to_dict(), table["id"].to_dict()
    links = [(a, b) for a, b in links if speaker[a] != speaker[b]]
    if not links:
        return {}
    graph = coo_array((np.ones(len(links)), np.transpose(links)), [max(speaker) + 1] * 2)
    ends = pd.DataFrame(links + [(b, a) for a, b in links], columns=["row", "other"])
    ends["take"] = connected_components(graph, directed=False)[1][ends["row"]]
    ends["speaker"] = ends["other"].map(speaker)
    partners = ends["row"].map(speaker).groupby(ends["speaker"]).nunique()
    ends["partners"] = ends["speaker"].map(partners)
    ends["fewer"] = -ends["speaker"].map(table["speaker"].value_counts())
    ends = ends.sort_values(["partners", "fewer", "speaker", "other"])
    ends["keeper"] = ends.groupby("take")["other"].transform("first")
    reasons = {}
    for row, other, keeper in ends.drop_duplicates("row")[["row", "other", "keeper"]].to_numpy():
        if speaker[row] != speaker[keeper]:
            chain = [other] if speaker[other] == speaker[keeper] else [other, keeper]
            of = ", and so of ".join(f"{name[one]} (speaker {speaker[one]})" for one in chain)
            reasons[name[row]] = f"a near-copy, under another speaker's name, of {of}, {_KEPT}"
    return reasons
