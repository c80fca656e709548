"""One look for every figure, and estimates drawn with their 95 % intervals."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synref_core.evaluation.intervals import Estimate

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#7F7F7F"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, YELLOW]

COLOURS = {
    "natural": RED,
    "synthetic": SKY,
    "aligned": BLUE,
    "baseline": GREY,
    "whitening": BLUE,
    "zca": SKY,
    "scaling": ORANGE,
    "subtraction": GREEN,
    "supervector": ORANGE,
    "fusion": BLUE,
    "enhanced": RED,
    "neural": PURPLE,
}
WIDTH = 8.0  # inches


def use_style() -> None:
    seaborn.set_theme(
        context="paper",
        style="ticks",
        palette=PALETTE,
        rc={
            "axes.spines.top": False,
            "axes.spines.right": False,
            "figure.constrained_layout.use": True,
            "figure.dpi": 110,
            "legend.frameon": False,
            "text.parse_math": False,  # labels come from users' files, and may hold dollar signs
        },
    )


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


def curve_panels(
    panels: Mapping[str, pd.DataFrame], label: str, line: float | None = None
) -> Figure:
    """A curve of estimates for each column of each table, along the numbers in its named index."""
    figure, grid = plt.subplots(1, len(panels), figsize=(WIDTH, 3.4), sharey=True, squeeze=False)
    names = list(dict.fromkeys(name for table in panels.values() for name in table))
    lines = {}
    for axes, (title, table) in zip(grid[0], panels.items(), strict=True):
        places = table.index.to_numpy(float)
        for name, column in table.items():
            number = names.index(name)
            x = places + 0.012 * np.ptp(places) * (number - (len(names) - 1) / 2)
            colour = PALETTE[number % len(PALETTE)]
            values, marker = [one.value for one in column], _MARKERS[number % len(_MARKERS)]
            [lines[str(name)]] = axes.plot(x, values, marker=marker, color=colour)
            axes.vlines(x, *np.transpose([one.interval for one in column]), colour, linewidth=0.8)
        if line is not None:
            axes.axhline(line, color=GREY, linewidth=0.8, linestyle=":", zorder=0)
        axes.set(title=title, xlabel=table.index.name, xticks=places)
    grid[0, 0].set_ylabel(label)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3)
    return figure


def sweep_figure(scores: pd.DataFrame, swept: list[str], simulated: bool) -> Figure:
    """Rows of `scores.csv` against the parameters: each experiment's first metric, by task."""
    use_style()
    scores = scores.assign(setting=scores[swept].agg(", ".join, axis=1))
    settings = list(scores["setting"].unique())
    shown = scores[scores["metric"] == scores.groupby("experiment")["metric"].transform("first")]
    panels = shown.groupby(["experiment", "task"], sort=False)
    figure = Figure((WIDTH, 0.4 + 2.4 * max(len(panels), 1)))
    figure.suptitle("Simulated data" if simulated else "", color=RED)
    for place, ((experiment, task), rows) in enumerate(panels, start=1):
        axes, systems = figure.add_subplot(len(panels), 1, place), rows["system"].unique()[:8]
        for number, system in enumerate(systems):
            own = rows[rows["system"] == system]
            x = own["setting"].map(settings.index) + 0.03 * (number - len(systems) / 2)
            [line] = axes.plot(x, own["value"], marker=_MARKERS[number % 6], label=system)
            axes.vlines(x, own["ci_low"], own["ci_high"], line.get_color(), linewidth=0.8)
        axes.set_xticks(range(len(settings)), settings)
        axes.set(title=f"{experiment}: {task}", xlabel=", ".join(swept))
        axes.set_ylabel(rows["metric"].iloc[0])
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
