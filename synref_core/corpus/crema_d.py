"""CREMA-D (Cao et al. 2014): 91 actors say twelve sentences in six emotions.

Known defects, which screening removes: `1006_TIE` HAP and NEU, `1013_WSI` DIS and SAD and
`1017_IWW` ANG and FEA are pairs of identical files, and `1076_MTI_SAD_XX` is silent.
"""

from pathlib import Path

import pandas as pd

from synref_core.corpus.download import fetch_missing, read_checksums
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.errors import SynrefError

_COMMIT = "CheyneyComputerScience/CREMA-D/1658cd342dff90010aa843eaeebd53610a08b1dc"
AUDIO_URL = f"https://media.githubusercontent.com/media/{_COMMIT}"
TABLE_URL = f"https://raw.githubusercontent.com/{_COMMIT}"
MIRROR = "https://gitlab.com/cs-cooper-lab/crema-d-mirror"
CHECKSUMS = Path(__file__).with_name("checksums") / "crema-d.txt"

FIRST_ACTOR = 1001
_VOTES = "processedResults/tabulatedVotes.csv"
_ACTORS = "VideoDemographics.csv"
_FIRST_ROW_WITH_VIDEO = 200_000

SENTENCES = {
    "IEO": "It's eleven o'clock",
    "TIE": "That is exactly what happened",
    "IOM": "I'm on my way to the meeting",
    "IWW": "I wonder what this is about",
    "TAI": "The airplane is almost full",
    "MTI": "Maybe tomorrow it will be cold",
    "IWL": "I would like a new alarm clock",
    "ITH": "I think I have a doctor's appointment",
    "DFA": "Don't forget a jacket",
    "ITS": "I think I've seen this before",
    "TSI": "The surface is slick",
    "WSI": "We'll stop in a couple of minutes",
}
# The values commonly quoted from Russell and Mehrabian 1977.
POINTS = pd.DataFrame(
    {
        "valence": [-0.51, -0.60, -0.64, 0.81, 0.0, -0.63],
        "arousal": [0.59, 0.35, 0.60, 0.51, 0.0, -0.27],
    },
    index=["anger", "disgust", "fear", "happy", "neutral", "sad"],
)
_EMOTIONS = {emotion[0].upper(): emotion for emotion in POINTS.index}


def read_crema_d(folder: Path, actors: int = 30) -> Corpus:
    """Read the first `actors` actors, downloading any file that `folder` lacks.

    `emotion` is as acted. The rest comes from listeners who heard the voice alone: `voted` is
    their commonest answer (empty for a tie), `votes_for_acted` the share who named `emotion`,
    and `arousal` and `valence` are their vote shares times `POINTS`.
    """
    checksums = read_checksums(CHECKSUMS)
    clips = [
        name
        for name in checksums
        if name.endswith(".wav") and int(Path(name).name[:4]) < FIRST_ACTOR + actors
    ]
    _download(folder, {name: checksums[name] for name in [_VOTES, _ACTORS, *clips]})
    paths = [_on_disk(folder / name).absolute() for name in clips]
    try:
        return Corpus(make_table(_describe(folder, paths)))
    except (KeyError, ValueError, TypeError) as error:
        raise SynrefError(
            f"{_VOTES} or {_ACTORS} in {folder} is not as published. "
            "Delete them, and they are downloaded again."
        ) from error


def _describe(folder: Path, paths: list[Path]) -> pd.DataFrame:
    speakers, sentences, acted, _ = zip(*(path.stem.split("_") for path in paths), strict=True)
    emotions = [_EMOTIONS[code[0]] for code in acted]
    sexes = pd.read_csv(folder / _ACTORS, dtype=str, index_col="ActorID")["Sex"].str.lower()
    votes = pd.read_csv(folder / _VOTES, index_col=0)
    votes = votes[votes.index < _FIRST_ROW_WITH_VIDEO].set_index("fileName")
    counts = votes.loc[[path.stem for path in paths], list(_EMOTIONS)].rename(columns=_EMOTIONS)
    shares = counts.div(counts.sum(axis=1), axis=0).reset_index(drop=True)
    tied = shares.eq(shares.max(axis=1), axis=0).sum(axis=1) > 1
    return pd.DataFrame(
        {
            "id": [path.name for path in paths],
            "path": [str(path) for path in paths],
            "speaker": speakers,
            "text": [SENTENCES[code] for code in sentences],
            "emotion": emotions,
            "sex": sexes[list(speakers)].to_numpy(),
            **(shares @ POINTS).round(9),  # a clip on a region's border stays on it everywhere
            "voted": shares.idxmax(axis=1).mask(tied, ""),
            "votes_for_acted": [shares.at[row, name] for row, name in enumerate(emotions)],
        }
    )


def _on_disk(path: Path) -> Path:
    flac = path.with_suffix(".flac")
    return flac if flac.exists() else path


def _download(folder: Path, checksums: dict[str, str]) -> None:
    by_hand = (
        f"Put AudioWAV/, {_VOTES} and {_ACTORS} "
        f"from https://github.com/CheyneyComputerScience/CREMA-D or its mirror {MIRROR} "
        f"(cloned with Git LFS) in {folder}, or set DATA to the folder that holds your crema-d/."
    )
    files = {
        name: (f"{AUDIO_URL if name.endswith('.wav') else TABLE_URL}/{name}", checksum)
        for name, checksum in checksums.items()
        if not _on_disk(folder / name).exists()
    }
    fetch_missing(folder, files, "CREMA-D", by_hand)
