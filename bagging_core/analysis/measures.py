"""The score of one fold, and the guesses that a model has to beat there."""

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset

# Fewer test rows than this say too little about the target's spread to give an R² of their own.
MIN_ROWS_FOR_SPREAD = 5


def fold_score(mean_error: Floats | float, data: Dataset, test: Ints) -> Floats:
    """Accuracy or R² from the error on the test rows."""
    if data.classes is not None:
        return 1 - np.asarray(mean_error)
    has_spread = len(test) >= MIN_ROWS_FOR_SPREAD and np.ptp(data.y[test]) > 0
    return 1 - np.asarray(mean_error) / (data.y[test] if has_spread else data.y).var()


def guess(data: Dataset, rows: Ints) -> float:
    """The commonest class, or the mean, of these rows."""
    y = data.y[rows]
    return float(y.mean() if data.classes is None else np.bincount(y).argmax())


def constant_error(answer: float, data: Dataset, test: Ints) -> float:
    y = data.y[test]
    return float(np.mean((y - answer) ** 2 if data.classes is None else y != answer))
