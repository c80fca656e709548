"""`synref manifest`, on trees named as public corpora are. Only evaluation needs real audio."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core import SynrefError, make_manifest, read_manifest
from synref_core.corpus.naming import NamePattern
from synref_core.paths import PROJECT

CLIP = next((PROJECT / "tests/systems/format-1").glob("*.flac"))


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Make `corpus/` with these empty files, and with tables given as name=text."""
    monkeypatch.chdir(tmp_path)

    def make(*names, **tables):
        files = dict.fromkeys(names, "") | {f"{name}.csv": text for name, text in tables.items()}
        for name, text in files.items():
            path = Path("corpus", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        return "corpus"

    return make


def rows(table):
    return [" ".join(row) for row in table.drop(columns="file").to_numpy()]


@pytest.mark.parametrize(
    ("name", "pattern", "fields"),
    [
        ("wav/03a01Fa.wav", "{speaker:2}{sentence:3}{emotion:1}{take}", "03 a01 F a"),
        ("wav/03a01Fa.wav", "{speaker:02d}{:3}{emotion:.1}*.wav", "03 F"),
        ("Actor_01/03-01-06-01-02-01-12.wav", "{}-{}-{emotion}-*-{speaker}", "06 12"),
        ("Actor_01/03-01-06-01-02-01-01.wav", "Actor_{speaker}/*-{speaker}", "01"),
        (
            "OAF_Pleasant_surprise/OAF_back_ps.wav",
            "*_{e:*}/{s}_{text}_*",
            "Pleasant_surprise OAF back",
        ),
        ("DC_sa01.WAV", "{speaker}_{emotion:l}{sentence:d}", "DC sa 01"),
        ("DC_a01.wav", "{speaker}_{emotion}{sentence:2}", "DC a 01"),
        (
            "0011/Angry/train/0011_000351.wav",
            "{speaker}\\{emotion}\\{split}\\*",
            "0011 Angry train",
        ),
        ("0011/Angry/train/0011_000351.wav", "{speaker}/**/*_{n}", "0011 000351"),
        ("Z\u0307aneta (1).v2.mp3", "{speaker} ({take}).v2", "Żaneta 1"),
    ],
)
def test_fields_are_read_as_written(tree, name, pattern, fields):
    assert rows(make_manifest(tree(name), pattern)) == [fields]


def test_the_manuals_patterns():
    page = (PROJECT / "docs/manifests.md").read_text("utf-8")
    examples = re.findall(r"\| `(\S+\.wav)` \| `(.*)` \|", page)
    found = [NamePattern(pattern).read("/corpus", name) for name, pattern in examples]
    assert [one["speaker"] for one in found] == ["03", "12", "OAF", "DC", "0011"]
    assert [one["emotion"] for one in found] == ["F", "06", "angry", "sa", "Angry"]


@given(st.lists(st.text("aZ09ż.+(", min_size=1, max_size=4), min_size=1, max_size=5), st.data())
def test_a_name_made_from_fields_gives_them_back(values, data):
    marks = [data.draw(st.sampled_from(["_", "-", "/", " ", ""])) for _ in values[1:]] + [""]
    pattern = name = ""
    for at, (value, mark) in enumerate(zip(values, marks, strict=True)):
        pattern += f"{{f{at}{'' if mark else f':{len(value)}'}}}{mark}"
        name += value + mark
    assert list(NamePattern(pattern).read("/root", f"{name}.wav").values()) == values


def test_a_name_with_a_part_too_many_is_shown_and_not_split_wrongly(tree, synref):
    tree("ann_sad.wav", "mary_ann_sad.wav", "._ann_sad.wav", "__MACOSX/bob_sad.wav")
    outcome = synref("manifest", "corpus", "--pattern", "{speaker}_{emotion}", "--out", "m.csv")
    assert "not matched: 1 (mary_ann_sad.wav)" in outcome.out
    assert Path("m.csv").read_text() == "file,speaker,emotion\ncorpus/ann_sad.wav,ann,sad\n"
    assert rows(make_manifest("corpus", "{speaker:*}_{emotion}")) == ["ann sad", "mary_ann sad"]


def test_crema_d_as_published_takes_one_command(tree):
    votes = '"","fileName","emoVote"\n' + "".join(
        f'"{mode}00001","1001_IEO_NEU_XX","{vote}"\n' for mode, vote in enumerate("NSH", 1)
    )
    tree(
        "AudioWAV/1001_IEO_NEU_XX.wav",
        "AudioMP3/1001_IEO_NEU_XX.mp3",
        "VideoFlash/1001_IEO_NEU_XX.flv",
        actors='"ActorID","Sex"\n1001,"Male"\n1002,"Female"',
        votes=votes,
    )
    asked = "corpus", "{speaker}_{sentence}_{emotion}_*", ["actors.csv", "corpus/votes.csv"]
    table = make_manifest(*asked, {"emoVote": "voted"}, where={"column_1": "1*"})
    assert rows(table) == ["1001 IEO NEU Male 100001 N It's eleven o'clock"]
    assert table["file"][0].endswith(".wav") and "voted" in table
    with pytest.raises(SynrefError, match=r"3 rows for 1001_IEO_NEU_XX.*--where"):
        make_manifest(*asked)


@pytest.mark.parametrize(
    "table",
    [
        "file_id\tmood\na_01.wav\tsad\nb_02.wav\tglad\nc_03.wav\tmad",
        "mood;Clip\nglad;B_02\nsad;A_01\n;\n",
        "Ratings,\n\npath,mood\nC:\\me\\x\\a_01.flac,sad\nC:\\me\\x\\b_02.flac,glad",
        "Speaker ID,mood\n  A,sad\nb,glad\nb,glad",
        "code,mood\n1.0,sad\n2.0,glad",
        "speaker,n,mood\na,1,sad\na,2,mad\nb,1,mad\nb,2,glad",
        "Clip,,Judged\nfile,n,mood\na_01,1,sad\nb_02,2,glad",
        "a_01\tsad\nb_02\tglad",
    ],
)
def test_the_key_is_found(tree, table):
    made = make_manifest(tree("x/a_01.wav", "x/b_02.wav", t=table), "{speaker}_{n}", "t.csv")
    assert rows(made) == ["a 01 sad", "b 02 glad"]


def test_files_of_one_name_are_told_apart_or_refused(tree):
    tree("ann/1.wav", "bob/1.wav", paths="path,e\nbob/1.wav,y\nann/1.wav,x", one="file,e\n1.wav,x")
    tree(both="who,file,e\nann,1.wav,x\nbob,1.wav,y", **{"ann/t": "file,e\n1.wav,x"})
    tree(**{"bob/t": "file,e\n1.wav,y"})
    assert rows(make_manifest("corpus", join="paths.csv")) == ["x", "y"]
    assert rows(make_manifest("corpus", join="*/t.csv")) == ["x", "y"]
    assert rows(make_manifest("corpus", join="ann/t.csv")) == ["x", ""]
    assert rows(make_manifest("corpus", "{who}/*", "both.csv")) == ["ann x", "bob y"]
    with pytest.raises(SynrefError, match="does not tell apart"):
        make_manifest("corpus", join="one.csv")


def test_numbers_that_fit_two_fields_need_a_name(tree):
    tree("01-02.wav", "02-01.wav", t="actor,sex\n1,m\n2,f")
    with pytest.raises(SynrefError, match="several ways"):
        make_manifest("corpus", "{emotion}-{speaker}", "t.csv")
    made = make_manifest("corpus", "{emotion}-{speaker}", "t.csv", {"Actor": "speaker"})
    assert rows(made) == ["01 02 f", "02 01 m"]


def test_tables_fill_each_others_blanks_but_may_not_disagree(tree, capsys):
    tree("a_sad.wav", "b_sad.wav", "c_sad.wav", t="file,emotion\na_sad,mad\nz,mad")
    parts = [pd.DataFrame({"speaker": [name], "age": [age]}) for name, age in [("a", 5), ("b", 6)]]
    assert rows(make_manifest("corpus", "{speaker}_*", parts)) == ["a 5", "b 6", "c "]
    with pytest.raises(SynrefError, match="'mad' against 'sad'"):
        make_manifest("corpus", "*_{emotion}", "t.csv")
    capsys.readouterr()
    made = make_manifest("corpus", "*_{emotion}", "t.csv", {"t.csv:emotion": "heard"})
    assert rows(made) == ["sad mad", "sad ", "sad "]
    said = capsys.readouterr().err
    assert "left blank: 2 (b_sad.wav, c_sad.wav)" in said and "no file: 1 (z)" in said


def test_a_table_of_segments_gives_a_row_for_each(tree):
    tree("call.wav", t="file,start,end\ncall.wav,0,1.5\ncall.wav,2,3")
    assert rows(make_manifest("corpus", join="t.csv")) == ["0 1.5", "2 3"]


@pytest.mark.parametrize("out", ["m.csv", "corpus/m.csv", "new/deep/m.csv", "link/m.csv"])
def test_paths_work_from_wherever_the_manifest_is(tree, synref, monkeypatch, out):
    tree(t='speaker,text,mood,shift\n3,"=1+1, ""so""",-ve,-1e-05')
    shutil.copy(CLIP, "corpus/-x_03.flac")
    Path("far/away").mkdir(parents=True)
    Path("link").symlink_to("far/away")
    Path("corpus/loop").symlink_to(".")
    assert not synref(
        "manifest", "corpus", "--pattern=*_{speaker}", "--join=t.csv", "--out", out
    ).status
    written = Path(out).absolute()
    monkeypatch.chdir("far")
    assert "'=1+1" in written.read_text()
    row = read_manifest(written).table.loc[0, ["speaker", "mood", "shift"]]
    assert list(row) == ["03", "-ve", "-1e-05"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("corpus --out corpus/t.csv", "is not replaced"),
        ("corpus/t.csv", "not a folder"),
        ("corpus/empty", "no audio"),
        ("corpus --pattern {a}{b}", "where {a} ends"),
        ("corpus --pattern {a}_{b", "unpaired brace"),
        ("corpus --pattern {a:x}", "cannot be read"),
        ("corpus --pattern {a}-{b}", "They are named a_b.wav"),
        ("corpus --join gone.csv", "no table gone.csv"),
        ("corpus --join a_b.wav", "is no table"),
        ("corpus --join t.csv", "Nothing joins"),
        ("corpus --pattern {who}_* --join t.csv", "stands under no header"),
        ("corpus --pattern {a}_{b} --rename c=d", "no column `c`. There are: a, b"),
        ("corpus --pattern {a}_{b} --rename a=b", "two columns `b`"),
        ("corpus --pattern {a}_{b} --rename a", "`=`"),
        ("corpus --pattern {a}_{b} --where a=z", "No row has a=z"),
        ("corpus --language xx", "'xx'"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tree, synref, arguments, cause):
    table = "who,text\nx,one\ny,two\na,well, no"
    tree("a_b.wav", "empty/notes.txt", t=table)
    out = [] if "--out" in arguments else ["--out", "m.csv"]
    outcome = synref("manifest", *out, *arguments.split())
    assert outcome.status and cause in outcome.err
    assert not Path("m.csv").exists() and Path("corpus/t.csv").read_text() == table


def test_a_folder_gets_a_hint_that_leads_to_a_manifest(synref, hums):
    folder = Path(hums[0].split(",")[0]).parent
    evaluate = "--label", "pitch", "--system", "supervector", "--jobs", "1"
    assert f"synref manifest {folder}" in synref("evaluate", folder, *evaluate).err
    assert "--pattern '{a}-{b}'" in synref("manifest", folder).out
    Path("takes.csv").write_text("take,pitch\n0,low\n1,high\n2,low\n3,high\n4,low\n5,high")
    synref("manifest", folder, "--pattern={speaker}-{n}", "--join=takes.csv", "--out=m.csv")
    table = read_manifest("m.csv").table
    found = table["path"].map(lambda path: str(Path(path).resolve())) + "," + table["speaker"]
    assert sorted(found + "," + table["pitch"]) == sorted(hums)


def test_a_header_of_numbered_raters_is_not_data(tree):
    tree("a_1.wav", "b_2.wav", t="clip,1,2\na_1,2,1\nb_2,1,1")
    assert list(make_manifest("corpus", "*_{take}", "t.csv")) == ["file", "take", "1", "2"]


def test_check_takes_whole_numbers_as_ratings(synref, hums, manifest):
    rows = [f"{row},{number}" for number, row in enumerate(hums)]
    check = "check", manifest(rows, "file,speaker,pitch,r"), "--label=r", "--system=baseline"
    assert synref(*check, "--jobs=1").status == 1
    assert synref(*check, "--jobs=1", "--numeric").status == 0
