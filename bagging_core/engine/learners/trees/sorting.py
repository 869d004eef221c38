"""A node's rows in the order of one feature, without a branch that depends on the data."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from bagging_core.arrays import Array
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.pairs import high_of, low_of, pair
from bagging_core.engine.learners.trees.simd import count_below
from bagging_core.engine.learners.trees.workspace import (
    MAX_DIGIT_BITS,
    MISSING_LEFT,
    PADDING,
    RankedTable,
    Sorter,
)

# Up to 2**PLACE_BITS rows, counting each row's smaller ones is faster than a radix sort.
PLACE_BITS = 7
RANKS_PER_CACHE_LINE = 16
_LARGEST_KEY = 2**31 - 1


@inlined
def load_keys(
    table: RankedTable, feature: int, missing_left: bool, bag: Array, keys: Array
) -> tuple[int, int]:
    """Fill `keys` with the ranks of the rows in `bag`. Returns the lowest and the highest."""
    missing = table.missing[feature]
    is_sparse = len(bag) * RANKS_PER_CACHE_LINE < len(table.row_ranks)
    ranks = table.row_ranks[:, feature] if is_sparse else table.ranks[feature]
    for place in range(len(bag)):
        keys[place] = ranks[low_of(bag[place])]
    if missing_left:
        for place in range(len(bag)):
            keys[place] = MISSING_LEFT if keys[place] == missing else keys[place]
    lowest = highest = keys[0]
    for place in range(len(bag)):
        lowest, highest = min(lowest, keys[place]), max(highest, keys[place])
    return np.int64(lowest), np.int64(highest)  # type: ignore[return-value]


@inlined
def sort_rows(table: RankedTable, feature: int, bag: Array, order: Array, sorter: Sorter) -> None:
    """Fill `order` with the pairs of rank and place for the rows in `bag`, ascending."""
    lowest, highest = load_keys(table, feature, np.bool_(False), bag, sorter.keys)
    sort_keys(sorter, lowest, highest, order)


@inlined
def sort_keys(sorter: Sorter, lowest: int, highest: int, order: Array) -> None:
    """The same for the keys that are already in `sorter`."""
    if len(order) <= 1 << PLACE_BITS and highest < _LARGEST_KEY >> PLACE_BITS:
        _sort_by_counting(sorter.keys, order)
    else:
        _sort_by_digits(sorter, lowest, bit_length(highest - lowest), order)


@inlined
def _sort_by_counting(keys: Array, order: Array) -> None:
    size = len(order)
    for place in range(size):
        keys[place] = keys[place] << PLACE_BITS | place
    padding = keys[size:]
    for place in range(PADDING):
        padding[place] = _LARGEST_KEY
    for place in range(size):
        key = keys[place]
        if size <= 8:
            smaller = count_below(keys, 0, 8, key)
        elif size <= 32:
            smaller = count_below(keys, 0, 32, key)
        else:
            smaller = 0
            for first in range(0, size, 32):
                smaller += count_below(keys, first, 32, key)
        order[np.uint64(smaller)] = pair(key >> PLACE_BITS, place)


@inlined
def _sort_by_digits(sorter: Sorter, lowest: int, bits: int, order: Array) -> None:
    size = len(order)
    widest = min(bit_length(size), MAX_DIGIT_BITS)
    n_digits = (bits + widest - 1) // widest
    # The rows go back and forth, and must end in `order`.
    source, target = (sorter.spare[:size], order) if n_digits & 1 else (order, sorter.spare[:size])
    for place in range(size):
        source[place] = pair(sorter.keys[place], place)
    for digit in range(n_digits):
        width = (bits + n_digits - 1) // n_digits
        shift, mask = digit * width, (1 << width) - 1
        buckets = sorter.buckets[: mask + 1]
        for bucket in range(len(buckets)):
            buckets[bucket] = 0
        for place in range(size):
            buckets[np.uint64((high_of(source[place]) - lowest) >> shift & mask)] += 1
        total = 0
        for bucket in range(len(buckets)):
            buckets[bucket], total = total, total + buckets[bucket]
        for place in range(size):
            entry = source[place]
            slot = np.uint64((high_of(entry) - lowest) >> shift & mask)
            target[buckets[slot]] = entry
            buckets[slot] += 1
        source, target = target, source


@inlined
def bit_length(number: int) -> int:
    return 64 - leading_zeros(np.int64(number))
