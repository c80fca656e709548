import re

import numpy as np
import pytest
import soundfile
import soxr

from synref_core.corpus import copies, inputs
from synref_core.corpus.copies import is_spare_copy
from synref_core.corpus.crema_d import read_crema_d
from synref_core.corpus.load import load_corpus
from synref_core.corpus.manifest import read_manifest
from synref_core.corpus.screening import screen
from synref_core.corpus.utterance import Corpus
from synref_core.settings import Manifest
from synref_core.systems.tasks import predict, train

RATE = 16_000


def take(seed, seconds=3):
    """Syllables of 0.2 s, each with its own gliding pitch and two formants."""
    rng, time = np.random.default_rng(seed), np.arange(RATE // 5) / RATE
    harmonics, syllables = np.arange(1, 25)[:, None], []
    for _ in range(round(5 * seconds)):
        pitch, glide = rng.uniform(100, 220), rng.uniform(-100, 100)
        formants = rng.uniform([300, 1000], [900, 2800])
        gains = (1 / (1 + ((harmonics * pitch - formants) / 150) ** 2)).sum(axis=1)
        waves = np.sin(2 * np.pi * harmonics * (pitch + glide * time) * time)
        syllables.append(gains @ waves * np.hanning(len(time)) / 10)
    return np.concatenate(syllables) + rng.normal(0, 1e-3, len(time) * len(syllables))


@pytest.fixture
def save(tmp_path):
    def save(name, samples, rate=RATE):
        soundfile.write(tmp_path / name, soxr.resample(samples, RATE, rate), rate)

    save("a.wav", take(0))
    return save


@pytest.fixture
def read(tmp_path):
    def read(*rows, header="file,speaker"):
        (tmp_path / "list.csv").write_text("\n".join([header, *rows]))
        return read_manifest(tmp_path / "list.csv")

    return read


@pytest.mark.parametrize(
    ("name", "rate", "change"),
    [
        ("b.ogg", RATE, lambda x: 0.9 * x[160:]),
        ("b.mp3", 44_100, lambda x: x[37:-5000]),
        ("b.wav", 8000, lambda x: x / -10),
        ("b.wav", RATE, lambda x: np.pad(x, 12_345)),
        ("b.wav", RATE, lambda x: np.r_[take(1, 2), x, take(2, 2)]),
        ("b.wav", RATE, lambda x: np.r_[x[24_001:], take(1, 1.6)]),
        ("b.wav", RATE, lambda x: np.r_[x[:16_000], x[17_111:32_000], x[34_000:]]),
    ],
    ids=["ogg", "mp3", "8 kHz", "padded", "inside another", "overlapping", "pauses cut"],
)
def test_a_near_copy_stays_with_one_speaker(save, read, name, rate, change):
    save(name, change(take(0)), rate)
    save("c.wav", take(3))
    corpus = read("a.wav,x", f"{name},y", "c.wav,z")
    assert list(corpus.table["id"]) == ["a.wav", "c.wav"]
    assert re.search("a.wav.*, which is kept$", corpus.excluded["reason"].item())
    inputs.require_enough(corpus, 0)


def test_one_speakers_windows_are_all_kept_and_anothers_go(save, read):
    starts = np.arange(40) / 40  # more than are read from a hash's list
    rows = [f"a.wav,x,{start},{start + 2}" for start in starts]
    rows += [f"a.wav,y,{start + 0.01},{start + 2}" for start in starts[1:]]
    assert list(read(*rows, header="file,speaker,start,end").table["speaker"]) == ["x"] * 40


def test_one_take_under_many_names(save, read):
    rows = [f"a.wav,s{number},{number / 100}" for number in range(40)]
    corpus = read(*rows, header="file,speaker,start")
    assert len(corpus.table) == 1
    assert all(map(is_spare_copy, corpus.excluded["reason"]))


def test_a_heap_of_copies_gives_way_in_any_order_of_rows(save, read):
    rows = []
    for seed, speaker in enumerate("xyz"):
        save(f"{speaker}.wav", take(seed))
        save(f"{speaker}.ogg", take(seed)[99:])
        rows += [f"{speaker}.wav,{speaker}", f"{speaker}.ogg,augmented"]
    for order in (rows, rows[::-1]):
        assert list(read(*order).table["speaker"]) == ["x", "y", "z"]


def test_turns_that_touch_or_briefly_overlap_are_not_copies(save, read):
    save("talk.wav", take(1, 12))
    turns = ["x,0,3", "y,3,6", "x,5.4,9", "y,7,7.6", "y,8.7,12"]
    corpus = read(*(f"talk.wav,{turn}" for turn in turns), header="file,speaker,start,end")
    assert corpus.excluded.empty


@pytest.mark.parametrize("bleed", [0, 0.1])
def test_two_talkers_on_two_channels_are_not_copies(save, read, bleed):
    x, y = np.r_[take(1), take(2) / 1e3], np.r_[take(3) / 1e3, take(4)]
    save("talk.wav", np.c_[x + bleed * y, y + bleed / 10 * x])
    assert read("talk.wav,x,1", "talk.wav,y,2", header="file,speaker,channel").excluded.empty


def test_real_takes_of_one_sentence_are_not_copies(data):
    table = read_crema_d(data / "crema-d", actors=2).table
    table = table[table["id"].str.contains("IEO")]
    assert screen(Corpus(table.assign(speaker=table["id"]))).excluded.empty


def test_candidates_grow_no_faster_than_clips():
    marks = [copies.landmarks(take(0, 1))] * 300
    assert len(copies._candidates(np.arange(300), marks)) <= 16 * 300


def test_exact_copies_lose_only_the_labels_on_which_they_disagree(save, read):
    rows = ["a.wav,x,sad,ann,,", "a.wav,x,sad,bob,f,hello", "a.wav,y,sad,cy,,"]
    header = "file,speaker,emotion,rater,sex,text"
    for order in (rows, rows[::-1]):
        corpus = read(*order, header=header)
        kept = corpus.table[header.split(",")].to_numpy().tolist()
        assert kept == [["a.wav", "x", "sad", "", "female", "hello"]]
        assert all("rater differs" in reason for reason in corpus.excluded["reason"])
        inputs.require_enough(corpus, 0)


def test_a_study_loses_exact_copies_that_disagree_on_the_emotion(save, read, tmp_path):
    save("b.wav", take(1))
    read("a.wav,x,sad", "a.wav,x,happy", "b.wav,x,sad", "b.wav,x,", header="file,speaker,emotion")
    corpus = load_corpus(Manifest(name="manifest", path=tmp_path / "list.csv"), tmp_path)
    assert corpus.table[["id", "emotion"]].to_numpy().tolist() == [["b.wav", "sad"]]
    assert list(map(is_spare_copy, corpus.excluded["reason"])) == [False, False, True]


def test_predict_answers_each_repeated_row_and_refuses_noise(save, read, tmp_path):
    for seed in range(8):
        save(f"{seed}.wav", take(seed, 1))
    save("noise.wav", np.random.default_rng(0).normal(0, 0.05, RATE))
    header = "file,speaker,emotion"
    rows = [f"{seed}.wav,s{seed // 2},{'ab'[seed % 2]}" for seed in range(8)]
    model = train(read(*rows, header=header), "emotion", "baseline")
    corpus = read("0.wav,x,a", "noise.wav,x,a", "0.wav,y,b", "0.wav,x,a", header=header)
    files = [tmp_path / name for name in ("0.wav", "noise.wav", "0.wav", "0.wav")]
    for source in (corpus, tmp_path / "list.csv", inputs.recordings(files)):
        made = predict(model, source)
        assert list(made["problem"][:3]) == [""] * 3
        assert made["score:a"][:3].nunique() == 1
        assert "no speech" in made["problem"][3:].item()
    assert "no speech" in predict(model, inputs.recordings(files[1]))["problem"].item()
