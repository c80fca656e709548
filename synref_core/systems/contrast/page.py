"""The page of `synref contrast`: one recording, to hear and see against its references."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synref_core import __version__
from synref_core.corpus.audio import FRAME_RATE, SAMPLE_RATE
from synref_core.corpus.languages import scripts_of
from synref_core.pages import mp3_uri, templates
from synref_core.references.voices.engine import SPEECH_RMS
from synref_core.systems.contrast.cues import CUES, Track
from synref_core.systems.contrast.deviation import BAND_SHARE, FEWEST_WORDS, Neutral

_PIXELS_PER_SECOND = 200  # at least; a longer chart scrolls
_STRETCH_SECONDS = 5  # about; the chart's stretches adjoin on a screen, and are stacked on paper
_LISTED_WORDS = 25  # or all that are flagged
# Each panel's unit, the step between its ticks, and the range that it always shows.
_PANELS: dict[str, tuple[str, int, tuple[float, float]]] = {
    "pitch": ("semitones from the speaker's median", 6, (-6, 6)),
    "loudness": ("dB from the speaker's median", 10, (-20, 10)),
    "rate": ("over the voices', ×1 at the median", 1, (-1, 1)),
}


def render_page(
    sounds: dict[str, np.ndarray],
    words: pd.DataFrame,
    whole: pd.DataFrame,
    tracks: dict[str, Track],
    neutral: Neutral,
    uncovered: list[tuple[float, float]],
    language: str,
    **facts: Any,
) -> str:
    """`sounds` starts with the recording. `facts` are its `name`, `warp` and `recognised`."""
    duration = len(next(iter(sounds.values()))) / SAMPLE_RATE
    rows = [
        row
        | {
            "number": number,
            "heat": min(1, row["deviation"] / (1.5 * neutral.threshold)),
            "cues": [_signed(row[cue.column]) for cue in CUES],
        }
        for number, row in enumerate(words.to_dict("records"))
    ]
    ranked = sorted(rows, key=lambda row: -row["deviation"])
    flagged = [row for row in ranked if row["flagged"]]
    stretches = _stretches(words, duration)
    return (
        templates(Path(__file__).parent)
        .get_template("page.html")
        .render(
            **facts,
            version=__version__,
            language=language,
            direction="rtl" if "Arab" in scripts_of(language) else "ltr",
            duration=duration,
            width=round(duration * _PIXELS_PER_SECOND),
            seconds=np.arange(0, duration - 0.15, 0.5 if duration < 10 else 1),
            sounds=[
                {"name": name, "uri": _mp3(samples, words)} for name, samples in sounds.items()
            ],
            stretches=stretches,
            longest=np.diff(stretches).max(),
            panels=[_panel(name, tracks[name], neutral.bands[name], stretches) for name in _PANELS],
            uncovered=uncovered,
            words=rows,
            flagged=flagged,
            listed=rows
            if len(rows) <= _LISTED_WORDS
            else ranked[: max(_LISTED_WORDS, len(flagged))],
            cues=CUES,
            whole=whole.to_dict("records"),
            unusual=[how for how in whole["how"] if how],
            threshold=neutral.threshold,
            false_alarms=neutral.false_alarms,
            fewest_words=FEWEST_WORDS,
            band_share=BAND_SHARE,
        )
    )


def _stretches(words: pd.DataFrame, duration: float) -> list[tuple[float, float]]:
    """Even parts of the recording, in seconds, but never cut inside a word."""
    cuts = np.linspace(0, duration, int(np.ceil(duration / _STRETCH_SECONDS)) + 1)[:-1]
    for start, end in words[["start", "end"]].to_numpy():
        cuts[(start < cuts) & (cuts < end)] = start
    return list(pairwise([*np.unique(cuts).tolist(), duration]))


def _signed(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:+z.1f}".replace("-", "−")


def _mp3(samples: np.ndarray, words: pd.DataFrame) -> str:
    """Bring the words to the references' level, as far as the peaks allow."""
    edges = (words[["start", "end"]].to_numpy() * SAMPLE_RATE).astype(int)
    rms = np.concatenate([samples[first:end] for first, end in edges]).std()
    gain = 1 / max(rms / SPEECH_RMS, np.abs(samples).max() / 0.9)
    return mp3_uri(samples * gain, SAMPLE_RATE)


def _panel(
    name: str, track: Track, band: list[float], stretches: list[tuple[float, float]]
) -> dict[str, Any]:
    """SVG paths whose x is in frames, and whose y runs from 0 at the top to 1000."""
    unit, step, (low, high) = _PANELS[name]
    # Stray frames, such as octave errors and the silence of a stop, may leave the panel.
    least, most = np.nanpercentile(np.append(track.own, 0), [5, 99])
    low, high = min(low, least) - step / 3, max(high, most) + step / 3
    step *= int(np.ceil((high - low) / step / 6))

    def height(values: Any) -> Any:
        return 1000 * (high - values) / (high - low)

    lower, upper = (height(track.neutral + edge) for edge in band)
    own, voices = height(track.own), height(track.voices)

    def drawing(start: float, end: float) -> dict[str, Any]:
        frames = np.arange(len(own))[int(start * FRAME_RATE) : int(end * FRAME_RATE) + 2]
        return {
            "left": start * FRAME_RATE,
            "width": (end - start) * FRAME_RATE,
            "own": _line(frames, own),
            "voices": [_line(frames, voice) for voice in voices],
            "band": "".join(
                f"M{_points(run, upper)} {_points(run[::-1], lower)}Z"
                for run in _runs(frames, lower)
            ),
        }

    return {
        "title": name.capitalize(),
        "unit": unit,
        "ticks": [
            (f"×{2**tick:g}" if name == "rate" else f"{tick:zg}", round(height(tick) / 10, 1))
            for tick in step * np.arange(np.ceil(low / step), high / step)
        ],
        "drawings": [drawing(*stretch) for stretch in stretches],
    }


def _line(frames: np.ndarray, heights: np.ndarray) -> str:
    return "".join(f"M{_points(run, heights)}" for run in _runs(frames, heights))


def _runs(frames: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
    """Each run of `frames` that has values."""
    runs = np.ma.clump_unmasked(np.ma.masked_invalid(values[frames]))
    return [frames[run] for run in runs if run.stop > run.start]


def _points(frames: np.ndarray, heights: np.ndarray) -> str:
    return " ".join(f"{x} {y:.0f}" for x, y in zip(frames, heights[frames].tolist(), strict=True))
