import numpy as np
import pandas as pd
import pytest
import soundfile

import synref_core as synref
from synref_core.corpus.audio import read_audio
from synref_core.corpus.crema_d import read_crema_d


@pytest.fixture(scope="package")
def crema(data):
    table = read_crema_d(data / "crema-d", 4).table
    table = table[table["emotion"].isin(["anger", "sad"]) & table["id"].str.contains("_XX")]
    return table.groupby(["speaker", "emotion"]).head(4).assign(file=lambda rows: rows["path"])


@pytest.fixture(scope="package")
def trained(crema):
    def train(label="emotion", **options):
        synref.configure(1)
        rows = crema[crema["speaker"] < "1004"][["file", "speaker", "emotion", "arousal"]]
        return synref.train(rows.assign(enrol=~rows["speaker"].duplicated()), label, **options)

    return lambda *label, **options: train(*label, **{"system": "acoustic"} | options)


@pytest.fixture(scope="package")
def model(trained):
    return trained()


@pytest.fixture(scope="package")
def talk(crema, tmp_path_factory):
    """Six clips of a new actor, a second apart: the file, its samples, and where each clip lies."""
    clips = crema[crema["speaker"] == "1004"].groupby("emotion").head(3).reset_index(drop=True)
    parts = [np.pad(read_audio(path), (0, 16000)) for path in clips["path"]]
    ends = np.cumsum([len(part) for part in parts]) / 16000
    samples = np.concatenate(parts)
    samples += np.random.default_rng(0).normal(0, 1e-4, len(samples)).astype(np.float32)
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    soundfile.write(path, samples, 16000)
    where = pd.DataFrame({"start": np.append(0, ends[:-1]), "end": ends - 1})
    return path, samples, where.join(clips[["path", "text", "emotion"]])
