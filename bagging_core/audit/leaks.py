"""Target leakage: a few columns that settle the target, in all rows or in a clear part of them."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.audit.formulas import find_formula
from bagging_core.audit.statements import with_statement
from bagging_core.audit.transforms import NEAR_COPY, Course, Likeness, likeness
from bagging_core.datasets.dataset import Dataset, units
from bagging_core.engine.jobs import Progress, silent
from bagging_core.evaluation.cross_validation import cross_validate, fit_guess
from bagging_core.evaluation.folds import folds
from bagging_core.evaluation.losses import row_errors, row_losses
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.preparation import fit_preparation
from bagging_core.models.recipe import Recipe
from bagging_core.models.screening import screening_rows

# Skill is the share of guessing's error that a model removes on held-out rows.
WORTH_A_FIT, CERTAIN = 0.5, 0.97
# Less is enough for a column that leaves at most half the error of any other column,
STANDS_OUT = 0.92
# or for one that marks some rows which are all of one class. Being filled in at all says more than
# a value does, so it may have more exceptions.
PURE, PURE_IF_FILLED = 0.995, 0.95
# The skill of such a mark. It takes more where an honest rule could make it, as "nobody under 18
# is approved" does: for a cut through numbers, or for the class that most rows have.
CLEAR_PART, LARGE_PART = 0.25, 0.5
# Honest columns can come close together, so a few columns must be all but exact.
EXACT = 0.995
# The other columns do far worse if their skill is lower by this much; on a part, by the second.
WORSE, WORSE_ON_A_PART = 0.05, 0.3
# A jump is measured on so many rows past a cut, and shows only beside five times as many.
BESIDE = 20
MAX_CANDIDATES, MAX_FITTED_ROWS, MAX_ROUNDS = 40, 3000, 6
FEW_COLUMNS, FEW_LEAVES = 6, 12
# Some programs write the largest float for "missing". Its square would overflow a line's fit.
LARGEST = 1e50
# Some column fits by luck among fewer cases, or where the odds against it are shorter than this.
MIN_CASES, ODDS = 12, 100_000


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    kind: Likeness | Literal["together", "some rows", "filled", "formula", "named"]
    skill: float = 1.0
    # The formula, as a statement, or the class of the rows that it settles.
    detail: str = ""
    # Those rows of the search's sample, if not all.
    rows: Bools | None = field(default=None, compare=False, repr=False)
    # Whether other columns predict about as well, so that it is named but stays in the headline.
    is_spare: bool = False


def find_leaks(
    data: Dataset, exempt: Collection[str] = (), progress: Progress = silent
) -> tuple[Leak, ...]:
    """Suspects are taken out round by round, since one leak hides another. They are leaks once
    the other columns do far worse.
    """
    # Folds by time would hide a date that leaks the class.
    data = _sample(replace(data, time=None) if data.classes else data)
    if len(data.columns) < 2:
        return ()
    data = _with_statements(data)
    promise = _promise(data)
    rest = sorted((x for x in promise if x not in exempt), key=promise.__getitem__, reverse=True)
    leaks: list[Leak] = []
    suspects: list[Leak] = []
    for turn in range(MAX_ROUNDS):
        progress(turn / MAX_ROUNDS)
        if data.classes:
            fitted = [name for name in rest[:MAX_CANDIDATES] if promise[name] >= WORTH_A_FIT]
            found = _class_suspects(data, rest, fitted, CERTAIN if suspects else STANDS_OUT)
        else:
            found = _number_suspects(data, rest)
        if not found:
            break
        taken = {name for leak in found for name in leak.columns}
        rest = [name for name in rest if name not in taken]
        # Nothing honest is filled in for one class only, or adds up to the target. A further
        # formula costs more columns, honest ones among them, so it must make a difference.
        is_sure = ("filled",) if any(x.kind == "formula" for x in leaks) else ("filled", "formula")
        leaks += [leak for leak in found if leak.kind in is_sure]
        was_doubted = bool(suspects)
        suspects += [leak for leak in found if leak.kind not in is_sure]
        leaks += _needed(data, suspects, rest)
        suspects = [leak for leak in suspects if leak not in leaks]
        # Where column after column could do it, as with mushrooms, the task is simply easy.
        if not rest or (was_doubted and suspects):
            break
    spare = (replace(x, is_spare=True) for x in suspects if x.kind in ("formula", "transform"))
    return (*leaks, *spare)


def rests_on(data: Dataset, importance: dict[str, float]) -> tuple[str, ...]:
    """The few most important columns, if the others do clearly worse without them."""
    ranked = sorted(importance, key=importance.__getitem__, reverse=True)
    top = [x for x in ranked[:FEW_COLUMNS] if importance[x] > importance[ranked[0]] / 10]
    # A row's date and its series are known in time.
    is_known = set(top) <= {data.time_column, *data.series_columns}
    if is_known or len(top) == len(ranked):
        return ()
    data = _sample(data)
    with_them, without = (
        max(_skill(data, outputs) for outputs in _quick_outputs(data, names))
        for names in (ranked, ranked[len(top) :])
    )
    return tuple(top) if without < with_them - WORSE else ()


def _sample(data: Dataset) -> Dataset:
    rows = screening_rows(data, np.arange(data.n_rows))
    if len(rows) < data.n_rows:
        data = data.take(rows)
        # Every fit reads all of a feature's texts.
        pairs = zip(data.features, data.X.T, strict=True)
        features = (replace(x, texts=x.texts.only(keys)) if x.texts else x for x, keys in pairs)
        data = replace(data, features=tuple(features))
    return replace(data, X=data.X.clip(-LARGEST, LARGEST))


def _with_statements(data: Dataset) -> Dataset:
    """A text gives way to what it states outright, if that is a suspect. A fit would miss a
    figure, and a word that settles only some of the rows.
    """
    for place in np.flatnonzero([feature.is_text for feature in data.features]).tolist():
        stated, names = with_statement(data, place, _cases(data)), [data.features[place].column]
        if (
            _class_suspects(stated, names, names, CERTAIN)
            if data.classes
            else _number_suspects(stated, names)
        ):
            data = stated
    return data


def _needed(data: Dataset, suspects: list[Leak], rest: list[str]) -> list[Leak]:
    """Those in whose rows the other columns do far worse."""
    if not (rest and suspects):
        return suspects
    tested = [*_quick_outputs(data, rest), _tree_outputs(data, rest[:1])]
    # In a small table, a few rows more are wrong by chance.
    worse = max(WORSE, MIN_CASES / 2 / _guessed_wrong(data)) if data.classes else WORSE
    return [
        leak
        for leak in suspects
        if max(_skill(data, outputs, leak.rows) for outputs in tested)
        < leak.skill - (worse if leak.rows is None else WORSE_ON_A_PART)
    ]


def _number_suspects(data: Dataset, names: list[str]) -> list[Leak]:
    # A date is judged as a whole: its hour or its month may well decide the target.
    places = {name: data.positions[name][0] for name in names}
    if formula := find_formula(data, list(places.values())):
        return [Leak(formula[0], "formula", detail=formula[1])]
    course, tried = Course.of(data), [] if _could_be_luck(data) else names[:MAX_CANDIDATES]
    lone = [Leak((x,), *found) for x in tried if (found := likeness(data, places[x], course))]
    for name in (name for name in tried if data.features[places[name]].is_text):
        skill = _skill(data, _tree_outputs(data, [name]))
        lone += [Leak((name,), "alone", skill)] * (skill >= NEAR_COPY)
    # Several near copies are likelier earlier years, or gauges side by side.
    are_many = sum(leak.kind == "alone" for leak in lone) > 1
    return [leak for leak in lone if not (are_many and leak.kind == "alone")]


def _class_suspects(data: Dataset, names: list[str], fitted: list[str], least: float) -> list[Leak]:
    """Those `fitted` get a tree each. The best needs the `least` skill if it stands out."""
    if _could_be_luck(data):
        return []
    outputs = {name: _tree_outputs(data, [name]) for name in fitted}
    skill = {name: _skill(data, own) for name, own in outputs.items()}
    best, runner_up = [*sorted(skill.values(), reverse=True), 0, 0][:2]
    least = min(max(least, best), CERTAIN) if 1 - best <= (1 - runner_up) / 2 else CERTAIN
    # Text is often the one strong column, and honestly so.
    texts = {feature.column for feature in data.features if feature.is_text}
    unsettled, found = np.ones(data.n_rows, bool), list[Leak]()
    for name in (name for name in fitted if skill[name] >= (CERTAIN if name in texts else least)):
        part = _settled_part(data, name, None, unsettled)
        found.append(
            part if part and part.kind == "filled" else Leak((name,), "alone", skill[name])
        )
    if found or (found := _together(data, names)):
        return found
    # Of several flags, a rare one shows only among the rows that the others leave.
    names = names[:MAX_CANDIDATES]
    while parts := [x for y in names if (x := _settled_part(data, y, outputs.get(y), unsettled))]:
        # Among fewer rows, even being filled in is no more than a suspicion.
        found += [replace(part, kind="some rows") for part in parts] if found else parts
        names = [name for name in names if (name,) not in (part.columns for part in parts)]
        unsettled &= ~np.any([part.rows for part in parts if part.rows is not None], axis=0)
    return found


def _together(data: Dataset, names: list[str]) -> list[Leak]:
    """A formula, two numbers of which the larger decides, or the columns of a small tree."""
    places = [data.positions[name][0] for name in names]
    if formula := find_formula(data, places):
        return [Leak(formula[0], "formula", detail=formula[1])]
    data = data.thinned(MAX_FITTED_ROWS)
    n_classes, most_wrong = data.y.max() + 1, (1 - EXACT) * _guessed_wrong(data)
    numbers = [x for x in places if data.features[x].is_number][:MAX_CANDIDATES]
    for pair in combinations(numbers, 2):
        order = np.nan_to_num(np.sign(data.X[:, pair[0]] - data.X[:, pair[1]]), nan=2).astype(int)
        counts = np.bincount((order + 1) * n_classes + data.y, minlength=4 * n_classes)
        if data.n_rows - counts.reshape(4, -1).max(axis=1).sum() <= most_wrong:
            return [Leak(tuple(data.features[k].column for k in sorted(pair)), "together")]
    data = _only(data, names[: 5 * MAX_CANDIDATES])
    preparation, X = fit_preparation(data)
    impurity = 1 - ((np.bincount(data.y) / data.n_rows) ** 2).sum()
    tree = DecisionTreeClassifier(
        max_leaf_nodes=FEW_LEAVES, min_impurity_decrease=impurity / 100, random_state=0
    ).fit(X := X.clip(-1e30, 1e30), data.y)
    sources = preparation.encoding.sources if preparation else np.arange(X.shape[1])
    used = sources[tree.feature_importances_ > 0]
    columns = tuple(dict.fromkeys(data.features[place].column for place in np.sort(used)))
    if not 1 < len(columns) <= FEW_COLUMNS or np.sum(tree.predict(X) != data.y) > most_wrong:
        return []
    is_certain = _skill(data, _tree_outputs(data, columns)) >= CERTAIN
    return [Leak(columns, "together")] if is_certain else []


def _settled_part(data: Dataset, name: str, outputs: Floats | None, among: Bools) -> Leak | None:
    """Rows of one class that the column marks: by being filled in, or by lying past a cut.

    Towards such a cut an honest column makes the class ever likelier. A leak jumps there.
    """
    assert data.classes
    place, rows = (
        data.positions[name][0],
        np.random.default_rng(0).permutation(np.flatnonzero(among)),
    )
    is_discrete = data.features[place].levels is not None or len(pd.unique(data.X[:, place])) <= 3
    for kind, scores in _rankings(data, place, outputs):
        order = rows[np.argsort(-scores[rows], kind="stable")]
        if not len(ends := np.flatnonzero(scores[order][1:] != scores[order][:-1])):
            continue
        label = np.bincount(data.y[order[:MIN_CASES]]).argmax()
        hits = data.y[order] == label
        # The cut lies where the class's share falls halfway to its usual one.
        share = hits.mean()
        size = ends[np.cumsum(hits - (1 + share) / 2)[ends].argmax()] + 1
        inside, outside, past = hits[:size].mean(), hits[size:].mean(), scores[order[size:]]
        beside = hits[size:][past >= past[:BESIDE][-1]].mean()
        purity = PURE_IF_FILLED if kind == "filled" else PURE
        if share == 1 or hits[:size].sum() < round(purity * size):
            continue
        skill = size * (inside - share) * (inside - outside) / (len(rows) * share * (1 - share))
        n_cases = len(np.unique(_cases(data)[order[:size]]))
        is_mark = kind == "filled" or (is_discrete and share < 0.5)
        if (
            skill >= (CLEAR_PART if is_mark else LARGE_PART)
            and 1 - beside >= 0.8 * (1 - outside)
            and n_cases >= (MIN_CASES if is_mark else 5 * BESIDE)
            and -n_cases * math.log(share) >= math.log(ODDS * len(data.columns))
        ):
            return Leak((name,), kind, 1, data.classes[label], scores >= scores[order[size - 1]])
    return None


def _rankings(
    data: Dataset, place: int, outputs: Floats | None
) -> Iterator[tuple[Literal["filled", "some rows"], Floats]]:
    """Orders of the rows that may put such a part first."""
    cells, is_label = data.X[:, place], not data.features[place].is_number
    codes, values = pd.factorize(cells)
    is_blank = codes < 0
    yield "filled", 1.0 * ~is_blank
    if not is_label and len(values) >= MIN_CASES:
        yield "filled", 1.0 * (~is_blank & (cells != 0))
    yield "some rows", 1.0 * is_blank
    if not is_label:
        yield from (("some rows", np.where(is_blank, -np.inf, x)) for x in (cells, -cells))
    elif outputs is not None:
        yield from (("some rows", chances) for chances in outputs.T)
    else:
        yield "some rows", 1.0 * (codes != np.bincount(codes + 1).argmax() - 1)


def _promise(data: Dataset) -> dict[str, float]:
    """By ranks as well, where a few large targets would hide how the rest agree."""
    targets = [data.y] if data.classes else [data.y, rankdata(data.y)]
    screened = np.max([_neighbour_skill(replace(data, y=y)) for y in targets], axis=0)
    # Only a fit shows what a text holds.
    screened[[feature.is_text for feature in data.features]] = WORTH_A_FIT
    return {name: screened[own].max() for name, own in data.positions.items()}


def _neighbour_skill(data: Dataset) -> Floats:
    """How alike the targets are of rows next to each other in a feature: 1 fully, 0 by chance."""
    # Shuffled, so that the file's order does not decide between equal values.
    rows = np.random.default_rng(0).permutation(data.n_rows)
    y = data.y[rows]
    steps = np.diff(y[np.argsort(data.X[rows].T, axis=1, kind="stable")])
    if data.classes is None:
        by_chance, unlike = 2 * y.var(), (steps**2).mean(axis=1)
    else:
        by_chance, unlike = 1 - ((np.bincount(y) / len(y)) ** 2).sum(), (steps != 0).mean(axis=1)
    return 1 - unlike / by_chance if by_chance else np.zeros(len(data.features))


def _cases(data: Dataset) -> Ints:
    return units(data, "groups" if data.split == "groups" else "rows")


def _could_be_luck(data: Dataset) -> bool:
    # One case for each target value of a subject, or of a set of copies.
    y = np.unique(np.column_stack([_cases(data), data.y]), axis=0)[:, 1]
    if len(y) < MIN_CASES or np.ptp(y) == 0:
        return True
    sizes = np.unique(y, return_counts=True)[1]
    log_deals = math.lgamma(len(y) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    return log_deals < math.log(ODDS * len(data.columns))


def _only(data: Dataset, names: Sequence[str]) -> Dataset:
    return data.select(sorted(place for name in names for place in data.positions[name]))


def _quick_outputs(data: Dataset, names: Sequence[str]) -> list[Floats]:
    """Of bagged trees and of a line, which also follows a trend, on the first of these columns."""
    data = _only(data, names[:MAX_CANDIDATES])
    return [_held_out(data, recipe) for recipe in (Recipe(members=15), Recipe("linear").single())]


def _tree_outputs(data: Dataset, names: Sequence[str]) -> Floats:
    """Of the better of a deep and a shallow tree."""
    leaf = int(np.clip(data.n_rows // 100, 2, 5))
    trees = (Recipe("tree", depth, min_leaf=leaf).single() for depth in (None, 3))
    return max((_held_out(_only(data, names), x) for x in trees), key=partial(_skill, data))


def _held_out(data: Dataset, recipe: Recipe) -> Floats:
    """For each row; NaN where no fold tests it."""

    def fit(training: Dataset, progress: Progress) -> Fit:
        return fit_model(recipe, training.thinned(MAX_FITTED_ROWS))

    held = cross_validate(fit, data, folds(data)).held_out
    outputs = np.full((data.n_rows, held.outputs.shape[1]), np.nan)
    outputs[held.rows] = held.outputs
    return outputs


def _guessed_wrong(data: Dataset) -> int:
    return max(1, data.n_rows - int(np.bincount(data.y).max()))


def _skill(data: Dataset, outputs: Floats, rows: Bools | None = None) -> float:
    """Of classes, by the rows that it gets wrong. On a part of them, guessing may get none wrong,
    so there it goes by the squared error.
    """
    if data.classes and rows is None:
        return float(1 - np.nansum(row_errors(outputs, data.y, data.task)) / _guessed_wrong(data))
    guess = fit_guess(data).outputs(data.X) + 0 * outputs
    ours, guessed = (row_losses(x, data.y, "brier")[rows] for x in (outputs, guess))
    return float(1 - np.nansum(ours) / np.nansum(guessed))
