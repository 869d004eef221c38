"""The user's ensemble settings, made to suit a very wide or very large table."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, silent
from bagging_core.engine.sampling import share_for
from bagging_core.errors import InputError
from bagging_core.evaluation.folds import SLOW_TEST_ROWS
from bagging_core.models.model import Fit, bag_rows, fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.wording import quoted

MAX_BAG = 100_000
LARGE_TABLE_LEAF = 5
MAX_SCALABLE = 1e150
WIDE_FEATURES, WIDE_FEATURES_PER_ROW = 200, 3
# Groups are drawn whole. Thinning the table keeps one of them from overfilling a bounded bag.
SLOW_TRAINING_BAGS = 10

FitModel = Callable[[Recipe, Dataset, Progress], Fit]


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    # What was changed, as sentences.
    notes: tuple[str, ...] = ()
    # A caller may put a cache in front of the fitting.
    fit_model: FitModel = field(default=fit_model, compare=False, repr=False)

    def fit(self, training: Dataset, progress: Progress = silent) -> Fit:
        return self._fit(self.recipe, _bound(self.recipe), training, progress)

    def fit_single(self, training: Dataset, progress: Progress = silent) -> Fit:
        return self._fit(self.recipe.single(), self.recipe.kind.max_bag, training, progress)

    def _fit(self, recipe: Recipe, bound: int | None, training: Dataset, progress: Progress) -> Fit:
        if self.recipe.kind.max_bag:
            training = training.thinned(SLOW_TRAINING_BAGS * self.recipe.kind.max_bag)
        if bound and bag_rows(recipe, training) > bound:
            recipe = replace(recipe, bag_size=bound)
        return self.fit_model(recipe, training, progress).corrected()


def is_wide(data: Dataset) -> bool:
    return len(data.features) >= max(WIDE_FEATURES, WIDE_FEATURES_PER_ROW * data.n_rows)


def make_plan(recipe: Recipe, data: Dataset, subspaces: bool = True) -> Plan:
    """`subspaces` allows a very wide table to give each member only some of its features."""
    _check(recipe, data)
    notes = []
    if subspaces and is_wide(data) and recipe.feature_share == recipe.split_share == 1:
        n_features = len(data.features)
        n_seen = math.isqrt(n_features)
        recipe = replace(recipe, feature_share=share_for(n_seen, n_features))
        notes.append(
            f"The table has far more columns than rows, so each member sees a random {n_seen} of "
            f"its {n_features:,} features."
        )
    bound = _bound(recipe)
    if bound and bag_rows(recipe, data) > bound:
        bounds = f"each bag holds at most {bound:,} rows"
        if "min_leaf" in recipe.kind.settings and recipe.min_leaf == 1:
            recipe = replace(recipe, min_leaf=LARGE_TABLE_LEAF)
            bounds += f" and each leaf at least {LARGE_TABLE_LEAF}"
        notes.append(f"To bound time and memory on this large table, {bounds}.")
    learner = recipe.kind
    if learner.max_bag and data.n_rows > learner.max_bag:
        notes.append(
            f"The single {learner.noun} is fitted on at most {learner.max_bag:,} rows, and each "
            f"fold is scored on at most {SLOW_TEST_ROWS:,}."
        )
    return Plan(recipe, tuple(notes))


def _check(recipe: Recipe, data: Dataset) -> None:
    rules = recipe.ensemble(data.task).voting_rules
    if recipe.voting not in rules:
        raise InputError(
            f"Voting by {recipe.voting} is not for {data.task}. Choose one of {', '.join(rules)}."
        )
    if data.weights is not None and not recipe.replace and recipe.members > 1:
        raise InputError(
            "Weights are the rows' chances of being drawn, which pasting cannot honour."
        )
    if recipe.balanced and data.classes is None:
        raise InputError("Balanced bags need classes, and this target is a number.")
    if recipe.kind.needs_scaling:
        huge = np.flatnonzero(((data.X > MAX_SCALABLE) | (data.X < -MAX_SCALABLE)).any(axis=0))
        if len(huge):
            raise InputError(
                f"{quoted(data.features[huge[0]].column)} holds numbers too large for any learner "
                "but trees. If they mean missing, declare that."
            )
    complexity, value = recipe.kind.complexity, recipe.complexity
    counts = all(isinstance(step, int) for step in complexity.values)
    if (
        value is not None
        and value not in complexity.values
        and (value <= 0 or (counts and value % 1))
    ):
        allowed = "a whole number above 0" if counts else "above 0"
        raise InputError(
            f"The complexity ({complexity.label.lower()}) must be {allowed}, not {value:g}."
        )


def _bound(recipe: Recipe) -> int | None:
    """A bag size given in rows is the user's own bound, where the learner can take it."""
    max_bag = recipe.kind.max_bag
    return max_bag or (None if isinstance(recipe.bag_size, Integral) else MAX_BAG)
