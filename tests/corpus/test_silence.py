from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from synref_core.corpus.silence import sounding, to_cut_clock, to_file_clock
from synref_core.corpus.utterance import Utterance, Word
from synref_core.errors import UtteranceError
from synref_core.references.family import timed_words


def saved(folder, name, samples, rate=16_000, **fields):
    soundfile.write(folder / f"{name}.wav", samples, rate)
    return Utterance(name, str(folder / f"{name}.wav"), **fields)


@given(st.integers(0, 9000), st.integers(0, 9000), st.sampled_from([0, 0.01, 0.4]), st.booleans())
def test_padding_and_dropouts_are_cut_to_the_sample(before, after, gap, dithered):
    random = np.random.default_rng(before)
    sound = random.uniform(0.01, 0.5, 8000) * random.choice([-1, 1], 8000)

    def silence(n):
        return random.integers(-1, 2, int(n)) * dithered / 32768

    parts = [silence(before), sound[:3000], silence(gap * 16_000), sound[3000:], silence(after)]
    samples = np.concatenate(parts)
    kept = np.concatenate([samples[first:end] for first, end in sounding(samples, 16_000)])
    np.testing.assert_array_equal(kept, sound)


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_a_padded_file_gives_the_same_samples(tmp_path, rate):
    sound = np.append(np.random.default_rng(0).uniform(-0.5, 0.5, rate), np.zeros(7))
    bare, padded = (saved(tmp_path, str(n), np.pad(sound, n), rate) for n in (0, 801))
    np.testing.assert_array_equal(bare.audio(), padded.audio())
    assert len(replace(padded, keep_silence=True).audio()) > len(padded.audio())


def test_a_click_in_silence_is_too_short(tmp_path):
    with pytest.raises(UtteranceError, match="not digital silence"):
        saved(tmp_path, "click", np.pad([0.5, -0.5], 16_000)).audio()


def test_the_two_clocks():
    # File: silence 0-1, sound 1-2, silence 2-5, sound 5-7. The cut lies at 1.0 of what is left.
    kept = np.array([[1.0, 2], [5, 7]])
    in_file, in_cut = np.array([[1.2, 2], [5, 6.5]]), np.array([[0.2, 1], [1, 2.5]])
    np.testing.assert_allclose(to_cut_clock(in_file, kept), in_cut)
    np.testing.assert_allclose(to_file_clock(in_cut, kept), in_file)
    np.testing.assert_allclose(to_file_clock(np.array([[0.2, 1.02], [1.02, 2]]), kept)[0], [1.2, 2])


def test_word_times_follow_the_silence(data, tmp_path):
    sound = soundfile.read(next(data.glob("crema-d/AudioWAV/1001_DFA_ANG_XX.*")))[0]
    bare = saved(tmp_path, "bare", sound, text="Don't forget a jacket", keep_silence=True)
    padded = replace(bare, path=saved(tmp_path, "padded", np.pad(sound, 8000)).path)
    late = tuple(Word(text, start + 0.5, end + 0.5) for text, start, end in timed_words(bare))

    def times(words):
        return [word[1:] for word in words]

    np.testing.assert_allclose(times(timed_words(padded)), times(late))
    supplied = replace(padded, words=late, keep_silence=False)
    cut = replace(bare, keep_silence=False)
    np.testing.assert_allclose(times(timed_words(supplied)), times(timed_words(cut)), atol=1e-9)


def test_one_channel_is_read_alone(tmp_path):
    both = np.random.default_rng(0).uniform(-0.5, 0.5, (8000, 2))
    right = saved(tmp_path, "stereo", both, channel=2)
    np.testing.assert_array_equal(right.audio(), saved(tmp_path, "mono", both[:, 1]).audio())
    with pytest.raises(UtteranceError, match="no channel 3: the file has 2"):
        replace(right, channel=3).audio()
