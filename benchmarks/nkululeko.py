"""`synref evaluate` beside Nkululeko's ComParE and SVM experiment."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import SYNREF, crema_d_manifest
from benchmarks.measure import cold_cache, row, time_command

EXPERIMENT = """
[EXP]
root = ./
name = compare
[DATA]
databases = ['crema']
crema = ./manifest.csv
crema.type = csv
crema.split_strategy = speaker_split
target = emotion
labels = ['anger', 'disgust', 'fear', 'happy', 'neutral', 'sad']
[FEATS]
type = ['os']
set = ComParE_2016
scale = standard
[MODEL]
type = svm
logo = 5
n_jobs = {cores}
"""


def evaluation(actors: int = 30) -> Iterator[dict]:
    python = _environment()
    with cold_cache() as folder:
        manifest = crema_d_manifest(folder, actors)
        (folder / "exp.ini").write_text(EXPERIMENT.format(cores=os.cpu_count()))
        command = [python, "-m", "nkululeko.nkululeko", "--config", "exp.ini"]
        theirs, _ = time_command(command, folder)
        summary = next(folder.rglob("logo_results.txt")).read_text()
        their_uar = 100 * float(re.search(r"mean:? ([\d.]+)", summary)[1])
        for system, target in (("baseline", "4"), ("enhanced", "")):
            options = ["--label", "emotion", "--system", system, "--json"]
            with cold_cache():
                ours, printed = time_command([SYNREF, "evaluate", manifest, *options])
            check = f"UAR {json.loads(printed)['uar']:.1f}; Nkululeko's {their_uar:.1f}"
            work = f"`evaluate --system {system}`, {actors} actors, beside Nkululeko"
            yield row(work, ours, theirs, target, check)


def _environment() -> Path:
    """Nkululeko has its own, made on first use; NKULULEKO_VENV names one that exists."""
    folder = Path(os.environ.get("NKULULEKO_VENV", "results/nkululeko-venv")).absolute()
    python = folder / "bin" / "python"
    if not (folder / "bin" / "nkululeko.nkululeko").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "nkululeko==1.14.1"], check=True)
    return python
