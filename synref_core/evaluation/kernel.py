"""Kernel ridge classification that picks its own penalty on held-out training speakers."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

LANDMARKS = 2500  # up to this many rows the fit is exact; beyond, its cost grows linearly
PENALTIES = (0.2, 0.1, 0.4)  # the first wins a tie
GAMMA = 0.35  # for rows whose mean squared length is 1


class KernelRidge(NamedTuple):
    landmarks: np.ndarray  # (n_landmarks, n_features)
    weights: np.ndarray  # (n_landmarks, n_classes)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return _kernel(rows, self.landmarks) @ self.weights


def fit_kernel_ridge(rows: np.ndarray, codes: np.ndarray, speakers: np.ndarray) -> KernelRidge:
    """Regress one-hot class `codes` on a Gaussian kernel, with classes weighed equally."""
    shares = np.bincount(codes) / len(codes)
    roots = (len(shares) * shares[codes, None]) ** -0.5
    targets = (np.eye(len(shares))[codes] - 1 / len(shares)) * roots
    few = len(rows) <= LANDMARKS
    landmarks = rows if few else rows[np.linspace(0, len(rows) - 1, LANDMARKS).astype(int)]
    kernel = _kernel(landmarks, landmarks).astype(float) + 1e-3 * np.eye(len(landmarks))
    root = linalg.cholesky(kernel, lower=True).astype(np.float32)
    # Nystrom's features, whose dot products are the kernel.
    mapped = root if few else linalg.solve_triangular(root, _kernel(landmarks, rows), lower=True).T
    mapped, targets = (mapped * roots).astype(np.float32), targets.astype(np.float32)

    _, speaker = np.unique(speakers, return_inverse=True)
    folds = [speaker % 3 == fold for fold in range(min(3, speaker.max() + 1))]
    grams = [mapped[fold].T @ mapped[fold] for fold in folds]
    gram = np.sum(grams, axis=0)

    def solve(gram: np.ndarray, train: np.ndarray | slice, penalty: float) -> np.ndarray:
        penalised = gram + np.float32(penalty) * np.eye(len(gram), dtype=np.float32)
        factor = linalg.cho_factor(penalised, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, mapped[train].T @ targets[train], check_finite=False)

    def held_out_error(penalty: float) -> float:
        wrong = np.zeros(len(codes), bool)
        for fold, own in zip(folds, grams, strict=True):
            scores = mapped[fold] @ solve(gram - own, ~fold, penalty)
            wrong[fold] = scores.argmax(axis=1) != codes[fold]
        return float(np.sum(roots[wrong] ** 2))

    weights = solve(gram, slice(None), min(PENALTIES, key=held_out_error))
    return KernelRidge(landmarks, linalg.solve_triangular(root.T, weights))


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    distances = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T)
    return np.exp(-GAMMA * distances.clip(0))
