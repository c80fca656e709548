import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core import cache
from synref_core.corpus.utterance import Utterance

VALUES = np.arange(50.0)


def test_nothing_is_computed_twice():
    cache.cached_array("test", "once", lambda: VALUES)
    again = cache.cached_array("test", "once", lambda: pytest.fail("computed twice"))
    np.testing.assert_array_equal(again, VALUES)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_entry_is_computed_again(place, truncate):
    path = cache.entry("test", "damaged")
    cache.store(path, {"values": VALUES, "more": VALUES})
    content = bytearray(path.read_bytes())
    content[int(place * len(content))] ^= 0xFF
    path.write_bytes(content[: int(place * len(content))] if truncate else content)
    found = cache.cached("test", "damaged", lambda: {"values": VALUES, "more": VALUES})
    np.testing.assert_equal(found, {"values": VALUES, "more": VALUES})


def test_keys_see_the_whole_of_large_values():
    column = pd.Series([f"speaker {n}" for n in range(5000)])
    for wrap in (pd.Series, np.array, list):
        assert cache.digest(wrap(column)) != cache.digest(wrap(column.replace("speaker 2500", "x")))


def test_audio_is_keyed_by_content_and_not_by_name(simulated, tmp_path):
    copy = shutil.copy(simulated["path"][0], tmp_path / "copy.flac")
    key = Utterance("a", simulated["path"][0]).audio_key()
    assert Utterance("b", copy).audio_key() == key
    shutil.copy(simulated["path"][1], copy)
    assert Utterance("b", copy).audio_key() != key
