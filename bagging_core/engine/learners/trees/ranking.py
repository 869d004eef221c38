"""Each feature sorted once, in float64, for the whole ensemble."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.trees.columns import copy_columns, fill_ranks, fill_sides
from bagging_core.engine.learners.trees.workspace import Cuts, RankedTable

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


def rank_table(X: Floats, y: Array, drawn_share: float, n_jobs: int | None) -> RankedTable:
    """`drawn_share` is the share of the features that a node looks at."""
    ranks = np.empty(X.shape[::-1], np.int32)
    values = np.empty((X.shape[1], len(X) + 1))
    missing, n_cuts = np.empty((2, X.shape[1]), np.int64)

    def rank_features(features: range) -> None:
        span = slice(features.start, features.stop)
        columns = copy_columns(X, features.start, features.stop)
        order = np.argsort(columns, axis=1)
        fill_ranks(columns, order, ranks[span], values[span], missing[span], n_cuts[span])

    batches = chunks(range(X.shape[1]), CELLS_PER_BATCH // len(X))
    run_batches(rank_features, batches, n_jobs, shares_memory=True)
    n_cuts[n_cuts > MAX_CUTS] = 0
    if n_cuts.sum() > CUTS_PER_SCAN * drawn_share * np.count_nonzero(n_cuts):
        n_cuts[:] = 0
    starts = np.concatenate([[0], n_cuts.cumsum()])
    sides = np.zeros((len(X), -(-starts[-1] // CUT_SIMD_WIDTH) * CUT_SIMD_WIDTH), np.uint8)
    fill_sides(ranks, missing, starts, sides)
    by_row = X.size > CACHED_CELLS and drawn_share > MIN_ROW_SHARE and not n_cuts.all()
    row_ranks = ranks.T[: len(X) if by_row else 0].copy()
    return RankedTable(
        np.array(y, dtype=np.float64), ranks, row_ranks, missing, values, Cuts(starts, sides)
    )
