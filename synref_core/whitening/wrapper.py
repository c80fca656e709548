"""A forward-backward wrapper that scores every candidate at once.

The classifier inside is a least-squares SVM. With P = (XX' + I/C)^-1 over the chosen features,
its residuals on a held-out speaker f are inv(P[f, f]) (P y)[f], with no refitting. Adding or
removing a feature changes P by rank one, so one pass over the data gives the exact
leave-one-speaker-out loss of every possible step.
"""

import numba
import numpy as np

_INTERCEPT = 100.0  # a constant column this large is as good as unpenalised


class HeldOutFit:
    """A least-squares SVM whose features are switched on and off one at a time.

    `features` is `(n_rows, n_features)`. The loss is the squared hinge on held-out speakers,
    one class against the rest, with classes weighed equally.
    """

    def __init__(
        self, features: np.ndarray, labels: np.ndarray, speakers: np.ndarray, c: float = 1.0
    ) -> None:
        _, folds = np.unique(speakers, return_inverse=True)
        order = np.argsort(folds, kind="stable")
        self._edges = np.append(0, np.cumsum(np.bincount(folds)))
        _, codes, sizes = np.unique(labels[order], return_inverse=True, return_counts=True)
        targets = np.where(codes == np.arange(len(sizes))[:, None], 1.0, -1.0)
        targets = targets[:1] if len(sizes) == 2 else targets
        self._signs = targets
        self.chosen = np.zeros(features.shape[1], bool)
        # The intercept and the targets obey the same updates as the features, so they ride along.
        rows = np.vstack([features[order].T, np.full(len(order), _INTERCEPT), targets])
        self._data = np.ascontiguousarray(rows * np.sqrt(sizes.max() / sizes[codes]))
        self._dual = self._data * c  # P x, for each row x of the data
        self._held_out = self._data.copy()  # inv(P[f, f]) (P x)[f], for each speaker f in turn
        _update(self._data, self._dual, self._held_out, self._edges, len(self.chosen), 1.0)

    def losses(self, candidates: np.ndarray) -> np.ndarray:
        """The loss after switching each candidate, and it alone."""
        directions = np.where(self.chosen[candidates], -1.0, 1.0)
        state = self._data, self._dual, self._held_out, self._edges
        return _losses(*state, self._signs, candidates, directions)

    def switch(self, feature: int) -> None:
        direction = -1.0 if self.chosen[feature] else 1.0
        _update(self._data, self._dual, self._held_out, self._edges, feature, direction)
        self.chosen[feature] ^= True


def floating_search(
    features: np.ndarray, labels: np.ndarray, speakers: np.ndarray, size: int, c: float = 1.0
) -> np.ndarray:
    """Return the sorted indices of `size` columns, by sequential floating forward selection.

    After each addition, features are removed for as long as that beats the best set of that size.
    """
    if size >= features.shape[1]:
        return np.arange(features.shape[1])
    fit = HeldOutFit(features, labels, speakers, c)
    best_by_size = np.full(size + 1, np.inf)

    def step(candidates: np.ndarray, new_size: int, forced: bool) -> bool:
        losses = fit.losses(candidates)
        if not forced and losses.min() >= best_by_size[new_size] - 1e-9:
            return False
        best_by_size[new_size] = min(losses.min(), best_by_size[new_size])
        fit.switch(candidates[losses.argmin()])
        return True

    while (count := fit.chosen.sum()) < size:
        step(np.flatnonzero(~fit.chosen), count + 1, forced=True)
        while count > 1 and step(np.flatnonzero(fit.chosen), count, forced=False):
            count -= 1
    return np.flatnonzero(fit.chosen)


@numba.njit(cache=True, fastmath=True, inline="always")
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@numba.njit(cache=True, fastmath=True)
def _update(
    data: np.ndarray,
    dual: np.ndarray,
    held_out: np.ndarray,
    edges: np.ndarray,
    feature: int,
    direction: float,
) -> None:
    """Apply P -= gain u u', and Sherman and Morrison's formula to each speaker's block."""
    u, h, x = dual[feature].copy(), held_out[feature].copy(), data[feature]
    gain = direction / (1 + direction * _dot(x, u))
    fold_gains = np.empty(len(edges) - 1)
    for fold in range(len(fold_gains)):
        rows = slice(edges[fold], edges[fold + 1])
        fold_gains[fold] = gain / (1 - gain * _dot(u[rows], h[rows]))
    for other in range(len(data)):
        row = dual[other]
        overlap = _dot(x, row)
        for i in range(len(u)):
            row[i] -= gain * overlap * u[i]
        for fold in range(len(fold_gains)):
            rows = slice(edges[fold], edges[fold + 1])
            block, along = held_out[other, rows], h[rows]
            amount = fold_gains[fold] * (_dot(u[rows], block) - overlap)
            for i in range(len(block)):
                block[i] += amount * along[i]


@numba.njit(cache=True, fastmath=True)
def _losses(
    data: np.ndarray,
    dual: np.ndarray,
    held_out: np.ndarray,
    edges: np.ndarray,
    signs: np.ndarray,
    candidates: np.ndarray,
    directions: np.ndarray,
) -> np.ndarray:
    losses = np.zeros(len(candidates))
    first_target = len(data) - len(signs)
    for place, feature in enumerate(candidates):
        u, h = dual[feature], held_out[feature]
        gain = directions[place] / (1 + directions[place] * _dot(data[feature], u))
        for target in range(len(signs)):
            overlap = _dot(u, data[first_target + target])
            for fold in range(len(edges) - 1):
                rows = slice(edges[fold], edges[fold + 1])
                residual, along = held_out[first_target + target, rows], h[rows]
                amount = (
                    gain * (_dot(u[rows], residual) - overlap) / (1 - gain * _dot(u[rows], along))
                )
                sign, total = signs[target, rows], 0.0
                for i in range(len(residual)):
                    total += max(sign[i] * (residual[i] + amount * along[i]), 0.0) ** 2
                losses[place] += total
    return losses / data.shape[1]
