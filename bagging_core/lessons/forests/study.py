"""Forests that try fewer and fewer features at each split: their trees, and their vote."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature, numeric_features
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.learners.trees.nodes import LEAF
from bagging_core.engine.sampling import share_for
from bagging_core.evaluation.holdout import HoldoutScore, growing_sizes, score_stages
from bagging_core.evaluation.losses import loss
from bagging_core.lessons.resampling import experiment_rows, narrowed
from bagging_core.models.encoding import Encoding
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.preparation import fit_preparation
from bagging_core.models.recipe import Recipe
from bagging_core.wording import counted, error_text, quoted

MEMBERS = 100
CURVE_POINTS, SWEEP_POINTS = 14, 6


@dataclass(frozen=True, eq=False)
class Rows:
    """As the trees get them: a category with a few levels is one feature for each."""

    training: Dataset
    unseen: Dataset

    @property
    def key(self) -> tuple[str, str]:
        return self.training.key, self.unseen.key

    @property
    def n_features(self) -> int:
        return len(self.training.features)


@dataclass(frozen=True, eq=False)
class Forest:
    # The features tried at each split.
    per_split: int
    # Each tree's first feature, or LEAF where it has no split.
    first_features: Ints
    # Means over the trees, and over the pairs of trees.
    tree_error: float
    correlation: float
    sizes: list[int]
    result: HoldoutScore

    @property
    def error(self) -> float:
        return float(self.result.curve[-1])


def forest_rows(data: Dataset) -> Rows:
    training, unseen = experiment_rows(narrowed(data))
    preparation, X = fit_preparation(training)
    if preparation is None:
        return Rows(training, unseen)
    features = _encoded_features(training, preparation.encoding)
    return Rows(
        replace(training, X=X, features=features, truth=None),
        replace(unseen, X=preparation.apply(unseen.X), features=features, truth=None),
    )


def _encoded_features(data: Dataset, encoding: Encoding) -> tuple[Feature, ...]:
    """A column that marks one level is named after it."""
    names = []
    for place, table in zip(encoding.categories, encoding.tables, strict=True):
        feature = data.features[place]
        for column in table.T:
            level = (*(feature.levels or ()), "missing")[column.argmax()]
            names.append(f"{feature.name}: {level if np.count_nonzero(column) == 1 else 'score'}")
    return numeric_features([*names, *(data.features[place].name for place in encoding.numbers)])


def with_columns(rows: Rows, names: Sequence[str], columns: Sequence[Floats]) -> Rows:
    """`columns` has a block for the training rows and one for the unseen ones."""
    features = (*rows.training.features, *numeric_features(names))
    return Rows(
        *(
            replace(part, X=np.hstack([part.X, block]), features=features, truth=None)
            for part, block in zip((rows.training, rows.unseen), columns, strict=True)
        )
    )


def with_noise(rows: Rows, count: int) -> Rows:
    """With more features, which say nothing about the target."""
    generator = np.random.default_rng(0)
    columns = [generator.random((part.n_rows, count)) for part in (rows.training, rows.unseen)]
    return with_columns(rows, ["noise"] * count, columns)


def usual_counts(n_features: int) -> dict[int, str]:
    """The features per split that are compared, with their names, from bagging down."""
    names = {n_features: "All", max(1, n_features // 2): "Half", math.isqrt(n_features): "Root"}
    names |= {1: names.get(1, "One"), n_features: "All"}
    return {count: f"{name} ({count:,})" for count, name in names.items()}


def fit_forest(
    training: Dataset, per_split: int, members: int = MEMBERS, progress: Progress = silent
) -> Fit:
    share = share_for(per_split, len(training.features))
    return fit_model(Recipe(members=members, split_share=share), training, progress)


def grow(rows: Rows, per_split: int, members: int = MEMBERS, progress: Progress = silent) -> Forest:
    model, unseen = fit_forest(rows.training, per_split, members, progress), rows.unseen
    trees: Any = model.committee.members
    firsts = np.array([trees.tree(member)["feature"][0] for member in range(members)])
    answers, sizes = model.answers(unseen.X), growing_sizes(members, CURVE_POINTS)
    losses = loss(answers, unseen.y, unseen.task)
    correlation = mean_correlation(losses if unseen.classes else answers - unseen.y)
    result = score_stages(model.stages(unseen.X, sizes), unseen)
    return Forest(per_split, firsts, float(losses.mean()), correlation, sizes, result)


def grow_each(rows: Rows, counts: tuple[int, ...], progress: Progress = silent) -> list[Forest]:
    return [grow(rows, count, MEMBERS, step) for count, step in steps(counts, progress)]


def sweep(rows: Rows, n_useless: int, progress: Progress = silent) -> list[Forest]:
    """From one feature at each split to all of them."""
    counts = growing_sizes(rows.n_features + n_useless, SWEEP_POINTS)
    return grow_each(with_noise(rows, n_useless), tuple(counts), progress)


def mean_correlation(mistakes: Floats) -> float:
    """Over all pairs of trees, from trees × rows. NaN unless two of them vary."""
    varied = mistakes[np.ptp(mistakes, axis=1) > 0]
    if len(varied) < 2:
        return np.nan
    # The variance of a sum of standardised trees is their number plus all pairs' correlations.
    summed, count = (varied / varied.std(axis=1, keepdims=True)).sum(axis=0), len(varied)
    return float((summed.var() - count) / (count * (count - 1)))


def favourite(bagging: Forest) -> int:
    """The feature that most bagged trees start with."""
    return int(
        np.bincount(bagging.first_features[bagging.first_features != LEAF], minlength=1).argmax()
    )


def usual_forest(rows: Rows, forests: Sequence[Forest]) -> Forest:
    return next(one for one in forests if one.per_split == math.isqrt(rows.n_features))


def first_splits_reading(rows: Rows, forests: Sequence[Forest]) -> str:
    bagging, forest, best = forests[0], usual_forest(rows, forests), favourite(forests[0])
    before, after = (int((one.first_features == best).sum()) for one in (bagging, forest))
    return (
        f"{before} of {len(bagging.first_features)} bagged trees start with "
        f"{quoted(rows.training.features[best].name)}. With {forest.per_split:,} of the "
        f"{rows.n_features:,} features on offer at each split, {after} do."
    )


def trade_reading(rows: Rows, forests: Sequence[Forest]) -> str:
    bagging, forest = forests[0], usual_forest(rows, forests)
    show = partial(error_text, task=rows.unseen.task)
    rise, is_clear = forest.result.gain_over(bagging.result)
    verdict = f"{'the forest' if rise > 0 else 'bagging'} wins" if is_clear else "too close to call"
    alike = ""
    if np.isfinite(bagging.correlation + forest.correlation):
        alike = (
            f", and their correlation from {bagging.correlation:.2f} to {forest.correlation:.2f}"
        )
    return (
        f"From all features to {forest.per_split:,} at each split, the trees' own error goes from "
        f"{show(bagging.tree_error)} to {show(forest.tree_error)}{alike}. The ensemble's error "
        f"goes from {show(bagging.error)} to {show(forest.error)}: {verdict}."
    )


def sweep_reading(forests: Sequence[Forest], n_useless: int) -> str:
    fewest, best = forests[0], min(forests, key=lambda one: one.error)
    show = partial(error_text, task=best.result.rows.task)
    sentence = (
        f"With {counted(n_useless, 'useless feature')} added, the error is lowest at "
        f"{counted(best.per_split, 'feature')} a split: {show(best.error)}."
    )
    if best is fewest:
        return sentence
    is_clear = best.result.gain_over(fewest.result)[1]
    verdict = "so that is too few" if is_clear else "which is not clearly worse"
    return f"{sentence} With one feature a split it is {show(fewest.error)}, {verdict}."
