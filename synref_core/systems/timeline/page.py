"""The page of `synref timeline`: the labels over time, with the recording to listen to."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synref_core import __version__
from synref_core.pages import data_uri, templates
from synref_core.systems.model import Card

_BINS, _SHORTEST_BIN = 120, 1.0  # of the overview; seconds
_TICKS = (5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)  # seconds


def render_page(
    segments: pd.DataFrame, card: Card, duration: float, mp3: bytes, **facts: Any
) -> str:
    """`facts` are the recording's `name`, and `notes` on how it was read."""
    classes = sorted(card.classes)
    rows = segments.reset_index(drop=True).assign(
        seconds=lambda rows: rows["end"] - rows["start"],
        scored=lambda rows: rows["predicted"].notna(),
        lane=pd.factorize(_lane_names(segments), sort=True)[0],
    )
    heights = _heights(rows, card)
    edges = np.linspace(0, duration, int(np.clip(duration / _SHORTEST_BIN, 1, _BINS)) + 1)
    lanes = [
        {
            "name": name,
            "segments": own.index.tolist(),
            "seconds": own["seconds"][own["scored"]].sum(),
            "summary": _summary(own[own["scored"]], classes),
            "overview": _overview(own[own["scored"]], heights, edges),
        }
        for name, own in rows.groupby(_lane_names(rows))
    ]
    step = next((step for step in _TICKS if duration / step <= 6), _TICKS[-1])
    return (
        templates(Path(__file__).parent)
        .get_template("page.html")
        .render(
            **facts,
            version=__version__,
            card=card,
            classes=classes,
            calibrated=any(name.startswith("p:") for name in rows),
            duration=duration,
            ticks=np.arange(0, duration - step / 2, step),
            rows=rows.to_dict("records"),
            tops=(100 * heights.cumsum(axis=1)).round().astype(int).tolist(),
            lanes=lanes,
            bins=len(edges) - 1,
            has_text="text" in rows,
            clock=clock,
            sound=data_uri(mp3, "audio/mpeg"),
        )
    )


def _lane_names(segments: pd.DataFrame) -> pd.Series:
    return segments.get("speaker", pd.Series("", segments.index)).replace("", "unnamed")


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def _heights(rows: pd.DataFrame, card: Card) -> np.ndarray:
    """`(n_segments, n_classes)` probabilities, or one column of ratings on a scale from 0 to 1."""
    if card.scale:
        low, high = card.scale
        shares = (rows[["predicted"]].to_numpy(float) - low) / (high - low)
        return np.nan_to_num(shares).clip(0.02, 1)  # the lowest still shows
    shares = [rows.get(f"p:{name}", rows["predicted"] == name) for name in sorted(card.classes)]
    return np.nan_to_num(np.array(shares, float).T)


def _summary(rows: pd.DataFrame, classes: list[str]) -> list[float]:
    """The share of the time that each class has, or the mean rating."""
    if rows.empty:
        return []
    values = [rows["predicted"] == name for name in classes] or [rows["predicted"]]
    return [float(np.average(one.astype(float), weights=rows["seconds"])) for one in values]


def _overview(rows: pd.DataFrame, heights: np.ndarray, edges: np.ndarray) -> list[str]:
    """An SVG path for each column of `heights`: its mean in each bin, stacked up to 1000."""
    starts, ends = rows["start"].to_numpy(), rows["end"].to_numpy()
    overlap = (np.minimum(edges[1:, None], ends) - np.maximum(edges[:-1, None], starts)).clip(0)
    spoken = overlap.sum(axis=1) > 0
    means = (overlap @ heights[rows.index])[spoken] / overlap.sum(axis=1, keepdims=True)[spoken]
    levels = (1000 * (1 - np.pad(means.cumsum(axis=1), ((0, 0), (1, 0))))).round().astype(int)
    return [
        "".join(
            f"M{left} {top}h1V{foot}h-1z"
            for left, foot, top in zip(np.flatnonzero(spoken), feet, tops, strict=True)
        )
        for feet, tops in pairwise(levels.T)
    ]
