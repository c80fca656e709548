from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from synref_core.perception.regions import assign_regions
from synref_core.settings import Regions
from synref_core.whitening import divergence
from synref_core.whitening.divergence import Resampled, assign_bins, fit_bins
from synref_core.whitening.smile import functional_names


def j(a, b, edges):
    k = edges.shape[1] + 1
    return divergence.j_divergence(
        *(divergence.histograms(assign_bins(x, edges), k) for x in (a, b))
    )


def test_j_is_the_mean_of_the_two_kl_divergences():
    p, q = np.array([9, 0, 3]), np.array([2, 5, 5])
    expected = (entropy(p + 0.5, q + 0.5) + entropy(q + 0.5, p + 0.5)) / 2
    assert divergence.j_divergence(p[:, None], q[:, None]) == pytest.approx([expected])


def test_ratios_of_shifted_gaussians():
    # Between unit Gaussians d apart, J is d^2 / 2. So shifts of 0.3 and 0.6 give a ratio of 1/4.
    neutral, near, far = np.random.default_rng(0).normal(size=(3, 60_000, 1))
    edges = fit_bins(neutral[:3000], 10)
    small, large = j(near + 0.3, neutral, edges), j(far + 0.6, neutral, edges)
    assert large == pytest.approx([0.18], rel=0.08)
    assert small / large == pytest.approx([0.25], rel=0.08)


def test_zero_denominators_and_constant_features():
    ratios = (Resampled(np.array([[1.0, 0]]), 1) / Resampled(np.zeros((1, 2)), 1)).value
    assert divergence.passes_r3(ratios).tolist() == [True, False]
    assert not divergence.passes_r1(ratios).any()
    assert np.isinf(fit_bins(np.ones((20, 1)), 10)).all()


def test_shares_and_medians_pass_over_undefined_features_and_are_centred():
    ratio = Resampled(np.array([[0.5, 2, 3, np.nan], [2, 4, 6, np.nan], [0, 6, 9, np.nan]]), 7, 5)
    share = ratio.share(divergence.passes_r3)
    # The resamples' shares, 100 and 66.7, lie 16.7 from their mean. Five speakers add a quarter.
    assert (share.value, share.error) == pytest.approx([200 / 3, 50 / 3 * 1.25**0.5])
    assert share.n == 7
    assert (ratio.median().value, ratio.median().error) == pytest.approx([2, 1.25**0.5])
    assert ratio[2:].median().value == 3


def test_the_same_speakers_are_resampled_together_and_others_independently():
    bins = np.repeat(np.arange(4, dtype=np.uint8), 5)[:, None]  # each speaker fills one bin
    own, others = np.repeat(list("abcd"), 5), np.repeat(list("efgh"), 5)
    assert not divergence.resampled_j((bins, own), (bins, own), 4).any()
    apart = divergence.resampled_j((bins, own), (bins, others), 4)
    assert apart[0] == 0
    assert np.mean(apart[1:] > 0) > 0.9


@given(st.lists(st.integers(-20, 20), min_size=4, max_size=12))
def test_bins_have_the_least_squared_error_of_any_partition(numbers):
    values = np.sort(numbers).astype(float)
    bins = assign_bins(values[:, None], fit_bins(values[:, None], 4)).ravel()
    found = sum(values[bins == b].var() * np.sum(bins == b) for b in set(bins))
    cuts = combinations(range(1, len(values)), 3)
    least = min(sum(part.var() * len(part) for part in np.split(values, cut)) for cut in cuts)
    assert found == pytest.approx(least)


def test_a_huge_outlier_leaves_the_other_bins_exact():
    values = np.array([-1e11, 0, 0.1, 1, 1.1, 2, 2.1])[:, None]
    assert assign_bins(values, fit_bins(values, 4)).ravel().tolist() == [0, 1, 1, 2, 2, 3, 3]


def test_groups_have_compares_sizes():
    # 100 functionals for each energy or spectral descriptor, 78 for each of voicing, 5 more for F0.
    sizes = pd.Series(divergence.feature_groups(functional_names())).value_counts()
    assert sizes[list(divergence.GROUPS)].tolist() == [400, 83, 390, 1500, 1400, 2600]


def test_regions_run_from_top_left_to_bottom_right():
    table = pd.DataFrame(
        {"arousal": [1, 1, 0.3, -1, -1, np.nan], "valence": [-1, 1, -0.3, 0, 1, 0]}
    )
    assert assign_regions(table, Regions()).tolist() == [1, 3, 5, 8, 9, 0]
