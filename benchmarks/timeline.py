"""`synref timeline` on CREMA-D's clips, joined by pauses that hold simulated room noise."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pandas as pd
import soundfile
from scipy.signal import lfilter

import synref_core as synref
from benchmarks.commands import SYNREF, crema_d_manifest
from benchmarks.corpora import crema_d
from benchmarks.measure import cold_cache, row, time_call, time_command
from synref_core.corpus.audio import SAMPLE_RATE, duration, read_audio
from synref_core.corpus.utterance import utterances
from synref_core.references.family import timed_words

TRAINING_ACTORS = 12
FORMATS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "mp3", "m4a": "aac"}


def hour() -> Iterator[dict]:
    """Each from an empty cache. The compressed files are stereo at 44.1 kHz, as most are."""
    samples, _ = joined(held_out(30), 3600)
    with cold_cache() as folder:
        model = trained(folder)
        for suffix in FORMATS:
            audio = encode(samples, folder / f"hour.{suffix}")
            with cold_cache() as scratch:
                cost, said = time_command(
                    [SYNREF, "timeline", model, audio, "--out", scratch / "o"]
                )
            yield row(f"`timeline`, an hour of {suffix}", cost, None, "180 s", said.split(".")[0])


def agreement() -> Iterator[dict]:
    """Against the aligner's word times, and against `predict` on the clips themselves.

    The detector's settings were chosen on actors 1021-1030, so these are 1013-1020.
    """
    samples, clips = joined(held_out(20), 3600)
    clips = with_word_edges(clips)
    with cold_cache() as folder:
        model = trained(folder)
        for name, audio in {"clean": samples, "in noise": with_noise(samples, clips)}.items():
            soundfile.write(path := folder / "joined.wav", audio, SAMPLE_RATE)
            clips["alone"] = alone(model, path, clips)
            cost, made = time_call(lambda path=path: synref.timeline(model, path))
            check = compare(clips, made.segments)
            yield row(f"`timeline`, {len(clips)} clips, {name}", cost, check=check)


def trained(folder: Path) -> Path:
    manifest = crema_d_manifest(folder, TRAINING_ACTORS)
    synref.train(manifest, "emotion", "acoustic").save(folder / "model.synref")
    return folder / "model.synref"


def held_out(actors: int) -> pd.DataFrame:
    table = crema_d(actors)
    others = sorted(set(table["speaker"]))[TRAINING_ACTORS:]
    return table[table["speaker"].isin(others)].sample(frac=1, random_state=1)


def joined(clips: pd.DataFrame, seconds: float) -> tuple[np.ndarray, pd.DataFrame]:
    """The samples, and the clips in them, each with its `offset` in seconds."""
    random, parts, offsets = np.random.default_rng(0), [], [0.0]
    for path in clips["path"]:
        clip = read_audio(path)
        parts += [clip, _room(clip, int(random.uniform(0.3, 1.5) * SAMPLE_RATE), random)]
        offsets.append(offsets[-1] + (len(clip) + len(parts[-1])) / SAMPLE_RATE)
        if offsets[-1] >= seconds:
            break
    clips = clips[: len(offsets) - 1].reset_index(drop=True).assign(offset=offsets[:-1])
    return np.concatenate(parts, dtype=np.float32), clips


def alone(model: Path, audio: Path, clips: pd.DataFrame) -> pd.Series:
    """What `predict` says of each clip, cut from `audio` at its true edges."""
    starts, ends = clips["offset"], clips["offset"] + clips["path"].map(duration)
    made = synref.predict(model, pd.DataFrame({"file": audio, "start": starts, "end": ends}))
    made = made.dropna(subset="predicted")
    return made["predicted"].set_axis(starts.searchsorted(made["start"] - 1e-3))


def with_word_edges(clips: pd.DataFrame) -> pd.DataFrame:
    words = [timed_words(replace(one, keep_silence=True)) for one in utterances(clips)]
    return clips.assign(
        first=clips["offset"] + [said[0].start for said in words],
        last=clips["offset"] + [said[-1].end for said in words],
    )


def with_noise(samples: np.ndarray, clips: pd.DataFrame, decibels: float = 10) -> np.ndarray:
    """Steady low noise, `decibels` under the median clip's speech."""
    edges = (clips[["first", "last"]].to_numpy() * SAMPLE_RATE).astype(int)
    level = np.median([samples[first:end].std() for first, end in edges])
    noise = lfilter([1], [1, -0.9], np.random.default_rng(0).standard_normal(len(samples)))
    return (samples + noise * level / noise.std() / 10 ** (decibels / 20)).clip(-1, 1)


def compare(clips: pd.DataFrame, segments: pd.DataFrame) -> str:
    """A clip takes the label of the segment that holds most of its words; a lost one is wrong."""
    first, last = clips[["first"]].to_numpy(), clips[["last"]].to_numpy()
    starts, ends = segments["start"].to_numpy(), segments["end"].to_numpy()
    shared = (np.minimum(last, ends) - np.maximum(first, starts)).clip(0) / (last - first)
    found, best = shared.max(axis=1) > 0.5, segments.iloc[shared.argmax(axis=1)]
    labels = np.where(found, best["predicted"], "")
    before = np.percentile((clips["first"] - best["start"].to_numpy())[found], [5, 50, 95])
    after = np.percentile((best["end"].to_numpy() - clips["last"])[found], [5, 50, 95])

    def uar(predicted: np.ndarray) -> str:
        return (
            f"{100 * (clips['emotion'] == predicted).groupby(clips['emotion']).mean().mean():.1f}"
        )

    return (
        f"found {found.sum()}, lost {clips['emotion'][~found].value_counts().to_dict()}, "
        f"split {((shared > 0).sum(axis=1) > 1).sum()}, "
        f"merged {((shared > 0).sum(axis=0) > 1).sum()}, "
        f"spurious {(shared.max(axis=0) == 0).sum()}; "
        f"seconds before the words {before.round(2)} and after {after.round(2)} (5, 50, 95 %); "
        f"UAR {uar(labels)}, against {uar(clips['alone'].to_numpy())} by `predict`, "
        f"with the same label for {(labels == clips['alone']).mean():.0%}"
    )


def encode(samples: np.ndarray, path: Path) -> Path:
    codec = FORMATS[path.suffix[1:]]
    rate, layout = (44_100, "stereo") if codec in ("mp3", "aac") else (SAMPLE_RATE, "mono")
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, layout=layout)
        for first in range(0, len(samples), 60 * SAMPLE_RATE):
            minute = samples[None, first : first + 60 * SAMPLE_RATE]
            frame = av.AudioFrame.from_ndarray(minute, "flt", "mono")
            frame.rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _room(clip: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """Noise with the spectrum and level of the clip's quietest frames."""
    frames = clip[: len(clip) // 512 * 512].reshape(-1, 512)
    frames = frames[frames.std(axis=1) > 0]
    quiet = frames[np.argsort(frames.std(axis=1))[:8]]
    shape = np.sqrt(np.mean(np.abs(np.fft.rfft(quiet * np.hanning(512))) ** 2, axis=0))
    shape = np.interp(np.linspace(0, 256, length // 2 + 1), np.arange(257), shape)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(length)) * shape, length)
    return noise * quiet.std() / noise.std()
