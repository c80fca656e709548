import json

import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

QUICK = ("--label", "PITCH", "--system", "supervector", "--folds", 2, "--jobs", 1)


def relabel(rows, labels):
    return [f"{row.rpartition(',')[0]},{label}" for row, label in zip(rows, labels, strict=True)]


def test_the_json_accounts_for_every_row_and_agrees_with_scikit_learn(synref, hums, manifest):
    labels = ["", "low", *["low", "high"] * 11]  # one missing and one wrong
    rows = [*relabel(hums, labels), "gone.wav,ann,low"]
    status, out, err = synref("evaluate", manifest(rows), *QUICK, "--json")
    result = json.loads(out)
    assert (status, result["n"], result["excluded"]) == (0, 23, 2)
    assert "Left out 2 of 25" in err and "gone.wav: row 26" in err
    assert {row["stage"] for row in result["exclusions"]} == {"label", "audio"}
    made = pd.DataFrame(result["predictions"])
    pair = made["truth"], made["predicted"]
    assert result["uar"] == pytest.approx(100 * balanced_accuracy_score(*pair))
    assert result["confusion"] == confusion_matrix(*pair, labels=result["classes"]).tolist()
    assert result["ci_low"] <= result["uar"] <= result["ci_high"] and result["uar"] < 100
    assert sorted(name for fold in result["folds"] for name in fold) == ["007", "NA", "ann", "bob"]
    assert synref("evaluate", manifest(rows[::-1]), *QUICK, "--json").out == out.replace(
        "row 26", "row 2"
    )


def test_people_get_a_summary_and_whole_numbers_may_name_classes(synref, hums, manifest, tmp_path):
    path = manifest(relabel(hums, [-1, 1] * 12), "file,speaker,valence")
    status, out, _ = synref("evaluate", path, *QUICK[2:], "--label=valence", "--predictions=p.csv")
    assert status == 0 and "24 utterances by 4 speakers" in out and "recall %" in out
    assert set(pd.read_csv(tmp_path / "p.csv", dtype=str)["truth"]) == {"-1", "1"}


def test_a_class_that_is_never_trained_on_is_pointed_out(synref, hums, manifest):
    folds = json.loads(synref("evaluate", manifest(hums), *QUICK, "--json").out)["folds"]
    rare = tuple(f"-0.wav,{speaker},low" for speaker in folds[0])
    rows = [row.removesuffix("low") + "rare" if row.endswith(rare) else row for row in hums]
    assert "speakers of 'rare' fell into one fold" in synref("evaluate", manifest(rows), *QUICK).out


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["low"] * 24, "one class only"),
        ([""] * 24, "is empty"),
        (["rare", *["low", "high"] * 11, "low"], "Too small to split: the class 'rare'"),
        (["low", "high"] * 3 + [""] * 18, "one speaker only (007)"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused(synref, hums, manifest, labels, message):
    status, out, err = synref("evaluate", manifest(relabel(hums, labels)), *QUICK)
    assert (status, out) == (1, "") and message in err


def test_an_unknown_label_lists_the_known(synref, hums, manifest):
    assert "There are: pitch." in synref("evaluate", manifest(hums), "--label=mood", "--jobs=1").err


def test_many_failures_stop_the_run_unless_allowed(synref, hums, manifest):
    path = manifest([*hums, *(f"gone{n}.wav,ann,low" for n in range(8))])
    status, out, err = synref("evaluate", path, *QUICK)
    assert (status, out) == (1, "") and "8 of 32" in err and "--max-excluded" in err
    assert "8 left out" in synref("evaluate", path, *QUICK, "--max-excluded=1").out
    assert "No utterance can be used" in synref("evaluate", manifest(["a,b,c"]), *QUICK).err


def test_without_text_or_whisper_it_names_both_cures(synref, hums, manifest, no_whisper):
    options = "--system=whitening", "--voices=espeak:Male1"
    status, _, err = synref("evaluate", manifest(hums), *QUICK, *options)
    assert status == 1 and "pip install torch transformers" in err and "baseline or" in err
