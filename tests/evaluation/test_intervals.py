import numpy as np
import pandas as pd
import pytest
from scipy import stats

from synref_core.evaluation.intervals import covariance, first_of_draws, mean_over_speakers
from synref_core.evaluation.metrics import uar
from synref_core.simulation.predictions import covered


def test_equal_speakers_give_students_interval_and_differences_are_paired():
    means = np.random.default_rng(0).normal(size=6)
    values, speakers = np.repeat(means, 10), np.repeat(np.arange(6), 10)
    estimate = mean_over_speakers(values, speakers)
    expected = stats.ttest_1samp(means, 0, alternative="greater")
    assert estimate.interval == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())
    assert estimate.p_above(0) == pytest.approx(expected.pvalue)
    assert (mean_over_speakers(values + 1, speakers) - estimate).interval == pytest.approx((1, 1))


def test_very_many_speakers_are_left_out_in_groups():
    values = np.random.default_rng(0).normal(size=5000)
    assert mean_over_speakers(values, range(5000)).error == pytest.approx(stats.sem(values), 0.15)


def test_one_speaker_gives_no_interval():
    assert np.isnan(mean_over_speakers([1, 2], ["a", "a"]).interval).all()


def test_covariance():
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    assert covariance(x, y, np.arange(40) % 5).value == pytest.approx(np.cov(x, y, ddof=0)[0, 1])


@pytest.mark.parametrize("sampled", ["sentence", "draw"])
def test_luck_that_all_speakers_share_widens_the_interval(sampled):
    index = pd.MultiIndex.from_product([range(8), range(5), range(10), ["a", "b"]])
    rows = index.to_frame(False, ["speaker", sampled, "file", "truth"])
    rows["predicted"] = rows["truth"].where(rows["file"] < 3 + rows[sampled], "c")
    assert uar(rows.drop(columns=sampled)).error == 0
    # The five score 30 to 70. Each speaker's part of them is taken off as if it were noise.
    assert 0.9 < uar(rows).error / stats.sem([30, 40, 50, 60, 70]) <= 1


@pytest.mark.parametrize("speakers", [5, 10])
def test_intervals_cover_the_truth_with_few_unequal_speakers(speakers):
    coverage = 100 * covered(speakers, 1000).mean()
    assert coverage.between(93.5, 98.5).all(), coverage  # each is uncertain by 1.4


def test_the_luck_of_the_folds_widens_the_first_draw_and_cancels_where_it_is_shared():
    values, luck = np.random.default_rng(0).normal(size=10), np.array([0, 1.0, -2.0])
    draws = [mean_over_speakers(values + shift, range(10)) for shift in luck]
    found = first_of_draws(draws)
    assert found.value == draws[0].value
    assert found.error**2 == pytest.approx(draws[0].error ** 2 + luck.var(ddof=1))
    assert (first_of_draws([one + 1 for one in draws]) - found).error == pytest.approx(0)


@pytest.mark.parametrize("luck", [0.01, 0.2, 3])
def test_further_draws_never_narrow_an_interval(luck):
    draws = [mean_over_speakers(np.arange(4) + luck * draw, range(4)) for draw in range(5)]
    assert np.ptp(first_of_draws(draws).interval) > np.ptp(draws[0].interval)
