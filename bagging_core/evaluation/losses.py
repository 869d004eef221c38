"""Scores and losses of a model's outputs. Rows without an output (NaN) are left out."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Task
from bagging_core.ensemble.committee import decide


def row_errors(outputs: Floats, y: Array, task: Task) -> Floats:
    """For each row, 1 if its class is wrong, or its squared error."""
    if task == "regression":
        return (outputs[:, 0] - y) ** 2
    return np.where(np.isnan(outputs[:, 0]), np.nan, decide(outputs, is_classification=True) != y)


def mean_error(outputs: Floats, y: Array, task: Task) -> float:
    """The error rate or the mean squared error; NaN if no row has an output."""
    errors = row_errors(outputs, y, task)
    errors = errors[~np.isnan(errors)]
    return float(errors.mean()) if len(errors) else np.nan


def score(outputs: Floats, y: Array, task: Task) -> float:
    """Accuracy or R²; NaN where it is not defined."""
    error = mean_error(outputs, y, task)
    if task == "classification" or np.isnan(error):
        return 1 - error
    spread = float(y[~np.isnan(outputs[:, 0])].var())
    return 1 - error / spread if spread else np.nan
