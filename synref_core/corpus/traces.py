"""Continuous ratings: reading them, matching them to files, and their means over turns."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.corpus.audio import duration
from synref_core.corpus.tables import (
    SURPLUS,
    read_table,
    read_text,
    to_numbers,
    to_seconds,
    to_unit_scale,
)
from synref_core.errors import SynrefError, UtteranceError
from synref_core.settings import Lags, Traces

DIMENSIONS = ("arousal", "valence")
COLUMNS = ["rater", "stimulus", "dimension", "time", "value"]
FEELTRACE_NAME = re.compile(
    r"[RA](?P<rater>\d+)(?P<stimulus>[SR]\d+T(?P<target>[UO])C[A-Z]{2}2?)D(?P<code>\w+)\.txt", re.I
)
OVERSHOOT = 0.05  # how far past the end of the -1 to 1 scale a pointer may stray
MAX_TRACE_SECONDS = 86_400

FEELTRACE_CODES = {
    "a": "arousal",
    "v": "valence",
    "p": "power",
    "e": "expectation",
    "i": "intensity",
}
_SECONDS = {"s": 1.0, "ms": 0.001}
_ALIASES = {"file": "stimulus", "activation": "arousal", "annotator": "rater"}


def read_traces(
    path: str | Path, *, scale: tuple[float, float] = (-1, 1), time_unit: str = "s"
) -> pd.DataFrame:
    """Return `rater`, `stimulus`, `dimension`, `time` (s), `value` (-1 to 1) and any other columns.

    `path` is a FEELTRACE file named as in SEMAINE, a table, or a folder of such files. A table
    has `time` and either `dimension` and `value`, or `arousal` and `valence`. Without `rater` or
    `stimulus`, the file's name stands in. `scale` gives the ends of the file's scale.
    """
    path = Path(path)
    if time_unit not in _SECONDS or scale[0] == scale[1]:
        raise SynrefError("Traces need a time unit of `s` or `ms`, and a scale with two ends.")
    files = [path]
    if path.is_dir():
        files = [
            f for f in sorted(path.glob("[!.]*")) if f.suffix.lower() in (".csv", ".tsv", ".txt")
        ]
        if not files:
            raise SynrefError(f"{path} holds no .csv, .tsv or .txt file of traces.")
    traces = pd.concat([_read_file(file, scale, time_unit) for file in files])
    extra = [name for name in traces if name not in COLUMNS]
    return traces[COLUMNS + extra].sort_values(COLUMNS, ignore_index=True)


def traces_of(table: pd.DataFrame, source: Traces) -> pd.DataFrame:
    """Return a `Corpus.traces` for a manifest, matched by `file`, by name or by stem."""
    traces = read_traces(source.path, scale=source.scale, time_unit=source.time_unit)
    paths_called = defaultdict(set)
    for file, path in zip(table["file"], table["path"], strict=True):
        for name in (file, Path(path).name, Path(path).stem):
            paths_called[name].add(path)
    named = {name: paths_called[name] for name in traces["stimulus"].unique()}
    if unclear := [name for name, paths in named.items() if len(paths) > 1]:
        raise SynrefError(
            f"{source.path} rates {unclear[0]!r}, which could be any of several files. "
            "Name it as the manifest's `file` does."
        )
    paths = {name: min(paths) for name, paths in named.items() if paths}
    traces = traces.assign(path=traces["stimulus"].map(paths)).dropna(subset="path")
    if not traces["dimension"].isin(DIMENSIONS).any():
        raise SynrefError(
            f"{source.path} has no arousal or valence for any file of the manifest. "
            "Its `file` column, or else each trace file's name, must name the audio file."
        )
    for path, last in traces.groupby("path")["time"].max().items():
        with suppress(UtteranceError):  # screening reports those
            if last > 100 * duration(path):
                raise SynrefError(
                    f"{source.path} rates {path} up to {last:g} s, far past its end. "
                    "If its times are milliseconds, set `time_unit: ms`."
                )
    return traces[["path", "rater", "dimension", "time", "value"]].reset_index(drop=True)


def _read_file(path: Path, scale: tuple[float, float], time_unit: str) -> pd.DataFrame:
    name = FEELTRACE_NAME.fullmatch(path.name)
    cells = _feeltrace_cells(path, name) if name else _table_cells(path)
    rows, cells = cells.index, cells.reset_index(drop=True)
    time, bad_time = (to_seconds if time_unit == "s" else to_numbers)(cells["time"])
    value, bad_value = to_numbers(cells["value"])
    time, value = time * _SECONDS[time_unit], to_unit_scale(value, scale)
    for bad, column, problem in [
        (cells[SURPLUS] != "", SURPLUS, "stands under no header"),
        (bad_value, "value", "is not a number"),
        (bad_time | (time.isna() & value.notna()), "time", f"is not a time in {time_unit}"),
        (time.abs() > MAX_TRACE_SECONDS, "time", "is over a day; state the time unit"),
        (
            value.abs() > 1 + OVERSHOOT,
            "value",
            f"is outside the scale {scale[0]:.15g} to {scale[1]:.15g}; state the traces' scale",
        ),
        *((value.notna() & (cells[key] == ""), key, f"is no {key}") for key in COLUMNS[:3]),
    ]:
        if bad.any():
            first = bad.argmax()
            raise SynrefError(f"{path}, row {rows[first]}: {cells.at[first, column]!r} {problem}.")
    if value.isna().all():
        raise SynrefError(f"{path} holds no ratings.")
    traces = cells.drop(columns=SURPLUS).assign(time=time, value=value.clip(-1, 1))
    return traces.dropna(subset="value")


def _feeltrace_cells(path: Path, name: re.Match[str]) -> pd.DataFrame:
    lines = enumerate(read_text(path).splitlines(), 1)
    rows = {n: [*fields, "", ""][:3] for n, line in lines if (fields := line.split())}
    cells = pd.DataFrame(list(rows.values()), list(rows), ["time", "value", SURPLUS], dtype=str)
    return cells.assign(
        rater=f"R{name['rater']}",
        stimulus=name["stimulus"],
        dimension=FEELTRACE_CODES.get(name["code"].lower(), name["code"]),
    )


def _table_cells(path: Path) -> pd.DataFrame:
    cells = read_table(path, ["time"], _ALIASES)
    cells = cells.assign(**{key: path.stem for key in ("rater", "stimulus") if key not in cells})
    if {"dimension", "value"} <= set(cells):
        return cells.assign(dimension=cells["dimension"].str.casefold().replace(_ALIASES))
    wide = [name for name in DIMENSIONS if name in cells]
    if not wide:
        raise SynrefError(
            f"{path} needs `dimension` and `value` columns, or `arousal` or `valence`."
        )
    rest = cells.drop(columns=wide)
    return pd.concat(rest.assign(dimension=name, value=cells[name]) for name in wide)


Lag = float | Lags  # seconds by which raters are late


def turn_means(table: pd.DataFrame, traces: pd.DataFrame, lag: Lag) -> pd.DataFrame:
    """Return `arousal` and `valence` for each row of `table`, from a `Corpus.traces`.

    Raters are late by `lag` seconds (one number, or one per dimension), so the turn [s, e] takes
    each trace's mean over time in [s + lag, e + lag], and then the mean over raters. A trace
    counts for the part of that span which it covers. A turn that none covers is NaN.
    """
    means = pd.DataFrame(np.nan, table.index, DIMENSIONS)
    rows_of = table.groupby("path").indices
    edges = table[["start", "end"]].fillna({"start": 0, "end": np.inf}).to_numpy(float)
    for (path, dimension), rated in traces.groupby(["path", "dimension"], observed=True):
        if path in rows_of and dimension in DIMENSIONS:
            spans = edges[rows_of[path]] + (
                getattr(lag, dimension) if isinstance(lag, Lags) else lag
            )
            by_rater = pd.DataFrame(
                [_span_means(one, spans) for _, one in rated.groupby("rater", observed=True)]
            )
            means.iloc[rows_of[path], DIMENSIONS.index(dimension)] = by_rater.mean().to_numpy()
    return means


def _span_means(trace: pd.DataFrame, spans: np.ndarray) -> np.ndarray:
    """Average the line through the trace's points over each of `(n_spans, 2)`."""
    points = trace.groupby("time")["value"].mean()
    time, value = points.index.to_numpy(), points.to_numpy()
    means = np.full(len(spans), np.nan)
    for row, (start, end) in enumerate(spans.clip(time[0], time[-1])):
        if start < end:
            knots = np.r_[start, time[slice(*np.searchsorted(time, [start, end]))], end]
            means[row] = np.trapezoid(np.interp(knots, time, value), knots) / (end - start)
    return means
