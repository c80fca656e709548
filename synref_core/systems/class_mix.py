"""Guess, with no labels, what share of a speaker's clips belongs to each class.

A speaker whose clips lie toward anger may have a harsh voice, or may be angry throughout. What
tells them apart is the shape of the cloud: clips of many classes spread as the classes do.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import logsumexp, softmax

_ROWS = 1200  # that fit the projection
_PENALTY = 0.5  # for rows whose mean squared length is 1
_USUAL = 0.95  # the prior probability that a new speaker's mix is like a training speaker's
_PRIOR_SPEAKERS = 10  # the weight of a vague guess at the covariance of their biases
_FEW = 5  # clips
_CLIPS = 15  # one speaker's clips are alike, so however many count as no more than these


class MixModel(NamedTuple):
    """Projected, a clip is its class's centre, plus its speaker's bias, plus white noise."""

    projection: np.ndarray  # (n_features, n_axes)
    centres: np.ndarray  # (n_classes, n_axes)
    bias: np.ndarray  # (n_axes, n_axes): its covariance over speakers
    mixes: np.ndarray  # (n_mixes, n_classes): those that are considered
    log_prior: np.ndarray  # (n_mixes,)
    most_clips: np.ndarray  # that count as evidence: fewer, if few speakers taught this model

    def shares(self, points: np.ndarray) -> np.ndarray:
        """Each class's expected share of one speaker's projected clips, over all mixes."""
        points = points[:: -(-len(points) // 500)]
        n, precision = len(points), np.linalg.inv(self.bias)
        shrink = np.linalg.inv(np.eye(len(precision)) + precision / n)
        shares = self.mixes
        for _ in range(6):  # EM for the bias, under every mix at once
            bias = (points.mean(axis=0) - shares @ self.centres) @ shrink
            apart = points[:, None, None] - bias[:, None] - self.centres  # clip, mix, class, axis
            joint = np.log(self.mixes) - (apart**2).sum(axis=-1) / 2
            shares = softmax(joint, axis=-1).mean(axis=0)
        fit = logsumexp(joint, axis=-1).sum(axis=0) * min(1, float(self.most_clips) / n)
        oddness = np.einsum("ma,ab,mb->m", bias, precision, bias) / 2
        # A few clips can be far from their speaker's mix. In many, what seems so is mostly error.
        shares = (_FEW * shares + n * self.mixes) / (_FEW + n)
        return softmax(self.log_prior + fit - oddness) @ shares


def fit_mixes(
    rows: np.ndarray, codes: np.ndarray, speakers: np.ndarray
) -> tuple[MixModel, list[np.ndarray]]:
    """From standardised rows, with classes and speakers numbered from 0.

    Also returns, for each speaker, a projection that has not learnt from them.
    """
    n_classes, n_speakers = codes.max() + 1, speakers.max() + 1
    thirds = _projections(rows, codes, speakers)
    points = np.empty((len(rows), n_classes - 1))
    for third, projection in enumerate(thirds):
        points[speakers % 3 == third] = rows[speakers % 3 == third] @ projection
    centres, biases = effects(points, codes, speakers)
    noise = points - centres[codes] - biases[speakers]
    steady = (1e-2 * points.var() + 1e-9) * np.eye(n_classes - 1)
    white = np.linalg.inv(np.linalg.cholesky(noise.T @ noise / len(noise) + steady)).T
    bias = white.T @ (biases.T @ biases / n_speakers + steady) @ white
    # A few speakers leave some directions unexplored, in which a new one would seem impossible.
    vague = 1.5 * np.mean(np.diag(bias)) * np.eye(len(bias))
    bias = (n_speakers * bias + _PRIOR_SPEAKERS * vague) / (n_speakers + _PRIOR_SPEAKERS)

    counts = np.zeros((n_speakers, n_classes))
    np.add.at(counts, (speakers, codes), 1)
    overall = counts.sum(axis=0) / len(codes)
    usual = (counts + overall)[:: -(-n_speakers // 30)]
    usual /= usual.sum(axis=1, keepdims=True)
    alone = np.eye(n_classes)
    pairs = [(a + b) / 2 for a, b in combinations(alone, 2)] if n_classes <= 10 else []
    lopsided = np.vstack([alone, *pairs]) * 0.95 + overall * 0.05
    lopsided = np.vstack([lopsided, alone * 0.7 + overall * 0.3])
    sizes = np.array([len(usual), len(lopsided)])
    log_prior = np.repeat(np.log([_USUAL, 1 - _USUAL] / sizes), sizes)
    mixes = np.vstack([usual, lopsided])
    projection, most_clips = np.mean(thirds, axis=0) @ white, np.array(min(_CLIPS, n_speakers))
    model = MixModel(projection, centres @ white, bias, mixes, log_prior, most_clips)
    unheard = [one @ white for one in thirds]
    return model, [unheard[speaker % 3] for speaker in range(n_speakers)]


def effects(
    rows: np.ndarray, codes: np.ndarray, speakers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split rows into a part for each class and one for each speaker. Classes have first claim."""
    together = np.zeros((codes.max() + 1, speakers.max() + 1))
    np.add.at(together, (codes, speakers), 1)
    class_means, speaker_means = group_means(rows, codes), group_means(rows, speakers)
    of_classes = class_means
    for _ in range(5):
        of_speakers = speaker_means - (together / together.sum(axis=0)).T @ of_classes
        of_classes = class_means - (together.T / together.sum(axis=1)).T @ of_speakers
    return of_classes.astype(rows.dtype), of_speakers.astype(rows.dtype)


def group_means(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.array([rows[groups == group].mean(axis=0) for group in range(groups.max() + 1)])


def _projections(rows: np.ndarray, codes: np.ndarray, speakers: np.ndarray) -> list[np.ndarray]:
    """Ridge regression of the classes, without each third of the speakers in turn."""
    some = np.random.default_rng(0).permutation(len(rows))[:_ROWS]
    rows, thirds = rows[some], speakers[some] % 3
    targets = linalg.helmert(codes.max() + 1).T[codes[some]]
    gram, found = (rows @ rows.T).astype(float) / rows.shape[1], []
    for third in range(min(3, speakers.max() + 1)):
        rest = thirds != third if speakers.any() else thirds == third
        penalised = gram[np.ix_(rest, rest)] + _PENALTY * np.eye(rest.sum())
        dual = linalg.solve(penalised, targets[rest] - targets[rest].mean(axis=0), assume_a="pos")
        found.append(rows[rest].T @ dual.astype(rows.dtype) / rows.shape[1])
    return found
