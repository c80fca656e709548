"""Figures of emotion detection from prosody, and LM09's tables as printed."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from scipy.special import ndtri

from synref_core.corpus.audio import FRAME_RATE
from synref_core.evaluation.detection import AVERAGE, det_points, trials
from synref_core.evaluation.intervals import Estimate
from synref_core.report.plots import BLUE, COLOURS, GREY, ORANGE, RED, WIDTH
from synref_core.report.tables import published
from synref_core.supervectors.mixture import Mixture, adapt_means
from synref_core.supervectors.prosody import ENERGY, PITCH

_DET_TICKS = np.array([1, 5, 20, 40, 60, 80, 95])
_PRINTED = {  # the tables' numbers
    "Simulated": {"independent": 2, "dependent": 4},
    "Actual": {"independent": 3, "dependent": 5},
}


def susas_part(emotions: pd.Index) -> str:
    """The part of SUSAS to compare with: Actual if these are its conditions, else Simulated."""
    return "Actual" if {"medst", "hist", "freefall", "scream"} & set(emotions) else "Simulated"


def printed_eers() -> pd.DataFrame:
    """Tables 2 to 5: rows by part of SUSAS and emotion, columns by protocol and system."""
    parts = {
        part: pd.concat({name: published(f"lm09-table{n}") for name, n in numbers.items()}, axis=1)
        for part, numbers in _PRINTED.items()
    }
    names = {"average": AVERAGE, "improvement": "R.I. (%)"}
    return pd.concat(parts, names=["SUSAS"]).rename(index=names, columns=names)


def printed_gains(part: str) -> pd.DataFrame:
    """Table 6, which swaps the names that Tables 2 to 5 give the parts of SUSAS."""
    table = published("lm09-table6").drop(part).set_index("system")
    return table.set_axis(["speaker-independent", "speaker-dependent", "R.I. (%)"], axis=1)


def plot_streams(streams: np.ndarray) -> Figure:
    """One clip's four streams, `(n_frames, 4)`."""
    labels = ["Energy (dB)", "Log pitch (ln Hz)", "Δ energy (dB)", "Δ log pitch"]
    figure, axes = plt.subplots(2, 2, sharex=True, figsize=(WIDTH, 3.4))
    for axis, stream, label in zip(axes.flat, streams.T, labels, strict=True):
        axis.plot(stream, ".", color=BLUE, markersize=3)
        axis.set_ylabel(label)
    figure.supxlabel("Voiced frame (10 ms each)", size="medium")
    return figure


def plot_contours(frames: np.ndarray) -> Figure:
    """Energy and log pitch, the first two columns of `frames`, against time."""
    figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(WIDTH, 3.2))
    seconds = np.arange(len(frames)) / FRAME_RATE
    top.plot(seconds, frames[:, ENERGY], color=BLUE)
    bottom.plot(seconds, np.exp(frames[:, PITCH]), color=BLUE)
    top.set_ylabel("Energy (dB)")
    bottom.set(xlabel="Time (s)", ylabel="Pitch (Hz)")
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


def plot_det(predictions: pd.DataFrame, emotions: Sequence[str]) -> Figure:
    """Each system's DET curves on probit axes; the diagonal marks the EER."""
    systems = {name: trials(rows) for name, rows in predictions.groupby("system", sort=False)}
    columns = len(emotions) if len(emotions) < 5 else 3 if len(emotions) < 7 else 4
    rows = -(-len(emotions) // columns)
    size = (WIDTH, 0.5 + rows * WIDTH / max(columns, 2))
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    ticks, limits = ndtri(_DET_TICKS / 100), ndtri([0.005, 0.97])
    for axis, emotion in zip(axes.flat, emotions, strict=False):
        for system, (scores, targets) in systems.items():
            points = det_points(scores[emotion].to_numpy(), targets[emotion].to_numpy())
            axis.plot(*ndtri(np.clip(points, 1e-3, 0.999)), color=COLOURS.get(system), label=system)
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


def plot_mixtures(by_size: pd.Series, baseline: Estimate) -> Figure:
    """The supervector's mean EER at each size of UBM, against the baseline's."""
    figure, axis = plt.subplots(figsize=(0.7 * WIDTH, 3))
    axis.axhspan(*baseline.interval, color=COLOURS["baseline"], alpha=0.15, lw=0)
    axis.axhline(baseline.value, color=COLOURS["baseline"], label="baseline")
    places = np.log2(by_size.index)
    colour = COLOURS["supervector"]
    axis.vlines(places, *np.transpose([rate.interval for rate in by_size]), color=colour)
    axis.plot(places, [rate.value for rate in by_size], "o", color=colour, label="supervector")
    axis.set_xticks(places, by_size.index)
    axis.set(xlabel="Gaussians in the UBM", ylabel="Mean EER (%)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
