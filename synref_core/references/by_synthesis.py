"""Alignment by synthesis: word times in any language, with no acoustic model.

A voice's rendering of the words, whose times are known, is the template. Each frame of the
recording is matched to one of its frames, in order, or to a gap before or after a word. Gaps take
pauses, breaths and noise.
"""

from typing import NamedTuple

import numba
import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from synref_core.corpus.audio import FRAME_RATE, HOP
from synref_core.errors import UtteranceError
from synref_core.references.warp import mel_bank, power_spectra

_COEFFICIENTS = 10  # the finer ones describe the voice rather than the sound
_TRACTS = (1.0, 1.15, 1.3)  # by which the template's formants are raised, to meet the speaker's
_DEPTH = 1e-3  # of the mean spectrum, under which nothing is told apart
# Costs, beside a distance of 0 to 2 for each frame.
_STAY, _ENTER_GAP, _SKIPS = 0.05, 1.5, (0, 0.3, 0.8, 1e9)
_GAP_RANK = 0.3  # a loud frame in a gap costs as much as this quantile of its distances
_BAND, _COARSER = 2000, 4  # template frames searched at once, and how a longer one is thinned
_DECOYS, _SHUFFLED, _PIECE = 12, 10, 800  # their number, and frames in a chunk and in one test
# Noise hides the evidence, and to refuse for that would lose the quiet emotions first.
_LEAD_BY_DB = (15, 30), (0.13, 0.2)  # the least that is needed, by the peaks' height over the floor
# A short sentence fits by luck more often, but one word is too like its own shuffles to be judged.
_SHARE_BY_FRAMES = (0, 80, 150, 250), (0, 1.15, 1.15, 1)
MAX_UNEXPLAINED = 0.35  # share of the loud frames that lie outside the words
MAX_ASIDE = 250  # loud frames outside the words that may be laughter or sobs


class Alignment(NamedTuple):
    times: np.ndarray  # (n_words, 2) seconds
    lead: float  # over shuffled templates: 0 is no better than they, and 1 a perfect match
    needed: float  # the least lead that a right transcript has as a rule, in such a recording
    unexplained: bool  # much of the sound lies outside the words

    def checked(self, min_lead: float = 0) -> np.ndarray:
        """The times, or the reason why the words are not the recording's transcript."""
        if self.lead < max(self.needed, min_lead):
            raise mismatch("its words do not sound like the audio. Is `--language` right?")
        if self.unexplained:
            raise mismatch("much of the sound lies outside its words")
        return self.times


class _Frames(NamedTuple):
    values: np.ndarray
    quiet: np.ndarray  # from 0 for speech to 1 for the floor


def mismatch(sign: str) -> UtteranceError:
    return UtteranceError("alignment", f"the transcript does not match the audio: {sign}")


def align_to_rendering(samples: np.ndarray, rendering: np.ndarray, spans: np.ndarray) -> Alignment:
    """Time the words that `rendering` says in the frames `spans`. Both signals are at 16 kHz."""
    recording, template, span = _features(samples, rendering, spans)
    states = _states(spans)
    path, cost, _ = _search(recording, template, states, _guide(recording, template, spans))
    if cost >= _SKIPS[-1]:
        raise mismatch("there are too many words for so short a recording")
    # The lead is taken first, since adaptation would flatter any words.
    lead = _lead(recording, template, states, path)
    path, *_ = _search(recording, _adapted(recording, template, states[path]), states, path)
    gaps = np.flatnonzero(states < 0)
    edges = np.searchsorted(path, gaps[:-1], "right"), np.searchsorted(path, gaps[1:])
    loud = recording.quiet == 0
    outside = np.sum(loud & (states[path] < 0))
    unexplained = outside > max(MAX_UNEXPLAINED * loud.sum(), MAX_ASIDE)
    needed = np.interp(span, *_LEAD_BY_DB) * np.interp(np.diff(spans).sum(), *_SHARE_BY_FRAMES)
    return Alignment(np.column_stack(edges) / FRAME_RATE, lead, float(needed), unexplained)


