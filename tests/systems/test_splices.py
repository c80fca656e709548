import numpy as np
import pytest

from synref_core.corpus.audio import write_audio
from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import Utterance, Word, make_table
from synref_core.settings import CremaD
from synref_core.systems.contrast.deviation import Neutral
from synref_core.systems.splices import CONTROL, EMOTIONAL, Splice, measure_splice, plan_splices

TAKES = make_table(
    {"id": f"{speaker} {emotion} {text}", "path": "", "text": text, "sentence": text}
    | {"speaker": speaker, "emotion": emotion}
    for speaker in "ab"
    for emotion in ("neutral", "sad", "angry")
    for text in ("the dog ran", "feed the cat")
)


def test_a_splice_puts_the_donors_word_in_the_hosts_place(tmp_path):
    def take(name, level, middle):
        write_audio(tmp_path / name, np.tile([level, -level], 8000))
        words = Word("a", 0.1, 0.3), Word("b", 0.3, middle), Word("c", middle, 0.9)
        return Utterance(name, str(tmp_path / name), words=words)

    host, donor = take("host.wav", 0.125, 0.5), take("donor.wav", 0.5, 0.7)
    level = np.abs(Splice(host, 1, donor, 1).audio()[160:-160])
    assert len(level) == 1.2 * 16000
    assert np.flatnonzero(level > 0.3125)[[0, -1]] / 16000 == pytest.approx([0.3, 0.7], abs=1e-3)
    assert Splice(host, 1, host, 1).audio()[160:-160] == pytest.approx(host.audio(), abs=1e-6)


def test_splices_keep_the_speaker_and_the_word_whatever_the_order_of_rows():
    plan = plan_splices(TAKES, 100, seed=0)
    assert plan["kind"].value_counts().to_dict() == {EMOTIONAL: 8, CONTROL: 4}
    for kind, speaker, _, splice in plan.itertuples(index=False):
        host, donor = splice.host, splice.donor
        assert host.id.startswith(f"{speaker} neutral") and donor.id.startswith(speaker)
        assert host != donor and ("neutral" in donor.id) == (kind == CONTROL)
        assert host.text.split()[splice.word] == donor.text.split()[splice.donor_word]
    assert plan.equals(plan_splices(TAKES[::-1], 100, seed=0))


@pytest.mark.parametrize(
    "table", [TAKES[TAKES["emotion"] != "neutral"], TAKES.assign(sentence="no"), TAKES[:0]]
)
def test_there_is_nothing_to_splice_without_neutral_takes_of_two_words(table):
    assert plan_splices(table, 100, seed=0).empty


def test_a_splice_that_cannot_be_aligned_has_no_measures(tmp_path, installed):
    write_audio(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 16000))
    words = Word("remember", 0.1, 0.5), Word("tomorrow", 0.5, 0.9)
    noise = Utterance("noise", str(tmp_path / "noise.wav"), words=words)
    assert measure_splice(Splice(noise, 0, noise, 1), installed("flite:slt")) is None


def test_angry_words_are_found_in_real_speech(data, installed):
    table = load_corpus(CremaD(name="crema-d", actors=2), data).table
    plan = plan_splices(table[table["emotion"].isin(["neutral", "anger"])], 10, seed=0)
    voices, model = installed("flite:slt,flite:kal16"), Neutral.shipped().model
    found = [
        model.deviations(measure_splice(splice, voices)).argmax() == splice.word
        for splice in plan["splice"][plan["kind"] == EMOTIONAL]
    ]
    assert np.mean(found) >= 0.5  # the sentences have five to seven words
