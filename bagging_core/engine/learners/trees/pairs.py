"""Two 32-bit numbers in one uint64, which moves in one step and sorts by the high one."""

import numpy as np

from bagging_core.engine.compiled import inlined

_HALF = np.uint64(32)
_LOW_BITS = np.uint64(2**32 - 1)


@inlined
def pair(high: int, low: int) -> np.uint64:
    return np.uint64(high) << _HALF | np.uint64(low)


@inlined
def high_of(both: np.uint64) -> np.int64:
    return np.int64(both >> _HALF)


@inlined
def low_of(both: np.uint64) -> np.int64:
    return np.int64(both & _LOW_BITS)
