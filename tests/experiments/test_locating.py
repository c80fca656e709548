import numpy as np
import pytest

from synref_core.corpus.audio import write_audio
from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import Utterance, Word, make_table
from synref_core.errors import SynrefError
from synref_core.experiments.locating import first_place, locate, locate_planted
from synref_core.experiments.splices import CONTROL, EMOTIONAL, Splice, plan_splices
from synref_core.settings import CremaD, References, Simulated
from synref_core.simulation.speech import simulate_corpus

REFERENCES = References(voices=("flite:slt", "flite:kal16"))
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


def test_a_corpus_without_pairs_is_refused():
    with pytest.raises(SynrefError, match="both a neutral and an emotional take"):
        locate(TAKES[TAKES["emotion"] != "neutral"], REFERENCES, seed=0)


def test_ties_share_first_place():
    assert [first_place(np.array([2.0, 1, 2]), word) for word in range(3)] == [0.5, 0, 0.5]


def test_planted_words_are_found():
    table = simulate_corpus(Simulated(name="simulated", speakers=3, utterances_per_speaker=8), 0)
    found = locate_planted(table.table, REFERENCES)["planted word"]
    assert found["contrast"].value > 2 * found["chance"].value


def test_angry_words_are_found_in_real_speech(data):
    table = load_corpus(CremaD(name="crema-d", actors=2), data).table
    table = table[table["emotion"].isin(["neutral", "anger"])]
    found = locate(table, REFERENCES, seed=0, count=10)
    assert found.columns.tolist() == [EMOTIONAL, CONTROL]
    assert found.loc["contrast", EMOTIONAL].value > 2 * found.loc["chance", EMOTIONAL].value
