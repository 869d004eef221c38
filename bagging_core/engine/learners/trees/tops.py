"""The top of every tree, rewritten so that a split is one SIMD step over a byte for each row.

A value becomes its rank among its feature's thresholds. A row's place in a tree is its exit. All
rows start at exit 0, and the k-th split moves some of the rows at one exit to exit k. An exit is a
leaf or, in a large tree, a node from which `descent.py` goes on.
"""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.compiled import inlined, kernel
from bagging_core.engine.learners.trees.nodes import (
    FLAG_BITS,
    IS_SPLIT,
    MISSING_RIGHT,
    Trees,
    leaf_output,
)
from bagging_core.engine.learners.trees.simd import TILE, choose, move_above, store_tile, zero_tile

# The most splits in a top, and the most thresholds in a column of bytes.
BYTE = 255
LOWEST_RANK = -128
# Of a larger tree, the top takes the splits that have at least this share of the nodes below them.
MIN_SHARE = 1 / 64
MAX_TABULATED_CLASSES = 6

# `column` is doubled, plus 1 if missing values go right. Rows above `rank` leave `exit`.
SPLIT = np.dtype([("column", np.uint32), ("rank", np.int8), ("exit", np.uint8)], align=True)
# Trees whose outputs are added in one pass over the rows.
TOGETHER = 4


class Tops(NamedTuple):
    splits: Array
    # Where each tree's splits begin, and the last one's end.
    starts: Ints
    # Each exit's node within its tree. A tree has one exit more than it has splits.
    exits: Array
    # Width × exits: the weighted output of each that is a leaf. Empty for many classes.
    outputs: Floats
    # Each feature that is read, with where its thresholds and its columns begin; then their ends.
    features: Ints
    # Distinct, and ascending within a feature.
    thresholds: Floats


NO_TOPS = Tops(
    np.empty(0, SPLIT),
    np.empty(0, np.int64),
    np.empty(0, np.uint32),
    np.empty((0, 0)),
    np.zeros((1, 3), np.int64),
    np.empty(0),
)


def find_tops(trees: Trees, n_features: int, weights: Floats, hard: bool, tabulates: bool) -> Tops:
    n_trees = len(trees.starts) - 1
    size = min(n_trees * BYTE, (trees.starts[-1, 0] - trees.starts[0, 0] - n_trees) // 2)
    width = max(1, trees.n_classes) * (tabulates and trees.n_classes <= MAX_TABULATED_CLASSES)
    tops = Tops(
        np.empty(size, SPLIT),
        np.zeros(n_trees + 1, np.int64),
        np.empty(size + n_trees, np.uint32),
        np.zeros((width, size + n_trees)),
        np.zeros((n_features + 1, 3), np.int64),
        np.empty(size),
    )
    values, tests = np.empty(size), np.empty(size, np.uint32)
    _choose_splits(trees, weights, hard, tops, values, tests)
    n_read = _rank_thresholds(tops, values, tests, values[: tops.starts[-1]].argsort())
    return tops._replace(features=tops.features[: n_read + 1])


@kernel
def _choose_splits(
    trees: Trees, weights: Floats, hard: bool, tops: Tops, values: Floats, tests: Array
) -> None:
    """Level by level from each root. `values` and `tests` get the nodes' own fields."""
    queue, ends = np.empty(2 * BYTE + 1, np.int64), np.empty(BYTE + 1, np.int64)
    n_splits = 0
    for member in range(len(weights)):
        tree = trees.nodes[trees.starts[member, 0] : trees.starts[member + 1, 0]]
        first_exit, least = n_splits + member, MIN_SHARE * len(tree) * (len(tree) > len(queue))
        exits, n_exits, turn = tops.exits[first_exit:], 1, 0
        queue[0], exits[0], ends[0] = 0, 0, len(tree)
        while turn < 2 * n_exits - 1 and n_exits <= BYTE:
            source, turn = queue[turn], turn + 1
            node = tree[exits[source]]
            left = exits[source] + node.jump
            if node.test & IS_SPLIT and not 0 < ends[source] - left < least:
                tops.splits[n_splits].exit = source
                values[n_splits], tests[n_splits] = node.value, node.test
                exits[source], exits[n_exits] = left, left + 1
                ends[source], ends[n_exits] = _ends_of_children(tree, left, ends[source])
                queue[2 * n_exits - 1], queue[2 * n_exits] = source, n_exits
                n_exits, n_splits = n_exits + 1, n_splits + 1
        tops.starts[member + 1] = n_splits
        mixtures = trees.mixtures[trees.starts[member, 1] :]
        for place in range(n_exits if len(tops.outputs) else 0):
            node, out = tree[exits[place]], tops.outputs[:, first_exit + place]
            if not node.test & IS_SPLIT:
                leaf_output(node, mixtures, trees.n_classes, weights[member], hard, out)


@inlined
def _ends_of_children(tree: Array, left: int, end: int) -> tuple[int, int]:
    """Where each child's descendants end, in a tree grown depth first. Only speed depends on it."""
    own = left + tree[left].jump if tree[left].test & IS_SPLIT else end
    other = left + 1 + tree[left + 1].jump if tree[left + 1].test & IS_SPLIT else end
    return (other, end) if own < other else (end, own)


@kernel
def _rank_thresholds(tops: Tops, values: Floats, tests: Array, order: Ints) -> int:
    """Fill in the features, the thresholds and the splits' ranks. Returns the features read."""
    splits, features = tops.splits, tops.features
    counts, last = np.zeros(len(features), np.int64), np.zeros(len(features))
    ranks, slots = np.empty(len(order), np.int64), np.empty(len(features), np.int64)
    for place in order:
        feature = tests[place] >> FLAG_BITS
        counts[feature] += (counts[feature] == 0) | (values[place] != last[feature])
        ranks[place], last[feature] = counts[feature] - 1, values[place]
    n_read = 0
    for feature in range(len(counts)):
        if counts[feature]:
            slots[feature], features[n_read, 0] = n_read, feature
            features[n_read + 1, 1] = features[n_read, 1] + counts[feature]
            features[n_read + 1, 2] = features[n_read, 2] + -(-counts[feature] // BYTE)
            n_read += 1
    for place in range(len(order)):
        slot, split = slots[tests[place] >> FLAG_BITS], splits[place]
        tops.thresholds[features[slot, 1] + ranks[place]] = values[place]
        column = features[slot, 2] + ranks[place] // BYTE
        split.column = 2 * column + (tests[place] & MISSING_RIGHT > 0)
        split.rank = LOWEST_RANK + ranks[place] % BYTE
    return n_read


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
