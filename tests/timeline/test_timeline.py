"""`synref timeline`, from the segments to the files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call

import synref_core as synref
from synref_core import SynrefError
from synref_core.cli import main
from synref_core.corpus import pretrained
from synref_core.corpus.utterance import Word
from synref_core.corpus.word_times import write_textgrid

FORMAT_1 = Path(__file__).parents[1] / "systems" / "format-1"


@pytest.fixture(scope="module")
def result(model, talk):
    return synref.timeline(model, talk[0])


def turns(where, rows, labels=None):
    rows = where.iloc[rows]
    return list(map(Word, labels or rows["text"], rows["start"], rows["end"]))


def through_textgrid(model, talk, tmp_path, tiers, **options):
    write_textgrid(grid := tmp_path / "a.TextGrid", len(talk[1]) / 16000, tiers)
    return synref.timeline(model, talk[0], segments=grid, **options).segments


def test_the_command_writes_what_predict_says_of_those_segments(model, talk, tmp_path):
    model.save(saved := tmp_path / "m.synref")
    assert main(["timeline", str(saved), str(talk[0]), "--out", str(tmp_path), "--jobs", "1"]) == 0
    rows = pd.read_csv(tmp_path / "segments.csv")
    assert list(rows) == ["start", "end", "channel", "predicted", "p:anger", "p:sad"]
    assert rows["predicted"].tolist() == talk[2]["emotion"].tolist()
    again = synref.predict(model, rows[["start", "end"]].assign(file=talk[0]))
    assert rows["p:sad"].tolist() == pytest.approx(again["p:sad"].tolist(), abs=1e-4)
    grid = parselmouth.read(str(tmp_path / "segments.TextGrid"))
    middles = (rows["start"] + rows["end"]) / 2
    places = [call(grid, "Get interval at time", 1, time) for time in middles]
    assert [call(grid, "Get label of interval", 1, n) for n in places] == list(rows["predicted"])


def test_an_array_gives_the_same(model, talk, result):
    samples = soundfile.read(talk[0], dtype="int16")
    pd.testing.assert_frame_equal(synref.timeline(model, samples).segments, result.segments)


@pytest.mark.parametrize("name", ["segments.csv", "segments.TextGrid"])
def test_its_own_results_serve_as_segments(model, talk, tmp_path, name):
    given = talk[2][["start", "end"]].assign(speaker=["Zoë", "bob"] * 3, text=["", "ok"] * 3)
    first = synref.timeline(model, talk[0], tmp_path, segments=given).segments
    second = synref.timeline(model, talk[0], segments=tmp_path / name).segments
    pd.testing.assert_frame_equal(first, second, atol=1e-3)
    assert first["speaker"].tolist() == given["speaker"].tolist()


@pytest.mark.parametrize("name", ["segments.csv", "segments.TextGrid", "report.html"])
def test_only_unedited_results_are_replaced(model, result, talk, tmp_path, name):
    result.save(tmp_path)
    result.save(tmp_path)
    (tmp_path / name).write_bytes(edited := b" " + (tmp_path / name).read_bytes())
    with pytest.raises(SynrefError, match=f"would overwrite {name}"):
        synref.timeline(model, "not even read.wav", tmp_path)
    assert (tmp_path / name).read_bytes() == edited


def test_tiers_are_speakers_and_marks_are_not_speech(model, talk, tmp_path):
    where = talk[2]
    tiers = {"ann": turns(where, [0, 2, 4], ["one", "[noise]", "<b>two</b>"])}
    rows = through_textgrid(model, talk, tmp_path, tiers | {"bob": turns(where, [1])})
    assert rows["speaker"].tolist() == ["ann", "bob", "ann"]
    assert rows["text"].tolist() == ["one", where["text"][1], "<b>two</b>"]
    assert rows["end"].tolist() == pytest.approx(where["end"][[0, 1, 4]].tolist())


def test_a_tier_may_name_the_speakers(model, talk, tmp_path):
    tiers = {"speaker": turns(talk[2], [0, 1], ["a", "b"]), "text": turns(talk[2], [0, 1], "xy")}
    rows = through_textgrid(model, talk, tmp_path, tiers)
    assert rows[["speaker", "text"]].to_numpy().tolist() == [["a", "x"], ["b", "y"]]


def test_an_aligners_words_are_joined(model, talk, tmp_path):
    words = [Word("it's", 0.5, 1), Word("sp", 1, 1.1), Word("so", 1.1, 1.8), Word("no", 4, 5)]
    tiers = {"ann - words": words, "ann - phones": [Word("IH", 0.5, 0.6)]}
    rows = through_textgrid(model, talk, tmp_path, tiers)
    assert rows[["speaker", "text"]].to_numpy().tolist() == [["ann", "it's so"], ["ann", "no"]]


def test_a_tier_of_notes_is_not_taken_for_a_speaker(model, talk, tmp_path):
    tiers = {"ann": turns(talk[2], [0, 1]), "mood": turns(talk[2], [0, 1], ["calm", "cross"])}
    with pytest.raises(SynrefError, match="--tier"):
        through_textgrid(model, talk, tmp_path, tiers)
    assert set(through_textgrid(model, talk, tmp_path, tiers, tier="ann")["speaker"]) == {"ann"}


def test_a_manifest_gives_this_files_rows_and_a_bad_one_keeps_its_place(model, talk, tmp_path):
    rows = ["file;start;end", "other.wav;0;2", f"{talk[0]};1,0;1,1", f"{talk[0]};0;2,0"]
    (tmp_path / "m.csv").write_text("\r\n".join(rows), "utf-8-sig")
    made = synref.timeline(model, talk[0], tmp_path / "out", segments=tmp_path / "m.csv").segments
    assert made["end"].tolist() == [2, 1.1]
    assert made["problem"].str[:9].tolist() == ["", "too short"]


def test_a_long_turn_is_cut_and_keeps_its_speaker(model, talk):
    given = pd.DataFrame({"start": [0], "end": talk[2]["end"].max(), "speaker": "ann"})
    rows = synref.timeline(model, talk[0], segments=given).segments
    assert rows["predicted"].tolist() == talk[2]["emotion"].tolist()
    assert set(rows["speaker"]) == {"ann"}


def test_speakers_are_found_on_their_channels(model, talk):
    _, samples, where = talk
    late = np.arange(len(samples)) >= where["start"][3] * 16000
    stereo = samples[:, None] * np.where(late[:, None], [1, 0.1], [0.1, 1]), 16000
    found = synref.timeline(model, stereo).segments
    assert found["speaker"].tolist() == ["channel 2"] * 3 + ["channel 1"] * 3
    given = where[["start", "end"]].assign(speaker=list("aaabbb"))
    assert (
        list(synref.timeline(model, stereo, segments=given).segments["channel"])
        == [2] * 3 + [1] * 3
    )
    assert synref.timeline(model, stereo, channels="mix").segments["channel"].isna().all()


def test_ratings(trained, talk, tmp_path):
    rows = synref.timeline(model := trained("arousal"), talk[0], tmp_path).segments
    assert list(rows) == ["start", "end", "channel", "predicted"]
    again = synref.predict(model, rows[["start", "end"]].assign(file=talk[0]))
    assert rows["predicted"].tolist() == pytest.approx(again["predicted"].tolist(), abs=1e-4)


def test_normalising_by_speaker_is_as_in_predict(trained, talk):
    model = trained(normalise="speaker")
    given = talk[2][["start", "end"]].assign(speaker=list("ababab"))
    rows = synref.timeline(model, talk[0], segments=given, normalise="speaker").segments
    again = synref.predict(model, given.assign(file=talk[0]))
    assert rows["p:sad"].tolist() == pytest.approx(again["p:sad"].tolist(), abs=1e-4)


def test_neutral_speech_comes_from_a_stretch_or_from_files(trained, talk, tmp_path):
    model, (path, samples, _) = trained(normalise="neutral"), talk
    with pytest.raises(SynrefError, match="--enrol"):
        synref.timeline(model, path)
    within = synref.timeline(model, path, tmp_path, enrol="0-0:02.5").segments
    assert within["enrol"].tolist() == within["predicted"].isna().tolist() == [True] + [False] * 5
    for stretch in ((0, 2.5), [0, 2.5], [(0, 1), (1, 2.5)], ("0-1", "1-2.5")):
        assert synref.timeline(model, path, enrol=stretch).segments.equals(within)
    with pytest.raises(SynrefError, match="6-0` is no stretch"):
        synref.timeline(model, path, enrol=(6, 0))
    first = slice(*(round(16000 * within[edge][0]) for edge in ("start", "end")))
    soundfile.write(tmp_path / "calm.wav", samples[first], 16000)
    apart = synref.timeline(model, path, enrol=tmp_path / "calm.wav").segments
    assert apart["p:sad"][1:].tolist() == pytest.approx(within["p:sad"][1:].tolist(), abs=1e-3)


def test_a_model_with_references_needs_the_words(talk, monkeypatch, installed, tmp_path):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    model = synref.load_model(FORMAT_1 / "enhanced.synref")
    installed(model.card.setup.voices)
    with pytest.raises(SynrefError, match="--system acoustic"):
        synref.timeline(model, talk[0])
    given = talk[2][["start", "end", "text"]][:2].assign(text=[talk[2]["text"][0], ""])
    rows = synref.timeline(model, talk[0], tmp_path, segments=given).segments
    assert rows["predicted"][0] in model.card.classes
    assert rows["problem"][1].startswith("no transcript")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"audio": (np.zeros(32000), 16000)}, "No speech"),
        ({"audio": "absent.wav"}, "absent.wav"),
        ({"segments": pd.DataFrame({"start": [0], "end": [2500]})}, "not within the recording"),
        ({"segments": pd.DataFrame({"start": [0, "x"], "end": [1, 2]})}, "row 2: start 'x'"),
        ({"segments": pd.DataFrame({"speaker": ["a"]})}, "`start` and `end`"),
        ({"segments": pd.DataFrame({"file": "b.wav", "start": [0], "end": 1})}, "No row"),
        ({"segments": "absent.TextGrid"}, "no such file"),
        ({"normalise": "speaker"}, "no normalisation"),
        ({"enrol": "0-5"}, "--normalise neutral"),
        ({"language": "klingon"}, "klingon"),
        ({"out": Path(__file__)}, "is a file"),
        ({"out": Path(__file__, "below")}, "Cannot write"),
    ],
)
def test_bad_input_is_named(model, talk, options, message):
    with pytest.raises(SynrefError, match=message):
        synref.timeline(model, **{"audio": talk[0]} | options)


def test_times_late_in_a_long_recording_are_written_in_full(result, tmp_path):
    late = result.segments.assign(start=lambda r: r["start"] + 4e4, end=lambda r: r["end"] + 4e4)
    replace(result, segments=late, duration=41000.0).save(tmp_path)
    saved = pd.read_csv(tmp_path / "segments.csv")
    assert saved["end"].tolist() == pytest.approx(late["end"].tolist(), abs=1e-6)


def test_segments_have_the_margins_that_the_model_records(model, talk, result):
    tight = replace(model, card=model.card.model_copy(update={"margins": (0, 0)}))
    bare = synref.timeline(tight, talk[0]).segments
    assert min(model.card.margins) > 0.2
    added = bare["start"] - result.segments["start"], result.segments["end"] - bare["end"]
    assert np.median(added, axis=1) == pytest.approx(model.card.margins, abs=0.002)


def test_speech_on_a_sealed_channel_does_not_narrow_the_margins(model, talk):
    first = talk[1][: round(talk[2]["start"][3] * 16000)]
    both = np.column_stack([np.pad(first, (0, 28000)), np.pad(first, (28000, 0))])
    rows = synref.timeline(model, (both, 16000)).segments.query("channel == 1")
    alone = synref.timeline(model, (both[:, 0], 16000)).segments
    assert rows["end"].tolist() == pytest.approx(alone["end"].tolist(), abs=0.3)
