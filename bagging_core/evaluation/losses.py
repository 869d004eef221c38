"""Losses and scores of a model's outputs. Rows without an output (NaN) are left out."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from sklearn import metrics

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.engine.ensemble.committee import decide
from bagging_core.engine.jobs import Progress, chunks, silent, steps
from bagging_core.evaluation.folds import Fold

# Fewer test rows than this say too little about the target's spread within a period.
MIN_ROWS_FOR_SPREAD = 5
# Of two classes, one is rare below this share of the rows.
RARE = 0.15
# Shuffled copies of the rows are predicted together, up to this size.
BATCH_ROWS, BATCH_CELLS = 10_000, 4_000_000


def error_scales(data: Dataset, folds: Sequence[Fold]) -> Floats:
    """For each fold, the mean error that scores zero: 1, or the target's variance.

    By time that is the variance within each period, so that following a trend earns nothing.
    """
    if data.classes is not None:
        return np.ones(len(folds))
    targets = [data.y[test] for _, test in folds]
    if data.split == "time" and min(map(len, targets)) >= MIN_ROWS_FOR_SPREAD:
        scales = np.array([y.var() for y in targets])
    else:
        scales = np.array([np.mean((y - data.y.mean()) ** 2) for y in targets])
    return scales if scales.sum() > 1e-12 * data.y.var() else np.full(len(folds), data.y.var())


def rarest_class(data: Dataset) -> int:
    """Of classes that are equally rare, the last: "yes" rather than "no"."""
    sizes = np.bincount(data.y, minlength=len(data.classes or ()))
    return len(sizes) - 1 - int(sizes[::-1].argmin())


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


def mean_error(outputs: Floats, y: Array, task: Task, favoured: int = 0) -> float:
    """The error rate or the mean squared error; NaN if no row has an output."""
    errors = row_errors(outputs, y, task, favoured)
    errors = errors[~np.isnan(errors)]
    return float(errors.mean()) if len(errors) else np.nan


def score(outputs: Floats, y: Array, task: Task) -> float:
    """Accuracy or R²; NaN where it is not defined."""
    has_output = ~np.isnan(outputs[:, 0])
    return score_answers(decide(outputs[has_output], task == "classification"), y[has_output], task)


def score_answers(answers: Array, y: Array, task: Task) -> float:
    if task == "classification":
        return float(metrics.accuracy_score(y, answers)) if len(y) else np.nan
    return float(metrics.r2_score(y, answers)) if len(y) and np.ptp(y) else np.nan


def error_curve(
    stages: Iterable[Floats], y: Array, task: Task, favoured: int = 0
) -> tuple[Floats, Floats]:
    """The mean error at each size of a growing ensemble, and its outputs at the last."""
    errors = []
    for outputs in stages:
        errors.append(mean_error(outputs, y, task, favoured))
    return np.array(errors), outputs


def permuted_errors(
    errors_of: Callable[[Floats, Ints], Floats],
    X: Floats,
    rows: Ints,
    donors: Ints,
    columns: Sequence[list[int]],
    progress: Progress = silent,
) -> Floats:
    """The mean error on `rows` when the features of each of `columns` take the `donors`' values.

    `errors_of` is given such rows' features, and their positions in `X`.
    """
    intact, means = X[rows], []
    per_batch = min(BATCH_ROWS // len(intact), BATCH_CELLS // intact.size)
    for batch, _ in steps(chunks(range(len(columns)), per_batch), progress):
        shuffled = np.tile(intact, (len(batch), 1, 1))
        for copy, column in zip(shuffled, batch, strict=True):
            copy[:, columns[column]] = X[donors[:, None], columns[column]]
        errors = errors_of(shuffled.reshape(-1, X.shape[1]), np.tile(rows, len(batch)))
        means.append(errors.reshape(len(batch), -1).mean(axis=1))
    return np.concatenate(means)
