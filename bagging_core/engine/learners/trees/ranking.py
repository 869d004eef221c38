"""Each feature sorted once, in float64, for the whole ensemble."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inner_kernel, kernel
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.trees.workspace import Cuts, RankedTable

# Few enough rows to stay in the cache while each column visits them.
BLOCK = 128
CELLS_PER_BATCH = 200_000
# A feature with more cuts is scanned in sorted order instead.
MAX_CUTS = 16
# Trying this many cuts at once costs about as much as sorting and scanning one feature.
CUTS_PER_SCAN = 48
# The loops over the cuts take this many in a step.
CUT_SIMD_WIDTH = 8
# Ranks are also kept by row in a table too large for the cache, if a node reads enough of each row.
CACHED_CELLS = 100_000
MIN_ROW_SHARE = 1 / 16


@kernel
def _copy_columns(X: Floats, first: int, last: int) -> Floats:
    """The columns as rows. Missing values become infinite, since NaN slows NumPy's sort."""
    columns = np.empty((last - first, len(X)))
    for start in range(0, len(X), BLOCK):
        block = X[start : start + BLOCK, first:last]
        for feature in range(len(columns)):
            column = columns[feature, start:]
            for row in range(len(block)):
                column[row] = np.inf if np.isnan(block[row, feature]) else block[row, feature]
    return columns


@inner_kernel
def _fill_ranks(
    columns: Floats, order: Array, ranks: Array, values: Floats, missing: Array, n_cuts: Array
) -> None:
    for feature in range(len(columns)):
        rank, previous = 0, np.nan
        # Below every value, as MISSING_LEFT is below every rank.
        values[feature, 0] = np.finfo(np.float64).min
        for row in order[feature]:
            value = columns[feature, np.uint64(row)]
            rank += value != previous
            ranks[feature, np.uint64(row)], values[feature, rank], previous = rank, value, value
        has_missing = previous == np.inf
        missing[feature] = rank + 1 - has_missing
        n_cuts[feature] = max(0, 2 * rank - 3) if has_missing else rank - 1


@inner_kernel
def _fill_sides(ranks: Array, missing: Array, starts: Array, sides: Array) -> None:
    """A feature's cuts lie above each rank with the missing rows right, then with them left."""
    for start in range(0, len(sides), BLOCK):
        block = sides[start : start + BLOCK]
        for feature in range(len(ranks)):
            own, n_values = ranks[feature, start:], missing[feature] - 1
            for cut in range(starts[feature + 1] - starts[feature]):
                rank, flipped = cut % n_values + 1, missing[feature] if cut >= n_values else -1
                column = block[:, starts[feature] + cut]
                for row in range(len(block)):
                    column[row] = (own[row] > rank) & (own[row] != flipped)


def rank_table(X: Floats, y: Array, drawn_share: float, n_jobs: int | None) -> RankedTable:
    """`drawn_share` is the share of the features that a node looks at."""
    ranks = np.empty(X.shape[::-1], np.int32)
    values = np.empty((X.shape[1], len(X) + 1))
    missing, n_cuts = np.empty((2, X.shape[1]), np.int64)

    def rank_features(features: range) -> None:
        span = slice(features.start, features.stop)
        columns = _copy_columns(X, features.start, features.stop)
        order = np.argsort(columns, axis=1)
        _fill_ranks(columns, order, ranks[span], values[span], missing[span], n_cuts[span])

    batches = chunks(range(X.shape[1]), CELLS_PER_BATCH // len(X))
    run_batches(rank_features, batches, n_jobs, shares_memory=True)
    n_cuts[n_cuts > MAX_CUTS] = 0
    if n_cuts.sum() > CUTS_PER_SCAN * drawn_share * np.count_nonzero(n_cuts):
        n_cuts[:] = 0
    starts = np.concatenate([[0], n_cuts.cumsum()])
    sides = np.zeros((len(X), -(-starts[-1] // CUT_SIMD_WIDTH) * CUT_SIMD_WIDTH), np.uint8)
    _fill_sides(ranks, missing, starts, sides)
    by_row = X.size > CACHED_CELLS and drawn_share > MIN_ROW_SHARE and not n_cuts.all()
    row_ranks = ranks.T[: len(X) if by_row else 0].copy()
    return RankedTable(
        np.array(y, dtype=np.float64), ranks, row_ranks, missing, values, Cuts(starts, sides)
    )
