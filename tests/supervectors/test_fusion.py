import numpy as np
import pytest
import soundfile

from synref_core.corpus.utterance import Utterance
from synref_core.errors import SynrefError
from synref_core.settings import Prosody
from synref_core.supervectors.fusion import (
    Choice,
    FrontEnd,
    ProsodicFusion,
    choose,
    describe,
    middle_choice,
)

QUICK = Prosody(energy_ranges=(30,), mixtures=(2, 4), relevances=(4,), svm_cs=(0.1, 1))


def simulated(classes, speakers, seed):
    """Clips whose class sets their pitch."""
    rng, labels = np.random.default_rng(seed), np.arange(10 * classes * speakers) % classes
    clips = [rng.normal([-20, 5 + 0.2 * k, 0, 0], [3, 0.1, 1, 0.02], (30, 4)) for k in labels]
    return clips, np.array(list("abcd"), object)[labels], np.arange(len(labels)) // (10 * classes)


def test_describe_reads_telephone_speech(tmp_path):
    soundfile.write(
        tmp_path / "a.wav", 0.3 * np.sin(2 * np.pi * 150 / 8000 * np.arange(4000)), 8000
    )
    streams = describe(Utterance("a", str(tmp_path / "a.wav")))
    assert np.exp(streams[:, 1]) == pytest.approx(150, abs=1)


@pytest.mark.parametrize(("classes", "speakers", "scaled"), [(2, 1, 0), (2, 4, 1), (4, 2, 0)])
def test_a_stored_model_names_the_class_of_new_clips(classes, speakers, scaled, tmp_path):
    settings = QUICK.model_copy(update={"ubm_scaling": bool(scaled)})
    model = ProsodicFusion(settings).fit(*simulated(classes, speakers, 0))
    np.savez(tmp_path / "model.npz", allow_pickle=False, **model.to_arrays())
    stored = ProsodicFusion.from_arrays(dict(np.load(tmp_path / "model.npz")))
    clips, labels, _ = simulated(classes, 2, 1)
    scores = stored.decision_function(clips)
    assert np.array_equal(scores, model.decision_function(clips))
    assert scores.shape == (len(clips), classes)
    assert len(np.unique(scores[:, 0].round(6))) == len(clips)  # graded, even with two classes
    assert np.mean(stored.predict(clips) == labels) > 0.85


def test_one_class_is_refused():
    with pytest.raises(SynrefError, match="two classes"):
        ProsodicFusion().fit(*simulated(1, 3, 0))


def test_the_search_follows_the_error_and_stays_put_without_one():
    clips, settings = simulated(2, 1, 0)[0], Prosody(mixtures=(1, 2, 4))
    front_end = FrontEnd(clips, np.ones(len(clips), bool), settings)
    chosen = choose(front_end, lambda svm: svm.features.shape[1] + 1 / svm.c)
    assert chosen == Choice(30, 10, 1, 4, 10)
    assert choose(front_end, lambda svm: np.nan) == middle_choice(settings)
