"""What is lost on held-out rows when one of the user's columns is shuffled.

The loss is R² for numbers. For classes it is the probability given to the right class: the
members' mean accuracy, which still moves where a rare class or a lopsided vote hides the change.
"""

from typing import NamedTuple

import numpy as np

from bagging_core.analysis.classes import has_rare_class
from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.cross_validation import CrossValidation, Inspector
from bagging_core.evaluation.folds import Fold
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.losses import as_voted, permuted_errors, row_errors
from bagging_core.models.model import Fit, Model
from bagging_core.models.protocol import Predictive
from bagging_core.models.screening import feature_strengths

# Of a wider table, only the columns that look most useful in the training rows are shuffled.
MAX_COLUMNS = 200
MAX_SHUFFLES = 10
# Members × training rows, or training cells, above which a fold's model is not kept.
MAX_KEPT_SIZE = 3_000_000
# Rows to predict in each fold for each column.
COLUMN_ROWS = 2_000
MIN_ROWS, FOLD_CELLS = 50, 50_000_000

IMPORTANCE_NAMES: dict[Task, str] = {
    "classification": "fall in the right class's probability",
    "regression": "fall in R²",
}


class Rises(NamedTuple):
    rows: Ints
    # For each column that was tried, by its position: how far each row's error rose.
    by_column: dict[int, Floats]


def keep_for_importance(data: Dataset) -> Inspector:
    """Keeps each model of the first pass or, where it is too large, its `shuffle_losses`."""
    untested = np.ones(data.n_rows, np.bool_)

    def inspect(model: Fit, fold: Fold, progress: Progress) -> Model | Rises | None:
        train, test = fold
        if not untested[test].all():
            return None
        untested[test] = False
        if len(train) * max(model.recipe.members, len(data.features)) > MAX_KEPT_SIZE:
            return shuffle_losses(model, data, fold, progress)
        return model.without_rows()

    return inspect


def measure_importance(
    validation: CrossValidation, progress: Progress = silent
) -> dict[str, Estimate]:
    """For each column, the most important first."""
    data, folds = validation.data, validation.folds[: validation.n_folds]
    losses = [
        shuffle_losses(kept, data, fold, step)
        if isinstance(kept := result.inspected, Predictive)
        else kept
        for (fold, step), result in zip(steps(folds, progress), validation.results, strict=False)
    ]
    rows, estimates = [own.rows for own in losses], [Estimate(0.0, 0.0, 0.0)] * len(data.columns)
    for column in {column for own in losses for column in own.by_column}:
        rises = [own.by_column.get(column, np.zeros(len(own.rows))) for own in losses]
        fall = validation.ratio(rows, rises, validation.scales).estimate
        # Rounding leaves an unused column at exactly zero.
        estimates[column] = Estimate(
            *(round(x, 12) + 0.0 for x in (fall.mean, fall.low, fall.high))
        )
    return dict(sorted(zip(data.columns, estimates, strict=True), key=lambda pair: -pair[1].mean))


def shuffle_losses(
    model: Predictive, data: Dataset, fold: Fold, progress: Progress = silent
) -> Rises:
    train, test = fold
    features = list(data.positions.values())
    tried = _shortlist(data, train, features)
    budget = min(model.affordable_rows, FOLD_CELLS // len(data.features))
    column_rows = max(MIN_ROWS, min(COLUMN_ROWS, budget // len(tried)))
    rows = sample_of_test(data, test, column_rows)
    n_shuffles = min(MAX_SHUFFLES, column_rows // len(rows))
    random = np.random.default_rng(0)
    # Donors come from the whole test fold, so that a sample changes no column's distribution.
    donors = np.concatenate([random.permutation(test)[: len(rows)] for _ in range(n_shuffles)])

    def errors_of(X: Floats, own: Ints) -> Floats:
        return _errors(as_voted(model.outputs(X), model.class_factors), data, own)

    columns, tiled = [features[column] for column in tried], np.tile(rows, n_shuffles)
    shuffled = permuted_errors(errors_of, data.X, tiled, donors, columns, progress)
    rises = shuffled.reshape(len(tried), n_shuffles, -1).mean(axis=1) - errors_of(
        data.X[rows], rows
    )
    return Rises(rows, dict(zip(tried.tolist(), rises, strict=True)))


def sample_of_test(data: Dataset, test: Ints, size: int) -> Ints:
    """Where one of two classes is rare, as many rows of the other, or it would hardly count."""
    if has_rare_class(data):
        sides = [test[data.y[test] == label] for label in (0, 1)]
        if each := min(size // 2, *map(len, sides)):
            return np.concatenate([at_most(side, each) for side in sides])
    return at_most(test, size)


def _errors(outputs: Floats, data: Dataset, rows: Ints) -> Floats:
    if data.classes is not None:
        return 1 - outputs[np.arange(len(rows)), data.y[rows]]
    return row_errors(outputs, data.y[rows], data.task)


def _shortlist(data: Dataset, train: Ints, features: list[list[int]]) -> Ints:
    if len(features) <= MAX_COLUMNS:
        return np.arange(len(features))
    skill = feature_strengths(data.take(train))
    return np.argsort([-skill[own].max() for own in features], kind="stable")[:MAX_COLUMNS]
