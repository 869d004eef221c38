"""Each feature as at most 255 ordered bins, with bin 0 for its missing values."""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.compiled import inner_kernel
from bagging_core.engine.learners.trees.forest import dense
from bagging_core.engine.learners.trees.simd import choose
from bagging_core.engine.sampling import at_most

MAX_BINS = 255
# The edges are set on a sample of this many cells, within these bounds on its rows.
EDGE_CELLS, EDGE_ROWS = 1_000_000, (5_000, 100_000)
_LARGEST = np.finfo(np.float64).max


class BinnedTable(NamedTuple):
    # Features × rows.
    bins: Array
    # Features × 256: the largest value that each bin holds.
    edges: Floats
    n_bins: Ints

    def take(self, rows: Ints) -> "BinnedTable":
        return self._replace(bins=self.bins.take(rows, axis=1))

    def select(self, features: Ints | slice) -> "BinnedTable":
        return BinnedTable(self.bins[features], self.edges[features], self.n_bins[features])


def bin_table(X: Floats, n_known: int | None = None) -> BinnedTable:
    """The edges are set by the first `n_known` rows alone."""
    size = int(np.clip(EDGE_CELLS / max(1, X.shape[1]), *EDGE_ROWS))
    sample = dense(X[at_most(np.arange(n_known or len(X)), size)].T)
    sample.sort(axis=1)
    table = BinnedTable(
        np.empty(X.shape[::-1], np.uint8),
        np.full((X.shape[1], MAX_BINS + 1), _LARGEST),
        np.empty(X.shape[1], np.int64),
    )
    _fill_edges(sample, np.count_nonzero(sample == sample, axis=1), table)
    _fill_bins(dense(X), table)
    return table


@inner_kernel
def _fill_edges(ordered: Floats, n_present: Ints, table: BinnedTable) -> None:
    """A bin for each value where they suffice, and otherwise bins of about as many rows."""
    for feature in range(len(ordered)):
        values, edges = ordered[feature, : n_present[feature]], table.edges[feature]
        n_steps = 0
        for row in range(1, len(values)):
            n_steps += values[row] > values[row - 1]
        edges[0], current, start = -_LARGEST, 1, 0
        for row in range(1, len(values)):
            low, high = values[row - 1], values[row]
            if high > low and current < MAX_BINS:
                spare = MAX_BINS - current
                if n_steps <= spare or (row - start) * spare >= len(values) - row:
                    middle = low / 2 + high / 2
                    edges[current] = middle if low <= middle < high else low
                    current, start = current + 1, row
                n_steps -= 1
        table.n_bins[feature] = current


@inner_kernel
def _fill_bins(X: Floats, table: BinnedTable) -> None:
    for row in range(len(X)):
        for feature in range(X.shape[1]):
            value, below = X[row, feature], 0
            for step in (128, 64, 32, 16, 8, 4, 2, 1):
                below += choose(value > table.edges[feature, np.uint64(below + step)], step, 0)
            table.bins[feature, row] = 0 if np.isnan(value) else below + 1
