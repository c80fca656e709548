"""WSJ CSR-II (LDC94S13): the spontaneous dictation, which is LB19's neutral corpus."""

import re
from pathlib import Path

from synref_core.corpus.folders import find_files, read_annotation
from synref_core.corpus.utterance import Corpus, exclusions, make_table
from synref_core.errors import SynrefError

# Three characters for the speaker, `s` for spontaneous; .wv1 is the close-talking microphone.
_SPONTANEOUS = r"\w{3}s\w{4}\.wv1"


def read_wsj(folder: Path) -> Corpus:
    """Read every spontaneous utterance, from whichever discs are under `folder`."""
    audio = find_files(folder, _SPONTANEOUS, "spontaneous speech (files such as 4k0s0101.wv1)")
    texts = {
        name.lower(): text
        for path in find_files(folder, r"[^/]*\.dot", "transcripts (.dot files)")
        for text, name in re.findall(r"(?m)^(.*)\((\w{8})\)\s*$", read_annotation(path))
    }
    rows, left_out = [], []
    for name, path in {path.stem.lower(): path for path in audio}.items():
        if name not in texts:
            left_out.append((path.name, "text", "no .dot file has its transcript"))
        elif "[bad_recording]" in texts[name].lower():
            left_out.append((path.name, "audio", "its transcript marks it as a bad recording"))
        else:
            text = _spoken(texts[name])
            rows.append({"id": path.name, "path": str(path), "speaker": name[:3], "text": text})
    if not rows:
        raise SynrefError(f"No spontaneous utterance in {folder} has a usable transcript.")
    return Corpus(make_table(rows), exclusions(left_out))


def _spoken(dot: str) -> str:
    """Drop noises and the unsaid parts of fragments. Retracted `<words>` were said, and stay."""
    text = re.sub(r"\[[^\]]*\]|(?<!\\)\([^()\s]*\)|[\\*!:]", "", dot)
    return " ".join(re.findall(r"[A-Za-z0-9]+(?:'[A-Za-z]+)*", text))
