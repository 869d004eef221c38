"""A column that is a numeric target over again: transformed, cut into bands, or its main part."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bagging_core.arrays import Floats
from bagging_core.audit.clustering import standardised
from bagging_core.datasets.dataset import Dataset

Likeness = Literal["transform", "alone", "part"]

# The share of the rows that a column must fill. So many zeros count as blanks.
FILLED = 0.1
# R² against the target: of a copy with some noise, and of bands or a part.
NEAR_COPY, CLOSE = 0.98, 0.8
# Along a transform the target keeps one direction in all but this share of so many steps or more.
SLIPS, MANY_STEPS = 0.05, 12
# Steps between a column's values that are this many times those within one show gaps.
GAPS = 4
# A part makes up this much of its total. Last year's value of what keeps growing makes up more.
PART_SHARE = (0.5, 0.9)


@dataclass(frozen=True)
class Course:
    """How a target runs along time, or within its subjects."""

    # The usual miss of the mean of the rows before and after.
    miss: float = np.inf
    never_turns: bool = False

    @classmethod
    def of(cls, data: Dataset) -> "Course":
        keys = [key for key in (data.time, data.groups) if key is not None]
        if not keys:
            return cls()
        order = np.lexsort(keys)
        subjects = np.zeros(data.n_rows) if data.groups is None else data.groups[order]
        steps = np.diff(data.y[order])[np.diff(subjects) == 0]
        if not steps.any():
            return cls()
        turns = min(np.mean(steps > 0), np.mean(steps < 0))
        return cls(_miss(data.y[order]) or np.inf, bool(turns <= SLIPS * np.mean(steps != 0)))


def likeness(data: Dataset, position: int, course: Course) -> tuple[Likeness, float] | None:
    """How the feature at `position` repeats the target where it is filled in, and its R²."""
    if data.features[position].is_text:
        return None
    x, is_label = data.X[:, position], data.features[position].levels is not None
    known = ~np.isnan(x) & (is_label or (x != 0) | (np.mean(x == 0) < FILLED))
    x, y = x[known], data.y[known]
    if known.mean() < FILLED or len(y) < MANY_STEPS or not (np.ptp(x) and np.ptp(y)):
        return None
    if is_label:
        x = pd.Series(y).groupby(x).transform("mean").to_numpy()
    by_rank = _correlation(rankdata(x), rankdata(y))
    by_value = _correlation(*standardised([x, y]).T)
    closeness = max(by_rank**2, by_value**2)
    rising = -x if by_rank < 0 else x
    order = np.lexsort([y, rising])
    steps, is_new_value = np.diff(y[order]), np.diff(rising[order]) != 0
    between, within = steps[is_new_value], steps[~is_new_value & (steps != 0)]
    # What is computed from the target leaves no gaps in it. A dose, a price list or a shop does.
    has_gaps = len(within) >= len(y) / 10 and np.median(between) > GAPS * np.median(within)
    if has_gaps or (is_label and len(within) < len(y) / 10):
        return None
    n_turns = np.count_nonzero(between < 0)
    is_monotone = n_turns <= SLIPS * np.count_nonzero(between)
    if len(between) < MANY_STEPS:
        is_monotone &= len(between) > 1 and closeness >= CLOSE and len(within) >= len(y) / 10
    # Two series that only ever grow are in the same order without being related.
    if is_monotone and closeness >= CLOSE / 2 and not course.never_turns:
        return "transform", 1.0
    if is_label:
        return None
    # Yesterday's value is close to today's too, but no closer than the neighbouring rows are.
    if closeness >= NEAR_COPY and _miss(y[np.argsort(x, kind="stable")]) < course.miss / 2:
        return "alone", closeness
    return ("part", closeness) if by_value > np.sqrt(CLOSE) and _is_part(x, y) else None


def _correlation(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if np.ptp(x) and np.ptp(y) else 0


def _miss(values: Floats) -> float:
    return float(np.median(np.abs(np.diff(values, 2)))) / 2


def _is_part(x: Floats, y: Floats) -> bool:
    # The rest of a total comes down to near nothing; a mere offset does not.
    rest = y - x
    fits_inside = np.mean((x >= 0) & (rest >= 0)) >= 0.995 and rest.min() <= rest.std() / 2
    return bool(fits_inside and PART_SHARE[0] <= x.sum() / y.sum() <= PART_SHARE[1])
