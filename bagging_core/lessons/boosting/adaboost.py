"""AdaBoost on trees, keeping the weights of every round: SAMME for classes, R2 for numbers.

The rounds are those of scikit-learn's AdaBoost, which does not keep its weights and refuses
missing values.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import softmax

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, silent
from bagging_core.engine.learners.trees.family import WeightedTrees, answers_of
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.models.preparation import Preparation, fit_preparation

ROUNDS, DEPTH = 50, 3
# The engine's trees count whole draws, so the rows' weights are shared out among this many.
DRAWS = 2**28

# Why boosting ended early: a tree made no mistake, or the next one was too poor to be of use.
Ending = Literal["perfect", "stuck"] | None


@dataclass(frozen=True, eq=False)
class AdaBoost:
    trees: list[Forest]
    # Each tree's weight in the vote.
    tree_weights: Floats
    # Rounds × rows: the weights that each tree was given, which add up to 1, and its losses, from
    # 0 to 1.
    weights: Floats
    losses: Floats
    # 0 for regression.
    n_classes: int
    ending: Ending

    def answers(self, X: Floats, rounds: Sequence[int]) -> Iterator[Array]:
        """Each of these trees' class positions or numbers."""
        return (answers_of(self.trees[number], X) for number in rounds)

    def stages(self, X: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
        """Outputs after each of the ascending numbers of rounds; past the last, the last ones."""
        sizes = [min(size, len(self.trees)) for size in sizes]
        answers = self.answers(X, range(sizes[-1]))
        if not self.n_classes:
            yield from _weighted_medians(np.column_stack(list(answers)), self.tree_weights, sizes)
            return
        votes, rows = np.zeros((self.n_classes, len(X))), np.arange(len(X))
        for done, size in zip([0, *sizes], sizes, strict=False):
            for tree_weight in self.tree_weights[done:size]:
                votes[next(answers), rows] += tree_weight
            # The weights are log-odds, so this is the probability that their sum stands for.
            yield softmax(votes, axis=0).T


def boost(
    X: Floats,
    y: Array,
    n_classes: int,
    rounds: int,
    depth: int,
    seed: int = 0,
    progress: Progress = silent,
) -> AdaBoost:
    generator, grower = np.random.RandomState(seed), WeightedTrees(X, n_classes, depth)
    # A guess among k classes is wrong k - 1 times for each time that it is right.
    guessing_odds = max(1, len(np.unique(y)) - 1) if n_classes else 1
    weights = np.full(len(y), 1 / len(y))
    history: list[tuple[Any, float, Floats, Floats]] = []
    ending: Ending = None
    for number in range(rounds):
        progress(number / rounds)
        weights = weights.clip(min=np.finfo(float).eps)
        tree_seed = generator.randint(2**31 - 1)
        tree = grower.grow(y, _times_drawn(weights, n_classes > 0, generator), tree_seed)
        losses = _losses(answers_of(tree, X), y, n_classes > 0)
        error = float(weights @ losses)
        if error <= 0 or error >= guessing_odds / (guessing_odds + 1) - 1e-12:
            ending = "perfect" if error <= 0 else "stuck"
            if ending == "perfect" or not history:
                history.append((tree, 1.0, weights, losses))
            break
        tree_weight = np.log((1 - error) / error * guessing_odds)
        history.append((tree, tree_weight, weights, losses))
        weights = weights * np.exp(tree_weight * losses)
        weights /= weights.sum()
    trees, tree_weights, given, lost = zip(*history, strict=True)
    return AdaBoost(
        list(trees), np.array(tree_weights), np.array(given), np.array(lost), n_classes, ending
    )


@dataclass(frozen=True, eq=False)
class AdaBoostModel:
    preparation: Preparation | None
    boosted: AdaBoost

    def outputs(self, X: Floats) -> Floats:
        X = self.preparation.apply(X) if self.preparation else X
        return next(self.boosted.stages(X, [ROUNDS]))


def fit_adaboost(training: Dataset, progress: Progress = silent) -> AdaBoostModel:
    """At its usual settings, for cross-validation."""
    preparation, X = fit_preparation(training)
    n_classes = len(training.classes or ())
    return AdaBoostModel(preparation, boost(X, training.y, n_classes, ROUNDS, DEPTH, 0, progress))


def _times_drawn(weights: Floats, has_classes: bool, generator: Any) -> Ints:
    if has_classes:
        return np.ceil(weights * DRAWS).astype(np.int64)
    return np.bincount(
        generator.choice(len(weights), len(weights), p=weights), minlength=len(weights)
    )


def _losses(answers: Array, y: Array, has_classes: bool) -> Floats:
    misses = 1.0 * (answers != y) if has_classes else np.abs(answers - y)
    return misses / (misses.max() or 1)


def _weighted_medians(
    answers: Floats, tree_weights: Floats, sizes: Sequence[int]
) -> Iterator[Floats]:
    order = np.argsort(answers, axis=1)
    ordered = np.take_along_axis(answers, order, axis=1)
    for size in sizes:
        below = np.where(np.arange(len(tree_weights)) < size, tree_weights, 0)[order].cumsum(axis=1)
        middle = (below >= below[:, -1:] / 2).argmax(axis=1)
        yield np.take_along_axis(ordered, middle[:, None], axis=1)
