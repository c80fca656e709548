"""Estimates drawn as points with their 95 % intervals."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synref_core.evaluation.intervals import Estimate
from synref_core.report.style import COLOURS, GREY, PALETTE, WIDTH

_MARKERS = "osD^vP"


def draw_estimates(axes: Axes, table: pd.DataFrame, label: str, line: float | None = None) -> None:
    """Give each row of `table` a line, and each of its columns a colour; `line` marks a value."""
    step = 0.7 / len(table.columns)
    for number, (name, column) in enumerate(table.items()):
        present = np.array([isinstance(cell, Estimate) for cell in column])
        heights = np.flatnonzero(present) + (number - (len(table.columns) - 1) / 2) * step
        colour = COLOURS.get(str(name), PALETTE[number % len(PALETTE)])
        low, high = np.reshape([one.interval for one in column[present]], (-1, 2)).T
        axes.hlines(heights, low, high, colour, linewidth=1.2)
        values = [one.value for one in column[present]]
        axes.plot(values, heights, _MARKERS[number % len(_MARKERS)], color=colour, label=name)
    if line is not None:
        axes.axvline(line, color=GREY, linewidth=0.8, linestyle=":", zorder=0)
    axes.set_yticks(range(len(table)), table.index)
    axes.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))


def estimate_panels(
    panels: Mapping[str, pd.DataFrame], label: str, line: float | None = None
) -> Figure:
    """Panels side by side, of tables that have the same rows and columns."""
    rows, columns = next(iter(panels.values())).shape
    size = WIDTH, 1.2 + rows * (0.16 + 0.11 * columns)
    figure, grid = plt.subplots(1, len(panels), figsize=size, sharey=True, squeeze=False)
    for axes, (title, table) in zip(grid[0], panels.items(), strict=True):
        draw_estimates(axes, table, label, line)
        axes.set_title(title)
    if columns > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)
    return figure


def task_panels(
    tables: Mapping[str, pd.DataFrame], label: str, line: float | None = None
) -> Figure:
    """Compare tables that have a column for each task: a panel per task, a colour per table."""
    tasks = next(iter(tables.values())).columns
    panels = {
        task: pd.DataFrame({k: table[task] for k, table in tables.items() if task in table})
        for task in tasks
    }
    return estimate_panels(panels, label, line)
