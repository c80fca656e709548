"""The arousal-valence plane and its nine regions."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from synref_core.analysis.regions import NEUTRAL_REGION, assign_regions
from synref_core.report.style import GREY, RED
from synref_core.settings.method import Regions


def region_map(table: pd.DataFrame, borders: Regions) -> Figure:
    """Every utterance as a point, and each region's number with its count."""
    figure, axes = plt.subplots(figsize=(4.8, 4.4))
    regions = assign_regions(table, borders)
    colours = np.where(regions == NEUTRAL_REGION, GREY, RED)
    axes.scatter(table["valence"], table["arousal"], s=6, c=colours, alpha=0.35, linewidths=0)
    axes.hlines(borders.arousal, -1, 1, "black", linewidth=0.7)
    axes.vlines(borders.valence, -1, 1, "black", linewidth=0.7)
    lefts, tops = (-1, *borders.valence), (1, *borders.arousal[::-1])
    for region in range(1, 10):
        label = f"{region}\nn = {np.sum(regions == region)}"  # two lines fit a narrow region
        corner = lefts[(region - 1) % 3] + 0.03, tops[(region - 1) // 3] - 0.03
        axes.text(*corner, label, va="top", size=8, bbox={"fc": "white", "alpha": 0.85, "pad": 1})
    axes.set(xlabel="Valence", ylabel="Arousal", xlim=(-1, 1), ylim=(-1, 1), aspect="equal")
    return figure
