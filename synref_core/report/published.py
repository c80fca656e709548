"""The papers' own tables, as printed."""

import pandas as pd

from synref_core.paths import PARAMS


def published(name: str, index_columns: int = 1) -> pd.DataFrame:
    """Read `params/published/<name>.csv`, indexed by its first columns."""
    return pd.read_csv(PARAMS / "published" / f"{name}.csv", index_col=list(range(index_columns)))
