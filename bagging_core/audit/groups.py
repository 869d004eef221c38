"""Finding the column, or the stem of an identifier, that names subjects with several rows each.

A model may score by recognising the subject, which is of no use on a new one.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.audit.clustering import outcomes, sampled
from bagging_core.audit.copies import pair_labels
from bagging_core.audit.panels import Occasion, find_occasion, occasions_among
from bagging_core.audit.stems import could_have_stems, distinct_stems, stem_column
from bagging_core.audit.subjects import (
    FEWEST_GROUPS,
    LEAST_CORRELATION,
    Subjects,
    target_correlation,
    weigh_likeness,
    weigh_panel,
)
from bagging_core.audit.times import could_label, is_sorted
from bagging_core.tables.columns.column import Column
from bagging_core.tables.setup import Stem
from bagging_core.tables.table import Cells

# Of a wider table, only this many columns at each end are tried.
_EDGE = 30
_MOST_FEATURES = 40
_MOST_IDENTIFIERS, _MOST_STEMS = 4, 3
# The share of the target's intraclass correlation that a wider unit must keep.
_WIDER = 0.9


@dataclass(frozen=True)
class Grouping:
    # With a stem, it holds the stems in place of the identifiers.
    column: Column
    stem: Stem | None = None

    @property
    def labels(self) -> Ints:
        """A label from 0 for each row. A row without a subject is a group of its own."""
        labels = pd.factorize(self.column.values)[0]
        is_missing = labels < 0
        labels[is_missing] = labels.max() + 1 + np.arange(is_missing.sum())
        return labels


@dataclass(eq=False)
class GroupSearch:
    columns: Sequence[Column]
    features: Sequence[Column]
    target: Column
    # The rows to judge by.
    rows: Ints
    cells_of: Callable[[str], Cells]

    def find(self, times: Collection[str]) -> Grouping | None:
        """`times` are the columns that give the time."""
        labels = (x for x in self.columns if could_label(x) and x.name not in times)
        whole = _edges([x for x in labels if x.extremes[1] - x.extremes[0] >= FEWEST_GROUPS - 1])
        identifiers = sorted(filter(could_have_stems, self.columns), key=lambda x: x.kind != "text")
        stems = [found for x in identifiers[:_MOST_IDENTIFIERS] for found in self._stems(x)]
        return self._best([*map(Grouping, whole), *stems])

    def named(self, column: Column, stem: Stem | None) -> Grouping:
        """A column that the user named. One whose cells hardly recur can only mean its stem."""
        if stem:
            return Grouping(stem_column(column.name, self.cells_of(column.name), stem), stem)
        found = self._best(list(self._stems(column))) if column.kind == "text" else None
        return found or Grouping(column)

    @cached_property
    def _screened(self) -> Ints:
        """Enough for some hundred pairs of rows of one subject, even if each has only two."""
        return self.rows[sampled(len(self.rows), max(3000, 20 * isqrt(len(self.rows))))]

    @cached_property
    def _outcomes(self) -> Floats:
        return outcomes(self.target.values[self._screened], self.target.levels is None)

    @cached_property
    def _occasions(self) -> list[Occasion]:
        return occasions_among(_edges(self.columns), self._screened)

    @cached_property
    def _features(self) -> list[Column]:
        features = [x for x in self.features if x.kind in ("number", "category")]
        return [features[index] for index in sampled(len(features), _MOST_FEATURES)]

    def _stems(self, column: Column) -> Iterator[Grouping]:
        """The most promising few, as cutting every row's identifier takes time."""
        cells = self.cells_of(column.name)
        correlations = {
            stem: target_correlation(labels, self._outcomes)
            for stem, labels in distinct_stems(cells.take(self._screened))
        }
        for stem in sorted(correlations, key=lambda x: -round(correlations[x], 1))[:_MOST_STEMS]:
            if correlations[stem] >= LEAST_CORRELATION:
                yield Grouping(stem_column(column.name, cells, stem), stem)

    def _labels(self, grouping: Grouping) -> Ints:
        return pd.factorize(grouping.column.values[self._screened], sort=True)[0]

    def _weigh(self, grouping: Grouping) -> Subjects | None:
        column, labels, classes = grouping.column, self._labels(grouping), self.target.levels
        # Hardly more labels than classes may be the classes under other names.
        if labels.max() + 1 < max(FEWEST_GROUPS, 1.5 * len(classes or ())):
            return None
        occasion = find_occasion(column, labels, self._occasions)
        if occasion and (found := weigh_panel(column, labels, occasion, self._outcomes)):
            return found
        if target_correlation(labels, self._outcomes) < LEAST_CORRELATION:
            return None
        return weigh_likeness(column, self._features, self.target.values, not classes, self.rows)

    def _best(self, groupings: list[Grouping]) -> Grouping | None:
        found = {grouping: x for grouping in groupings if (x := self._weigh(grouping))}
        if not found:
            return None
        best = max(found, key=lambda grouping: found[grouping].strength)
        # Visits lie within patients: the wider unit is the one to hold out, if it explains as much.
        wider = [
            grouping
            for grouping, subjects in found.items()
            if subjects.n_groups <= 0.75 * found[best].n_groups
            and subjects.target_correlation >= _WIDER * found[best].target_correlation
            and not subjects.is_ordered
            and _lie_within(self._labels(best), self._labels(grouping))
        ]
        best = min(wider, key=lambda grouping: found[grouping].n_groups, default=best)
        if is_identifier(best.column):
            return best
        # A measurement that is fixed for each subject splits the rows as their identifier does.
        own = self._labels(best)
        alike = (
            grouping
            for grouping in groupings
            if is_identifier(grouping.column) and _lie_within(labels := self._labels(grouping), own)
            if labels.max() + 1 <= len(labels) / 1.5 and labels.max() <= 2 * own.max()
        )
        return next(alike, best)


def is_identifier(column: Column) -> bool:
    """Labels, or numbers that were handed out: in the order of the rows, or one after another."""
    if column.kind != "number":
        return True
    numbers, (low, high) = pd.unique(column.known), column.extremes
    return is_sorted(numbers) or high - low < 1.25 * len(numbers)


def _lie_within(inner: Ints, outer: Ints) -> bool:
    return bool(pair_labels(inner + 1, outer + 1).max() <= 1.1 * (inner.max() + 1))


def _edges(columns: Sequence[Column]) -> list[Column]:
    return [*columns[:_EDGE], *columns[_EDGE:][-_EDGE:]]
