"""Whether a target's whole numbers are amounts, or only the names of classes."""

from collections.abc import Sequence

import numpy as np

from bagging_core.engine.sampling import at_most
from bagging_core.tables.columns.column import Column

# Of fewer values, neighbours are too large a part of all the pairs to tell.
MIN_CODES, MAX_CODES, MIN_ROWS_PER_CODE = 12, 50, 5
SAMPLED_ROWS, SAMPLED_COLUMNS = 20_000, 100
# Neighbouring values must differ by this many times what chance gives, in squared distance.
CLEARLY = 4


def are_codes(target: Column, columns: Sequence[Column]) -> bool:
    """Rows with neighbouring amounts are alike. Those of classes 7 and 8 are not: they differ
    about as much as those of any two classes.
    """
    low, high = target.extremes
    if target.kind != "number" or low not in (0, 1) or not MIN_CODES <= high <= MAX_CODES:
        return False
    rows = at_most(np.flatnonzero(~np.isnan(target.values)), SAMPLED_ROWS)
    codes = (target.values[rows] - low).astype(np.intp)
    sizes = np.bincount(codes)
    if not target.is_whole or len(sizes) < 2 or sizes.min() < MIN_ROWS_PER_CODE:
        return False
    neighbours = any_two = chance = 0.0
    for column in [x for x in columns if x.kind == "number" and x is not target][:SAMPLED_COLUMNS]:
        _, places, counts = np.unique(column.values[rows], return_inverse=True, return_counts=True)
        ranks = (counts.cumsum() - counts / 2)[places]
        if spread := ranks.std():
            means = np.bincount(codes, ranks / spread) / sizes
            neighbours += np.mean(np.diff(means) ** 2)
            any_two += 2 * means.var(ddof=1)
            chance += 2 * np.mean(1 / sizes)
    return bool(neighbours > max(CLEARLY * chance, any_two / 2))
