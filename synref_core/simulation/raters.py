"""Simulated raters: a positive control for the analysis of traces.

They hear no sound. They follow the planted emotion of each turn, late, on a scale of their own
and with noise, so they say nothing of how synthetic voices sound to people.
"""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from synref_core.corpus.traces import DIMENSIONS
from synref_core.perception.raters import RATE, hold_over_turns

# How much of a turn's planted emotion each condition carries. Aligned speech gets some, so that
# an analysis which mixed the conditions up would show it.
EMOTION_KEPT = {"natural": 1.0, "synthetic": 0.0, "aligned": 0.4}
LAGS, BIASES, GAINS = (1.0, 4.0), (-0.25, 0.25), (0.7, 1.3)  # ranges of what is planted
MISHEARING = 0.1  # standard deviation of a rater's error on one turn
TREMOR = 0.03  # and on one sample
MOVEMENT_SECONDS = 0.2


def plant_raters(passes: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A `lag` in seconds, a `bias` and a `gain`, indexed by dimension and rater."""
    index = pd.MultiIndex.from_product(
        [DIMENSIONS, sorted(set(passes["rater"]))], names=["dimension", "rater"]
    )
    low, high = np.transpose([LAGS, BIASES, GAINS])
    draws = np.random.default_rng([seed, 1]).uniform(low, high, (len(index), 3))
    return pd.DataFrame(draws, index, ["lag", "bias", "gain"])


def planted_emotion(turns: pd.DataFrame) -> pd.DataFrame:
    """The turns, with the `arousal` and `valence` that a perfect rater would give them."""
    kept = turns["condition"].map(EMOTION_KEPT)
    return turns.assign(**{dimension: kept * turns[dimension] for dimension in DIMENSIONS})


def simulate_traces(
    turns: pd.DataFrame, passes: pd.DataFrame, raters: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """A trace for each pass, at uneven steps, in the long form of `read_traces`."""
    rng = np.random.default_rng([seed, 2])
    stimuli = dict(list(planted_emotion(turns).groupby("stimulus")))
    traces = []
    for rater, stimulus, dimension in passes[["rater", "stimulus", "dimension"]].to_numpy():
        lag, bias, gain = raters.loc[(dimension, rater)]
        rows = stimuli[stimulus]
        seconds = rows["end"].max() + lag + 2
        felt = rows[dimension].to_numpy() + rng.normal(0, MISHEARING, len(rows))
        held = np.nan_to_num(hold_over_turns(rows, felt, int(seconds * RATE)))
        moved = gaussian_filter1d(held, MOVEMENT_SECONDS * RATE)
        time = np.cumsum(rng.uniform(0.5, 1.5, len(held)) / RATE)
        value = gain * np.interp((time - lag) * RATE, np.arange(len(moved)), moved) + bias
        value = np.clip(value + rng.normal(0, TREMOR, len(time)), -1, 1)
        names = {"rater": rater, "stimulus": stimulus, "dimension": dimension}
        traces.append(pd.DataFrame({**names, "time": time, "value": value}))
    return pd.concat(traces, ignore_index=True)
