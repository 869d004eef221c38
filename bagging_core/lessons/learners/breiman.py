"""The experiment of Breiman's "Bagging Predictors" (1996): one pruned tree against bagged ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.datasets.dataset import Dataset, Task, fresh_rows
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.learners.trees.nodes import splits_by_level
from bagging_core.evaluation.cross_validation import cross_validate
from bagging_core.evaluation.folds import Fold, folds
from bagging_core.evaluation.intervals import Estimate, mean_of
from bagging_core.evaluation.losses import loss
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.wording import error_text

FOLDS = 10
# The price of a leaf, as a share of the error of a tree without splits. A tie goes to the first.
PENALTIES = np.geomspace(1, 1e-4, 60)

PROVENANCE = (
    "The published figures come from secondary summaries of the paper, not from the paper itself."
)
REPEATS = 100
MEMBERS: dict[Task, int] = {"classification": 50, "regression": 25}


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
    """Rows × PENALTIES: the class or number from what each penalty leaves of a full tree.

    That is the subtree with the least error + penalty × leaves. One pass finds it for all.
    """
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


class ErrorPair(NamedTuple):
    """Error rates, or mean squared errors."""

    single: float
    bagged: float


class Problem(NamedTuple):
    training_rows: int
    test_rows: int
    published: ErrorPair


# By their keys in the catalogue of data sets.
PROBLEMS = {
    "waveform": Problem(300, 1_500, ErrorPair(0.291, 0.193)),
    "friedman-1": Problem(200, 1_000, ErrorPair(11.4, 6.1)),
    "friedman-2": Problem(200, 1_000, ErrorPair(31_100, 22_100)),
    "friedman-3": Problem(200, 1_000, ErrorPair(0.0403, 0.0242)),
}


@dataclass(frozen=True)
class Rerun:
    name: str
    task: Task
    # Means over the repeats.
    single: Estimate
    bagged: Estimate
    published: ErrorPair | None


def rerun_all(repeats: int, run: int = 0, progress: Progress = silent) -> list[Rerun]:
    """The four generated problems. Each `run` has samples of its own."""
    return [rerun(key, repeats, run, step) for key, step in steps(list(PROBLEMS), progress)]


def rerun(source: str, repeats: int, run: int = 0, progress: Progress = silent) -> Rerun:
    problem, data = PROBLEMS[source], load(DataSettings(source))
    errors = []
    for repeat, _ in steps(range(run * REPEATS, run * REPEATS + repeats), progress):
        rows = fresh_rows(data, problem.training_rows + problem.test_rows, repeat)
        assert rows is not None
        errors.append(split_errors(rows, problem.training_rows, repeat))
    return summed_up(data, errors, problem.published)


def rounded_error(error: float, task: Task) -> str:
    """To three figures, as the paper has them."""
    return error_text(error if task == "classification" else float(f"{error:.3g}"), task)


def reading(reruns: Sequence[Rerun]) -> str:
    ours = [1 - found.bagged.mean / found.single.mean for found in reruns]
    pairs = [(found.bagged.mean, found.published) for found in reruns if found.published]
    theirs = [1 - published.bagged / published.single for _, published in pairs]
    gap = max(abs(bagged / published.bagged - 1) for bagged, published in pairs)
    return (
        f"Bagging cuts a single tree's error by {min(ours):.0%} to {max(ours):.0%} here, and by "
        f"{min(theirs):.0%} to {max(theirs):.0%} in Breiman's paper. Our bagged errors lie "
        f"within {np.ceil(100 * gap):.0f}% of the published ones."
    )


def split_errors(rows: Dataset, n_training: int, seed: int) -> ErrorPair:
    training, test = map(rows.take, np.split(np.arange(rows.n_rows), [n_training]))
    voting = "average" if rows.classes is None else "majority"
    bagged = fit_model(Recipe(members=MEMBERS[rows.task], voting=voting, seed=seed), training)
    answers = np.column_stack([pruned_predictions(training, test.X), bagged.predict(test.X)])
    return ErrorPair(*loss(answers, test.y[:, None], test.task).mean(axis=0))


def summed_up(data: Dataset, errors: list[ErrorPair], published: ErrorPair | None) -> Rerun:
    single, bagged = map(mean_of, np.transpose(errors))
    return Rerun(data.name, data.task, single, bagged, published)
