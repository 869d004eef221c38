"""Losses and scores of a model's outputs. Rows without an output (NaN) are left out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.engine.ensemble.committee import decide
from bagging_core.engine.jobs import Progress, chunks, silent, steps
from bagging_core.errors import InputError
from bagging_core.evaluation.folds import Fold

# Fewer test rows than this say too little about the target's spread within a period.
MIN_ROWS_FOR_SPREAD = 5
# Of two classes, one is rare below this share of the rows.
RARE = 0.15
# Shuffled copies of the rows are predicted together, up to this size.
BATCH_ROWS, BATCH_CELLS = 10_000, 4_000_000
# The log loss takes no probability for less than this.
LEAST_CHANCE = 1e-12

Metric = Literal["brier", "log_loss", "rmse", "mae"]
# What training can minimise. A task's first is its default.
METRICS: dict[Task, tuple[Metric, ...]] = {
    "classification": ("brier", "log_loss"),
    "regression": ("rmse", "mae"),
}


def resolve_metric(metric: Metric | None, task: Task) -> Metric:
    if metric not in (None, *METRICS[task]):
        raise InputError(
            f"For {task}, the metric is {' or '.join(METRICS[task])}, not {metric!r:.60}."
        )
    return metric or METRICS[task][0]


def row_losses(outputs: Floats, y: Array, metric: Metric) -> Floats:
    """For two classes, `outputs` may be the second's probability alone. RMSE's are squared."""
    if outputs.shape[1] == 1:
        misses = np.abs(outputs[:, 0] - y)
        if metric == "log_loss":
            return -np.log((1 - misses).clip(LEAST_CHANCE))
        return misses if metric == "mae" else misses**2
    right = outputs[np.arange(len(y)), y]
    if metric == "log_loss":
        return -np.log(right.clip(LEAST_CHANCE))
    return (outputs**2).sum(axis=1) + 1 - 2 * right


def weighted_quantile(values: Floats, shares: Floats | float, weights: Floats | None) -> Floats:
    return np.asarray(np.quantile(values, shares, weights=weights, method="inverted_cdf"))


def variance(values: Floats, weights: Floats | None, mean: float | None = None) -> float:
    """About their own mean, or the one given."""
    centre = np.average(values, weights=weights) if mean is None else mean
    return float(np.average((values - centre) ** 2, weights=weights))


def error_scales(data: Dataset, folds: Sequence[Fold]) -> list[Floats]:
    """For each fold's test rows, the error that scores zero: 1, or the square of the deviation.

    By time that is from the period's own mean, so that following a trend earns nothing.
    """
    tests = [test for _, test in folds]
    if data.classes is not None:
        return [np.ones(len(test)) for test in tests]
    means = [np.average(data.y, weights=data.weights)] * len(tests)
    if data.split == "time" and min(map(len, tests)) >= MIN_ROWS_FOR_SPREAD:
        means = [np.average(data.y[test], weights=data.weights_of(test)) for test in tests]
    scales = [(data.y[test] - mean) ** 2 for test, mean in zip(tests, means, strict=True)]
    whole = variance(data.y, data.weights)
    if sum(own.mean() for own in scales) > 1e-12 * whole:
        return scales
    return [np.full(len(test), whole) for test in tests]


def class_shares(data: Dataset) -> Floats:
    sizes = np.bincount(data.y, data.weights, minlength=len(data.classes or ()))
    return sizes / sizes.sum()


def reweighted(chances: Floats, factors: Floats) -> Floats:
    """With each class's odds multiplied by its factor."""
    weighted = chances * factors
    return weighted / weighted.sum(axis=-1, keepdims=True)


def as_voted(outputs: Floats, class_factors: Floats | None) -> Floats:
    """What gives the answers: the outputs without their correction for balanced bags, if any."""
    # Rounding keeps a tied vote tied.
    return outputs if class_factors is None else reweighted(outputs, 1 / class_factors).round(12)


def rarest_class(data: Dataset) -> int:
    """Of classes that are equally rare, the last: "yes" rather than "no"."""
    shares = class_shares(data)
    return len(shares) - 1 - int(shares[::-1].argmin())


def favoured_class(data: Dataset) -> int:
    """Of two classes, an even vote goes to the rarer, as it does under a threshold of 50%."""
    return rarest_class(data) if len(data.classes or ()) == 2 else 0


def loss(answers: Array, y: Array, task: Task) -> Floats:
    """1 for a wrong class, or the squared error."""
    return (answers - y) ** 2 if task == "regression" else 1.0 * (answers != y)


def row_errors(outputs: Floats, y: Array, task: Task, favoured: int = 0) -> Floats:
    """`favoured` is the class that wins a tie."""
    answers = decide(outputs, task == "classification")
    if favoured:
        answers[outputs[:, favoured] == outputs[:, 0]] = favoured
    errors = loss(answers, y, task)
    return np.where(np.isnan(outputs[:, 0]), np.nan, errors)


def mean_error(
    outputs: Floats, y: Array, task: Task, favoured: int = 0, weights: Floats | None = None
) -> float:
    """The error rate or the mean squared error; NaN if no row has an output."""
    errors = row_errors(outputs, y, task, favoured)
    if not (known := ~np.isnan(errors)).any():
        return np.nan
    return float(np.average(errors[known], weights=None if weights is None else weights[known]))


def score(outputs: Floats, y: Array, task: Task) -> float:
    """Accuracy or R²; NaN where it is not defined."""
    known = ~np.isnan(outputs[:, 0])
    answers = decide(outputs[known], task == "classification")
    return score_answers(answers, y[known], task)


def score_answers(answers: Array, y: Array, task: Task, weights: Floats | None = None) -> float:
    if not len(y) or (task == "regression" and not np.ptp(y)):
        return np.nan
    if task == "classification":
        return float(np.average(answers == y, weights=weights))
    return 1 - float(np.average((answers - y) ** 2, weights=weights)) / variance(y, weights)


def error_curve(
    stages: Iterable[Floats], y: Array, task: Task, favoured: int = 0, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The mean error at each size of a growing ensemble, and its outputs at the last."""
    errors = []
    for outputs in stages:
        errors.append(mean_error(outputs, y, task, favoured, weights))
    return np.array(errors), outputs


def permuted_errors(
    errors_of: Callable[[Floats, Ints], Floats],
    X: Floats,
    rows: Ints,
    donors: Ints,
    columns: Sequence[list[int]],
    progress: Progress = silent,
) -> Floats:
    """Columns × rows: the errors when each of `columns` in turn takes the `donors`' values.

    `errors_of` is given such rows' features, and their positions in `X`.
    """
    intact, found = X[rows], []
    per_batch = min(BATCH_ROWS // len(intact), BATCH_CELLS // intact.size)
    for batch, _ in steps(chunks(range(len(columns)), per_batch), progress):
        shuffled = np.tile(intact, (len(batch), 1, 1))
        for copy, column in zip(shuffled, batch, strict=True):
            copy[:, columns[column]] = X[donors[:, None], columns[column]]
        errors = errors_of(shuffled.reshape(-1, X.shape[1]), np.tile(rows, len(batch)))
        found.append(errors.reshape(len(batch), -1))
    return np.concatenate(found)
