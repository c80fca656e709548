"""The listening test laid out: LB19's Figs. 7 and 8, and the raters' lags and scales."""

from string import ascii_lowercase

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from synref_core.perception.panel import Panel
from synref_core.perception.raters import RATE, hold_over_turns
from synref_core.perception.regions import NEUTRAL_REGION, assign_regions
from synref_core.report.plots import BLUE, COLOURS, GREEN, GREY, ORANGE, RED, WIDTH
from synref_core.settings import Regions

_HEADINGS = {
    "region_5_share": "in region 5 (%)",
    "unstretched_share": "without the stretch (%)",
    "mean_arousal": "mean arousal",
    "mean_valence": "mean valence",
    "sd_arousal": "SD of arousal",
    "sd_valence": "SD of valence",
}


def region_map(table: pd.DataFrame, borders: Regions) -> Figure:
    """Fig. 8: the corpus's scores, and each region's number with its count and share."""
    figure, axes = plt.subplots(figsize=(4.8, 4.4))
    points = table.groupby(["valence", "arousal"]).size().reset_index(name="n")
    area = 7 * points["n"] / max(1, points["n"].max() / 60)  # votes put many turns on one point
    colours = np.where(assign_regions(points, borders) == NEUTRAL_REGION, GREY, RED)
    axes.scatter(points["valence"], points["arousal"], area, colours, alpha=0.45, linewidths=0)
    _plane(axes, borders)
    counts = np.bincount(assign_regions(table, borders), minlength=10)[1:]
    lefts, tops = (-1, *borders.valence), (1, *borders.arousal[::-1])
    outline = withStroke(linewidth=2.5, foreground="white")
    for place, n in enumerate(counts):
        label = f"{place + 1}\nn = {n}\n{n / counts.sum():.0%}"  # short lines fit a narrow region
        corner = lefts[place % 3] + 0.03, tops[place // 3] - 0.03
        axes.text(*corner, label, va="top", size=8, path_effects=[outline])
    return figure


def conditions(scores: pd.DataFrame, summary: pd.DataFrame, borders: Regions, who: str) -> Figure:
    """Fig. 7: natural speech against synthetic speech, aligned speech and any other condition."""
    shown = list(dict.fromkeys(["natural", "synthetic", "aligned", *summary.index]))[1:]
    figure, panels = plt.subplots(
        1, len(shown), figsize=(WIDTH, 1.9 + 6.4 / len(shown)), sharey=True
    )
    figure.suptitle(f"{who.capitalize()}; the legends give the per cent of turns in region 5")
    for axes, letter, synthetic in zip(panels, ascii_lowercase, shown, strict=False):
        for condition, marker in (("natural", "o"), (synthetic, "^")):
            if condition in summary.index:
                rows = scores[scores["condition"] == condition]
                axes.scatter(
                    *rows[["valence", "arousal"]].clip(-1, 1).to_numpy().T,
                    s=26 / len(shown),
                    color=COLOURS.get(condition, GREEN),
                    marker=marker,
                    alpha=0.65,
                    linewidths=0,
                    clip_on=False,
                    label=f"{condition}: {summary['region_5_share'][condition]:.0f}",
                )
        _plane(axes, borders)
        axes.set_title(f"({letter}) {synthetic}")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.075 * len(shown)), markerscale=1.5)
        axes.label_outer()
    return figure


