"""Columns that give the target away: one by itself, or a few by a formula."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from bagging_core.analysis.formulas import Formula, find_formula
from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.units import units
from bagging_core.evaluation.baselines import fit_guess
from bagging_core.evaluation.cross_validation import cross_validate
from bagging_core.evaluation.folds import Fold, folds
from bagging_core.evaluation.losses import mean_error
from bagging_core.evaluation.screening import neighbour_skill, screening_rows
from bagging_core.jobs import Progress, silent, steps
from bagging_core.modelling.model import fit_model
from bagging_core.modelling.recipe import Recipe

# Skill is the share of guessing's error that one column removes on held-out rows.
WORTH_A_FIT, CERTAIN = 0.5, 0.97
# Less is enough for a column that leaves at most half the error of any other column,
STANDS_OUT = {"classification": 0.9, "regression": 0.95}
# or for one that is most of the target and never more than it, as a part is of its total.
PART_OF_TOTAL = 0.8
MAX_CANDIDATES = 80
# Some programs write the largest float for "missing". Its square would overflow a line's fit.
LARGEST = 1e50
# Some column fits by luck among fewer cases, or where the classes can be dealt to the cases in
# fewer ways than this for each column.
MIN_CASES, MIN_DEALS = 12, 100_000


@dataclass(frozen=True)
class Leak:
    # The strongest first.
    columns: tuple[str, ...]
    kind: Literal["alone", "part", "named"] | Formula


def find_leaks(
    data: Dataset, exempt: Collection[str | None] = (), progress: Progress = silent
) -> tuple[Leak, ...]:
    """`exempt` names columns, such as the date, that the choice of split already deals with."""
    features = {name: own for name, own in data.positions.items() if name not in exempt}
    if len(data.columns) < 2 or not features:
        return ()
    sample = data.take(screening_rows(data, np.arange(data.n_rows)))
    sample = replace(sample, X=sample.X.clip(-LARGEST, LARGEST))
    leaks = _lone_leaks(sample, features, progress)
    # A formula of columns that are already named adds nothing, and a copy would hide one.
    lone = {name for leak in leaks if leak.kind == "alone" for name in leak.columns}
    formula = find_formula(sample, [own[0] for name, own in features.items() if name not in lone])
    if formula is None and lone:
        formula = find_formula(sample, [own[0] for own in features.values()])
    if formula is None:
        return leaks
    terms, kind = formula
    others = [
        Leak(tuple(name for name in leak.columns if name not in terms), leak.kind) for leak in leaks
    ]
    return (Leak(terms, kind), *(leak for leak in others if leak.columns))


def _lone_leaks(
    data: Dataset, features: dict[str, list[int]], progress: Progress
) -> tuple[Leak, ...]:
    if _could_be_luck(data, len(features)):
        return ()
    screened = neighbour_skill(data, np.arange(data.n_rows))
    promise = {name: screened[own].max() for name, own in features.items()}
    ranked = sorted(promise, key=promise.__getitem__, reverse=True)[:MAX_CANDIDATES]
    candidates = [name for name in ranked if promise[name] >= WORTH_A_FIT]
    splits = folds(data)
    skill = {
        name: _skill(data.select(features[name]), splits) for name, _ in steps(candidates, progress)
    }
    candidates.sort(key=skill.__getitem__, reverse=True)
    alone = [name for name in candidates if skill[name] >= CERTAIN]
    if candidates and not alone:
        best, runner_up = [*(skill[name] for name in candidates), WORTH_A_FIT][:2]
        if best >= STANDS_OUT[data.task] and 1 - best <= (1 - runner_up) / 2:
            alone = candidates[:1]
    parts = [
        name
        for name in candidates
        if name not in alone and skill[name] >= PART_OF_TOTAL and _is_part(data, features[name][0])
    ]
    found = (Leak(tuple(alone), "alone"), Leak(tuple(parts), "part"))
    return tuple(leak for leak in found if leak.columns)


def _could_be_luck(data: Dataset, n_columns: int) -> bool:
    labels = units(data, "groups" if data.split == "groups" else "rows")
    # One case for each target value of a subject, or of a set of copies.
    y = np.unique(np.column_stack([labels, data.y]), axis=0)[:, 1]
    if len(y) < MIN_CASES or np.ptp(y) == 0:
        return True
    sizes = np.unique(y, return_counts=True)[1]
    log_deals = math.lgamma(len(y) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    return log_deals < math.log(MIN_DEALS * n_columns)


def _skill(data: Dataset, splits: list[Fold]) -> float:
    """The better of a coarse tree and, for numbers, a line, which also follows a trend."""
    leaf = int(np.clip(data.n_rows // 100, 2, 5))
    recipes = [Recipe(min_leaf=leaf), Recipe(complexity=3, min_leaf=leaf)]
    if data.classes is None:
        recipes[1] = Recipe("linear", complexity=1000)
    tested = [
        cross_validate(partial(fit_model, recipe.single()), data, splits) for recipe in recipes
    ]
    errors = [[result.errors[0] for result in one.results] for one in tested]
    # Against the test rows' own guess, merely sharing the target's trend earns nothing.
    own = [data.take(test) for _, test in splits]
    sizes = [rows.n_rows for rows in own]
    guessing = np.dot([mean_error(fit_guess(x).outputs(x.X), x.y, x.task) for x in own], sizes)
    return float(1 - np.dot(errors, sizes).min() / guessing) if guessing else 0.0


def _is_part(data: Dataset, position: int) -> bool:
    if data.classes is not None or data.features[position].levels is not None:
        return False
    known = ~np.isnan(data.X[:, position])
    x: Floats = data.X[known, position]
    y: Floats = data.y[known]
    # The rest of a total comes down to near nothing; a mere offset does not.
    rest = y - x
    fits_inside = np.mean((x >= 0) & (rest >= 0)) >= 0.995 and rest.min() <= rest.std()
    return bool(fits_inside and x.sum() >= y.sum() / 2 and np.corrcoef(x, y)[0, 1] > 0)
