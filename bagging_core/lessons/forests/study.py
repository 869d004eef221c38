"""Random forests: the best split, what hiding features does, and two kinds of importance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature, Task, numeric_features
from bagging_core.engine.jobs import Progress, part, silent, steps
from bagging_core.engine.learners.trees.nodes import LEAF
from bagging_core.engine.sampling import share_for
from bagging_core.evaluation.holdout import HoldoutScore, growing_sizes, score_stages
from bagging_core.evaluation.losses import loss, permuted_errors, row_errors
from bagging_core.lessons.readings import winner_text
from bagging_core.lessons.rows import experiment_rows, narrowed
from bagging_core.models.encoding import Encoding
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.preparation import fit_preparation
from bagging_core.models.recipe import Recipe
from bagging_core.wording import METRIC_NAMES, amount, counted, error_text, gap_text, quoted

MEMBERS = 100
CURVE_POINTS, SWEEP_POINTS = 14, 6

PATIENTS, UNSEEN_PATIENTS = 400, 4_000
# How often each yes-or-no test is right.
TESTS = {"blood test": 0.8, "scan": 0.7}
SHOWN_FEATURES = 6
# Fewer rows than this are shuffled several times.
SHUFFLED_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Cuts:
    """Every cut between two neighbouring values of one feature. A constant has none."""

    places: Floats
    impurities: Floats

    @property
    def best(self) -> int:
        return int(self.impurities.argmin())


def impurity_name(data: Dataset) -> str:
    return "Variance" if data.classes is None else "Gini impurity"


def uncut_impurity(data: Dataset) -> float:
    return float(_targets(data).var(axis=0).sum())


def cuts_of(data: Dataset, feature: int) -> Cuts:
    """The mean impurity of the two sides, by their rows. Missing values join the better side."""
    order = np.argsort(data.X[:, feature], kind="stable")
    values, targets = data.X[order, feature], _targets(data)[order]
    sums = (targets - targets.mean(axis=0)).cumsum(axis=0)
    last_left, n_known = (
        np.flatnonzero(values[:-1] < values[1:]),
        np.count_nonzero(~np.isnan(values)),
    )

    def removed(left_sums: Floats, n_left: Ints) -> Floats:
        return (left_sums**2).sum(axis=1) / (n_left * (data.n_rows - n_left))

    without_gaps = removed(sums[last_left], last_left + 1)
    with_gaps = removed(sums[last_left] - sums[n_known - 1], last_left + 1 + data.n_rows - n_known)
    places = values[last_left] / 2 + values[last_left + 1] / 2
    return Cuts(places, (uncut_impurity(data) - np.maximum(without_gaps, with_gaps)).clip(0))


def least_impurities(data: Dataset) -> Floats:
    """What the best cut of each feature leaves."""
    uncut, features = uncut_impurity(data), range(len(data.features))
    return np.array([cuts_of(data, place).impurities.min(initial=uncut) for place in features])


def cut_reading(data: Dataset, least: Floats, feature: int, cuts: Cuts) -> str:
    name, best = quoted(data.features[feature].name), int(least.argmin())
    if not len(cuts.places):
        return f"{name} has only one value, so it cannot be cut."
    sentence = (
        f"The best cut of {name}, at {amount(cuts.places[cuts.best])}, lowers the impurity from "
        f"{amount(uncut_impurity(data))} to {amount(least[feature])}."
    )
    if least[best] < least[feature]:
        better = f"{quoted(data.features[best].name)} reaches {amount(least[best])}"
        return f"{sentence} But {better}, so a tree starts there."
    if len(least) == 1:
        return sentence
    rival = amount(np.delete(least, feature).min())
    return f"{sentence} No other feature gets below {rival}, so a tree starts here."


def _targets(data: Dataset) -> Floats:
    """Gini impurity is the summed variance of a 0/1 column for each class."""
    return data.y[:, None] if data.classes is None else 1.0 * (data.y[:, None] == np.unique(data.y))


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
class ForestScore:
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
    names = {n_features: "All", max(1, n_features // 2): "Half"}
    names[math.isqrt(n_features)] = "Square root"
    names |= {1: names.get(1, "One"), n_features: "All"}
    return {count: f"{name} ({count:,})" for count, name in names.items()}


def fit_forest(
    training: Dataset, per_split: int, members: int = MEMBERS, progress: Progress = silent
) -> Fit:
    share = share_for(per_split, len(training.features))
    return fit_model(Recipe(members=members, split_share=share), training, progress)


def grow(
    rows: Rows, per_split: int, members: int = MEMBERS, progress: Progress = silent
) -> ForestScore:
    model, unseen = fit_forest(rows.training, per_split, members, progress), rows.unseen
    trees: Any = model.committee.members
    firsts = np.array([trees.tree(member)["feature"][0] for member in range(members)])
    answers, sizes = model.answers(unseen.X), growing_sizes(members, CURVE_POINTS)
    losses = loss(answers, unseen.y, unseen.task)
    correlation = mean_correlation(losses if unseen.classes else answers - unseen.y)
    result = score_stages(model.stages(unseen.X, sizes), unseen)
    return ForestScore(per_split, firsts, float(losses.mean()), correlation, sizes, result)


def grow_each(
    rows: Rows, counts: tuple[int, ...], progress: Progress = silent
) -> list[ForestScore]:
    return [grow(rows, count, MEMBERS, step) for count, step in steps(counts, progress)]


def sweep(rows: Rows, n_useless: int, progress: Progress = silent) -> list[ForestScore]:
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


def top_feature(bagging: ForestScore) -> int:
    """The feature that most bagged trees start with."""
    return int(
        np.bincount(bagging.first_features[bagging.first_features != LEAF], minlength=1).argmax()
    )


def usual_forest(rows: Rows, forests: Sequence[ForestScore]) -> ForestScore:
    return next(one for one in forests if one.per_split == math.isqrt(rows.n_features))


def sizes_text(rows: Rows) -> str:
    return (
        f"These forests have {MEMBERS} trees, are trained on {rows.training.n_rows:,} rows of "
        f"{counted(rows.n_features, 'feature')}, and are tested on {rows.unseen.n_rows:,} others."
    )


def first_splits_reading(rows: Rows, forests: Sequence[ForestScore]) -> str:
    bagging, forest, best = forests[0], usual_forest(rows, forests), top_feature(forests[0])
    before, after = (int((one.first_features == best).sum()) for one in (bagging, forest))
    return (
        f"{before} of {len(bagging.first_features)} bagged trees start with "
        f"{quoted(rows.training.features[best].name)}. With {forest.per_split:,} of the "
        f"{rows.n_features:,} features on offer at each split, {after} do."
    )


def trade_reading(rows: Rows, forests: Sequence[ForestScore]) -> str:
    bagging, forest = forests[0], usual_forest(rows, forests)
    show = partial(error_text, task=rows.unseen.task)
    verdict = winner_text("the forest", forest.result, bagging.result)
    alike = ""
    if np.isfinite(bagging.correlation + forest.correlation):
        alike = (
            f", and the trees' correlation from {bagging.correlation:.2f} to "
            f"{forest.correlation:.2f}"
        )
    return (
        f"When a split may choose from {forest.per_split:,} instead of all the features, a single "
        "tree's error goes from "
        f"{show(bagging.tree_error)} to {show(forest.tree_error)}{alike}. The ensemble's error "
        f"goes from {show(bagging.error)} to {show(forest.error)}: {verdict}."
    )


def sweep_reading(forests: Sequence[ForestScore], n_useless: int) -> str:
    fewest, best = forests[0], min(forests, key=lambda one: one.error)
    show = partial(error_text, task=best.result.rows.task)
    sentence = (
        f"With {counted(n_useless, 'useless feature')} added, the error is lowest when each split "
        f"may choose from {counted(best.per_split, 'feature')}: {show(best.error)}."
    )
    if best is fewest:
        return sentence
    is_clear = best.result.gain_over(fewest.result)[1]
    verdict = "so that is too few" if is_clear else "which is not clearly worse"
    return f"{sentence} With only one it is {show(fewest.error)}, {verdict}."


@dataclass(frozen=True, eq=False)
class Importances:
    """Each feature's share of the fall in impurity, and the score that shuffling it costs."""

    impurity: Floats
    permutation: Floats


