"""What a notebook shows to be heard or handled: labelled players, and controls."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import soundfile
from IPython.display import HTML, display
from ipywidgets import VBox, Widget, interactive
from markupsafe import Markup
from matplotlib.figure import Figure

from synref_core.corpus.audio import SAMPLE_RATE, to_pcm
from synref_core.corpus.utterance import utterances

_PLAYER = Markup(
    '<figure style="display:inline-block;margin:0.3em 1em 0.3em 0"><figcaption>{}</figcaption>'
    '<audio controls src="data:audio/flac;base64,{}"></audio></figure>'
)


class _Shown(Markup):
    """IPython does not know `Markup` for HTML, and would print its source."""

    def _repr_html_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return "<players>"


def players(sounds: Mapping[str, np.ndarray] | pd.DataFrame) -> Markup:
    """A player for each labelled sound, or each row of a corpus, at its own loudness."""
    if isinstance(sounds, pd.DataFrame):
        clips = zip(clip_labels(sounds), utterances(sounds), strict=True)
        sounds = {label: clip.audio() for label, clip in clips}
    parts = []
    for label, samples in sounds.items():
        soundfile.write(file := io.BytesIO(), to_pcm(samples), SAMPLE_RATE, format="FLAC")
        parts.append(_PLAYER.format(label, base64.b64encode(file.getvalue()).decode()))
    return _Shown("<div>{}</div>").format(Markup().join(parts))


def clip_labels(table: pd.DataFrame) -> list[str]:
    """Each clip's id, with its emotion if that is known."""
    emotions = table.get("emotion", pd.Series("", table.index)).fillna("")
    pairs = zip(table["id"], emotions, strict=True)
    return [f"{name} ({emotion})" if emotion else name for name, emotion in pairs]


def explore(view: Callable[..., Iterable[Any]], controls: Mapping[str, Any]) -> None:
    """Show controls, and below them the figures, tables, players and text that `view` gives.

    `interact` would draw into an Output widget, which can hang papermill (jupyter/nbclient#312).
    """
    widgets = {
        name: one if isinstance(one, Widget) else interactive.widget_from_abbrev(one)
        for name, one in controls.items()
    }

    def page() -> HTML:
        parts = view(**{name: widget.value for name, widget in widgets.items()})
        return HTML(Markup().join(map(_as_html, parts)))

    display(VBox(list(widgets.values())))
    shown = display(page(), display_id=True)
    display(
        HTML("<small>In a saved notebook, run the cells down to here to wake the controls.</small>")
    )
    for name, widget in widgets.items():
        widget.description = widget.description or name.replace("_", " ")
        widget.style.description_width = "initial"
        if widget.has_trait("continuous_update"):
            widget.continuous_update = False
        widget.observe(lambda _: shown.update(page()), "value")


def _as_html(part: Any) -> Markup:
    if isinstance(part, Figure):
        part.savefig(file := io.BytesIO(), format="png", bbox_inches="tight")
        plt.close(part)
        image = base64.b64encode(file.getvalue()).decode()
        return Markup('<div><img alt="" src="data:image/png;base64,{}"></div>').format(image)
    if isinstance(part, pd.DataFrame):
        return Markup(part.to_html())
    return part if isinstance(part, Markup) else Markup("<p>{}</p>").format(part)
