"""Sending tiles of rows through the trees' tops, which `tops.py` describes."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.simd import choose
from bagging_core.engine.learners.trees.tiles import TILE, move_above, store_tile, zero_tile
from bagging_core.engine.learners.trees.tops import BYTE, LOWEST_RANK, Tops

# Trees whose outputs are added in one pass over the rows.
TOGETHER = 4


@inlined
def write_columns(
    tops: Tops, block: Floats, has_gaps: bool, values: Floats, ranks: Array, columns: Array
) -> None:
    """Rank the rows, tile by tile. With gaps, each column has a copy with them on the right."""
    for tile in range(len(columns)):
        rows = block[tile * TILE : (tile + 1) * TILE]
        for slot in range(len(tops.features) - 1):
            feature, column = np.uint64(tops.features[slot, 0]), tops.features[slot, 2]
            thresholds = tops.thresholds[tops.features[slot, 1] : tops.features[slot + 1, 1]]
            for row in range(len(rows)):
                values[row] = rows[row, feature]
            _count_below(thresholds, values, ranks)
            for start in range(0, len(thresholds), BYTE):
                left = columns[tile, ((column + start // BYTE) << has_gaps) * TILE :]
                for row in range(TILE):
                    rank = min(max(np.int32(ranks[row] - start), np.int32(0)), np.int32(BYTE))
                    left[row] = LOWEST_RANK + rank
                right = left[TILE:]
                for row in range(TILE if has_gaps else 0):
                    right[row] = LOWEST_RANK + BYTE if np.isnan(values[row]) else left[row]


@inlined
def _count_below(thresholds: Floats, values: Floats, ranks: Array) -> None:
    """None is below a missing value. All rows take each step of the search together."""
    half = (len(thresholds) + 1) // 2
    middle, span = thresholds[half - 1], len(thresholds) + 1 - half
    # The first step has one threshold for all rows, so it is vectorised.
    for row in range(TILE):
        ranks[row] = half if values[row] > middle else 0
    while span > 1:
        half = span // 2
        middles, span = thresholds[half - 1 :], span - half
        for row in range(TILE):
            rank = ranks[row]
            ranks[row] = choose(values[row] > middles[np.uint64(rank)], rank + half, rank)


@inlined
def find_exits(tops: Tops, member: int, columns: Array, has_gaps: bool, exits: Array) -> None:
    """`columns` is tiles × bytes. Each tile's exits are followed by room for other trees'."""
    splits = tops.splits[tops.starts[member] : tops.starts[member + 1]]
    for tile in range(len(columns)):
        own, at = columns[tile], zero_tile()
        for place in range(len(splits)):
            split = splits[place]
            first = (split.column >> (1 - has_gaps)) * TILE
            at = move_above(own, first, split.rank, at, split.exit, place + 1)
        store_tile(exits, tile * TOGETHER * TILE, at)


@inlined
def exit_of(exits: Array, row: np.uint64) -> int:
    """In the first of the TOGETHER trees that `exits` has room for."""
    return exits[row + row // np.uint64(TILE) * np.uint64((TOGETHER - 1) * TILE)]


@inlined
def sort_by_exit(rows: Array, exits: Array, spare: Array, starts: Array) -> None:
    """A counting sort. `spare` needs room for the rows, and `starts` for BYTE + 2 numbers."""
    starts[: BYTE + 2] = 0
    for place in range(len(rows)):
        spare[place] = rows[place]
        starts[exit_of(exits, rows[place]) + 1] += 1
    for own in range(BYTE):
        starts[own + 1] += starts[own]
    for place in range(len(rows)):
        own = exit_of(exits, spare[place])
        rows[starts[own]] = spare[place]
        starts[own] += 1


@inlined
def add_together(tops: Tops, member: int, exits: Array, sums: Floats) -> None:
    """Add the outputs of TOGETHER trees whose exits are all leaves, in the trees' order."""
    for label in range(len(tops.outputs)):
        outputs = tops.outputs[label, member:]
        a, b = outputs[tops.starts[member] :], outputs[tops.starts[member + 1] + 1 :]
        c, d = outputs[tops.starts[member + 2] + 2 :], outputs[tops.starts[member + 3] + 3 :]
        for first in range(0, len(sums), TILE):
            own, at = sums[first : first + TILE, label], exits[first * TOGETHER :]
            for row in range(len(own)):
                partly = own[row] + a[at[row]] + b[at[row + TILE]]
                own[row] = partly + c[at[row + 2 * TILE]] + d[at[row + 3 * TILE]]
