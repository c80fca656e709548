import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import synref_core as synref
from synref_core.paths import PROJECT

MANIFEST = PROJECT / "tests/systems/format-1/manifest.csv"


def test_the_transformer_keeps_the_order_given_and_agrees_with_the_table():
    options = {"blocks": ["rate", "baseline"], "voices": ["espeak:Male1"], "warp": "frames"}
    table = synref.read_manifest(MANIFEST).table.iloc[[1, 0, 1]]
    made = clone(synref.Features(**options)).set_output(transform="pandas").fit_transform(table)
    expected = synref.extract_features(MANIFEST, **options).loc[[1, 0, 1], made.columns]
    assert made.shape == (3, 78 + 6373) and made.equals(expected)


def test_files_become_supervectors():
    files = sorted(MANIFEST.parent.glob("*.flac"))
    made = make_pipeline(synref.ProsodyFrames(), synref.Supervector(2)).fit_transform(files)
    assert made.shape == (2, 2 * 4) and np.isfinite(made).all()


def test_a_transformer_never_drops_a_row():
    with pytest.raises(synref.SynrefError, match=r"gone\.wav: cannot open"):
        synref.Features("baseline").transform([*MANIFEST.parent.glob("*.flac"), "gone.wav"])
