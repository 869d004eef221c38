"""Columns that give the target away: one by itself, or a few by a formula."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy.stats import rankdata

from bagging_core.arrays import Floats, Ints
from bagging_core.audit.formulas import Formula, find_formula
from bagging_core.audit.transforms import Course, Likeness, likeness
from bagging_core.datasets.dataset import Dataset, units
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.evaluation.cross_validation import cross_validate, fit_guess
from bagging_core.evaluation.folds import folds
from bagging_core.evaluation.losses import mean_error
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.models.screening import screening_rows

# Skill is the share of guessing's error that a model removes on held-out rows.
WORTH_A_FIT, CERTAIN = 0.5, 0.97
# Less is enough for a column that leaves at most half the error of any other column,
STANDS_OUT = 0.92
# or for one that has a single value throughout one class and many in the others.
FILLED_LATER, MANY_VALUES = 0.8, 10
# The other columns do about as well if their skill is lower by no more than this.
ABOUT_AS_WELL = 0.05
MAX_CANDIDATES, MAX_OTHERS, MAX_FITTED_ROWS = 80, 40, 3000
# Some programs write the largest float for "missing". Its square would overflow a line's fit.
LARGEST = 1e50
# Some column fits by luck among fewer cases, or where the classes can be dealt to the cases in
# fewer ways than this for each column.
MIN_CASES, MIN_DEALS = 12, 100_000


Lone = Literal[Likeness, "filled later"]
# For each suspected column: how it gives the target away, and its skill.
_Suspects = dict[str, tuple[Lone, float]]


@dataclass(frozen=True)
class Leak:
    # The strongest first.
    columns: tuple[str, ...]
    kind: Lone | Formula | Literal["named"]
    # Whether other columns predict about as well, so that it stays in the headline.
    is_spare: bool = False


def find_leaks(
    data: Dataset, exempt: Collection[str | None] = (), progress: Progress = silent
) -> tuple[Leak, ...]:
    """`exempt` names columns, such as the date, that the choice of split already deals with."""
    # A date is judged as a whole: its hour or its month may well decide the target.
    features = {name: own[0] for name, own in data.positions.items() if name not in exempt}
    if len(data.columns) < 2 or not features:
        return ()
    sample = data.take(screening_rows(data, np.arange(data.n_rows)))
    sample = replace(sample, X=sample.X.clip(-LARGEST, LARGEST))
    promise = _promise(sample)
    ranked = sorted(promise, key=promise.__getitem__, reverse=True)
    candidates = [x for x in ranked[:MAX_CANDIDATES] if x in features and promise[x] >= WORTH_A_FIT]
    suspects: _Suspects = {}
    if candidates and not _could_be_luck(sample, len(features)):
        if data.classes is None:
            course = Course.of(data)
            suspects = {x: y for x in candidates if (y := likeness(sample, features[x], course))}
        else:
            suspects = _class_suspects(sample, {x: features[x] for x in candidates}, progress)
    leaks = _with_formula(sample, features, suspects)
    if not leaks:
        return ()
    # They are judged together, since two transforms of the target would excuse each other.
    skill = max(suspects[x][1] if x in suspects else 1 for leak in leaks for x in leak.columns)
    leaking = {name for leak in leaks for name in leak.columns}
    others = [name for name in ranked if name not in leaking][:MAX_OTHERS]
    if others and _joint_skill(sample, others) >= skill - ABOUT_AS_WELL:
        # One strong column among several is then not even worth naming.
        return tuple(replace(x, is_spare=True) for x in leaks if x.kind not in ("alone", "part"))
    # Several near copies are likelier earlier years, or gauges side by side.
    if data.classes is None and any(x.kind == "alone" and x.columns[1:] for x in leaks):
        return tuple(replace(x, is_spare=True) for x in leaks)
    return leaks


def _promise(data: Dataset) -> dict[str, float]:
    """By ranks as well, where a few large targets would hide how the rest agree."""
    targets = [data.y] if data.classes else [data.y, rankdata(data.y)]
    rows = np.arange(data.n_rows)
    screened = np.max([neighbour_skill(replace(data, y=y), rows) for y in targets], axis=0)
    return {name: screened[own].max() for name, own in data.positions.items()}


def _with_formula(data: Dataset, features: dict[str, int], suspects: _Suspects) -> tuple[Leak, ...]:
    # A formula of columns that are already named adds nothing, and a copy would hide one.
    lone = {name for name, (kind, _) in suspects.items() if kind != "part"}
    formula = find_formula(data, [place for name, place in features.items() if name not in lone])
    if formula is None and lone:
        formula = find_formula(data, list(features.values()))
    terms = formula[0] if formula else ()
    ranked = sorted(suspects.keys() - set(terms), key=lambda name: (-suspects[name][1], name))
    leaks = [Leak(*formula)] if formula else []
    leaks += [Leak(tuple(x for x in ranked if suspects[x][0] == k), k) for k in get_args(Lone)]
    return tuple(leak for leak in leaks if leak.columns)


def _class_suspects(data: Dataset, candidates: dict[str, int], progress: Progress) -> _Suspects:
    leaf = int(np.clip(data.n_rows // 100, 2, 5))
    trees = [Recipe("tree", depth, min_leaf=leaf).single() for depth in (None, 3)]
    skill = {
        name: _skill(data.select([candidates[name]]), trees)
        for name, _ in steps(list(candidates), progress)
    }
    best, runner_up = [*sorted(skill.values(), reverse=True), WORTH_A_FIT][:2]
    stands_out = best >= STANDS_OUT and 1 - best <= (1 - runner_up) / 2
    suspects: _Suspects = {}
    for name, own in skill.items():
        if own >= FILLED_LATER and _is_filled_later(data, candidates[name]):
            suspects[name] = "filled later", own
        elif own >= CERTAIN or (stands_out and own == best):
            suspects[name] = "alone", own
    return suspects


def _is_filled_later(data: Dataset, position: int) -> bool:
    """Like a refund, which is blank or 0 for all who stayed."""
    classes = np.flatnonzero(np.bincount(data.y) >= MIN_CASES)
    n_values = [len(np.unique(data.X[data.y == label, position])) for label in classes]
    return 1 in n_values and max(n_values) >= MANY_VALUES


def _could_be_luck(data: Dataset, n_columns: int) -> bool:
    labels = units(data, "groups" if data.split == "groups" else "rows")
    # One case for each target value of a subject, or of a set of copies.
    y = np.unique(np.column_stack([labels, data.y]), axis=0)[:, 1]
    if len(y) < MIN_CASES or np.ptp(y) == 0:
        return True
    sizes = np.unique(y, return_counts=True)[1]
    log_deals = math.lgamma(len(y) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    return log_deals < math.log(MIN_DEALS * n_columns)


def _joint_skill(data: Dataset, columns: Sequence[str]) -> float:
    """The better of a few bagged trees and a line, which also follows a trend."""
    data = data.select([place for name in columns for place in data.positions[name]])
    recipes = [Recipe("tree", members=15), Recipe("linear").single()]
    return _skill(data.thinned(MAX_FITTED_ROWS), recipes)


def _skill(data: Dataset, recipes: Sequence[Recipe]) -> float:
    """Of the best of these recipes."""
    splits = folds(data)
    tested = [cross_validate(partial(fit_model, recipe), data, splits) for recipe in recipes]
    errors = [[result.errors[-1] for result in one.results] for one in tested]
    # Against the test rows' own guess, merely sharing the target's trend earns nothing.
    own = [data.take(test) for _, test in splits]
    sizes = [rows.n_rows for rows in own]
    guessing = np.dot([mean_error(fit_guess(x).outputs(x.X), x.y, x.task) for x in own], sizes)
    return float(1 - np.dot(errors, sizes).min() / guessing) if guessing else 0.0


def neighbour_skill(data: Dataset, rows: Ints, reach: int = 1) -> Floats:
    """How alike the targets are of rows next to each other in a feature: 1 fully, 0 by chance."""
    # Shuffled, so that the file's order does not decide between equal values.
    rows = np.random.default_rng(0).permutation(screening_rows(data, rows))
    y = data.y[rows]
    ordered = y[np.argsort(data.X[rows].T, axis=1, kind="stable")]
    pairs = [(ordered[:, gap:], ordered[:, :-gap]) for gap in range(1, min(reach + 1, len(y)))]
    if data.classes is None:
        by_chance, unlike = 2 * y.var(), [((a - b) ** 2).mean(axis=1) for a, b in pairs]
    else:
        by_chance = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
        unlike = [(a != b).mean(axis=1) for a, b in pairs]
    if not by_chance:
        return np.zeros(len(data.features))
    return 1 - np.mean(unlike, axis=0) / by_chance
