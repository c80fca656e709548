"""Closer looks at the systems' predictions."""

from collections.abc import Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure

from synref_core.corpus.audio import FRAME_RATE
from synref_core.evaluation.metrics import confusion
from synref_core.report.plots import COLOURS, WIDTH


def confusions(predictions: pd.DataFrame) -> Figure:
    """A matrix for each system, with every row scaled to 100."""
    systems = predictions.groupby("system", sort=False)
    size = WIDTH, 0.6 + WIDTH / max(len(systems), 2)
    figure, (grid,) = plt.subplots(1, len(systems), figsize=size, sharey=True, squeeze=False)
    for axes, (system, found) in zip(grid, systems, strict=True):
        counts = confusion(found)
        shares = 100 * counts.div(counts.sum(axis=1), axis=0)
        seaborn.heatmap(
            shares, vmin=0, vmax=100, cmap="Blues", annot=True, fmt=".0f", cbar=False, ax=axes
        )
        axes.set(title=system, xlabel="Predicted (%)", ylabel="True" if axes is grid[0] else "")
        axes.tick_params(axis="y", rotation=0)
        axes.tick_params(axis="x", rotation=90)
    return figure


def share_maps(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Tables of per cents that have the same rows and columns, on one scale of colour."""
    figure, grid = plt.subplots(1, len(panels), figsize=(WIDTH, 3), sharey=True, squeeze=False)
    most = max(table.max(axis=None) for table in panels.values())
    for axes, (title, table) in zip(grid[0], panels.items(), strict=True):
        seaborn.heatmap(
            table, vmin=0, vmax=most, cmap="Blues", annot=True, fmt=".0f", cbar=False, ax=axes
        )
        axes.set(title=title, xlabel="", ylabel="")
    return figure


def speaker_scores(scores: pd.DataFrame) -> Figure:
    """`scores` has a row for each speaker and a column for each system."""
    figure, axes = plt.subplots(figsize=(WIDTH, 2.8))
    scores = scores.sort_values(scores.columns[0])
    for (system, values), marker in zip(scores.items(), cycle("os^Dv")):
        axes.plot(values.index, values, marker, color=COLOURS.get(str(system)), label=system)
    axes.set(xlabel=f"Speaker, in order of the {scores.columns[0]}'s score", ylabel="UAR (%)")
    axes.tick_params(axis="x", rotation=90, labelsize=6)
    axes.legend(ncols=len(scores.columns))
    return figure


def control_contours(own: np.ndarray, references: Mapping[str, np.ndarray], label: str) -> Figure:
    """A panel for each control: one contour of the recording, and of its references' mean."""
    size, times = (WIDTH, 0.8 + 1.1 * len(references)), np.arange(len(own)) / FRAME_RATE
    figure, grid = plt.subplots(len(references), figsize=size, sharex=True, squeeze=False)
    for axes, (title, reference) in zip(grid[:, 0], references.items(), strict=True):
        axes.plot(times, own, color=COLOURS["natural"], label="recording")
        axes.plot(times, reference, "--", color=COLOURS["aligned"], label="references' mean")
        axes.set_title(title, loc="left")
    axes.set_xlabel("Time from the first word (s)")
    figure.supylabel(label, size="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
