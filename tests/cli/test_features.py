import pandas as pd
import pytest

from synref_core.paths import PROJECT

SIMULATED = PROJECT / "tests/systems/format-1/manifest.csv"


def test_the_baseline_needs_no_text_and_measures_the_right_file(synref, hums, manifest, no_whisper):
    for rows in (hums[:2], hums[::-1]):  # the second run replaces the first's file
        assert (
            synref("features", manifest(rows), "--blocks=baseline", "--out=a/f", "--jobs=1")[0] == 0
        )
    table = pd.read_parquet("a/f")
    assert table.shape == (24, 3 + 6373)
    assert sorted(table["file"] + "," + table["speaker"] + "," + table["pitch"]) == sorted(hums)
    hertz = table["pitch"].map({"low": 110, "high": 240})
    assert list(table["baseline:F0final_sma_quartile2"]) == pytest.approx(list(hertz), rel=0.08)


def test_the_default_is_the_full_system(synref):
    assert synref("features", SIMULATED, "--voices=espeak:Male1", "--out=f", "--jobs=1")[0] == 0
    table = pd.read_parquet("f")
    assert list(table)[:5] == ["file", "speaker", "emotion", "text", "recognised"]
    blocks = table.columns[5:].str.split(":").str[0].value_counts().to_dict()
    assert blocks == {"whitening": 6373, "rate": 78, "baseline": 6373}
    assert table.notna().all(axis=None) and not table["recognised"].any()


def test_segments_keep_their_times(synref, hums, manifest):
    path = manifest([f"{hums[0]},0,0.25", f"{hums[0]},0.25,0.5"], "file,speaker,pitch,start,end")
    synref("features", path, "--blocks=baseline", "--out=f", "--jobs=1")
    assert pd.read_parquet("f")[["start", "end"]].to_numpy().tolist() == [[0, 0.25], [0.25, 0.5]]


def test_unknown_blocks_are_refused(synref):
    assert "Choose blocks from" in synref("features", SIMULATED, "--blocks=mfcc", "--out=f").err