@dataclass(frozen=True, eq=False)
class ImportanceStudy:
    # The table's best features by impurity, and last a column of pure noise.
    names: list[str]
    plain: Importances
    # The same, once the feature at `original`, the best by permutation, has copies.
    copied: Importances
    original: int
    n_copies: int
    task: Task
    # The feature that is most like the original, and their correlation.
    stand_in: tuple[str, float]


def patients(tests: tuple[tuple[str, float], ...] = tuple(TESTS.items())) -> Rows:
    """A made-up table in which every feature tells of the illness."""
    generator, n_rows = np.random.default_rng(1), PATIENTS + UNSEEN_PATIENTS
    names, accuracies = zip(*tests, strict=True)
    y = generator.permutation(n_rows) % 2
    X = 1.0 * ((generator.random((n_rows, len(tests))) < accuracies) == y[:, None])
    data = Dataset("Patients", X, y, numeric_features(names), "illness", ("no", "yes"))
    return Rows(*map(data.take, np.split(np.arange(n_rows), [PATIENTS])))


def measure_importances(rows: Rows, n_copies: int, progress: Progress = silent) -> ImportanceStudy:
    rows = with_noise(rows, 1)
    shown, plain = _importances(rows, None, part(progress, 0, 0.5))
    original = int(plain.permutation[:-1].argmax())
    copies = [one.X[:, [shown[original]] * n_copies] for one in (rows.training, rows.unseen)]
    wide = with_columns(rows, ["copy"] * n_copies, copies)
    _, copied = _importances(wide, shown, part(progress, 0.5, 1))
    names = [rows.training.features[place].name for place in shown]
    stand_in = _most_correlated(rows.training, shown[original])
    return ImportanceStudy(names, plain, copied, original, n_copies, rows.unseen.task, stand_in)


