"""Figures of the prosodic supervector study."""

from collections.abc import Sequence
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from scipy.special import ndtri

from synref_core.evaluation.intervals import Estimate
from synref_core.evaluation.metrics import det_points
from synref_core.experiments.supervectors import Trials
from synref_core.experiments.supervectors_tables import AVERAGE, PROTOCOLS, Rates
from synref_core.report.plots import BLUE, COLOURS, GREY, ORANGE, RED, WIDTH
from synref_core.supervectors.mixture import Mixture, adapt_means
from synref_core.supervectors.prosody import ENERGY, PITCH

_DET_TICKS = np.array([1, 5, 20, 40, 60, 80, 95])


def plot_streams(streams: np.ndarray) -> Figure:
    """One clip's four streams, `(n_frames, 4)`."""
    labels = ["Energy (dB)", "Log pitch (ln Hz)", "Δ energy (dB)", "Δ log pitch"]
    figure, axes = plt.subplots(2, 2, sharex=True, figsize=(WIDTH, 3.4))
    for axis, stream, label in zip(axes.flat, streams.T, labels, strict=True):
        axis.plot(stream, ".", color=BLUE, markersize=3)
        axis.set_ylabel(label)
    figure.supxlabel("Voiced frame (10 ms each)", size="medium")
    return figure


def plot_adaptation(ubm: Mixture, frames: np.ndarray, relevance: float) -> Figure:
    """The UBM in the plane of pitch and energy, and where one clip's frames pull its means."""
    plane = [PITCH, ENERGY]
    before, after = ubm.means[:, plane], adapt_means(ubm, [frames], relevance)[0][:, plane]
    figure, axis = plt.subplots(figsize=(WIDTH, 4))
    for centre, variance, weight in zip(before, ubm.variances[:, plane], ubm.weights, strict=True):
        shade = 0.05 + 0.2 * weight / ubm.weights.max()
        axis.add_patch(Ellipse(centre, *2 * np.sqrt(variance), color=GREY, alpha=shade, lw=0))
    axis.plot(*frames[:, plane].T, ".", color=BLUE, markersize=3, label="the clip's frames")
    axis.plot(*np.stack([before, after]).transpose(2, 0, 1), color=RED, linewidth=1)
    axis.plot(*before.T, "+", color="black", label="UBM means")
    axis.plot(*after.T, "o", color=ORANGE, markeredgecolor=RED, label="adapted means")
    hertz = np.array([75, 100, 150, 200, 300, 400, 600])
    limits = axis.get_xlim()
    axis.set_xticks(np.log(hertz), hertz)
    axis.set(xlim=limits, xlabel="Pitch (Hz)", ylabel="Energy about the clip's mean (dB)")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_det(trials: Trials, rates: pd.DataFrame) -> Figure:
    """DET curves on probit axes for each emotion in `rates`; the diagonal marks the EER."""
    emotions = rates.index.drop(AVERAGE)
    columns = len(emotions) if len(emotions) < 5 else 3 if len(emotions) < 7 else 4
    rows = -(-len(emotions) // columns)
    size = (WIDTH, 0.5 + rows * WIDTH / max(columns, 2))
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    ticks, limits = ndtri(_DET_TICKS / 100), ndtri([0.005, 0.97])
    for axis, emotion in zip(axes.flat, emotions, strict=False):
        column = list(trials.emotions).index(emotion)
        for system, scores in trials.scores.items():
            points = np.clip(det_points(scores[:, column], trials.targets[:, column]), 1e-3, 0.999)
            axis.plot(*ndtri(points), color=COLOURS[system], label=system)
        axis.axline((0, 0), slope=1, color="black", linewidth=0.5, linestyle=":")
        axis.set_xticks(ticks, _DET_TICKS)
        axis.set_yticks(ticks, _DET_TICKS)
        axis.set(xlim=limits, ylim=limits, title=emotion)
    for axis in axes.flat[len(emotions) :]:
        axis.remove()
    figure.supxlabel("False alarms (%)", size="medium")
    figure.supylabel("Misses (%)", size="medium")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def plot_mixtures(rates: Rates) -> Figure:
    """The supervector's mean EER at each size of UBM, against the baseline's."""
    by_size, baseline = rates["mixtures"].loc[AVERAGE], rates["independent"].loc[AVERAGE].baseline
    figure, axis = plt.subplots(figsize=(0.7 * WIDTH, 3))
    axis.axhspan(*baseline.interval, color=COLOURS["baseline"], alpha=0.15, lw=0)
    axis.axhline(baseline.value, color=COLOURS["baseline"], label="baseline")
    places = np.log2(by_size.index.astype(int))
    _points(axis, places, list(by_size), "supervector")
    axis.set_xticks(places, by_size.index)
    axis.set(xlabel="Gaussians in the UBM", ylabel="Mean EER (%)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_protocols(rates: Rates) -> Figure:
    """Each system's mean EER under each protocol."""
    protocols = [protocol for protocol in PROTOCOLS if protocol in rates]
    figure, axis = plt.subplots(figsize=(WIDTH, 3.2))
    places = np.arange(len(protocols))
    for shift, system in enumerate(rates["independent"], -1):
        estimates = [rates[protocol].loc[AVERAGE, system] for protocol in protocols]
        _points(axis, places + 0.15 * shift, estimates, system)
    axis.set_xticks(places, [fill(PROTOCOLS[protocol], 18) for protocol in protocols])
    axis.set_ylabel("Mean EER (%)")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _points(axis: Axes, places: np.ndarray, estimates: Sequence[Estimate], system: str) -> None:
    low, high = np.transpose([estimate.interval for estimate in estimates])
    axis.vlines(places, low, high, color=COLOURS[system])
    values = [estimate.value for estimate in estimates]
    axis.plot(places, values, "o", color=COLOURS[system], label=system)
