"""Festival's voices. Any installed voice can be named."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import soundfile

from synref_core.errors import MissingVoiceError
from synref_core.references.voices.engine import PREFIX, Sentence, Spoken, Voice

_DEBIAN_PACKAGES = {
    "cmu_us_slt_arctic_hts": "festvox-us-slt-hts",
    "kal_diphone": "festvox-kallpc16k",
    "ked_diphone": "festvox-kdlpc16k",
}
_METHODS = {"hts": "HTS", "diphone": "diphone", "cg": "CLUSTERGEN", "clunits": "unit selection"}

# HTS asks how many syllables a word has, and conda-forge's build crashes on one with none (the 's
# of "doctor's"). So they are counted here.
_COUNT_SYLLABLES = """
(define (syllables word) (length (item.relation.daughters word 'SylStructure)))
(set! built_in_feature item.feat)
(define (item.feat item name)
  (let ((path (string-before name "word_numsyls")))
    (built_in_feature item (if (string-equal path "") name (string-append path "lisp_syllables")))))
"""
# Prints "word <sentence> <token> <start> <end>" for each of Festival's words.
_SAY = """
(define (say number text)
  (let ((utt (utt.synth (eval (list 'Utterance 'Text text)))) (count 0) (token nil))
    (utt.save.wave utt (format nil "%d.wav" number) 'riff)
    (set! token (utt.relation.first utt 'Token))
    (while token
      (mapcar
        (lambda (word)
          (if (item.relation word 'SylStructure)
            (format t "word %d %d %f %f\\n"
              number count (item.feat word 'word_start) (item.feat word 'word_end))))
        (item.daughters token))
      (set! count (+ count 1))
      (set! token (item.next token)))))
"""


class Festival(Voice):
    engine = "festival"

    @property
    def method(self) -> str:
        return _METHODS.get(self.name.rpartition("_")[2], "other")

    @property
    def version(self) -> str:
        version, *voices = _installation()
        if self.name not in voices:
            package = _DEBIAN_PACKAGES.get(self.name)
            how = f"On Debian or Ubuntu: apt-get install festival {package}." if package else ""
            raise MissingVoiceError(
                f"The voice {self.id} is not installed; Festival has {', '.join(voices) or 'none'}."
                f" {how} `make paper` installs the voices of its study.",
                ("festival", package) if package else (),
            )
        return version

    def say(self, sentences: Sequence[Sentence]) -> list[Spoken]:
        # Only letters, apostrophes and spaces reach the script, so text cannot become Scheme.
        texts = [" ".join(sentence) for sentence in sentences]
        if not self.version or not all(re.fullmatch(r"[a-z][a-z' ]*", text) for text in texts):
            raise self.failure("takes only normalised text")
        calls = [f'(say {number} "{text}")' for number, text in enumerate(texts)]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "say.scm").write_text(
                "\n".join([f"(voice_{self.name})", _COUNT_SYLLABLES, _SAY, *calls])
            )
            printed = self.run([_program(), "-b", "say.scm"], folder, sentences)
            spoken = []
            for number, sentence in enumerate(sentences):
                found = re.findall(rf"^word {number} (\d+) (\S+) (\S+)$", printed, re.MULTILINE)
                parts = [(int(token), float(start), float(end)) for token, start, end in found]
                samples, rate = soundfile.read(Path(folder, f"{number}.wav"), dtype="float32")
                spoken.append(Spoken(samples, rate, self.token_times(sentence, parts)))
        return spoken


def _program() -> str:
    return shutil.which("festival", path=PREFIX / "bin") or shutil.which("festival") or ""


@cache
def _installation() -> list[str]:
    """Festival's version, then the names of its voices."""
    if not _program():
        return [""]
    script = '(begin (format t "%s\\n" festival_version) (print (voice.list)))'
    *_, version, voices = Festival("").run([_program(), "-b", script], "/").strip().splitlines()
    return [version, *(name for name in re.findall(r"\w+", voices) if name != "nil")]