def lag_curves(panel: Panel, planted: pd.DataFrame | None = None) -> Figure:
    """Mutual information against delay, a line for each rater."""
    n = len(panel.curves)
    figure, panels = plt.subplots(1, n, figsize=(WIDTH, 3.2), sharey=True, squeeze=False)
    for axes, (dimension, curves) in zip(panels[0], panel.curves.items(), strict=True):
        for rater, curve in curves.items():
            axes.plot(
                curve.delays, curve.bits, color=BLUE if curve.clear else GREY, lw=0.8, alpha=0.6
            )
            if curve.clear:
                axes.plot(
                    curve.peak, curve.bits.max(), "o", color=BLUE, ms=4, label="estimated lag"
                )
            if planted is not None:
                lag = planted["lag"][dimension, rater]
                axes.plot(
                    lag, curve.bits.max(), "|", color=RED, ms=12, mew=1.2, label="planted lag"
                )
        chance = np.median([curve.chance for curve in curves.values()])
        axes.axhline(chance, color="black", ls=":", lw=1, label="chance (median over raters)")
        axes.set(
            title=dimension, xlabel="delay of the trace (s)", ylabel="mutual information (bits)"
        )
        axes.label_outer()
    panels[0, 0].set_ylim(bottom=0)
    legend = {line.get_label(): line for axes in panels[0] for line in axes.lines}
    legend = {label: line for label, line in legend.items() if not label.startswith("_")}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3)
    return figure


def shifted_trace(panel: Panel, lag: float = 0.0) -> Figure:
    """The first minute of one natural trace, moved `lag` seconds earlier."""
    turns, traces = panel.turns, panel.traces
    natural = turns[turns["condition"] == "natural"]
    heard = traces["stimulus"].isin(natural["stimulus"]) & traces["dimension"].isin(panel.curves)
    keys = ["dimension", "rater", "stimulus"]
    (dimension, rater, stimulus), trace = next(iter(traces[heard].groupby(keys)))
    rows = natural[natural["stimulus"] == stimulus]
    figure, axes = plt.subplots(figsize=(WIDTH, 2.8))
    spans = list(zip(rows["start"], rows["end"] - rows["start"], strict=True))
    axes.broken_barh(spans, (-1, 2), color=GREY, alpha=0.12, linewidth=0, label="turn")
    if dimension in rows:
        held = hold_over_turns(rows, rows[dimension].to_numpy(), 60 * RATE)
        axes.plot(np.arange(len(held)) / RATE, held, color="black", lw=2, label="turn's score")
    axes.plot(trace["time"], trace["value"], color=ORANGE, lw=0.8, label=f"{rater}, as traced")
    axes.plot(trace["time"] - lag, trace["value"], color=BLUE, label=f"{lag:.1f} s earlier")
    axes.set(xlim=(0, min(60, trace["time"].max())), ylim=(-1, 1))
    axes.set(xlabel="time in the stimulus (s)", ylabel=f"{dimension} (−1 to 1)")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def raters_table(panel: Panel, planted: pd.DataFrame | None = None) -> pd.DataFrame:
    """Each rater's corrections beside any planted ones, with a note where one was not found."""
    raters, table = panel.raters, pd.DataFrame(index=panel.raters.index)
    for name, heading in {"lag": "lag (s)", "bias": "bias", "gain": "gain"}.items():
        table[heading] = raters[name]
        if planted is not None:
            table[f"planted {heading}"] = planted[name]
    faults = [raters["gain"].isna(), ~raters["clear"]]
    notes = np.select(faults, ["left out: cannot be calibrated", "no clear peak: lag assumed"], "")
    return table.assign(note=notes) if any(notes) else table


def summary_table(summary: pd.DataFrame, count: str = "turns") -> pd.DataFrame:
    """What `summarise` gave, under headings for people and after a column of counts."""
    table = summary.rename(columns=_HEADINGS)
    table.insert(0, count, [share.n for share in summary["region_5_share"]])
    return table


def _plane(axes: Axes, borders: Regions) -> None:
    axes.vlines(borders.valence, -1, 1, GREY, linewidth=0.7)
    axes.hlines(borders.arousal, -1, 1, GREY, linewidth=0.7)
    axes.set(xlim=(-1, 1), ylim=(-1, 1), xlabel="valence (−1 to 1)", ylabel="arousal (−1 to 1)")
    ticks = np.linspace(-1, 1, 5)
    axes.set(aspect="equal", xticks=ticks, yticks=ticks)
