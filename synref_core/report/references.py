"""One recording beside its references."""

from collections.abc import Sequence

import librosa
import librosa.display
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE
from synref_core.references.family import Family
from synref_core.report.plots import COLOURS, GREY, WIDTH
from synref_core.whitening import smile
from synref_core.whitening.contours import Contrast
from synref_core.whitening.normalise import bridge_unvoiced, normalise


def spectrograms(family: Family, voice: int) -> Figure:
    """The recording, one voice at its own pace, and that voice after warping."""
    speech = family.speech[voice]
    figure, grid = plt.subplots(3, figsize=(WIDTH, 5.4), sharex=True)
    for axes, title, samples, spans in [
        (grid[1], f"{speech.voice.id}, as synthesised", speech.audio, speech.spans),
        (grid[0], "Recording", family.audio, family.spans),
        (grid[2], f"{speech.voice.id}, aligned", family.aligned_audio(voice), family.spans),
    ]:
        magnitudes = np.abs(librosa.stft(samples, n_fft=512, hop_length=HOP))
        decibels = librosa.amplitude_to_db(magnitudes, ref=np.max, top_db=70)
        librosa.display.specshow(
            decibels, sr=SAMPLE_RATE, hop_length=HOP, x_axis="s", y_axis="hz", cmap="Greys", ax=axes
        )
        _mark_words(axes, speech.words, spans)
        axes.set(xlabel="", ylabel="Frequency (Hz)")
        axes.set_title(title, loc="left", pad=14)
    grid[2].set(
        xlabel="Time (s)", xlim=(0, max(len(family.audio), len(speech.audio)) / SAMPLE_RATE)
    )
    return figure


def warping_paths(family: Family, voice: int) -> Figure:
    figure, axes = plt.subplots(figsize=(WIDTH * 0.7, 4))
    times = np.arange(family.warps.shape[1]) / FRAME_RATE
    paths = family.warps[..., 0] / FRAME_RATE
    axes.plot(times, paths.T, color=GREY, linewidth=0.6, alpha=0.6)
    axes.plot(times, paths[voice], color=COLOURS["aligned"], label=family.speech[voice].voice.id)
    anchors = family.spans.ravel() / FRAME_RATE, family.speech[voice].spans.ravel() / FRAME_RATE
    axes.plot(*anchors, "o", color=COLOURS["natural"], markersize=3, label="word boundaries")
    _mark_words(axes, family.speech[0].words, family.spans)
    axes.set(xlabel="Time in the recording (s)", ylabel="Time in the synthetic speech (s)")
    axes.legend()
    return figure


def speech_rate(contrast: Contrast, words: Sequence[str]) -> Figure:
    figure, axes = plt.subplots(figsize=(WIDTH, 2.2))
    axes.plot(np.arange(len(contrast.rate)) / FRAME_RATE, contrast.rate, color=COLOURS["natural"])
    axes.axhline(0, color=GREY, linewidth=0.8)
    _mark_words(axes, words, contrast.spans)
    axes.set(xlabel="Time (s)", ylabel="log(synthetic / natural duration)")
    return figure


def contours_over_band(contrast: Contrast, words: Sequence[str]) -> Figure:
    """The recording's pitch, loudness and first MFCC over the range of its references."""
    shown = {
        "Pitch (Hz)": smile.F0,
        "Loudness (a.u.)": smile.LOUDNESS,
        "MFCC 1": smile.descriptor_names().index("mfcc_sma[1]"),
    }
    figure, grid = plt.subplots(len(shown), figsize=(WIDTH, 5), sharex=True)
    times = np.arange(len(contrast.recording)) / FRAME_RATE
    family = np.stack([bridge_unvoiced(one) for one in contrast.references])
    for axes, (label, column) in zip(grid, shown.items(), strict=True):
        absent = (contrast.recording[:, smile.F0] == 0) & (column == smile.F0)
        low, middle, high = np.where(
            absent, np.nan, np.percentile(family[..., column], [0, 50, 100], 0)
        )
        axes.fill_between(
            times, low, high, color=COLOURS["synthetic"], alpha=0.4, lw=0, label="range"
        )
        axes.plot(
            times, middle, color=COLOURS["aligned"], linewidth=0.8, label="median of the voices"
        )
        own = np.where(absent, np.nan, contrast.recording[:, column])
        axes.plot(times, own, color=COLOURS["natural"], label="recording")
        _mark_words(axes, words if axes is grid[0] else (), contrast.spans)
        axes.set_ylabel(label)
    grid[-1].set_xlabel("Time (s)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def normalised_loudness(
    contrast: Contrast, words: Sequence[str], prior: np.ndarray, alpha: float
) -> Figure:
    """What each scheme makes of the loudness contour."""
    results = normalise(contrast.recording, contrast.references, prior, alpha)
    figure, grid = plt.subplots(len(results), figsize=(WIDTH, 5), sharex=True)
    for axes, (scheme, values) in zip(grid, results.items(), strict=True):
        times = np.arange(len(values)) / FRAME_RATE
        axes.plot(times, values[:, smile.LOUDNESS], color=COLOURS[scheme])
        axes.axhline(0, color=GREY, linewidth=0.8)
        _mark_words(axes, words if axes is grid[0] else (), contrast.spans)
        axes.set_ylabel(f"{scheme}\n({'loudness' if scheme == 'subtraction' else 'SDs'})")
    grid[-1].set_xlabel("Time (s)")
    return figure


def _mark_words(axes: Axes, words: Sequence[str], spans: np.ndarray) -> None:
    for edge in np.unique(spans):
        axes.axvline(edge / FRAME_RATE, color=GREY, linewidth=0.4, alpha=0.6)
    for word, middle in zip(words, spans.mean(axis=1) / FRAME_RATE, strict=False):
        axes.text(middle, 1.01, word, transform=axes.get_xaxis_transform(), ha="center", size=7)
