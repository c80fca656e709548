"""One recording against its neutral references: what `synref contrast` finds and writes."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from synref_core.corpus.audio import FRAME_RATE, SAMPLE_RATE, write_audio
from synref_core.corpus.inputs import Recording, one_recording, recording_name
from synref_core.corpus.languages import known_language
from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.corpus.screening import require_speech
from synref_core.corpus.tables import write_csv
from synref_core.corpus.transcribe import transcribe
from synref_core.corpus.utterance import Utterance, Word, make_table
from synref_core.corpus.word_times import write_textgrid
from synref_core.corpus.wrong_language import wrong_languages
from synref_core.defaults import CONTRAST_WARP, LANGUAGE, RECOGNISER, VOICES, WARPS
from synref_core.errors import SynrefError, UtteranceError
from synref_core.paths import replacing
from synref_core.references.family import build_family, sentence_of
from synref_core.references.speech import speak_ahead
from synref_core.references.uncovered import uncovered
from synref_core.references.voices import family
from synref_core.systems.contrast.cues import Track, measure, tracks
from synref_core.systems.contrast.deviation import Neutral, judge_whole, judge_words
from synref_core.systems.contrast.page import read_page, render_page
from synref_core.whitening.contours import Contrast, recording_contours, reference_arrays

_WORTH_WORKERS = 50  # words; fewer are synthesised sooner than workers start
_PAGE = "report.html"
# The files beside the page and the sounds, and the start by which each is known for ours.
_TABLES = {
    "words.csv": r"word,start,end,deviation,flagged,how,.*,rate_score,recognised\r?\n",
    "frames.csv": r"time,word,pitch,pitch_reference,.*,rate_high\r?\n",
    "words.TextGrid": r'(?s)File type.*\nsize = 3 .*"words".*name = "deviation".*name = "how"',
}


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
    uncovered: list[tuple[float, float]]  # seconds: speech that no word covers
    language: str
    name: str  # on the page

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
        facts = {"name": self.name, "warp": self.warp, "recognised": self.recognised}
        return render_page(
            sounds,
            self.words,
            self.whole,
            self.tracks,
            self.neutral,
            self.uncovered,
            self.language,
            **facts,
        )

    def save(self, folder: str | Path) -> Path:
        """Write the page, the tables, the TextGrid and the aligned audio; return the page."""
        page, words, frames, grid, *sounds = outputs(folder, self.path, list(self.aligned))
        # The page vouches for the sounds, so at no moment may there be one that it does not name.
        with replacing(page) as scratch:
            scratch.write_text(self.page(), encoding="utf-8", errors="replace")
            for earlier in _earlier_sounds(page.parent, list(self.aligned)):
                earlier.unlink()
        write_csv(self.words.assign(recognised=self.recognised), words)
        write_csv(self.frames, frames)
        write_textgrid(grid, len(self.audio) / SAMPLE_RATE, self._tiers())
        for path, samples in zip(sounds, self.aligned.values(), strict=True):
            write_audio(path, samples)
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
    audio: Recording,
    text: str | None = None,
    voices: str | Sequence[str] = VOICES,
    warp: str = CONTRAST_WARP,
    recogniser: str = RECOGNISER,
    language: str | None = None,
) -> Contrasted:
    """Find how each word of `audio`, a file or `(samples, rate)`, departs from neutral.

    Without `text`, the words are recognised. `language` is English unless it is given.
    """
    if warp not in WARPS:
        raise SynrefError(f"warp is waveform or frames, not {warp}.")
    path, language = one_recording(audio), known_language(language or LANGUAGE)
    name = recording_name(audio)
    try:
        utterance = Utterance(Path(name).name, str(path), keep_silence=True)
        recording = recording_contours(utterance)
        require_speech(utterance.audio())
        speakers = family(voices, [language])
        said = _transcript(utterance, text, language, recogniser)
        utterance = replace(utterance, text=said, language=language)
        if len(sentence := sentence_of(utterance)) > _WORTH_WORKERS:
            speak_ahead(speakers, [sentence])
        built = build_family(utterance, speakers)
    except UtteranceError as error:
        raise SynrefError(f"{name}: {error}{'.' * (not str(error).endswith('?'))}") from error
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
        judge_whole(measures, neutral, language),
        tracks(contrast),
        neutral,
        uncovered(utterance, built.words),
        language,
        utterance.id,
    )


def outputs(folder: str | Path, audio: str | Path, voices: Sequence[str]) -> list[Path]:
    """The files that `save` writes, none of which may replace anything but earlier results."""
    folder, audio = Path(folder).expanduser(), Path(audio).expanduser()
    if folder.exists() and not folder.is_dir():
        raise SynrefError(f"{folder} is a file. Name a folder for the results.")
    paths = [folder / name for name in (_PAGE, *_TABLES, *map(_sound_name, voices))]
    sounds = _earlier_sounds(folder, voices)
    if audio.exists() and any(path.exists() and path.samefile(audio) for path in paths + sounds):
        raise SynrefError(f"The results would overwrite {audio}. Name another folder.")
    ours = [name for name, start in _TABLES.items() if re.match(start, _text(folder / name))]
    ours += [path.name for path in sounds] + [_PAGE] * bool(read_page(_text(folder / _PAGE)))
    if others := [path.name for path in paths if os.path.lexists(path) and path.name not in ours]:
        raise SynrefError(
            f"The results would overwrite {', '.join(others)} in {folder}, which `synref contrast` "
            "did not write, or which changed since. Name another folder."
        )
    return paths


def _sound_name(voice: str) -> str:
    return f"aligned-{re.sub(r'[^A-Za-z0-9_]', '-', voice)}.wav"


def _earlier_sounds(folder: Path, voices: Sequence[str]) -> list[Path]:
    """The sounds of the earlier page's voices, or of `voices`, that have that page's length."""
    if not (page := read_page(_text(folder / _PAGE))):
        return []
    names, duration = page
    found = []
    for name in {_sound_name(voice) for voice in (*names, *voices)}:
        with suppress(soundfile.SoundFileError, OSError), (folder / name).open("rb") as file:
            if soundfile.info(file).duration == duration:
                found.append(folder / name)
    return found


def _text(path: Path) -> str:
    """Empty if unreadable. Praat writes UTF-16 when a label is not ASCII."""
    content = path.read_bytes() if os.access(path, os.R_OK) and path.is_file() else b""
    return content.decode("utf-16" if content[:2] == b"\xfe\xff" else "utf-8", "replace")


def _transcript(audio: Utterance, text: str | None, language: str, recogniser: str) -> str:
    table = make_table([{"id": audio.id, "path": audio.path, "language": language}])
    if text is not None:
        if reason := wrong_languages(table.assign(text=text)).item():
            raise UtteranceError("text", reason)
        return text
    if not has_neural_extra():
        raise SynrefError(f"Give the words of {audio.id} with --text, or {INSTALL}.")
    return transcribe(table, recogniser)["text"].item()
