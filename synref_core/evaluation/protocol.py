"""Who trains and who is tested. No split here lets a test speaker into training."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from synref_core.errors import SynrefError
from synref_core.settings.method import Protocol

Split = tuple[np.ndarray, np.ndarray]  # masks of training and test rows


def draw(table: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    return table.iloc[np.random.default_rng(seed).permutation(len(table))[:size]]


def shuffled_speakers(table: pd.DataFrame, seed: int) -> list[str]:
    """Order speakers at random with the sexes alternating, so that any run of them is balanced."""
    sexes = table["sex"].fillna("") if "sex" in table else pd.Series("", table.index)
    sexes = sexes.groupby(table["speaker"]).min()
    sexes = sexes.iloc[np.random.default_rng(seed).permutation(len(sexes))]
    turns = pd.DataFrame({"turn": sexes.groupby(sexes).cumcount(), "sex": sexes})
    return turns.sort_values(["turn", "sex"]).index.tolist()


def split_speakers(table: pd.DataFrame, protocol: Protocol, seed: int) -> np.ndarray:
    """Return the mask of rows by development speakers, who serve only to choose features."""
    speakers = shuffled_speakers(table, seed)
    wanted = protocol.development_speakers
    if isinstance(wanted, tuple):
        if unknown := sorted(set(wanted) - set(speakers)):
            raise SynrefError(f"protocol.development_speakers: no speaker {', '.join(unknown)}.")
        chosen = list(wanted)
    else:
        chosen = speakers[: max(1, round(len(speakers) / 3)) if wanted is None else wanted]
    if not 1 <= len(chosen) <= len(speakers) - 2:
        raise SynrefError(
            "protocol.development_speakers must take at least one speaker and leave at least two, "
            f"but it takes {len(chosen)} of {len(speakers)}."
        )
    return table["speaker"].isin(chosen).to_numpy()


def speaker_folds(table: pd.DataFrame, n_folds: int, seed: int) -> np.ndarray:
    """Number each row's fold. With fewer speakers than folds, each speaker is a fold."""
    speakers = shuffled_speakers(table, seed)
    n_folds = min(n_folds, len(speakers))
    folds = {name: place * n_folds // len(speakers) for place, name in enumerate(speakers)}
    return table["speaker"].map(folds).to_numpy(int)


def sentence_folds(table: pd.DataFrame, n_folds: int, seed: int) -> np.ndarray:
    sentences, index = np.unique(table["sentence"].to_numpy(str), return_inverse=True)
    return np.random.default_rng(seed).permutation(len(sentences))[index] % n_folds


def held_out(*folds: np.ndarray) -> Iterator[Split]:
    """Test each combination of folds, training on the rows that share none of them."""
    stacked = np.column_stack(folds)
    for combination in np.unique(stacked, axis=0):
        yield (stacked != combination).all(axis=1), (stacked == combination).all(axis=1)
