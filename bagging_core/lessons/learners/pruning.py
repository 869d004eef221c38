"""CART's single tree: grown in full, then cut back as far as cross-validation advises.

Pruning keeps the subtree with the least training error + penalty × leaves. One pass up a tree
finds that subtree for every penalty at once, so each fold needs only one fit.
"""

from functools import partial
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress
from bagging_core.engine.learners.trees.nodes import splits_by_level
from bagging_core.evaluation.cross_validation import cross_validate
from bagging_core.evaluation.folds import Fold, folds
from bagging_core.evaluation.losses import loss
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.recipe import Recipe

FOLDS = 10
# The price of a leaf, as a share of the error of a tree without splits. A tie goes to the first.
PENALTIES = np.geomspace(1, 1e-4, 60)


def pruned_predictions(training: Dataset, X: Floats) -> Array:
    """The answers at `X` of the tree that is pruned by 10-fold cross-validation."""

    def summed_errors(model: Fit, fold: Fold, progress: Progress) -> Floats:
        answers = pruned_answers(model, training.X[fold[1]])
        return loss(answers, training.y[fold[1], None], training.task).sum(axis=0)

    grow = partial(fit_model, Recipe().single())
    tested = cross_validate(grow, training, folds(training, n_folds=FOLDS), inspect=summed_errors)
    errors = np.sum([result.inspected for result in tested.results], axis=0)
    return pruned_answers(grow(training), X)[:, np.argmin(errors)]


def pruned_answers(model: Fit, X: Floats) -> Array:
    """Rows × PENALTIES: the class or number from what each penalty leaves of a full tree."""
    forest: Any = model.committee.members
    nodes, own_leaves = forest.tree(0), forest.leaves(model.prepared, range(1))[0]
    levels = splits_by_level(nodes)
    answer, error = _as_leaves(model.training, own_leaves, len(nodes), levels)
    cost = error[:, None] + PENALTIES * error[0]
    is_cut = np.ones(cost.shape, np.bool_)
    for splits, left in reversed(levels):
        kept = cost[left] + cost[left + 1]
        is_cut[splits] = cost[splits] <= kept
        cost[splits] = np.minimum(cost[splits], kept)
    answers = np.repeat(answer[:, None], len(PENALTIES), axis=1)
    for splits, left in levels:
        for child in (left, left + 1):
            answers[child] = np.where(is_cut[splits], answers[splits], answers[child])
            is_cut[child] |= is_cut[splits]
    return answers[forest.leaves(model.prepare(X), range(1))[0]]


def _as_leaves(
    training: Dataset, leaves: Ints, n_nodes: int, levels: list[tuple[Ints, Ints]]
) -> tuple[Array, Floats]:
    """Each node's answer and its summed training error, were it a leaf."""
    y, classes = training.y, training.classes
    if classes is None:
        per_row = (y - y.mean())[:, None] ** np.arange(3)
    else:
        per_row = np.eye(len(classes))[y]
    totals = np.zeros((n_nodes, per_row.shape[1]))
    np.add.at(totals, leaves, per_row)
    for splits, left in reversed(levels):
        totals[splits] = totals[left] + totals[left + 1]
    if classes is not None:
        return totals.argmax(axis=1), totals.sum(axis=1) - totals.max(axis=1)
    count, total, squares = totals.T
    return y.mean() + total / count, squares - total**2 / count
