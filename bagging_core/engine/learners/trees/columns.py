"""The loops that turn a table's columns into ranks and cuts."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inner_kernel, kernel

# Few enough rows to stay in the cache while each column visits them.
BLOCK = 128


@kernel
def copy_columns(X: Floats, first: int, last: int) -> Floats:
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
def fill_ranks(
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
def fill_sides(ranks: Array, missing: Array, starts: Array, sides: Array) -> None:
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
