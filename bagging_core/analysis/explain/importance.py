"""What is lost on held-out rows when one of the user's columns is shuffled.

The loss is R² for numbers. For classes it is the probability given to the right class: the
members' mean accuracy, which still moves where a rare class or a lopsided vote hides the change.
"""

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.folds import Fold
from bagging_core.evaluation.screening import column_features, neighbour_skill
from bagging_core.jobs import Progress, chunks, silent, steps
from bagging_core.learners.catalogue import LEARNERS
from bagging_core.modelling.model import Model
from bagging_core.sampling import at_most

# Of a wider table, only the columns that look most useful in the training rows are shuffled.
MAX_COLUMNS = 200
MAX_SHUFFLES = 10
# Rows to predict in each fold: for each column, in all, and in all for a learner that is slow.
COLUMN_ROWS, FOLD_ROWS, SLOW_FOLD_ROWS = 2_000, 40_000, 4_000
MIN_ROWS, FOLD_CELLS = 50, 50_000_000
BATCH_ROWS, BATCH_CELLS = 10_000, 4_000_000


def shuffle_losses(model: Model, data: Dataset, fold: Fold, progress: Progress = silent) -> Floats:
    """The rise in mean error for each of `data.columns`; 0 for one that was not tried."""
    train, test = fold
    features = list(column_features(data).values())
    tried = _shortlist(data, train, features)
    budget = SLOW_FOLD_ROWS if LEARNERS[model.recipe.learner].max_bag else FOLD_ROWS
    budget = min(budget, FOLD_CELLS // len(data.features))
    column_rows = max(MIN_ROWS, min(COLUMN_ROWS, budget // len(tried)))
    rows = at_most(test, column_rows)
    n_shuffles = min(MAX_SHUFFLES, column_rows // len(rows))
    random = np.random.default_rng(0)
    # Donors come from the whole test fold, so that a sample changes no column's distribution.
    donors = np.concatenate([random.permutation(test)[: len(rows)] for _ in range(n_shuffles)])
    intact = _errors(model.outputs(data.X[rows]), data, rows).mean()
    rows = np.tile(rows, n_shuffles)
    X, losses = data.X[rows], np.zeros(len(features))
    per_batch = min(BATCH_ROWS // len(X), BATCH_CELLS // X.size)
    for batch, _ in steps(chunks(range(len(tried)), per_batch), progress):
        columns = tried[batch.start : batch.stop]
        shuffled = np.tile(X, (len(columns), 1, 1))
        for copy, column in zip(shuffled, columns, strict=True):
            copy[:, features[column]] = data.X[np.ix_(donors, features[column])]
        outputs = model.outputs(shuffled.reshape(-1, X.shape[1]))
        errors = _errors(outputs, data, np.tile(rows, len(columns))).reshape(len(columns), -1)
        losses[columns] = errors.mean(axis=1) - intact
    return losses


def _errors(outputs: Floats, data: Dataset, rows: Ints) -> Floats:
    if data.classes is not None:
        return 1 - outputs[np.arange(len(rows)), data.y[rows]]
    return (outputs[:, 0] - data.y[rows]) ** 2


def _shortlist(data: Dataset, train: Ints, features: list[list[int]]) -> Ints:
    if len(features) <= MAX_COLUMNS:
        return np.arange(len(features))
    skill = neighbour_skill(data, train, reach=5)
    return np.argsort([-skill[own].max() for own in features], kind="stable")[:MAX_COLUMNS]
