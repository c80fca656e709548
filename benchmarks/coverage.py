"""How often the intervals of `evaluate` hold, on simulated speakers: python -m benchmarks.coverage

A ridge regression is cross-validated on three classes and on a rating. `these models` is what its
fitted models score on a large population; `any corpus` is the mean score of all the studies.
"""

import numpy as np
import pandas as pd

from synref_core.evaluation.intervals import Estimate, first_of_draws
from synref_core.evaluation.metrics import ccc, uar

CLIPS, FEATURES, FOLDS, DRAWS, STUDIES = 24, 12, 5, 5, 400


def corpus(speakers: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Speakers differ in their voice, in how clear they are and in how they say each class."""
    speaker, label = np.divmod(np.arange(speakers * CLIPS), CLIPS)
    label %= 3
    rows = 1.6 * np.eye(3, FEATURES)[label] * random.lognormal(0, 0.3, speakers)[speaker, None]
    rows += random.normal(0, 0.8, (speakers, FEATURES))[speaker]
    rows += random.normal(0, 0.5, (speakers, 3, FEATURES))[speaker, label]
    rows += random.normal(size=rows.shape)
    targets = np.c_[np.eye(3)[label], label + random.normal(0, 0.4, len(label))]
    return speaker, np.c_[rows, np.ones(len(rows))], targets


def scores(speaker: np.ndarray, targets: np.ndarray, made: np.ndarray) -> list[Estimate]:
    classes = {"truth": targets[:, :3].argmax(axis=1), "predicted": made[:, :3].argmax(axis=1)}
    ratings = {"truth": targets[:, 3], "predicted": made[:, 3]}
    pairs = (uar, classes), (ccc, ratings)
    return [metric(pd.DataFrame({"speaker": speaker, **columns})) for metric, columns in pairs]


def study(speakers: int, random: np.random.Generator) -> list[dict]:
    speaker, rows, targets = corpus(speakers, random)
    draws, models = [], []
    for _ in range(DRAWS):
        folds, made = (random.permutation(speakers) % FOLDS)[speaker], np.empty_like(targets)
        for test in (folds == fold for fold in range(FOLDS)):
            gram = rows[~test].T @ rows[~test] + np.eye(FEATURES + 1)
            models.append(np.linalg.solve(gram, rows[~test].T @ targets[~test]))
            made[test] = rows[test] @ models[-1]
        draws.append(scores(speaker, targets, made))
    speaker, rows, targets = corpus(1000, random)
    made = np.einsum("if,ift->it", rows, np.array(models)[speaker % len(models)])
    truths = scores(0 * speaker, targets, made)
    found = []
    for name, truth, *estimates in zip(("UAR", "CCC"), truths, *draws, strict=True):
        for count in (1, 2, DRAWS):
            low, high = first_of_draws(estimates[:count]).interval
            row = {"speakers": speakers, "score": name, "draws": count, "value": estimates[0].value}
            found.append(row | {"low": low, "high": high, "truth": truth.value})
    return found


def main() -> None:
    random, keys = np.random.default_rng(0), ["speakers", "score", "draws"]
    table = pd.DataFrame(row for n in (8, 20) for _ in range(STUDIES) for row in study(n, random))
    mean = table.groupby(keys)["value"].transform("mean")
    truths = {"these models": table["truth"], "any corpus": mean}
    held = {name: one.between(table["low"], table["high"]) for name, one in truths.items()}
    print((100 * table[keys].assign(**held).groupby(keys).mean()).round(1))


if __name__ == "__main__":
    main()
