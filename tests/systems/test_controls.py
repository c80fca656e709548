from dataclasses import replace

import numpy as np
import pytest

from synref_core.corpus.audio import SAMPLE_RATE, write_audio
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.errors import SynrefError
from synref_core.references.family import build_family, timed_words
from synref_core.systems.controls import (
    Control,
    Recorded,
    control_blocks,
    control_contrast,
    forced_words,
)
from synref_core.systems.enhanced import without_references
from synref_core.systems.named import Setup, enhanced_blocks
from synref_core.whitening.smile import LOUDNESS

VOICES = "flite:slt,flite:kal16"


@pytest.mark.parametrize(
    ("names", "warp"), [(VOICES, "frames"), ("flite:kal16", "frames"), (VOICES, "waveform")]
)
def test_a_control_that_is_an_ordinary_family_gives_its_blocks(simulated, installed, names, warp):
    controls = {"same": lambda row: Control(installed(names), row.sentence, warp)}
    [(name, found)] = control_blocks(simulated[:2], installed(VOICES), controls)
    usual = enhanced_blocks(simulated[:2], Setup(voices=names, warp=warp))
    assert name == "same" and set(found) == set(usual) - set(without_references(usual))
    for block, values in found.items():
        np.testing.assert_array_equal(values, usual[block])


def test_worse_references_follow_the_recording_less(simulated, installed):
    table, voices = simulated[:4], installed(VOICES)
    takes = {take.id: Recorded(take.id, take) for take in utterances(table)}
    controls = {
        "itself": lambda row: Control((takes[row.id],), row.sentence),
        "right": lambda row: Control(voices, row.sentence),
        "wrong": lambda row: Control(voices, "nobody said these words at all", "pieces"),
        "even": lambda row: Control(voices, row.sentence, "even"),
    }
    follows = {
        name: blocks["agreement"][:, LOUDNESS].mean()
        for name, blocks in control_blocks(table, voices, controls)
    }
    assert follows["itself"] > 0.95
    assert follows["itself"] > follows["right"] > max(follows["wrong"], follows["even"]) + 0.1


def test_without_alignment_the_rate_is_constant(simulated, installed):
    [clip], voices = utterances(simulated[:1]), installed(VOICES)
    control = Control(voices, simulated["sentence"][0], "even")
    assert np.nanstd(control_contrast(clip, build_family(clip, voices), control).rate) < 1e-6


def test_a_control_that_fails_names_the_file(simulated, installed):
    voices, lost = installed(VOICES), simulated[:1].assign(path="lost.wav")
    with pytest.raises(SynrefError, match=lost["id"][0]):
        list(control_blocks(lost, voices, {"own": lambda row: Control(voices, row.sentence)}))


def test_true_words_are_forced_where_they_were_said(simulated):
    [clip] = utterances(simulated[:1])
    forced = forced_words(replace(clip, text=simulated["sentence"][0], words=None))
    errors = np.subtract([word[1:] for word in forced], [word[1:] for word in timed_words(clip)])
    assert np.median(np.abs(errors)) < 0.05


@pytest.mark.parametrize("text", ["nobody said this", "far too many words " * 40])
def test_any_words_are_forced_in_order_inside_the_audio(simulated, text):
    [clip] = utterances(simulated[:1].assign(text=text, words=None))
    forced = forced_words(clip)
    edges = [0, *np.ravel([word[1:] for word in forced]), len(clip.audio()) / SAMPLE_RATE + 0.01]
    assert [word.text for word in forced] == text.split() and min(np.diff(edges)) >= 0


def test_forced_words_are_on_the_clock_of_the_file(simulated, tmp_path):
    [clip] = utterances(simulated[:1])
    write_audio(tmp_path / "late.wav", np.pad(clip.audio(), (16_000, 0)))
    late = forced_words(Utterance("late", str(tmp_path / "late.wav"), clip.text))
    assert late[0].start == pytest.approx(forced_words(clip)[0].start + 1, abs=0.05)
