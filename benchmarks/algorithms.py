"""The wrapper, the ratios and the supervectors, beside scikit-learn, on real features.

numba's functions are called once beforehand, since they compile only once for an installation.
"""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.stats import entropy
from sklearn.cluster import KMeans
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from benchmarks import supervectors
from benchmarks.corpora import crema_d, librispeech
from benchmarks.measure import row, time_call
from synref_core.corpus.utterance import Batch, map_utterances
from synref_core.supervectors.prosody import prosody_blocks
from synref_core.whitening import divergence
from synref_core.whitening.divergence import assign_bins, fit_bins
from synref_core.whitening.features import baseline_features
from synref_core.whitening.selection import rank_features
from synref_core.whitening.svm import BalancedSVM
from synref_core.whitening.wrapper import floating_search

BINS = 10


def wrapper() -> Iterator[dict]:
    batch = _crema_d(baseline_features)
    rows = ((batch.table["arousal"] < 0) | (batch.table["arousal"] > 0.3)).to_numpy()
    table, features = batch.table[rows], np.stack(batch.values)[rows]
    labels, speakers = (table["arousal"] > 0).to_numpy(), table["speaker"].to_numpy(str)
    known = speakers <= "1008"
    features = features[:, rank_features(features[known], labels[known])[:150]]
    X, y, groups = minmax_scale(features[known].astype(float)), labels[known], speakers[known]
    plain = SequentialFeatureSelector(
        SVC(kernel="linear", class_weight="balanced"),
        n_features_to_select=10,
        scoring="balanced_accuracy",
        cv=list(LeaveOneGroupOut().split(X, y, groups)),
    )
    floating_search(X, y, groups, 2)
    ours, picked = time_call(lambda: floating_search(X - X.mean(axis=0), y, groups, 10))
    theirs, plainly_picked = time_call(lambda: plain.fit(X, y).get_support(indices=True))

    def unseen(columns: np.ndarray) -> float:
        svm = BalancedSVM().fit(features[known][:, columns], y)
        return 100 * balanced_accuracy_score(
            labels[~known], svm.predict(features[~known][:, columns])
        )

    check = f"UAR on 22 unseen actors {unseen(picked):.1f}; theirs {unseen(plainly_picked):.1f}"
    yield row(f"Wrapper: 10 of 150 features on {len(y)} clips", ours, theirs, "500", check)


def ratios() -> Iterator[dict]:
    neutral = np.stack(map_utterances(baseline_features, librispeech(), label="Features").values)
    # The three ratios take five divergences, whose cost does not depend on what the sets hold.
    sets = np.split(np.stack(_crema_d(baseline_features).values[:800]), 5)

    def ours() -> np.ndarray:
        edges = fit_bins(neutral, BINS)
        own, *rest = (divergence.histograms(assign_bins(x, edges), BINS) for x in (neutral, *sets))
        return np.array([divergence.j_divergence(own, other) for other in rest])

    def plain() -> np.ndarray:
        found = []
        for feature in range(neutral.shape[1]):
            with warnings.catch_warnings(action="ignore"):
                model = KMeans(BINS, random_state=0).fit(neutral[:, [feature]].astype(float))
            centres = np.sort(model.cluster_centers_.ravel())
            edges = [-np.inf, *(centres[1:] + centres[:-1]) / 2, np.inf]
            own, *rest = (np.histogram(x[:, feature], edges)[0] + 0.5 for x in (neutral, *sets))
            found.append([(entropy(own, other) + entropy(other, own)) / 2 for other in rest])
        return np.array(found).T

    fit_bins(neutral[:, :2], BINS)
    (cost, found), (plain_cost, expected) = time_call(ours), time_call(plain)
    agreement = np.corrcoef(found.ravel(), expected.ravel())[0, 1]
    assert agreement > 0.9
    check = f"J correlates {agreement:.3f}; KMeans stops at a local optimum"
    yield row("Bins and divergences of 6,373 features", cost, plain_cost, "50", check)


def ubm() -> Iterator[dict]:
    streams = list(prosody_blocks(crema_d(actors=30))["streams"])
    cost, found = time_call(lambda: supervectors.ours(streams))
    plain_cost, expected = time_call(lambda: supervectors.plain(streams))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    yield row(
        f"UBM and supervectors of {len(streams)} clips", cost, plain_cost, "2", "equal to 1e-6"
    )


def _crema_d(describe: object) -> Batch:
    return map_utterances(describe, crema_d(actors=30), label="Features")
