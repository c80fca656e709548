import numpy as np
import pytest

from synref_core.errors import SynrefError
from synref_core.perception.model_listener import ModelListener


def noisy_speech(seed, n=600):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 0.3, (n, 2))
    return np.repeat(scores, 15, axis=1) + rng.normal(0, 1.5, (n, 30)), scores


@pytest.fixture(scope="module")
def listener():
    return ModelListener().fit(*noisy_speech(0), np.arange(600) % 6)


def test_the_stretch_undoes_shrinkage_on_new_speech(listener):
    features, scores = noisy_speech(1)
    assert (listener.predict(features, stretched=False).std() < 0.22).all()
    rated = listener.predict(features)
    np.testing.assert_allclose(rated.std(), 0.3, atol=0.03)
    assert np.corrcoef(rated["valence"], scores[:, 1])[0, 1] > 0.5


def test_one_wild_feature_is_counted_and_cannot_carry_a_rating_off(listener):
    features = np.zeros((1, 30))
    features[0, 0] = 1e9
    assert listener.unfamiliar(features) == pytest.approx([100 / 30])
    assert abs(listener.predict(features)["arousal"][0]) < 0.6


def test_scores_that_never_vary_are_refused():
    with pytest.raises(SynrefError, match="learnt nothing"):
        ModelListener().fit(noisy_speech(0)[0], np.zeros((600, 2)), np.arange(600) % 6)
