"""One recording against its neutral references: what `synref contrast` finds and writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.corpus.audio import FRAME_RATE, SAMPLE_RATE, write_audio
from synref_core.corpus.inputs import Recording, one_recording, recording_name
from synref_core.corpus.languages import known_language
from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.corpus.screening import require_speech
from synref_core.corpus.tables import csv_bytes
from synref_core.corpus.transcribe import transcribe
from synref_core.corpus.utterance import Utterance, Word, make_table
from synref_core.corpus.word_times import write_textgrid
from synref_core.corpus.wrong_language import wrong_languages
from synref_core.defaults import CONTRAST_WARP, LANGUAGE, RECOGNISER, VOICES, WARPS
from synref_core.errors import SynrefError, UtteranceError
from synref_core.references.family import build_family, sentence_of
from synref_core.references.speech import speak_ahead
from synref_core.references.uncovered import uncovered
from synref_core.references.voices import family
from synref_core.systems.contrast.cues import Track, measure, tracks
from synref_core.systems.contrast.deviation import Neutral, judge_whole, judge_words
from synref_core.systems.contrast.page import render_page
from synref_core.systems.contrast.unmarked import TABLES, earlier_files, sound_name
from synref_core.systems.outputs import require_free, save_results, written_by
from synref_core.whitening.contours import Contrast, recording_contours, reference_arrays

_WORTH_WORKERS = 50  # words; fewer are synthesised sooner than workers start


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
        voices, seconds = list(self.aligned), len(self.audio) / SAMPLE_RATE
        require_folder(folder, self.path, voices)
        files = {
            "words.csv": csv_bytes(self.words.assign(recognised=self.recognised)),
            "frames.csv": csv_bytes(self.frames),
            "words.TextGrid": written_by(write_textgrid, ".TextGrid", seconds, self._tiers()),
        }
        for voice, samples in self.aligned.items():
            files[sound_name(voice)] = written_by(write_audio, ".wav", samples)
        return save_results(folder, "contrast", self.page(), files, partial(earlier_files, voices))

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


def require_folder(folder: str | Path, audio: str | Path, voices: Sequence[str]) -> None:
    """Stop unless `save` would replace only earlier results, of which `audio` is none."""
    audio, names = Path(audio).expanduser(), [*TABLES, *map(sound_name, voices)]
    earlier = require_free(folder, "contrast", names, partial(earlier_files, voices))
    if audio.exists() and any(map(audio.samefile, earlier)):
        raise SynrefError(f"The results would overwrite {audio}. Name another folder.")


def _transcript(audio: Utterance, text: str | None, language: str, recogniser: str) -> str:
    table = make_table([{"id": audio.id, "path": audio.path, "language": language}])
    if text is not None:
        if reason := wrong_languages(table.assign(text=text)).item():
            raise UtteranceError("text", reason)
        return text
    if not has_neural_extra():
        raise SynrefError(f"Give the words of {audio.id} with --text, or {INSTALL}.")
    return transcribe(table, recogniser)["text"].item()
