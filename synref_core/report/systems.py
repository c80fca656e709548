"""Closer looks at the systems' predictions."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
import seaborn
from matplotlib.figure import Figure

from synref_core.evaluation.metrics import confusion
from synref_core.report.plots import COLOURS, WIDTH


def confusions(predictions: Mapping[str, pd.DataFrame]) -> Figure:
    """A matrix for each system, with every row scaled to 100."""
    count = len(predictions)
    figure, grid = plt.subplots(1, count, figsize=(WIDTH, 0.6 + WIDTH / count), sharey=True)
    for axes, (system, found) in zip(grid, predictions.items(), strict=True):
        counts = confusion(found)
        shares = 100 * counts.div(counts.sum(axis=1), axis=0)
        seaborn.heatmap(
            shares, vmin=0, vmax=100, cmap="Blues", annot=True, fmt=".0f", cbar=False, ax=axes
        )
        axes.set(title=system, xlabel="Predicted (%)", ylabel="True" if axes is grid[0] else "")
        axes.tick_params(axis="y", rotation=0)
        axes.tick_params(axis="x", rotation=90)
    return figure


def speaker_scores(scores: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(WIDTH, 2.8))
    scores = scores.sort_values(scores.columns[0])
    for (system, values), marker in zip(scores.items(), "os^", strict=False):
        axes.plot(values.index, values, marker, color=COLOURS[str(system)], label=system)
    axes.set(xlabel=f"Speaker, in order of the {scores.columns[0]}'s score", ylabel="UAR (%)")
    axes.tick_params(axis="x", rotation=90, labelsize=6)
    axes.legend(ncols=len(scores.columns))
    return figure
