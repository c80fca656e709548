"""One recording beside its references (notebook 1), and LB19's Figs. 3 to 6 (notebook 2)."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import librosa
import librosa.display
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.errors import UtteranceError
from synref_core.references.family import Family, timed_words
from synref_core.report.plots import BLUE, COLOURS, GREY, PALETTE, WIDTH, draw_estimates
from synref_core.report.widgets import clip_labels
from synref_core.whitening import smile
from synref_core.whitening.contours import Contrast
from synref_core.whitening.divergence import GROUPS, j_divergence
from synref_core.whitening.normalise import bridge_unvoiced, normalise


def examples(table: pd.DataFrame, count: int = 8) -> dict[str, Utterance]:
    """A few alignable utterances of readable length, from the most aroused to the least."""
    table = table[table["sentence"] != ""]
    readable = table[table["sentence"].str.count(" ").between(4, 11)]
    table = readable if len(readable) else table
    if "arousal" in table:
        table = table.sort_values("arousal", ascending=False, kind="stable")
    found = {}
    for rows in np.array_split(np.arange(len(table)), count):
        candidates = table.iloc[rows[:5]]
        for label, utterance in zip(clip_labels(candidates), utterances(candidates), strict=True):
            with suppress(UtteranceError):
                timed_words(utterance)
                found[label] = utterance
                break
    return found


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


def word_paths(distances: np.ndarray, paths: Mapping[str, np.ndarray], word: str) -> Figure:
    """Paths, as corners in frames, over one word's `(recording, voice)` distances."""
    figure, axes = plt.subplots(figsize=(WIDTH * 0.6, 3.4))
    mesh = axes.pcolormesh(distances.T, cmap="gray")
    figure.colorbar(mesh, label="Distance between MFCCs")
    for (label, path), colour in zip(paths.items(), PALETTE[1:], strict=False):
        axes.plot(*path.T, color=colour, linewidth=2, label=label)
    axes.set(title=f"“{word}”", xlabel="Frame of the recording", ylabel="Frame of the voice")
    axes.legend(loc="upper left", frameon=True)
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


def feature_histograms(neutral: np.ndarray, sets: Mapping[str, np.ndarray]) -> Figure:
    """One feature's counts in each of four sets, against those in the neutral corpus."""
    figure, grid = plt.subplots(2, 2, figsize=(WIDTH, 3.8), sharex=True, sharey=True)
    for axes, (label, own) in zip(grid.flat, sets.items(), strict=True):
        [j] = j_divergence(own[:, None], neutral[:, None])
        bins = 1 + np.arange(len(own))
        axes.bar(bins - 0.2, neutral, 0.4, color=GREY, label="neutral corpus")
        axes.bar(bins + 0.2, own, 0.4, color=BLUE, label="this set")
        axes.set_title(f"{label}\nJ = {j:.2f}", size="small")
    figure.supxlabel("Bin, from the lowest values to the highest", size="medium")
    figure.supylabel("Utterances", size="medium")
    grid[0, 0].legend()
    return figure


def by_method_and_group(
    estimates: pd.Series,
    label: str,
    line: float | None = None,
    composition: pd.Series | None = None,
) -> Figure:
    """Estimates by TTS method and by group; `composition` adds the third panel of Fig. 3."""
    figure, axes = plt.subplots(1, 2 if composition is None else 3, figsize=(WIDTH, 2.6))
    is_group = estimates.index.isin(GROUPS)
    draw_estimates(axes[0], estimates[~is_group].to_frame(), label, line)
    draw_estimates(axes[1], estimates[is_group].to_frame(), label, line)
    axes[0].set_title("(a) By TTS method")
    axes[1].set_title("(b) By group of features")
    if composition is not None:
        axes[2].barh(composition.index, composition, color=BLUE)
        axes[2].invert_yaxis()
        axes[2].set(title="(c) Those that pass", xlabel="Share from each group (%)")
    return figure


def top_ratios(top: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(WIDTH, 2.6))
    palette = dict(zip(GROUPS, PALETTE, strict=False))
    seaborn.barplot(top.reset_index(), x="rank", y="r3", hue="group", palette=palette, ax=axes)
    axes.set(xlabel="Rank of the feature")
    seaborn.move_legend(axes, "upper left", bbox_to_anchor=(1, 1), title=None)
    return figure


def _mark_words(axes: Axes, words: Sequence[str], spans: np.ndarray) -> None:
    for edge in np.unique(spans):
        axes.axvline(edge / FRAME_RATE, color=GREY, linewidth=0.4, alpha=0.6)
    for word, middle in zip(words, spans.mean(axis=1) / FRAME_RATE, strict=False):
        axes.text(middle, 1.01, word, transform=axes.get_xaxis_transform(), ha="center", size=7)
