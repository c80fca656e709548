import numpy as np
import opensmile
import pytest

from synref_core.corpus.audio import read_audio
from synref_core.corpus.utterance import utterances
from synref_core.whitening import smile
from synref_core.whitening.divergence import feature_groups


def test_functionals_of_unchanged_contours_are_stock_opensmiles(simulated):
    stock = opensmile.Smile(opensmile.FeatureSet.IS13)
    assert smile.functional_names() == stock.feature_names
    for utterance in utterances(simulated)[::7]:
        samples = utterance.audio()
        ours = smile.functionals(smile.contours(samples))
        np.testing.assert_allclose(ours, stock(samples, 16_000).ravel(), rtol=1e-5)


def test_stock_differs_only_in_how_many_last_frames_its_voicing_functionals_see(data):
    # Its pitch smoother holds frames back while it is undecided, here for one frame longer.
    samples = read_audio(next((data / "crema-d").rglob("1001_MTI_SAD_XX.*")))
    theirs = opensmile.Smile(opensmile.FeatureSet.IS13)(samples, 16_000).ravel()
    contours, groups = smile.contours(samples), feature_groups(smile.functional_names())
    voicing = np.isin(groups, ["F0", "voice quality"])
    ours = np.where(voicing, smile.functionals(contours[:-1]), smile.functionals(contours))
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


def test_contours_are_stock_opensmiles(simulated):
    stock = opensmile.Smile(opensmile.FeatureSet.IS13, opensmile.FeatureLevel.LowLevelDescriptors)
    samples = utterances(simulated)[0].audio()
    theirs = stock(samples, 16_000)[0].T
    assert smile.descriptor_names() == stock.feature_names
    np.testing.assert_array_equal(smile.contours(samples)[: len(theirs)], theirs)


def test_full_scale_does_not_wrap_round():
    square = np.sign(np.sin(np.arange(8000) * 0.05)).astype(np.float32)
    zero_crossings = smile.contours(square)[:, smile.descriptor_names().index("pcm_zcr_sma")]
    assert zero_crossings.mean() == pytest.approx(0.05 / np.pi, rel=0.1)


def test_a_log_rate_of_zero_counts_as_a_value():
    values = smile.rate_functionals(np.repeat([0.0, 1.0], 200))
    features = dict(zip(smile.rate_functional_names(), values, strict=True))
    assert len(features) == 78
    assert features["logRate_amean"] == pytest.approx(0.5, abs=0.01)
    assert features["logRate_stddev"] == pytest.approx(0.5, abs=0.01)


def test_flat_contours_give_finite_features():
    assert np.isfinite(smile.functionals(np.zeros((smile.MIN_FRAMES, 65)))).all()
