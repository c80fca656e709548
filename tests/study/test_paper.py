from markupsafe import Markup

from synref_core.settings import Study, load_study
from synref_core.study.paper import SCORE_KEY, Paper, Record


def text_of_paper(study: Study, out, **records) -> str:
    (out / "parts").mkdir()
    for notebook, fields in records.items():
        record = Record(study=study.model_dump(mode="json"), **fields)
        (out / "parts" / f"{notebook}.json").write_text(record.model_dump_json())
    return Markup(Paper(out).write().read_text(encoding="utf-8")).striptags()


def test_the_abstract_reports_only_what_was_scored(tmp_path):
    key = "draws", "valence", "aligned + rate + baseline", "gain"
    row = dict(zip(SCORE_KEY, key, strict=True), value=-1.5, ci_low=-3, ci_high=0.25, n=9)
    text = text_of_paper(load_study("crema-d"), tmp_path, **{"04_whitening": {"scores": {"": row}}})
    abstract = text[text.index("Abstract") : text.index("Data and method")]
    assert "On valence, LB19's full system" in abstract
    assert "by -1.50 [-3.00, 0.25] points." in abstract
    assert "arousal" not in abstract
    assert "–" not in abstract


def test_departures_and_limits_follow_the_study(tmp_path):
    study = load_study("semaine")
    study = study.model_copy(
        update={"whitening": study.whitening.model_copy(update={"alpha": 0.5})}
    )
    voices = {"caption": "", "columns": ["voice", "method"], "rows": [["a", "unit selection"]]}
    text = text_of_paper(study, tmp_path, **{"01_references": {"tables": {"voices": voices}}})
    assert "α is 0.5, not 0.9." in text
    assert "Ours are 1 unit selection." in text
    assert "No voice uses unit selection" not in text
    assert "is not SEMAINE's" not in text
