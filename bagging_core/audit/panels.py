"""Panels: tables in which each subject has at most one row for each date, week or visit."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.audit.copies import count_pairs, pair_labels
from bagging_core.audit.times import holds_years
from bagging_core.tables.columns.column import Column

# Chance would put at least this many pairs of one subject's rows on one occasion,
_TELLING_PAIRS = 10
# and no more than this share of them is there.
_SLIPS = 0.05
# A column of more labels than there are months names subjects, and not occasions.
_MONTHS = 12


@dataclass(frozen=True)
class Occasion:
    """A column that may say when a row was measured, on a sample of rows."""

    column: Column
    # From 0. The rows without a value share one.
    labels: Ints
    n_labels: int
    # That two rows have the same label.
    chance: float

    @property
    def is_calendar(self) -> bool:
        return self.column.kind == "date" or holds_years(self.column)

    @property
    def is_counter(self) -> bool:
        """1, 2, 3 ... may number visits, or as well the pupils of a school."""
        low, high = self.column.extremes
        is_dense = high - low < 2 * self.n_labels
        return self.column.kind == "number" and self.column.is_whole and low in (0, 1) and is_dense

    def removed_from(self, target: Floats) -> Floats:
        """The target without what all subjects share on an occasion, such as growth."""
        sizes = np.bincount(self.labels)
        if np.mean(sizes[self.labels] == 1) > 0.2:
            return target
        means = np.column_stack([np.bincount(self.labels, values) / sizes for values in target.T])
        return target - means[self.labels]


def occasions_among(columns: Sequence[Column], rows: Ints) -> list[Occasion]:
    """Dates and years first."""
    found = []
    for column in columns:
        if column.kind != "text" and len(column.levels or ()) <= _MONTHS:
            labels = pd.factorize(column.values[rows], use_na_sentinel=False)[0]
            chance = count_pairs(labels) / max(comb(len(rows), 2), 1)
            found.append(Occasion(column, labels, int(labels.max()) + 1, chance))
    return sorted(found, key=lambda occasion: not occasion.is_calendar)


def find_occasion(column: Column, labels: Ints, occasions: Sequence[Occasion]) -> Occasion | None:
    """The occasion that makes a panel with `column`, whose `labels` are -1 where missing."""
    is_known = labels >= 0
    labels = labels[is_known]
    n_pairs, most = count_pairs(labels), np.bincount(labels).max()
    for occasion in occasions:
        expected = n_pairs * occasion.chance
        if expected < _TELLING_PAIRS or most > 2 * occasion.n_labels:
            continue
        if _is_occasion_itself(column, int(labels.max()) + 1, occasion):
            continue
        if count_pairs(pair_labels(labels, occasion.labels[is_known])) <= _SLIPS * expected:
            return occasion
    return None


def _is_occasion_itself(column: Column, n_labels: int, beside: Occasion) -> bool:
    """Months beside years, years beside plain numbers, and any numbers beside names."""
    if beside.is_calendar:
        return n_labels == _MONTHS and holds_years(beside.column)
    return holds_years(column) or (column.kind == "number" and beside.column.kind == "category")
