"""The commands that make and use a saved model."""

import sys
from argparse import Namespace

import synref_core as synref
from synref_core.cli.options import AS_THE_MODEL, LEARNING, MEASURING, chosen, option
from synref_core.errors import SynrefError
from synref_core.systems.outputs import writable


def train(arguments: Namespace) -> int:
    """Train a system on a labelled corpus, and save the model."""
    from synref_core.systems.model import is_model

    out = writable(arguments.out, is_model)
    options = chosen(arguments, "split")
    model = synref.train(arguments.corpus, arguments.label, arguments.system, **options)
    model.save(out)
    card = model.card
    classes = ", ".join(f"{name} ({count})" for name, count in card.classes.items())
    print(f"Wrote {arguments.out}: `{card.system}`, trained on {card.speakers} speakers.")
    if card.scale:
        print(f"Ratings of `{card.label}`: from {card.scale[0]:g} to {card.scale[1]:g}.")
    else:
        print(f"Classes of `{card.label}`: {classes}.")
    if card.setup.normalise:
        needs = "`speaker` and `enrol`" if card.setup.normalise == "neutral" else "`speaker`"
        print(f"It normalises each speaker, so give `predict` a manifest with {needs}.")
    if card.recognised:
        print(f"The text was recognised automatically for {card.recognised} of the utterances.")
    return 0


def predict(arguments: Namespace) -> int:
    """Classify or rate recordings with a saved model, and print CSV.

    A recording that cannot be used gets a row with its problem, and makes the exit status 1.
    """
    from synref_core.corpus.inputs import is_manifest
    from synref_core.corpus.manifest import TABLE_SUFFIXES
    from synref_core.corpus.tables import csv_bytes

    files, texts = arguments.audio, arguments.text or [""]
    if len(files) == 1 and not arguments.text:
        source = files[0] if is_manifest(files[0]) else synref.recordings(files)
    elif any(name.lower().endswith(tuple(TABLE_SUFFIXES)) for name in files):
        raise SynrefError("A manifest comes alone, with no other file and no --text.")
    else:
        source = synref.recordings(files, texts[0] if len(texts) == 1 else texts)
    made = synref.predict(arguments.model, source, **chosen(arguments))
    sys.stdout.buffer.write(csv_bytes(made))
    failed = made[made["problem"] != ""]
    for file, problem in zip(failed["file"], failed["problem"], strict=True):
        print(f"synref: {file}: {problem}", file=sys.stderr)
    return 1 if len(failed) else 0


COMMANDS = {
    train: [
        *LEARNING,
        option("--out", "MODEL", "the file to write", required=True),
        option(
            "--split",
            "COLUMN",
            "learn only from the rows that it marks train, or with `none` from all "
            "(default: a column `split`, if there is one)",
        ),
        *MEASURING,
    ],
    predict: [
        option("model", "MODEL", "a file from `synref train`"),
        option("audio", "AUDIO", "audio files, or one manifest", nargs="+"),
        option(
            "--text",
            "T",
            "what is said: once for all of the files, or once for each",
            action="append",
        ),
        *AS_THE_MODEL,
    ],
}
