"""One recording against its neutral references: what `synref contrast` finds and writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.analysis.cues import Track, measure, tracks
from synref_core.analysis.deviation import Neutral, judge_whole, judge_words
from synref_core.corpus.audio import FRAME_RATE, SAMPLE_RATE, write_audio
from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.corpus.textgrid import write_textgrid
from synref_core.corpus.transcribe import transcribe
from synref_core.corpus.utterance import Utterance, Word, make_table
from synref_core.defaults import CONTRAST_WARP, RECOGNISER, VOICES, WARPS
from synref_core.errors import SynrefError, UtteranceError
from synref_core.features.contours import Contrast, recording_contours, reference_arrays
from synref_core.paths import replacing
from synref_core.reference.family import build_family, sentence_of
from synref_core.reference.speech import speak_ahead
from synref_core.reference.voices import family
from synref_core.report.contrast import render_page
from synref_core.report.spreadsheet import write_csv

_WORTH_WORKERS = 50  # words; fewer are synthesised sooner than workers start
_FILES = ("report.html", "words.csv", "frames.csv", "words.TextGrid")


@dataclass
class Contrasted:
    """docs/contrast.md describes the tables' columns."""

    path: Path
    recognised: bool  # the words came from a recogniser
    warp: str
    audio: np.ndarray  # the recording, at 16 kHz
    aligned: dict[str, np.ndarray]  # each voice, with the recording's timing
    words: pd.DataFrame
    whole: pd.DataFrame
    tracks: dict[str, Track]
    neutral: Neutral

    @property
    def frames(self) -> pd.DataFrame:
        times = np.arange(len(self.tracks["rate"].own)) / FRAME_RATE
        latest = self.words.reindex(self.words["start"].searchsorted(times + 0.005) - 1)
        columns = {
            "time": times,
            "word": np.where(times + 0.005 < latest["end"], latest["word"], ""),
        }
        for name, track in self.tracks.items():
            low, high = self.neutral.bands[name]
            columns |= {
                name: track.own,
                f"{name}_reference": track.neutral,
                f"{name}_low": track.neutral + low,
                f"{name}_high": track.neutral + high,
            }
        return pd.DataFrame(columns)

    def page(self) -> str:
        sounds = {"Recording": self.audio} | self.aligned
        facts = {"name": self.path.name, "warp": self.warp, "recognised": self.recognised}
        return render_page(sounds, self.words, self.whole, self.tracks, self.neutral, **facts)

    def save(self, folder: str | Path) -> Path:
        """Write the page, the tables, the TextGrid and the aligned audio; return the page."""
        page, words, frames, grid, *sounds = outputs(folder, self.path, list(self.aligned))
        write_csv(self.words.assign(recognised=self.recognised), words)
        write_csv(self.frames, frames)
        write_textgrid(grid, len(self.audio) / SAMPLE_RATE, self._tiers())
        for path, samples in zip(sounds, self.aligned.values(), strict=True):
            write_audio(path, samples)
        with replacing(page) as scratch:
            scratch.write_text(self.page(), encoding="utf-8", errors="replace")
        return page

    def _tiers(self) -> dict[str, list[Word]]:
        labels = {
            "words": self.words["word"],
            "deviation": self.words["deviation"].map("{:.1f}".format),
            "how": self.words["how"].where(self.words["flagged"], ""),
        }
        times = self.words["start"], self.words["end"]
        return {tier: list(map(Word, texts, *times)) for tier, texts in labels.items()}


def contrast_recording(
    audio: str | Path,
    text: str | None = None,
    voices: str | Sequence[str] = VOICES,
    warp: str = CONTRAST_WARP,
    recogniser: str = RECOGNISER,
) -> Contrasted:
    """Find how each word of the file `audio` departs from neutral. Without `text`, recognise it."""
    if warp not in WARPS:
        raise SynrefError(f"warp is waveform or frames, not {warp}.")
    path = Path(audio).expanduser()
    try:
        recording = recording_contours(Utterance(path.name, str(path)))
        speakers = family(voices)
        said = _recognise(path, recogniser) if text is None else text
        utterance = Utterance(path.name, str(path), said)
        if len(sentence := sentence_of(utterance)) > _WORTH_WORKERS:
            speak_ahead(speakers, [sentence])
        built = build_family(utterance, speakers)
    except UtteranceError as error:
        raise SynrefError(f"{path}: {error}.") from error
    aligned = {voice.id: built.aligned_audio(index) for index, voice in enumerate(speakers)}
    contrast = Contrast(recording, **reference_arrays(built, warp, len(recording)))
    measures, neutral = measure(contrast, built.words), Neutral.shipped()
    words = pd.DataFrame(built.words, columns=["word", "start", "end"])
    return Contrasted(
        path,
        text is None,
        warp,
        built.audio,
        aligned,
        words.join(judge_words(measures, neutral)),
        judge_whole(measures, neutral),
        tracks(contrast),
        neutral,
    )


def outputs(folder: str | Path, audio: str | Path, voices: Sequence[str]) -> list[Path]:
    """The files that `save` writes, none of which may be the recording."""
    folder, audio = Path(folder).expanduser(), Path(audio).expanduser()
    if folder.exists() and not folder.is_dir():
        raise SynrefError(f"{folder} is a file. Name a folder for the results.")
    sounds = [f"aligned-{re.sub(r'[^A-Za-z0-9_]', '-', voice)}.wav" for voice in voices]
    paths = [folder / name for name in (*_FILES, *sounds)]
    if audio.exists() and any(path.exists() and path.samefile(audio) for path in paths):
        raise SynrefError(f"The results would overwrite {audio}. Name another folder.")
    return paths


def _recognise(path: Path, recogniser: str) -> str:
    if not has_neural_extra():
        raise SynrefError(f"Give the words of {path.name} with --text, or {INSTALL}.")
    table = make_table([{"id": path.name, "path": str(path)}])
    return transcribe(table, recogniser)["text"].item()
