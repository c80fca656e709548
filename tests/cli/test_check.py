def test_a_corpus_without_text_is_sound_for_systems_that_need_none(
    synref, hums, manifest, no_whisper
):
    command = "check", manifest(hums), "--label=Pitch", "--jobs=1"
    assert synref(*command, "--system=baseline")[:2] == (
        0,
        "Rows: 24. Speakers: 4. Errors: 0. Warnings: 0.\n",
    )
    status, out, _ = synref(*command)
    assert status == 0 and out.startswith("warning: no transcripts")
    status, out, _ = synref(*command, "--system=whitening")
    assert status == 1 and out.startswith("error: no transcripts")


def test_a_misspelt_label_is_the_only_problem_of_labels(synref, hums, manifest):
    path = manifest(hums[:3] + hums[6:9], "file,speaker,emotion")
    status, out, _ = synref("check", path, "--label=mood", "--system=baseline", "--jobs=1")
    assert status == 1 and out.endswith("Errors: 1. Warnings: 0.\n")


def test_all_problems_come_in_one_pass(synref, hums, manifest, no_whisper):
    rows = [f"{hums[0]},привет", hums[7], "gone.wav,ann,low"]
    path = manifest(rows, "file,speaker,pitch,text")
    status, out, _ = synref("check", path, "--label=mood", "--voices=choir", "--jobs=1")
    assert status == 1 and out.endswith("Errors: 5. Warnings: 0.\n")
    for problem in ("`mood`", "choir", "not English", "(row 3): no transcript", "gone.wav (row 4)"):
        assert problem in out
