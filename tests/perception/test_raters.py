import numpy as np
import pandas as pd
import pytest

from synref_core.corpus.traces import read_traces
from synref_core.perception.raters import (
    calibrate,
    fit_calibration,
    krippendorff_alpha,
    resample_all,
)

_ = np.nan
# Krippendorff (2011), "Computing Krippendorff's alpha-reliability": four observers, twelve units.
EXAMPLE = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
        [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
    ]
).T
BIAS, GAIN = np.array([0.2, -0.3, 0.1]), np.array([0.5, 1.0, 1.5])


def chained_panel():
    """Three raters, each on two of four sessions whose emotion differs widely."""
    session = np.repeat(np.arange(4), 20)
    truth = np.random.default_rng(0).normal(0.3 * session - 0.5, 0.1)
    heard = np.isin(session[:, None] - np.arange(3), (0, 1))
    return pd.DataFrame(np.where(heard, truth[:, None] * GAIN + BIAS, np.nan)), pd.Series(truth)


def test_alpha_matches_the_published_example():
    assert krippendorff_alpha(EXAMPLE) == pytest.approx(0.849, abs=5e-4)


def test_a_weight_repeats_a_turn():
    weights = np.arange(12) % 3
    repeated = krippendorff_alpha(np.repeat(EXAMPLE, weights, axis=0))
    assert krippendorff_alpha(EXAMPLE, weights[None]) == pytest.approx([repeated])


@pytest.mark.parametrize("anchored", [True, False])
def test_a_lively_session_is_not_mistaken_for_a_bias(anchored):
    ratings, truth = chained_panel()
    found = fit_calibration(ratings, truth if anchored else None)
    np.testing.assert_allclose(found, np.c_[BIAS, GAIN], atol=1e-3)
    np.testing.assert_allclose(calibrate(ratings, found).mean(axis=1), truth, atol=1e-3)


@pytest.mark.parametrize("anchored", [True, False])
def test_a_still_or_absent_rater_is_left_out(anchored):
    ratings, truth = chained_panel()
    found = fit_calibration(ratings.assign(still=0.0, absent=np.nan), truth if anchored else None)
    assert found.loc[["still", "absent"]].isna().all(axis=None)
    np.testing.assert_allclose(found[:3], np.c_[BIAS, GAIN], atol=1e-3)


def test_calibration_undoes_a_distortion_of_real_joystick_traces(data):
    path = data / "ceap-360vr" / "traces.csv"
    if not path.exists():
        pytest.skip("SYNREF_DATA holds no ceap-360vr/traces.csv")
    traces = read_traces(path, scale=(1, 9))
    grid = resample_all(traces[traces["dimension"] == "valence"])
    ratings = pd.DataFrame(
        {
            rater: np.concatenate([t[10:550] for t in rated.values()])
            for rater, rated in grid.items()
        }
    )
    distorted = ratings.assign(P1=0.5 * ratings["P1"] + 0.5)
    before, after = (calibrate(r, fit_calibration(r)).to_numpy() for r in (ratings, distorted))
    assert krippendorff_alpha(after) == pytest.approx(krippendorff_alpha(before), abs=1e-4)
    assert krippendorff_alpha(after) > krippendorff_alpha(distorted.to_numpy()) + 0.05
