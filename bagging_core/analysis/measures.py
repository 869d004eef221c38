"""The score of one fold, and the guesses that a model has to beat there."""

from collections.abc import Sequence

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.folds import Fold

# Fewer test rows than this say too little about the target's spread to give an R² of their own.
MIN_ROWS_FOR_SPREAD = 5


def error_scales(data: Dataset, folds: Sequence[Fold]) -> Floats:
    """For each fold, the error that scores zero: its accuracy or R² is 1 - error / scale."""
    if data.classes is not None:
        return np.ones(len(folds))
    targets = [data.y[test] for _, test in folds]
    if all(len(y) >= MIN_ROWS_FOR_SPREAD and np.ptp(y) > 0 for y in targets):
        return np.array([y.var() for y in targets])
    # If one fold has no R² of its own, all share the table's spread. Their mean is the pooled R².
    return np.full(len(folds), data.y.var())


def guess(data: Dataset, rows: Ints) -> float:
    """The commonest class, or the mean, of these rows."""
    y = data.y[rows]
    return float(y.mean() if data.classes is None else np.bincount(y).argmax())


def constant_error(answer: float, data: Dataset, test: Ints) -> float:
    y = data.y[test]
    return float(np.mean((y - answer) ** 2 if data.classes is None else y != answer))