def _most_correlated(data: Dataset, feature: int) -> tuple[str, float]:
    table = pd.DataFrame(data.X)
    with np.errstate(all="ignore"):
        strengths = table.corrwith(table[feature]).drop(feature).abs().fillna(0)
    return data.features[int(strengths.idxmax())].name, float(strengths.max())


def importance_reading(found: ImportanceStudy) -> str:
    plain, original, task = found.plain, found.original, found.task
    before, after = (_cost_text(x.permutation[original], task) for x in (plain, found.copied))
    return (
        f"By impurity, a column of noise gets {plain.impurity[-1]:.0%} of the credit; shuffling it "
        f"{_cost_text(plain.permutation[-1], task)}. Shuffling {quoted(found.names[original])} "
        f"{before}, and once it has {counted(found.n_copies, 'copy', 'copies')}, shuffling it "
        f"{after}."
    )


def _cost_text(cost: float, task: str) -> str:
    """A shuffle can raise the score by luck, which is no cost."""
    gap = gap_text(max(cost, 0), task)
    if gap == gap_text(0, task):
        return "does no harm"
    return f"lowers the {METRIC_NAMES[task]} by {gap}"


def _importances(rows: Rows, shown: Ints | None, progress: Progress) -> tuple[Ints, Importances]:
    """Of the `shown` features, or else of the best and the last. Scores are accuracy or R²."""
    model = fit_forest(rows.training, math.isqrt(rows.n_features), MEMBERS, progress)
    impurity, unseen = model.ensemble.feature_importances_, rows.unseen
    if shown is None:
        best = np.argsort(-impurity[:-1], kind="stable")[:SHOWN_FEATURES]
        shown = np.append(best, rows.n_features - 1)

    def errors_of(X: Floats, own: Ints) -> Floats:
        return row_errors(model.outputs(X), unseen.y[own], unseen.task)

    tested = np.resize(np.arange(unseen.n_rows), max(SHUFFLED_ROWS, unseen.n_rows))
    donors, y = np.random.default_rng(0).permutation(tested), unseen.y[tested]
    errors = permuted_errors(errors_of, unseen.X, tested, donors, [[], *shown[:, None].tolist()])
    errors = errors.mean(axis=1)
    scores = 1 - errors / (1.0 if unseen.classes else y.var() if np.ptp(y) else np.inf)
    return shown, Importances(impurity[shown], scores[0] - scores[1:])
