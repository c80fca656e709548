"""The tables and claims of LB19 IV-A, from the ratios."""

import numpy as np
import pandas as pd

from synref_core.analysis.divergence import GROUPS, passes_r1, passes_r2, passes_r3
from synref_core.evaluation.intervals import Estimate, average
from synref_core.experiments.ratio_sets import ALL_VOICES
from synref_core.experiments.ratios import Ratio, Ratios
from synref_core.features.smile import functional_names

_SETS = {
    "other speakers of the neutral corpus (noise floor)": "other half",
    "the emotional corpus": "emotional",
    "synthetic speech": ("synthetic", ALL_VOICES),
    "aligned synthetic speech": ("aligned", ALL_VOICES),
}
EXAMPLE_FEATURES = {
    "median pitch": "F0final_sma_quartile2",
    "spread of pitch": "F0final_sma_stddev",
    "mean loudness": "audspec_lengthL1norm_sma_amean",
    "mean jitter": "jitterLocal_sma_amean",
    "spread of MFCC 2": "mfcc_sma[2]_stddev",
}


def summary(ratios: Ratios, r3: dict[str, Ratio] | None) -> pd.DataFrame:
    """Estimates for all voices, then for each TTS method, then for each group of features."""
    everything = np.ones(len(ratios.groups), bool)
    subsets = {method: (method, everything) for method in (ALL_VOICES, *ratios.methods)}
    subsets |= {group: (ALL_VOICES, ratios.groups == group) for group in GROUPS}
    rows = {}
    for name, (method, features) in subsets.items():
        rows[name] = {
            "r1 passed": ratios.r1(method).share(passes_r1, features),
            "r2 passed": ratios.r2(method).share(passes_r2, features),
        }
        if r3:
            rows[name]["r3 above 1"] = r3[method].share(passes_r3, features)
            rows[name]["median r3"] = r3[method].median(features)
    return pd.DataFrame(rows).T.rename_axis("set")


def noise_floor(ratios: Ratios) -> pd.DataFrame:
    """The median J from the neutral corpus to each kind of speech."""
    medians = {label: ratios.to_neutral[name].median() for label, name in _SETS.items()}
    return pd.Series(medians, name="median J").rename_axis("set").to_frame()


def one_feature(ratios: Ratios, name: str) -> dict[str, tuple[np.ndarray, float]]:
    """For each kind of speech, the neutral corpus's histogram and its own, and their J."""
    feature = functional_names().index(name)
    return {
        label: (ratios.histograms(key, feature), ratios.to_neutral[key].values[0, feature])
        for label, key in _SETS.items()
    }


def beside_published(table: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """LB19 give the shares that fail r2 and r3; here they become shares that pass, like ours."""
    theirs = {
        "r1 passed": published["r1 passed"],
        "r2 passed": 100 - pd.to_numeric(published["r2 failed"]),
        "r3 above 1": 100 - pd.to_numeric(published["r3 at most 1"]),
    }
    return table.filter(list(theirs)).join(pd.DataFrame(theirs).add_prefix("LB19: "))


def passing_by_group(ratios: Ratios) -> pd.Series:
    """Each group's share, in per cent, of the features that pass r1 (Fig. 3c)."""
    passed = ratios.groups[passes_r1(ratios.r1(ALL_VOICES).values[0])]
    return 100 * pd.Series(passed).value_counts(normalize=True).reindex(GROUPS, fill_value=0)


def top_features(ratios: Ratios, r3: Ratio, count: int = 20) -> pd.DataFrame:
    table = pd.DataFrame(
        {"feature": functional_names(), "group": ratios.groups, "r3": r3.values[0]}
    )
    top = table[np.isfinite(table["r3"])].nlargest(count, "r3")
    return top.set_index(pd.RangeIndex(1, len(top) + 1, name="rank"))


def evidence(table: pd.DataFrame, r2_by_chance: Estimate) -> dict[str, Estimate]:
    """Evidence on each claim that this family of voices and this size of sample can test."""
    found = {
        "r1_share": table.at[ALL_VOICES, "r1 passed"],
        "r1_most": table.at[ALL_VOICES, "r1 passed"] - 50,
        "r2_share": table.at[ALL_VOICES, "r2 passed"] * -1 + 100,
    }
    if r2_by_chance.value > 50:  # otherwise even undistorted speech would contradict the claim
        found["r2_most"] = table.at[ALL_VOICES, "r2 passed"] - 50
    if "median r3" in table:
        found["r3_share"] = table.at[ALL_VOICES, "r3 above 1"] * -1 + 100
        found["r3_most"] = table.at[ALL_VOICES, "r3 above 1"] - 50
    older = ("HTS", "diphone")
    for claim, column, higher, lower in [
        ("r1_groups", "r1 passed", ("F0", "MFCC", "energy"), ("voice quality",)),
        ("r1_clustergen", "r1 passed", ("CLUSTERGEN",), older),
        ("r2_groups", "r2 passed", ("F0", "energy"), ("voice quality", "spectral")),
        ("r3_groups", "median r3", GROUPS[:2], GROUPS[2:]),
        ("r3_clustergen", "median r3", ("CLUSTERGEN",), older),
        ("unit_selection", "r1 passed", ("unit selection",), ("CLUSTERGEN", *older)),
    ]:
        if column in table and {*higher, *lower} <= set(table.index):
            found[claim] = average(table.loc[list(higher), column].tolist()) - average(
                table.loc[list(lower), column].tolist()
            )
    return found