def _features(
    samples: np.ndarray, rendering: np.ndarray, spans: np.ndarray
) -> tuple[_Frames, np.ndarray, float]:
    """Cepstra of both, once the rendering has the recording's colour, noise and vocal tract."""
    bands = power_spectra(samples, len(samples) // HOP) @ mel_bank() + 1e-12
    quiet, span = _quietness(bands)
    colour = np.exp(np.log(bands[quiet < 0.2]).mean(axis=0))
    level = bands.sum(axis=1)
    noise = bands[level <= np.percentile(level, 10)].mean(axis=0)
    recording = _cepstra(bands + _DEPTH * colour, quiet < 0.2)
    power, templates = power_spectra(rendering, spans[-1, 1]), []
    for tract in _TRACTS:
        own = power @ mel_bank(tract) + 1e-12
        loud = _quietness(own)[0] < 0.2
        gain = colour / np.exp(np.log(own[loud] + _DEPTH * own[loud].mean(axis=0)).mean(axis=0))
        templates.append(_cepstra(gain * own + noise + _DEPTH * colour, loud))
    spoken = _some(recording[quiet < 0.2])
    best = min(templates, key=lambda one: _distances(spoken, _some(one)).min(axis=1).mean())
    return _Frames(recording, quiet), best, span


def _quietness(bands: np.ndarray) -> tuple[np.ndarray, float]:
    """Each frame's, and the dB from the floor to the peaks."""
    level = gaussian_filter1d(10 * np.log10(bands @ np.sqrt(1 + np.arange(bands.shape[1]))), 1)
    floor, peak = np.percentile(level, [5, 95])
    span = np.clip(peak - floor, 1, 40)
    return np.clip((peak - 0.5 * span - level) / (0.25 * span), 0, 1), span


def _cepstra(bands: np.ndarray, loud: np.ndarray) -> np.ndarray:
    """Centred, half way to unit variance, and with their slopes."""
    values = scipy.fft.dct(np.log(bands), norm="ortho")[:, :_COEFFICIENTS]
    spread = values[loud].std(axis=0) + 1e-3
    values = (values - values[loud].mean(axis=0)) / np.sqrt(spread * spread.mean())
    slopes = gaussian_filter1d(values, 1.4, axis=0, order=1)
    return np.hstack([values, slopes / (slopes[loud].std() + 1e-6)]).astype(np.float32)


def _states(spans: np.ndarray) -> np.ndarray:
    """The template's frames in order, with -1 for the gap on either side of each word."""
    return np.concatenate([[-1], *(np.r_[first:end, -1] for first, end in spans)])


def _guide(recording: _Frames, template: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Roughly which state each frame has, from a coarser search. It keeps the memory linear."""
    states, frames = _states(spans), np.arange(len(recording.values))
    if len(states) <= _BAND:
        return np.zeros_like(frames)

    def thin(values: np.ndarray) -> np.ndarray:
        return uniform_filter1d(values, _COARSER, axis=0)[::_COARSER]

    coarse, thinned = _Frames(*map(thin, recording)), thin(template)
    cuts = np.unique(np.r_[spans[::_COARSER, 0], spans[-1, 1]] // _COARSER)
    phrases = np.column_stack([cuts[:-1], cuts[1:]])
    path, *_ = _search(coarse, thinned, _states(phrases), _guide(coarse, thinned, phrases))
    reached = _COARSER * np.maximum.accumulate(_states(phrases))[path]
    return np.searchsorted(np.maximum.accumulate(states), reached)[frames // _COARSER]


def _search(
    recording: _Frames, template: np.ndarray, states: np.ndarray, guide: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """The cheapest state for each frame, its cost, and the cost if order did not matter."""
    is_gap = states < 0
    costs = np.full((len(_SKIPS) + 1, len(states)), _SKIPS[-1], np.float32)  # by length of step
    costs[0] = np.where(is_gap, 0, _STAY)
    passed, entering = np.cumsum(~is_gap), _ENTER_GAP * np.r_[is_gap[:-1], False]
    for step in range(1, min(len(costs), len(states))):
        costs[step, step:] = np.take(_SKIPS, passed[step - 1 : -1] - passed[:-step])
    costs[1:] += entering
    ranked = np.sort(_distances(recording.values, _some(template[np.sort(states[~is_gap])])))
    usual, nearest = ranked[:, int(_GAP_RANK * ranked.shape[1])], ranked[:, 0] + 0.05
    gap_costs = usual + recording.quiet * (nearest - usual)
    width = min(_BAND, len(states))
    firsts = (guide - width // 2).clip(0, len(states) - width)
    firsts[0], firsts[-1] = 0, len(states) - width
    targets = np.ascontiguousarray(_unit(template[states]).T)
    return _viterbi(_unit(recording.values), targets, is_gap, gap_costs, costs, firsts, width)


@numba.njit(cache=True, fastmath=True)
def _viterbi(
    frames: np.ndarray,
    targets: np.ndarray,
    is_gap: np.ndarray,
    gap_costs: np.ndarray,
    costs: np.ndarray,
    firsts: np.ndarray,
    width: int,
) -> tuple[np.ndarray, float, float]:
    """Frame t may take one of `width` states from `firsts[t]`, which never falls."""
    n_steps, n_states = costs.shape
    steps = np.zeros((len(frames), width), np.int8)
    totals = np.full(n_steps + n_states, 1e9, np.float32)
    totals[n_steps], unordered = 0, 0.0
    for t, first in enumerate(firsts):
        distances, best = np.ones(width, np.float32), np.full(width, 1e10, np.float32)
        for k in range(len(targets)):
            value, row = frames[t, k], targets[k, first : first + width]
            for j in range(width):
                distances[j] -= value * row[j]
        for step in range(n_steps):
            before, cost = totals[n_steps + first - step :], costs[step, first:]
            for j in range(width):
                if before[j] + cost[j] < best[j]:
                    best[j], steps[t, j] = before[j] + cost[j], step
        distances[is_gap[first : first + width]] = gap_costs[t]
        totals[first : n_steps + first] = 1e9
        totals[n_steps + first : n_steps + first + width] = best + distances
        unordered += distances.min()
    state = n_states - 1 if totals[-1] < totals[-2] else n_states - 2
    total, path = totals[n_steps + state], np.zeros(len(frames), np.int64)
    for t in range(len(frames) - 1, -1, -1):
        path[t] = state
        state = max(state - steps[t, min(max(state - firsts[t], 0), width - 1)], 0)
    return path, total, unordered


def _adapted(recording: _Frames, template: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """Map the template toward the frames that matched it, by ridge regression."""
    inputs = np.column_stack([template, np.ones(len(template), np.float32)])
    known, wanted = inputs[matched[matched >= 0]], recording.values[matched >= 0]
    gram = known.T @ known + 30 * np.eye(inputs.shape[1], dtype=np.float32)
    return template + inputs @ np.linalg.solve(gram, known.T @ (1.5 * wanted - known[:, :-1]))


def _lead(recording: _Frames, template: np.ndarray, states: np.ndarray, path: np.ndarray) -> float:
    """A shout fits any template badly, but its own still better than the same sounds shuffled."""
    random, gain, room = np.random.default_rng(0), 0.0, 1e-6
    for frames in np.array_split(np.arange(len(path)), -(-len(path) // _PIECE)):
        piece = _Frames(*(values[frames] for values in recording))
        own = np.r_[-1, np.trim_zeros(states[path[frames[0]] : path[frames[-1]] + 1] + 1) - 1, -1]
        if not (sounds := own[own >= 0]).size:
            continue
        _, cost, unordered = _search(piece, template, own, path[frames] - path[frames[0]])
        chunks = np.array_split(sounds, max(4, len(sounds) // _SHUFFLED))
        for _ in range(_DECOYS):
            own[own >= 0] = np.concatenate([chunks[i] for i in random.permutation(len(chunks))])
            _, decoy, _ = _search(piece, template, own, path[frames] - path[frames[0]])
            gain, room = gain + decoy - cost, room + decoy - unordered
    return gain / room


def _some(frames: np.ndarray) -> np.ndarray:
    return frames[:: 1 + len(frames) // 200]


def _unit(frames: np.ndarray) -> np.ndarray:
    return frames / np.sqrt(3 + np.square(frames).sum(axis=1, keepdims=True))


def _distances(frames: np.ndarray, others: np.ndarray) -> np.ndarray:
    return 1 - _unit(frames) @ _unit(others).T
