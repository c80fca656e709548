"""The page of `synref contrast`: one recording, to hear and see against its references."""

import io
from typing import Any

import numpy as np
import pandas as pd
import soundfile

from synref_core import __version__
from synref_core.analysis.cues import CUES, Track
from synref_core.analysis.deviation import BAND_SHARE, Neutral
from synref_core.corpus.audio import FRAME_RATE, SAMPLE_RATE
from synref_core.reference.level import SPEECH_RMS
from synref_core.report.pages import data_uri, templates

_PIXELS_PER_SECOND = 200  # at least; a longer chart scrolls
_LISTED_WORDS = 25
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
    **facts: Any,
) -> str:
    """`sounds` starts with the recording. `facts` are its `name`, `warp` and `recognised`."""
    duration = len(next(iter(sounds.values()))) / SAMPLE_RATE
    rows = [
        row
        | {
            "heat": min(1, row["deviation"] / (1.5 * neutral.threshold)),
            "cues": [_signed(row[cue.column]) for cue in CUES],
        }
        for row in words.to_dict("records")
    ]
    ranked = sorted(rows, key=lambda row: -row["deviation"])
    return templates.get_template("contrast/page.html").render(
        **facts,
        version=__version__,
        duration=duration,
        width=round(duration * _PIXELS_PER_SECOND),
        seconds=np.arange(0, duration - 0.15, 0.5 if duration < 10 else 1),
        sounds=[{"name": name, "uri": _mp3(samples, words)} for name, samples in sounds.items()],
        panels=[_panel(name, tracks[name], neutral.bands[name], duration) for name in _PANELS],
        words=rows,
        flagged=[row for row in ranked if row["flagged"]],
        listed=rows if len(rows) <= _LISTED_WORDS else ranked[:_LISTED_WORDS],
        cues=CUES,
        whole=whole.to_dict("records"),
        unusual=[how for how in whole["how"] if how],
        threshold=neutral.threshold,
        false_alarms=neutral.false_alarms,
        band_share=BAND_SHARE,
    )


def _signed(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:+z.1f}".replace("-", "−")


def _mp3(samples: np.ndarray, words: pd.DataFrame) -> str:
    """Bring the words to the references' level, as far as the peaks allow."""
    edges = (words[["start", "end"]].to_numpy() * SAMPLE_RATE).astype(int)
    rms = np.concatenate([samples[first:end] for first, end in edges]).std()
    gain = 1 / max(rms / SPEECH_RMS, np.abs(samples).max() / 0.9)
    file = io.BytesIO()
    soundfile.write(file, samples * gain, SAMPLE_RATE, format="MP3")
    return data_uri(file.getvalue(), "audio/mpeg")


def _panel(name: str, track: Track, band: list[float], duration: float) -> dict[str, Any]:
    """SVG paths whose x is in frames, and whose y runs from 0 at the top to 1000."""
    unit, step, (low, high) = _PANELS[name]
    # Stray frames, such as octave errors and the silence of a stop, may leave the panel.
    least, most = np.nanpercentile(np.append(track.own, 0), [5, 99])
    low, high = min(low, least) - step / 3, max(high, most) + step / 3
    step *= int(np.ceil((high - low) / step / 6))

    def height(values: Any) -> Any:
        return 1000 * (high - values) / (high - low)

    lower, upper = (height(track.neutral + edge) for edge in band)
    return {
        "title": name.capitalize(),
        "unit": unit,
        "frames": duration * FRAME_RATE,
        "ticks": [
            (f"×{2**tick:g}" if name == "rate" else f"{tick:zg}", round(height(tick) / 10, 1))
            for tick in step * np.arange(np.ceil(low / step), high / step)
        ],
        "own": _line(height(track.own)),
        "voices": [_line(height(voice)) for voice in track.voices],
        "band": "".join(
            f"M{_points(run, upper)} {_points(run[::-1], lower)}Z" for run in _runs(lower)
        ),
    }


def _line(heights: np.ndarray) -> str:
    return "".join(f"M{_points(run, heights)}" for run in _runs(heights))


def _runs(values: np.ndarray) -> list[np.ndarray]:
    """The frames of each stretch that has values."""
    runs = np.ma.clump_unmasked(np.ma.masked_invalid(values))
    return [np.arange(run.start, run.stop) for run in runs if run.stop > run.start]


def _points(frames: np.ndarray, heights: np.ndarray) -> str:
    return " ".join(f"{x} {y:.0f}" for x, y in zip(frames, heights[frames].tolist(), strict=True))
