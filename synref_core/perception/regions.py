"""The nine regions of the arousal-valence plane (LB19 Fig. 8), and the tasks made from them.

             low valence   high valence
high arousal       1     2     3
                   4     5     6
low arousal        7     8     9
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from synref_core.settings import Regions, Study

NEUTRAL_REGION = 5
Task = tuple[tuple[int, ...], tuple[int, ...]]

DIMENSION_TASKS: dict[str, Task] = {
    "arousal": ((1, 2, 3), (7, 8, 9)),
    "valence": ((1, 4, 7), (3, 6, 9)),
}
REGION_TASKS: dict[str, Task] = {
    f"5 vs {other}": ((NEUTRAL_REGION,), (other,)) for other in (1, 2, 3, 4, 6, 7, 8, 9)
}


def assign_regions(table: pd.DataFrame, borders: Regions) -> np.ndarray:
    """Number each row's region, or 0 if it is unrated. A value on a border is in the middle."""
    arousal, valence = table["arousal"].to_numpy(float), table["valence"].to_numpy(float)
    row = 1 - (arousal > borders.arousal[1]) + (arousal < borders.arousal[0])
    column = 1 + (valence > borders.valence[1]) - (valence < borders.valence[0])
    return np.where(np.isnan(arousal) | np.isnan(valence), 0, 3 * row + column + 1)


def with_classes(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The rows that have an `emotion`; for a corpus without, its large regions serve as classes."""
    if "emotion" not in table and {"arousal", "valence"} <= set(table):
        regions = pd.Series(assign_regions(table, study.regions), table.index)
        large = regions.map(regions.value_counts()) >= study.protocol.min_class_size
        names = regions.map(lambda n: "neutral" if n == NEUTRAL_REGION else f"region {n}")
        table = table.assign(emotion=names.where(large & (regions > 0), ""))
    emotions = table.get("emotion", pd.Series("", table.index))
    return table[emotions.fillna("") != ""].reset_index(drop=True)


def task_labels(regions: np.ndarray, task: Task) -> np.ndarray:
    """Name each row's class by its regions, such as "1,2,3"; rows outside the task get ""."""
    names = [",".join(map(str, side)) for side in task]
    return np.select([np.isin(regions, side) for side in task], names, "")


def large_tasks(
    table: pd.DataFrame,
    tasks: Mapping[str, Task],
    borders: Regions,
    development: np.ndarray,
    min_size: int,
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The labels of each task that can be run, and for each other task the reason why not.

    Both classes need `min_size` utterances (LB19: 50), a development speaker and two others.
    """
    regions, labels, reasons = assign_regions(table, borders), {}, {}
    for name, task in tasks.items():
        sides = [np.isin(regions, side) for side in task]
        others = min(table["speaker"][side & ~development].nunique() for side in sides)
        if (size := min(side.sum() for side in sides)) < min_size:
            reasons[name] = f"its smaller class has {size} utterances, and needs {min_size}."
        elif others < 2 or not all((side & development).any() for side in sides):
            reasons[name] = "each class needs a development speaker and two other speakers."
        else:
            labels[name] = task_labels(regions, task)
    return labels, reasons


def widen(borders: Regions, shift: float) -> Regions:
    """Move every border `shift` away from the centre of region 5."""
    moved = {
        name: (min(low - shift, (low + high) / 2), max(high + shift, (low + high) / 2))
        for name, (low, high) in {"arousal": borders.arousal, "valence": borders.valence}.items()
    }
    return borders.model_copy(update=moved)
