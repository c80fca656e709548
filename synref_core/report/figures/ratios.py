"""LB19's Figs. 3 to 6."""

import matplotlib.pyplot as plt
import pandas as pd
import seaborn
from matplotlib.figure import Figure

from synref_core.analysis.divergence import GROUPS
from synref_core.report.figures.estimates import draw_estimates
from synref_core.report.style import BLUE, PALETTE, WIDTH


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
