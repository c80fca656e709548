"""LM09's three disjoint sets, rotated so that every clip is tested once."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Split(NamedTuple):
    """Boolean masks over the clips."""

    development: np.ndarray
    training: np.ndarray
    test: np.ndarray


def deal(groups: Any, strata: Any = "", seed: int = 0) -> np.ndarray:
    """Give each row a third (0, 1 or 2), keeping groups whole and spreading each stratum evenly."""
    rows = pd.DataFrame({"group": np.asarray(groups, str), "stratum": strata})
    order = rows.groupby("group")["stratum"].min().sample(frac=1, random_state=seed)
    return order.sort_values(kind="stable").index.get_indexer(rows["group"]) % 3


def speaker_thirds(table: pd.DataFrame, seed: int) -> np.ndarray:
    """Different speakers in each third, with the sexes balanced if they are known."""
    return deal(table["speaker"], table["sex"].fillna("") if "sex" in table else "", seed)


def sentence_thirds(table: pd.DataFrame, seed: int) -> np.ndarray:
    """Different sentences in each third.

    Clips are dealt singly, within each speaker and emotion, if they have no text or if the corpus
    has fewer than three sentences.
    """
    known = (table["sentence"] != "") & has_three_sentences(table)
    groups = table["sentence"].where(known, "clip: " + table["id"])
    return deal(groups, table.groupby(["speaker", "emotion"]).ngroup(), seed)


def has_three_sentences(table: pd.DataFrame) -> bool:
    return len(set(table["sentence"]) - {""}) >= 3


def rotations(thirds: np.ndarray) -> list[Split]:
    return [Split(*(thirds == (turn + role) % 3 for role in range(3))) for turn in range(3)]
