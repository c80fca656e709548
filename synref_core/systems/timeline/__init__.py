"""Emotion over time in a long recording: what `synref timeline` finds and writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.languages import known_language
from synref_core.corpus.manifest import number_copies
from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.corpus.tables import csv_bytes
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.errors import SynrefError
from synref_core.systems.card import Card
from synref_core.systems.model import Model, load_model
from synref_core.systems.outputs import require_free, save_results
from synref_core.systems.prediction import require_normalisation
from synref_core.systems.timeline.enrolment import Enrolment, read_enrolment
from synref_core.systems.timeline.given import given_segments, textgrid_bytes
from synref_core.systems.timeline.page import render_page
from synref_core.systems.timeline.recording import length_of, playback, working_copy
from synref_core.systems.timeline.segments import place_segments, training_clips
from synref_core.systems.timeline.speech import MIXED, listen

_FILES = ("segments.csv", "segments.TextGrid")
_OPTIONAL = ("speaker", "text", "recognised", "enrol", "problem")


@dataclass
class Timeline:
    """docs/timeline.md describes the columns of `segments`."""

    name: str
    duration: float
    card: Card
    segments: pd.DataFrame
    notes: list[str]  # on how the recording was read
    mp3: bytes = field(repr=False)

    def page(self) -> str:
        return render_page(
            self.segments, self.card, self.duration, self.mp3, name=self.name, notes=self.notes
        )

    def save(self, folder: str | Path) -> Path:
        """Write the page, the table and the TextGrid; return the page."""
        contents = csv_bytes(self.segments), textgrid_bytes(self.segments, self.duration)
        return save_results(
            folder, "timeline", self.page(), dict(zip(_FILES, contents, strict=True))
        )


def timeline(
    model: Model | str | Path,
    audio: inputs.Recording,
    out: str | Path | None = None,
    *,
    segments: str | Path | pd.DataFrame | None = None,
    tier: str | Sequence[str] = (),
    channels: str = "auto",
    normalise: str | None = None,
    enrol: inputs.Source | None = None,
    language: str | None = None,
    recogniser: str = defaults.RECOGNISER,
) -> Timeline:
    """Apply `model` to each stretch of speech in `audio`, and save the results in `out` if given.

    `segments` is a TextGrid or a table that says who speaks when. `channels` is auto, separate or
    mix. `enrol` gives neutral speech: stretches of `audio` such as "0-30" or `(0, 30)`,
    recordings, or a table.
    """
    model = model if isinstance(model, Model) else load_model(model)
    card, path = model.card, inputs.one_recording(audio)
    name, tiers = Path(inputs.recording_name(audio)).name, [tier] if isinstance(tier, str) else tier
    clips = training_clips(card)
    if out is not None:
        require_free(out, "timeline", _FILES)
    if channels not in ("auto", "separate", "mix"):
        raise SynrefError(f"`channels` is auto, separate or mix, not {channels!r}.")
    if tiers and segments is None:
        raise SynrefError("`--tier` goes with a TextGrid, given by `--segments`.")
    require_normalisation(card, normalise)
    language = language and known_language(language)
    seconds = length_of(path)
    given = None if segments is None else given_segments(segments, path, seconds, [*tiers], clips)
    enrolment = read_enrolment(card, enrol, given, language)
    _require_text(card, given)
    with working_copy(path) as copy:
        heard = listen(copy)
        table = place_segments(heard, channels, given, card, seconds)
        if table.empty:
            raise SynrefError(f"No speech is heard in {name}. If there is some, give `--segments`.")
        every = set(range(1, heard.speech.shape[1] + 1))
        played = set(table["channel"]) if set(table["channel"]) <= every else every
        made = _predict(model, table.assign(path=str(copy)), enrolment, language, recogniser)
        mp3 = playback(copy, sorted(played), heard.speech_rms())
    result = Timeline(name, seconds, card, made, _notes(made, card, len(every)), mp3)
    if out is not None:
        result.save(out)
    return result


def _require_text(card: Card, given: pd.DataFrame | None) -> None:
    if card.needs_text and not has_neural_extra() and (given is None or not any(given["text"])):
        raise SynrefError(
            f"The model's system, `{card.system}`, needs the words of each segment. Give them with "
            f"`--segments`, or {INSTALL}, or train a model with `--system acoustic`."
        )


def _predict(
    model: Model,
    table: pd.DataFrame,
    enrolment: Enrolment | None,
    language: str | None,
    recogniser: str,
) -> pd.DataFrame:
    table = table.assign(channel=table["channel"].replace(MIXED, np.nan))
    rows = enrolment.added_to(table) if enrolment else table.assign(enrol=False)
    rows["id"] = number_copies(rows["start"].map("The segment at {:.10g} s".format))
    made = model.tabulate(Corpus(make_table(rows)), recogniser, language=language)
    made = made.set_index("file").reindex(rows["id"]).reset_index(drop=True).fillna({"problem": ""})
    made, clips = made[: len(table)], made["problem"][len(table) :]
    for row, problem in clips[clips != ""].items():
        raise SynrefError(f"Cannot enrol {rows['path'][row]}: {problem}.")
    if made["predicted"].isna().all():
        why = next(filter(None, made["problem"]), "each is taken for enrolment")
        raise SynrefError(f"None of the {len(made)} segments can be labelled: {why}.")
    shown = table[["start", "end"]].assign(channel=table["channel"].astype("Int64"))
    shown = shown.join(made.filter(regex="^(predicted$|p:)")).assign(
        speaker=table["speaker"],
        text=table["text"].mask(table["text"] == "", made.get("text", table["text"]).fillna("")),
        recognised=inputs.recognised(made),
        enrol=rows["enrol"],
        problem=made["problem"],
    )
    return shown.drop(columns=[name for name in _OPTIONAL if not any(shown[name])])


def _notes(segments: pd.DataFrame, card: Card, channels: int) -> list[str]:
    notes, used = [], segments["channel"].dropna().unique()
    if channels > 1 and not len(used):
        notes.append("The channels are mixed.")
    elif channels > 1:
        one = f"Only channel {used[0]} is used."
        notes.append(one if len(used) == 1 else "Each speaker is taken from their own channel.")
    if "speaker" not in segments:
        notes.append("Speakers are not told apart.")
    if normalise := card.setup.normalise:
        against = "all of their speech" if normalise == "speaker" else "their neutral speech"
        notes.append(f"Each speaker is judged against {against}.")
    if "recognised" in segments:
        notes.append("Text was recognised automatically, and may be wrong.")
    return notes
