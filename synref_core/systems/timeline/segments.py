"""The table of segments, found or given: each has a `start`, `end`, `channel` and `speaker`."""

import numpy as np
import pandas as pd

from synref_core.systems.card import Card
from synref_core.systems.prediction import longest_utterance
from synref_core.systems.timeline.speech import MIXED, STEP, Clips, Heard, Tracks, with_margins

_UNKNOWN = Clips(3.0, (0.4, 0.4))  # for a model that does not record them


def training_clips(card: Card) -> Clips:
    usual = card.seconds[0] if card.seconds else _UNKNOWN.usual
    return Clips(usual, card.margins or _UNKNOWN.margins)


def place_segments(
    heard: Heard, channels: str, given: pd.DataFrame | None, card: Card, seconds: float
) -> pd.DataFrame:
    """The `given` segments, or else those that were heard, in order of time."""
    tracks = heard.tracks(channels)
    if given is None:
        table = _found(heard, tracks, card, seconds)
    else:
        table = _cut_long(_on_channels(given[given["path"] == ""], tracks), heard, card)
    if table["channel"].nunique() > 1:
        unnamed = (table["speaker"] == "") & (table["channel"] != MIXED)
        table.loc[unnamed, "speaker"] = table["channel"].map("channel {}".format)
    return table.sort_values(["start", "end", "speaker"], ignore_index=True)


def _found(heard: Heard, tracks: Tracks, card: Card, seconds: float) -> pd.DataFrame:
    usual, margins = training_clips(card)
    spans = {channel: heard.segments(own, channel, usual) for channel, own in tracks.items()}
    rows = []
    for channel, own in spans.items():
        # A margin keeps clear of another speaker only where this channel hears them.
        leaked = heard.speech[:, max(channel - 1, 0)] & ~tracks[channel]
        others = [span for other in spans if other != channel for span in spans[other]]
        audible = [
            span for span in others if leaked[slice(*(span / STEP).astype(int))].mean() > 0.25
        ]
        wide = with_margins(np.vstack([own, *audible]), margins, seconds)[: len(own)]
        rows += [(start, end, channel, "", "") for start, end in wide]
    return pd.DataFrame(rows, columns=["start", "end", "channel", "speaker", "text"])


def _on_channels(table: pd.DataFrame, tracks: Tracks) -> pd.DataFrame:
    """Where no channel is given, take the one whose own speech falls in the speaker's segments."""
    frames = (table[["start", "end"]].to_numpy() / STEP).astype(int)
    own = {
        channel: [on[first:end].sum() for first, end in frames] for channel, on in tracks.items()
    }
    counts = pd.DataFrame(own, table.index)
    named = table["speaker"] != ""
    counts[named] = counts[named].groupby(table["speaker"]).transform("sum")
    return table.assign(channel=table["channel"].fillna(counts.idxmax(axis=1)).astype(int))


def _cut_long(table: pd.DataFrame, heard: Heard, card: Card) -> pd.DataFrame:
    """Cut what is far longer than the training clips, unless its words would have to be cut too."""
    usual, margins = training_clips(card)
    rows: list[dict] = []
    for row in table.to_dict("records"):
        start, end, channel = row["start"], row["end"], row["channel"]
        spans = np.empty((0, 2))
        if end - start > longest_utterance(card) and not (card.needs_text and row["text"]):
            inside = np.zeros(len(heard.speech), bool)
            inside[int(start / STEP) : int(end / STEP)] = True
            own = channel if channel <= heard.speech.shape[1] else MIXED
            speech = heard.speech[:, own - 1] if own else heard.speech.any(axis=1)
            spans = with_margins(heard.segments(speech & inside, own, usual), margins, end).clip(
                start
            )
        pieces = [row | {"start": first, "end": last, "text": ""} for first, last in spans] or [row]
        rows += [pieces[0] | {"text": row["text"]}, *pieces[1:]]
    return pd.DataFrame(rows)
