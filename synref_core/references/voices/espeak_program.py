"""`espeak_program.py LANGUAGE VARIANT TEXT...` writes `<n>.wav` and the word tier `<n>.json`.

eSpeak keeps state that Praat cannot reset, so a sentence repeats exactly only if it is the
first that its process says. This small program therefore forks for each one.
"""

import json
import os
import signal
import sys
from pathlib import Path

from parselmouth.praat import call

WORD_TIER = 3


def say(language: str, variant: str, text: str, number: int) -> None:
    synthesiser = call("Create SpeechSynthesizer", language, variant)
    call(synthesiser, "Speech output settings", 22050, 0, 1, 1, 175, "IPA")
    grid, sound = call(synthesiser, "To Sound", text, "yes")
    sound.scale_peak(0.9)
    sound.save(f"{number}.wav", "WAV")
    queries = ("Get label of interval", "Get start time of interval", "Get end time of interval")
    intervals = range(1, 1 + call(grid, "Get number of intervals", WORD_TIER))
    tier = [[call(grid, query, WORD_TIER, interval) for query in queries] for interval in intervals]
    Path(f"{number}.json").write_text(json.dumps(tier))


if __name__ == "__main__":
    for number, text in enumerate(sys.argv[3:]):
        if os.fork() == 0:
            signal.alarm(30)  # a fork that hangs must not outlive this program for long
            say(sys.argv[1], sys.argv[2], text, number)
            os._exit(0)
        if os.wait()[1]:
            sys.exit(1)
