"""The command for a long recording."""

import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import synref_core as synref
from synref_core.cli.options import AS_THE_MODEL, chosen, option


def timeline(arguments: Namespace) -> int:
    """Follow a saved model's answers through a long recording, on a page where you can listen.

    A segment that cannot be used is listed with its problem.
    """
    from synref_core.systems.outputs import PAGE
    from synref_core.systems.timeline.page import clock

    options = chosen(arguments, "segments", "tier", "channels", "enrol", "out")
    result = synref.timeline(arguments.model, arguments.audio, **options)
    rows = result.segments
    labelled = rows["predicted"].notna().sum()
    print(
        f"Labelled {labelled} of {len(rows)} segments in {clock(result.duration)}.", *result.notes
    )
    if "problem" in rows:
        for problem, count in rows["problem"][rows["problem"] != ""].value_counts()[:5].items():
            print(f"synref: {count} of the segments: {problem}", file=sys.stderr)
    print(f"Open {Path(arguments.out, PAGE)}")
    return 0


COMMANDS: dict[Callable, list] = {
    timeline: [
        option("model", "MODEL", "a file from `synref train`"),
        option("audio", "AUDIO", "a recording of up to 12 hours"),
        option("--out", "DIR", "the folder for the page, table and TextGrid", required=True),
        option("--segments", "FILE", "a TextGrid or CSV of who speaks when (default: find speech)"),
        option("--tier", "NAME", "a tier of that TextGrid to use; repeatable", action="append"),
        option(
            "--channels",
            None,
            "whether each channel has its own speaker",
            choices=("auto", "separate", "mix"),
            default="auto",
        ),
        option(
            "--enrol",
            "NEUTRAL",
            "neutral speech: stretches such as 0-30, audio files, or a manifest",
            nargs="+",
            action="extend",
        ),
        *AS_THE_MODEL,
    ],
}
