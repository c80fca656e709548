"""LB19's Figs. 3 to 6, and the histograms behind them."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure

from synref_core.report.plots import BLUE, GREY, PALETTE, WIDTH, draw_estimates
from synref_core.whitening.divergence import GROUPS


def histograms(sets: dict[str, tuple[np.ndarray, float]]) -> Figure:
    """One feature in each set, against the neutral corpus."""
    figure, grid = plt.subplots(2, 2, figsize=(WIDTH, 3.8), sharex=True, sharey=True)
    for axes, (label, ((neutral, own), j)) in zip(grid.flat, sets.items(), strict=True):
        bins = 1 + np.arange(len(own))
        axes.bar(bins - 0.2, neutral, 0.4, color=GREY, label="neutral corpus")
        axes.bar(bins + 0.2, own, 0.4, color=BLUE, label="this set")
        axes.set_title(f"{label}\nJ = {j:.2f}", size="small")
    figure.supxlabel("Bin, from the lowest values to the highest", size="medium")
    figure.supylabel("Utterances", size="medium")
    grid[0, 0].legend()
    return figure


def by_method_and_group(
    summary: pd.DataFrame,
    column: str,
    label: str,
    line: float | None = None,
    composition: pd.Series | None = None,
) -> Figure:
    """One column of the summary; `composition` adds the third panel of Fig. 3."""
    figure, axes = plt.subplots(1, 2 if composition is None else 3, figsize=(WIDTH, 2.6))
    is_group = summary.index.isin(GROUPS)
    draw_estimates(axes[0], summary.loc[~is_group, [column]], label, line)
    draw_estimates(axes[1], summary.loc[is_group, [column]], label, line)
    axes[0].set_title("(a) By TTS method")
    axes[1].set_title("(b) By group of features")
    if composition is not None:
        axes[2].barh(composition.index, composition, color=BLUE)
        axes[2].invert_yaxis()
        axes[2].set(title="(c) Those that pass", xlabel="Share from each group (%)")
    return figure


def top_ratios(top: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(WIDTH, 2.6))
    palette = dict(zip(GROUPS, PALETTE, strict=False))
    seaborn.barplot(top.reset_index(), x="rank", y="r3", hue="group", palette=palette, ax=axes)
    axes.set(xlabel="Rank of the feature")
    seaborn.move_legend(axes, "upper left", bbox_to_anchor=(1, 1), title=None)
    return figure
