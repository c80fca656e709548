import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from synref_core.errors import SynrefError
from synref_core.evaluation import metrics


def guesses(accuracy, seed, speakers=12):
    truth = np.tile(list("aaabbc"), speakers * 5)
    random = np.random.default_rng(seed)
    predicted = np.where(random.random(len(truth)) < accuracy, truth, random.permutation(truth))
    return pd.DataFrame(
        {"speaker": np.arange(len(truth)) // 30, "truth": truth, "predicted": predicted}
    )


def test_f_score_comes_from_mean_precision_and_mean_recall():
    # Not macro-F1, which would average the two classes' own F-scores:
    # recalls 3/5 and 1/2 give 0.55, and precisions 3/4 and 1/3 give 13/24.
    table = pd.DataFrame({"speaker": "s", "truth": list("aaaaabb"), "predicted": list("aaabbab")})
    assert metrics.f_score(table).value == pytest.approx(200 * 0.55 * 13 / 24 / (0.55 + 13 / 24))
    assert metrics.confusion(table).to_numpy().tolist() == [[3, 2], [1, 1]]


def test_uar_is_balanced_accuracy():
    table = guesses(0.5, seed=0)
    expected = 100 * balanced_accuracy_score(table["truth"], table["predicted"])
    assert metrics.uar(table).value == pytest.approx(expected)


def test_the_t_test_pairs_speakers_who_have_every_class():
    better, worse = guesses(0.6, seed=0), guesses(0.5, seed=1)
    lacking = (better["speaker"] == 0) & (better["truth"] == "c")
    better, worse = better[~lacking], worse[~lacking]
    scores = [
        [metrics.f_score(t[t["speaker"] == s]).value for s in range(1, 12)] for t in (better, worse)
    ]
    expected = stats.ttest_rel(*scores, alternative="greater").pvalue
    assert metrics.t_tests(better, worse) == pytest.approx(expected)


def test_estimates_from_different_speakers_are_not_paired():
    rows = pd.DataFrame({"speaker": [*"aabbcc"], "truth": [*"xyxyxy"], "predicted": [*"xyxxyy"]})
    assert (metrics.uar(rows) - metrics.uar(rows[::-1])).interval == (0, 0)
    with pytest.raises(SynrefError, match=r"different speakers \(a is not in all\)"):
        metrics.uar(rows) - metrics.uar(rows.replace({"a": "d"}))


def test_ccc_is_lins_and_its_error_is_the_jackknifes():
    def lin(x, y):
        return 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)

    random, speaker = np.random.default_rng(0), np.arange(80) // 10
    x = 1e6 + random.normal(size=80)
    y = x + random.normal(0.5, 1, 80)
    found = metrics.ccc(pd.DataFrame({"speaker": speaker, "truth": x, "predicted": y}))
    without = np.array([lin(x[speaker != one], y[speaker != one]) for one in range(8)])
    assert found.value == pytest.approx(lin(x, y))
    assert found.error == pytest.approx(np.sqrt(7 / 8 * np.sum((without - lin(x, y)) ** 2)))


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [([1, 2, 3, 4], 1), ([4, 3, 2, 1], -1), ([2, 3, 4, 5], 2.5 / 3.5), ([7, 7, 7, 7], 0)],
)
def test_ccc_on_paper(predicted, expected):
    rows = pd.DataFrame({"speaker": list("abcd"), "truth": [1, 2, 3, 4], "predicted": predicted})
    found = metrics.ccc(rows)
    assert found.value == pytest.approx(expected)
    assert -1 <= found.interval[0] <= found.value <= found.interval[1] <= 1
