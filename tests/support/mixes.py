"""Generated tables for the mix, and its loss on them."""

import numpy as np

from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.jobs import silent
from bagging_core.models.mix.fitting import fit_folds


def dataset(X, y, n_classes=0, levels=None, **structure):
    """`levels` gives the number of levels of each column that is a category."""
    counts = [(levels or {}).get(place, 0) for place in range(X.shape[1])]
    features = tuple(
        Feature(f"x{place}", f"x{place}", tuple(map(str, range(count))) or None)
        for place, count in enumerate(counts)
    )
    classes = tuple(map(str, range(n_classes))) or None
    return Dataset("generated", np.array(X, float), y, features, "y", classes, **structure)


def curved(n_rows, n_classes=0, seed=0):
    """A bend, a step and a product, with gaps and a category. The noise has a variance of 1/4."""
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(size=(n_rows, 4)), random.integers(0, 6, n_rows)])
    y = np.sin(2 * X[:, 0]) + (X[:, 1] > 0.5) + X[:, 1] * X[:, 2] / 2 + X[:, 4] % 2
    y += random.normal(0, 0.5, n_rows)
    X[random.random(n_rows) < 0.1, 3] = np.nan
    if n_classes:
        y = np.digitize(y, np.linspace(-1, 2.5, n_classes + 1)[1:-1])
    return dataset(X, y, n_classes, {4: 6})


def loss(outputs, y):
    """The mean squared error, or the Brier loss."""
    truth = y[:, None] if outputs.shape[1] == 1 else np.eye(outputs.shape[1])[y]
    return ((outputs - truth) ** 2).sum(axis=1).mean()


def held_out_loss(validation):
    held = validation.held_out
    return loss(held.outputs, validation.data.y[held.rows])


def fit_mix(training, progress=silent, *, effort="normal", seed=0):
    return fit_folds(training, progress, effort=effort, seed=seed).mix()
