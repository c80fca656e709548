"""nEMO (Christop 2024; CC BY-NC-SA 4.0): nine actors say 90 Polish sentences in six emotions.

Known defects: MK0 has no `surprised`, and MP0 has half of the others' clips. `EB0_surprised_41`
to `60` are filed under other sentences than they say, so the aligner refuses them.
"""

from pathlib import Path

import pandas as pd

from synref_core.corpus.crema_d import POINTS
from synref_core.corpus.download import fetch_missing, read_checksums
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.errors import SynrefError

URL = "https://raw.githubusercontent.com/amu-cai/nEMO/66de9999a8f2f605eb5f64841790aa5cb0877782"
CHECKSUMS = Path(__file__).with_name("checksums") / "nemo.txt"

_TABLE = "data.tsv"
_AS_IN_CREMA_D = {"happiness": "happy", "sadness": "sad"}
_SURPRISED = pd.DataFrame({"valence": 0.40, "arousal": 0.67}, ["surprised"])  # the same source


def read_nemo(folder: Path) -> Corpus:
    """Read the clips that `data.tsv` lists, downloading any file that `folder` lacks.

    `emotion` is as acted. Nobody rated the clips: `arousal` and `valence` are that emotion's point.
    """
    checksums = read_checksums(CHECKSUMS)

    def download(names: list[str]) -> None:
        by_hand = (
            f"Put {_TABLE} and samples/ from https://github.com/amu-cai/nEMO in {folder}, "
            "or set DATA to the folder that holds your nEMO/."
        )
        files = {name: (f"{URL}/{name}", checksums[name]) for name in names}
        fetch_missing(folder, files, "nEMO (CC BY-NC-SA 4.0)", by_hand)

    download(["LICENSE", _TABLE])
    try:
        rows = pd.read_csv(folder / _TABLE, sep="\t", dtype=str)
        emotions = rows["emotion"].replace(_AS_IN_CREMA_D)
        table = pd.DataFrame(
            {
                "id": rows["file_id"],
                "path": [str((folder / "samples" / name).absolute()) for name in rows["file_id"]],
                "speaker": rows["speaker_id"].str.strip(),
                "text": rows["raw_text"],
                "language": "pl",
                "emotion": emotions,
                "sex": rows["gender"],
                **pd.concat([POINTS, _SURPRISED]).loc[emotions].reset_index(drop=True),
            }
        )
        download([f"samples/{name}" for name in table["id"]])
    except (KeyError, ValueError, TypeError) as error:
        raise SynrefError(
            f"{folder / _TABLE} is not as published. Delete it, and it is downloaded again."
        ) from error
    return Corpus(make_table(table))
