"""Gradient boosting on the squared error: each tree is fitted to what the sum so far misses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.weighted import WeightedTrees, answers_of
from bagging_core.evaluation.holdout import HoldoutScore, score_stages
from bagging_core.lessons.boosting.study import BaggedAndBoosted, Curves, score_pair
from bagging_core.lessons.projection import Projection
from bagging_core.wording import amount, counted


@dataclass(frozen=True, eq=False)
class GradientBoosted:
    # Beside these, on the same rows and with the same trees.
    rivals: BaggedAndBoosted
    start: float
    rate: float
    trees: list[Forest]

    @property
    def key(self) -> object:
        return self.rivals.key, self.rate

    def sums(self, X: Floats) -> Floats:
        """(Rounds + 1) × rows: the mean target, and then the sum after each round."""
        X = self.rivals.bagged.prepare(X)
        corrections = [self.rate * answers_of(tree, X) for tree in self.trees]
        return np.cumsum([np.full(len(X), self.start), *corrections], axis=0)

    def stages(self, X: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
        return iter(self.sums(X)[list(sizes), :, None])


def boost_residuals(
    rivals: BaggedAndBoosted, depth: int, rate: float, progress: Progress = silent
) -> GradientBoosted:
    X, y = rivals.bagged.prepared, rivals.bagged.training.y
    grower, once = WeightedTrees(X, 0, depth), np.ones(len(y), np.int64)
    residuals, trees = y - y.mean(), []
    for number, _ in steps(range(rivals.bagged.recipe.members), progress):
        trees.append(grower.grow(residuals, once, number))
        residuals = residuals - rate * answers_of(trees[-1], X)
    return GradientBoosted(rivals, float(y.mean()), rate, trees)


@dataclass(frozen=True, eq=False)
class ResidualCurves:
    rivals: Curves
    training: HoldoutScore
    unseen: HoldoutScore


def score_residuals(
    model: GradientBoosted, projection: Projection, progress: Progress = silent
) -> ResidualCurves:
    rivals = score_pair(model.rivals, projection, progress)
    parts = rivals.training[0].rows, rivals.unseen[0].rows
    training, unseen = (score_stages(model.stages(rows.X, rivals.sizes), rows) for rows in parts)
    return ResidualCurves(rivals, training, unseen)


def reading(curves: ResidualCurves) -> str:
    sizes, errors = curves.rivals.sizes, curves.unseen.curve
    bagging, adaboost = (amount(one.curve[-1]) for one in curves.rivals.unseen)
    sentence = (
        f"After {counted(sizes[-1], 'round')}, the squared error on {curves.rivals.unseen_name} "
        f"rows is {amount(errors[-1])}, against {adaboost} for AdaBoost and {bagging} for bagging."
    )
    if amount(errors.min()) == amount(errors[-1]):
        return sentence
    lowest = f"at {amount(errors.min())}, after round {sizes[errors.argmin()]}"
    return f"{sentence} It was lowest, {lowest}."
