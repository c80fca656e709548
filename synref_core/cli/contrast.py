"""The command for one recording against its references."""

import sys
from argparse import Namespace

from synref_core import defaults
from synref_core.cli.options import JOBS, RECOGNISER, VOICES, WARP, option

_LISTED = 10  # words, or stretches of speech


def contrast(arguments: Namespace) -> int:
    """Hear and see how one recording departs from neutral speech, word by word."""
    from synref_core.corpus.languages import known_language
    from synref_core.references.voices import named_voices
    from synref_core.systems.contrast import contrast_recording, require_folder

    # A bad folder is refused before the work, not after.
    language = known_language(arguments.language)
    voices = named_voices(arguments.voices, [language])
    require_folder(arguments.out, arguments.audio, [voice.id for voice in voices])
    result = contrast_recording(
        arguments.audio,
        arguments.text,
        arguments.voices,
        arguments.warp,
        arguments.recogniser,
        language,
    )
    page, words = result.save(arguments.out), result.words
    if result.recognised:
        print(f"Recognised text: {' '.join(words['word'])}", file=sys.stderr)
    if gaps := [f"{start:.2f} to {end:.2f} s" for start, end in result.uncovered]:
        more = f" and {len(gaps) - _LISTED} more places" * (len(gaps) > _LISTED)
        print(
            f"No word covers the speech at {', '.join(gaps[:_LISTED])}{more}. "
            "If the text lacks words, add them: their neighbours may be misplaced.",
            file=sys.stderr,
        )
    flagged = words[words["flagged"]]
    print(
        f"Words that depart from neutral: {len(flagged)} of {len(words)} "
        f"(in neutral speech, up to about {result.neutral.false_alarms['words']:.0f} in 100)."
    )
    for row in flagged.nlargest(_LISTED, "deviation").itertuples():
        print(f"  {row.word} at {row.start:.2f} s, deviation {row.deviation:.2f}: {row.how}")
    if unusual := [how for how in result.whole["how"] if how]:
        print(f"As a whole it is {' and '.join(unusual)} than most neutral speech.")
    print(f"Open {page}")
    return 0


COMMANDS = {
    contrast: [
        option("audio", "AUDIO", "speech by one person, up to 10 min"),
        option("--text", "T", "what is said (default: recognise it)"),
        option("--language", "CODE", "of the speech, such as pl", default=defaults.LANGUAGE),
        option("--out", "DIR", "the folder for report.html and the tables", required=True),
        VOICES,
        option("--warp", None, WARP, choices=defaults.WARPS, default=defaults.CONTRAST_WARP),
        JOBS,
        RECOGNISER,
    ],
}
