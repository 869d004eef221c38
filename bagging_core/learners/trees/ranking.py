"""Each feature sorted once, in float64, for the whole ensemble."""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.compiled import inner_kernel
from bagging_core.jobs import chunks, run_batches

MISSING = np.uint32(2**32 - 1)
CELLS_PER_BATCH = 200_000


class RankedTable(NamedTuple):
    X: Floats
    y: Floats
    # Features × rows: the rows in ascending order of the feature, missing values last.
    order: Array
    # Features × rows: equal values share a rank, and missing ones have MISSING.
    ranks: Array


def rank_table(X: Floats, y: Array, n_jobs: int | None) -> RankedTable:
    order = np.empty(X.shape[::-1], np.uint32)
    ranks = np.empty_like(order)

    def rank_features(features: range) -> None:
        span = slice(features.start, features.stop)
        columns = np.ascontiguousarray(X[:, span].T)
        order[span] = np.argsort(columns, axis=1)
        _fill_ranks(columns, order[span], ranks[span])

    batches = chunks(range(X.shape[1]), CELLS_PER_BATCH // len(X))
    run_batches(rank_features, batches, n_jobs, shares_memory=True)
    return RankedTable(X, np.array(y, dtype=np.float64), order, ranks)


@inner_kernel
def _fill_ranks(columns: Floats, order: Array, ranks: Array) -> None:
    for feature in range(len(columns)):
        rank, previous = -1, np.nan
        for row in order[feature]:
            value = columns[feature, row]
            rank += value != previous
            previous = value
            ranks[feature, row] = MISSING if np.isnan(value) else rank
