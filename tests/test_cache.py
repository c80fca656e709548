import shutil

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from synref_core import cache
from synref_core.corpus.utterance import Utterance
from synref_core.fingerprint import digest

VALUES = np.arange(50.0)


def test_nothing_is_computed_twice():
    def compute():
        return np.random.default_rng().random(3)

    first = cache.cached_array("test", "once", compute)
    np.testing.assert_array_equal(cache.cached_array("test", "once", compute), first)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_entry_is_computed_again(place, truncate):
    def compute():
        return {"values": VALUES, "more": VALUES}

    path = cache.entry("test", "damaged", compute)
    cache.store(path, {"values": VALUES, "more": VALUES})
    content = bytearray(path.read_bytes())
    content[int(place * len(content))] ^= 0xFF
    path.write_bytes(content[: int(place * len(content))] if truncate else content)
    found = cache.cached("test", "damaged", compute)
    np.testing.assert_equal(found, {"values": VALUES, "more": VALUES})


def test_keys_see_the_whole_of_large_values():
    column = pd.Series([f"speaker {n}" for n in range(5000)])
    for wrap in (pd.Series, np.array, list):
        assert digest(wrap(column)) != digest(wrap(column.replace("speaker 2500", "x")))


def test_audio_is_keyed_by_content_and_not_by_name(simulated, tmp_path):
    copy = shutil.copy(simulated["path"][0], tmp_path / "copy.flac")
    key = Utterance("a", simulated["path"][0]).audio_key()
    assert Utterance("b", copy).audio_key() == key
    shutil.copy(simulated["path"][1], copy)
    assert Utterance("b", copy).audio_key() != key
