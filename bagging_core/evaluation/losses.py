"""Losses and scores of a model's outputs. Rows without an output (NaN) are left out."""

from collections.abc import Iterable, Sequence

import numpy as np
from sklearn import metrics

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.ensemble.committee import decide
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


def loss(answers: Array, y: Array, task: Task) -> Floats:
    """1 for a wrong class, or the squared error."""
    return (answers - y) ** 2 if task == "regression" else 1.0 * (answers != y)


def row_errors(outputs: Floats, y: Array, task: Task) -> Floats:
    errors = loss(decide(outputs, task == "classification"), y, task)
    return np.where(np.isnan(outputs[:, 0]), np.nan, errors)


def mean_error(outputs: Floats, y: Array, task: Task) -> float:
    """The error rate or the mean squared error; NaN if no row has an output."""
    errors = row_errors(outputs, y, task)
    errors = errors[~np.isnan(errors)]
    return float(errors.mean()) if len(errors) else np.nan


def score(outputs: Floats, y: Array, task: Task) -> float:
    """Accuracy or R²; NaN where it is not defined."""
    has_output = ~np.isnan(outputs[:, 0])
    y, answers = y[has_output], decide(outputs[has_output], task == "classification")
    if task == "classification":
        return float(metrics.accuracy_score(y, answers)) if len(y) else np.nan
    return float(metrics.r2_score(y, answers)) if len(y) and np.ptp(y) else np.nan


def error_curve(stages: Iterable[Floats], y: Array, task: Task) -> tuple[Floats, Floats]:
    """The mean error at each size of a growing ensemble, and its outputs at the last."""
    errors = []
    for outputs in stages:
        errors.append(mean_error(outputs, y, task))
    return np.array(errors), outputs
