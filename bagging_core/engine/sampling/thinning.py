"""Seeded samples of rows, which keep the work on a large table bounded."""

import numpy as np

from bagging_core.arrays import Ints


def at_most(rows: Ints, size: int) -> Ints:
    """All of `rows`, or a random `size` of them in their order."""
    if len(rows) <= size:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))]
