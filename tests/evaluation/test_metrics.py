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
