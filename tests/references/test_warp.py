import librosa
import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from synref_core.corpus.utterance import Word, utterances
from synref_core.references.aligner import word_times
from synref_core.references.family import align_family, build_family
from synref_core.references.speech import speak
from synref_core.references.warp import find_warp, relative_rate, speech_mfccs, word_spans

WORDS = ("everybody", "remembers", "yesterday")


def test_a_known_warp_is_recovered_inside_words(installed):
    speech = speak(*installed("flite:rms"), WORDS)
    sound = parselmouth.Sound(speech.audio, 16_000)
    times = np.arange(0, sound.duration, 0.005)
    factors = 1.2 + 0.6 * np.sin(2 * np.pi * times / 0.5)
    tier = call("Create DurationTier", "known", 0, sound.duration)
    for time, factor in zip(times, factors, strict=True):
        call(tier, "Add point", time, factor)
    manipulation = call(sound, "To Manipulation", 0.01, 75, 600)
    call([manipulation, tier], "Replace duration tier")
    stretched = call(manipulation, "Get resynthesis (overlap-add)").values[0].astype(np.float32)
    lands_at = np.append(0, np.cumsum(factors)[:-1]) * 0.005
    spans = np.interp(speech.spans / 100, times, lands_at)
    words = tuple(Word(word, *span) for word, span in zip(WORDS, spans, strict=True))

    found = align_family(stretched, words, [speech]).warps[0, :, 0] / 100
    frames = np.flatnonzero(np.isfinite(found))
    truth = np.interp(frames / 100, lands_at, times)
    anchors_alone = np.interp(frames / 100, spans.ravel(), speech.spans.ravel() / 100)
    assert np.abs(found[frames] - truth).mean() < 0.008 < np.abs(anchors_alone - truth).mean() / 2


@given(st.lists(st.tuples(*[st.integers(0, 5), st.integers(1, 30)] * 2), min_size=1, max_size=5))
def test_any_warp_keeps_its_anchors_its_order_and_its_slopes(words):
    lengths = np.array(words)
    target, source = (np.cumsum(lengths[:, i : i + 2]).reshape(-1, 2) for i in (0, 2))
    random = np.random.default_rng(0)
    features = [random.normal(size=(spans[-1, 1], 3)) for spans in (target, source)]
    warp = find_warp(features[0], target, features[1], source)
    assert np.isfinite(warp[:, 0]).sum() == lengths[:, 1].sum()
    for (first, end), anchors, (_, n, _, m) in zip(target, source, words, strict=True):
        word = warp[first:end]
        np.testing.assert_allclose([word[0, 0], word[-1, 1]], anchors)
        np.testing.assert_allclose(word[1:, 0], word[:-1, 1])
        if 1 / 3 <= m / n <= 3:
            assert (np.abs(np.log(np.diff(word))) <= np.log(3) + 1e-9).all()
        else:
            np.testing.assert_allclose(np.diff(word), m / n)


def test_word_spans_are_never_empty_or_out_of_order():
    assert word_spans([[0.1, 0.1], [0.1, 0.3], [0.25, 0.4]]).tolist() == [
        [10, 11],
        [11, 30],
        [30, 40],
    ]


def test_rate_is_the_mean_log_ratio_and_bridges_pauses():
    frames = np.arange(100.0)[:, None] + [0, 1]
    warps = np.stack([2 * frames, 8 * frames])  # the voices take 2 and 8 times as long
    warps[:, :5] = warps[:, 40:60] = np.nan
    rate = relative_rate(warps)
    assert np.isnan(rate[:5]).all()
    np.testing.assert_allclose(rate[5:], np.log(4))


def test_a_jagged_path_at_the_same_pace_has_a_rate_of_zero():
    edges = np.append(0, np.cumsum(np.tile([3, 1 / 3, 1 / 3, 1 / 3], 50)))
    rate = relative_rate(np.column_stack([edges[:-1], edges[1:]])[None])
    np.testing.assert_allclose(rate[25:-25], 0, atol=0.02)


@pytest.mark.parametrize("stretch", [0.4, 6])
def test_overlap_add_fills_each_word_at_unchanged_pitch(installed, stretch):
    speech = speak(*installed("flite:rms"), WORDS)
    spans = speech.spans / 100 * stretch + [[0], [0.5], [0.5]]  # a pause after the first word
    noise = np.random.default_rng(0).normal(0, 0.01, round(16_000 * (spans[-1, 1] + 0.2)))
    words = tuple(Word(word, *span) for word, span in zip(WORDS, spans, strict=True))
    audio = align_family(noise.astype(np.float32), words, [speech]).aligned_audio(0)

    def level(start, end):
        return audio[round(16_000 * start) : round(16_000 * end)].std()

    def pitch(samples):
        return call(
            parselmouth.Sound(samples, 16_000).to_pitch(), "Get quantile", 0, 0, 0.5, "Hertz"
        )

    assert len(audio) == len(noise)
    assert min(level(*span) for span in spans) > 0.01
    assert 0 < level(spans[0, 1] + 0.01, spans[1, 0] - 0.01) < 0.001
    assert pitch(audio) == pytest.approx(pitch(speech.audio), rel=0.08)


def test_warped_references_aligned_afresh_keep_time_with_real_speech(librispeech, installed):
    errors = []
    for utterance in utterances(librispeech)[::110]:
        family = build_family(utterance, installed("full"))
        target = [word[1:] for word in family.words]
        errors.append(
            [
                np.abs(word_times(family.aligned_audio(i), speech.words) - target).ravel()
                for i, speech in enumerate(family.speech)
            ]
        )
    assert np.median(np.hstack(errors), axis=1).max() <= 0.0201


def test_the_mfccs_are_librosas_standardised_over_the_words(simulated):
    samples = utterances(simulated)[0].audio()
    ours = speech_mfccs(samples, np.array([[20, 60], [70, 90]]))
    window = np.hamming(400)
    # Padding centres each of librosa's 512-sample frames on its own 10 ms.
    power = librosa.feature.melspectrogram(
        y=np.pad(samples, 176),
        sr=16_000,
        n_mels=26,
        n_fft=512,
        hop_length=160,
        win_length=400,
        window=window,
        center=False,
    )
    theirs = librosa.feature.mfcc(S=librosa.power_to_db(power, top_db=60), n_mfcc=13).T
    spoken = theirs[np.r_[20:60, 70:90]]
    np.testing.assert_allclose(ours, (theirs - spoken.mean(0)) / spoken.std(0), atol=2e-3)
