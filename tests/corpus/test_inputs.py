import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile

import synref_core as synref
from synref_core.corpus import inputs
from synref_core.corpus.audio import read_audio
from synref_core.corpus.columns import with_numbers
from synref_core.corpus.utterance import Corpus, languages_of, make_table, utterances
from synref_core.errors import SynrefError
from synref_core.paths import PROJECT

CLIPS = sorted((PROJECT / "tests/systems/format-1").glob("*.flac"))
SPEECH, RATE = soundfile.read(CLIPS[0])


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, clip in zip(["a.flac", "b.flac"], CLIPS, strict=True):
        shutil.copy(clip, name)

    def write(*lines):
        (tmp_path / "m.csv").write_text("\n".join(lines), "utf-8")
        return "m.csv"

    return write


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT"])
@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.filterwarnings("ignore:Chunk")
def test_an_array_from_any_reader_gives_the_samples_of_its_file(tmp_path, subtype, channels):
    path = tmp_path / "a.wav"
    soundfile.write(path, np.outer(SPEECH, [1, 0.3][:channels]), 22050, subtype)
    samples, rate = soundfile.read(path)
    forms = [
        (samples, rate),
        [samples.T, float(rate)],
        (samples, np.array(rate)),
        wavfile.read(path),
        soundfile.read(path, dtype="float32", always_2d=True),
        {"array": samples, "sampling_rate": rate},
    ]
    if subtype == "PCM_16":
        whole = soundfile.read(path, dtype="int16")[0]
        forms += [(whole.astype(kind), rate) for kind in (">i2", float, int)]
    for form in forms:
        assert np.array_equal(read_audio(inputs.one_recording(form)), read_audio(path))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (SPEECH, "no sample rate"),
        (list(SPEECH), "no sample rate"),
        ([SPEECH, SPEECH], "no sample rate"),
        ((SPEECH, None), "no sample rate"),
        ((SPEECH, 16), "sample rate 16"),
        ((SPEECH, float("nan")), "sample rate nan"),
        (([SPEECH, SPEECH], RATE), "one for each"),
        ((np.stack([SPEECH] * 9), RATE), "shape"),
        ((SPEECH[:0], RATE), "no samples"),
        ((SPEECH * 1j, RATE), "complex"),
        ((SPEECH * 30000.5, RATE), "full scale is not known"),
        (None, "not NoneType"),
        (3, "not int"),
        (b"RIFF", "not bytes"),
        ([], "0 files"),
        (pd.DataFrame({"name": ["a"]}), "no column `file`"),
        (pd.DataFrame({"file": ["gone.wav"], "speaker": "a"}), "audio_folder"),
        (CLIPS[0].parent, "is a folder.*synref manifest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("way_in", [inputs.open_source, inputs.to_predict])
def test_what_is_no_recording_is_refused_with_the_cause(way_in, source, cause):
    with pytest.raises(SynrefError, match=cause):
        way_in(source)


def test_audio_is_known_by_its_content_and_is_never_called_text(tmp_path):
    unnamed = shutil.copy(CLIPS[0], tmp_path / "take 1.2")
    assert list(inputs.to_predict(unnamed).table["path"]) == [str(unnamed)]
    with pytest.raises(SynrefError, match="is audio"):
        synref.read_manifest(unnamed)
    with pytest.raises(SynrefError, match="a manifest is needed"):
        synref.evaluate(CLIPS, "emotion", "baseline")


def test_a_dataframe_is_read_as_its_file_is(manifest):
    path = manifest(
        "FileName,Speaker,Mood,start,end,arousal,text",
        "b.flac,1001,Very Sad,0.125,,2.5,",
        "a.flac,1002,,,,,Hello",
        "a.flac,,sad,0.5,1,1,Hi",
    )
    expected, frame = synref.read_manifest(path), pd.read_csv(path)
    timed = frame.assign(start=pd.to_timedelta(frame["start"], "s"))
    for form in (frame, frame.convert_dtypes(), timed.set_index(["FileName", "start", "end"])):
        corpus = inputs.open_source(form)
        table = corpus.table.assign(row=corpus.table["row"] + 1)
        pd.testing.assert_frame_equal(table, expected.table, check_like=True)
        assert list(corpus.excluded["file"]) == ["a.flac@0.5-1"]


def test_rows_of_a_corpus_are_a_corpus_in_which_copies_are_found(manifest):
    table = synref.read_manifest(manifest("file,speaker", "a.flac,x", "b.flac,y")).table
    twice = pd.concat([table, table[:1].assign(speaker="z")])
    assert len(inputs.open_source(twice).table) == 2
    assert list(inputs.to_predict(twice).table.sort_values("row")["speaker"]) == ["x", "y", "z"]


def test_every_form_gives_the_same_features_in_the_order_given(manifest):
    files = ["b.flac", "a.flac"]
    arrays = [soundfile.read(name, dtype="int16") for name in files]
    measure = synref.Features("baseline").transform
    expected = np.concatenate([measure(name) for name in files])
    assert not np.array_equal(*expected)
    forms = [
        pd.Series(files),
        np.array(files),
        [files[0], arrays[1]],
        manifest("file", *files),
        pd.DataFrame({"file": files}, index=[7, 3]),
        pd.DataFrame({"audio": arrays}),
        pd.DataFrame({"audio": [samples for samples, _ in arrays], "sr": RATE}),
    ]
    for form in forms:
        assert np.array_equal(measure(form), expected)
    table = synref.extract_features(arrays, blocks="baseline")
    assert list(table["file"]) == ["array 1", "array 2"]
    assert np.array_equal(table.filter(like=":"), expected)


def test_blank_languages_take_the_keyword_or_else_english(manifest):
    path = manifest("file,speaker,Language", "a.flac,x,Polish", "b.flac,y,")
    spoken = [one.language for one in utterances(synref.read_manifest(path).table)]
    assert spoken == ["pl", "en"]
    assert languages_of(synref.read_manifest(path, language="deu").table) == ("de", "pl")
    assert languages_of(inputs.open_source(synref.read_manifest(path), "de").table) == ("de", "pl")
    assert languages_of(synref.recordings("a.flac", "tak", "PL").table) == ("pl",)


def test_a_keyword_may_not_contradict_a_filled_column(manifest):
    path = manifest("file,speaker,language", "a.flac,x,pl", "b.flac,y,pl_PL")
    assert len(synref.read_manifest(path, language="polish").table) == 2
    with pytest.raises(SynrefError, match="given as de, but the column `language` says pl"):
        synref.read_manifest(path, language="de")


def test_an_unknown_language_stops_only_the_use_of_words(manifest):
    corpus = synref.read_manifest(
        manifest("file,speaker,language,text", "a.flac,x,en,hi", "b.flac,y,L2,Hi!")
    )
    assert list(corpus.table["sentence"]) == ["hi", "hi"]
    spoken = inputs.with_text(corpus, "")
    assert list(spoken.excluded["file"]) == ["b.flac"] and len(spoken.table) == 1
    with pytest.raises(SynrefError, match=r"column `language`.*'l2'"):
        inputs.with_text(Corpus(corpus.table[1:]), "")


def test_text_that_cannot_be_spoken_is_still_a_sentence(manifest):
    rows = ['a.flac,x,"नमस्ते,  दुनिया!"', "b.flac,y,नमस्ते दुनिया"]
    table = synref.read_manifest(manifest("file,speaker,text", *rows)).table
    assert list(table["sentence"]) == ["नमस्ते दुनिया"] * 2


def labelled(cells, **options):
    table = make_table({"id": [f"{row:03}" for row in range(len(cells))], "r": cells})
    corpus = inputs.labelled(Corpus(table), "r", **options)
    return list(corpus.table["r"]), list(corpus.excluded["stage"])


def test_numbers_are_ratings_if_some_are_not_whole_or_if_asked():
    assert labelled(["2,5", "7", "", "−1.5", "loud"]) == ([2.5, 7, -1.5], ["label", "input"])
    assert labelled(["1", "3"]) == labelled([1.0, 3.0]) == (["1", "3"], [])
    assert labelled(["1", "3", "-"], numeric=True) == ([1, 3], ["label"])
    assert labelled(["low", "high", "1.5"]) == (["low", "high", "1.5"], [])
    with pytest.raises(SynrefError, match="add `--numeric`"):
        labelled(list(range(100)))
    with pytest.raises(SynrefError, match="no numbers"):
        labelled(["low", "high"], numeric=True)


@given(st.lists(st.integers(-9999, 9999), min_size=1, max_size=9), st.sampled_from(".,"))
def test_ratings_keep_their_scale(hundredths, mark):
    cells = [f"{value / 100:.2f}".replace(".", mark) for value in hundredths]
    assert labelled(cells, numeric=True)[0] == [value / 100 for value in hundredths]


def test_features_have_ratings_as_numbers_and_codes_as_text():
    cells = {"a": ["2.5", ""], "likert": ["1", "5"], "take": ["03", "4"], "emotion": ["1", "2"]}
    expected = pd.DataFrame(cells | {"a": [2.5, np.nan], "likert": [1, 5]})
    pd.testing.assert_frame_equal(with_numbers(pd.DataFrame(cells)), expected)


def test_alpha_changes_the_whitened_features_and_is_checked():
    table = synref.read_manifest(CLIPS[0].with_name("manifest.csv")).table[:1]
    options = {"blocks": "whitening", "voices": "espeak:Male1,espeak:Male2", "warp": "frames"}
    default, stated, other = (
        synref.Features(alpha=alpha, **options).transform(table) for alpha in (None, 0.9, 0.2)
    )
    assert np.array_equal(default, stated) and not np.allclose(default, other)
    with pytest.raises(SynrefError, match="`alpha` is 2"):
        synref.Features(alpha=2).transform(table)
    with pytest.raises(SynrefError, match="applies only"):
        synref.Features("baseline", alpha=0.5).transform(table)


def test_arrays_keep_their_order_past_nine():
    arrays = [(SPEECH[start:], RATE) for start in range(11)]
    assert list(synref.recordings(arrays).table["row"]) == list(range(1, 12))


def test_transcribe_takes_a_manifest_and_keeps_its_order(manifest):
    table = synref.transcribe(manifest("file,text", "b.flac,one", "a.flac,two"))
    assert list(table["text"]) == ["one", "two"] and not table["recognised"].any()
