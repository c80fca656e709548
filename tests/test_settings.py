import pytest

from synref_core.errors import SynrefError
from synref_core.paths import PARAMS
from synref_core.settings import load_study

CORPUS = "corpus: {name: simulated}\n"


def study(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.yaml").write_text(text, encoding=encoding)
    return load_study(tmp_path / "mine.yaml")


@pytest.mark.parametrize("name", sorted({path.stem for path in PARAMS.glob("*.yaml")} - {"voices"}))
def test_the_shipped_studies_load(name):
    assert load_study(name).name == name


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("whitening: {alfa: 0.5}", "whitening.alfa: unknown parameter"),
        ("whitening: {alpha: high}", "whitening.alpha: .*number"),
        ("whitening:\n  alpha: 0,9", "whitening.alpha: .*number"),
        ("references: {warp: audio}", "references.warp"),
        ("protocol: {development_speakers: yes}", "protocol.development_speakers"),
        ("regions: {arousal: [0.3, 0]}", "arousal needs"),
        ("seed: 2024-13-45", "seed"),
        ("seed: 1\nseed: 2", "`seed` is given twice"),
        ("\tseed: 1", "not valid YAML"),
    ],
)
def test_a_bad_parameter_is_named(tmp_path, line, cause):
    with pytest.raises(SynrefError, match=cause):
        study(tmp_path, CORPUS + line)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_people_meant(tmp_path, encoding):
    text = CORPUS + "seed: 010\r\njobs: null\nprotocol: {development_speakers: [007, no, 1001]}"
    found = study(tmp_path, text, encoding)
    assert (found.seed, found.jobs) == (10, None)
    assert found.protocol.development_speakers == ("007", "no", "1001")


def test_an_unknown_study_lists_the_known():
    with pytest.raises(SynrefError, match="crema-d, demo"):
        load_study("cremad")
