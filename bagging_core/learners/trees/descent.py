"""Sending rows down the trees."""

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.compiled import inlined, kernel
from bagging_core.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT, leaf_output

# A trip is one row's way down one tree. This many take each step together, so that the processor
# overlaps their memory reads: many rows in one tree or, for a few rows, many trees.
MIN_TRIPS = 256
# Steps between one removal of the finished trips and the next.
STEPS = 3


@kernel
def visit_leaves(
    nodes: Array,
    shares: Floats,
    starts: Array,
    X: Floats,
    block_rows: int,
    weights: Floats,
    hard: bool,
    mask: Bools,
    total: Floats,
    leaves: Array,
) -> None:
    """Add the output of each tree in `starts` into `total`. An empty mask lets all of them vote.

    If `leaves` (members × rows) is not empty, it gets each row's leaf instead.
    """
    block_rows = max(1, min(block_rows, len(X)))
    n_trees = max(1, MIN_TRIPS // block_rows)
    trips = np.empty((5, n_trees * block_rows), np.uint64)
    rows, places, ends = trips[0], trips[1], np.zeros(n_trees + 1, np.int64)
    for first in range(0, len(X), block_rows):
        block = X[first : first + block_rows]
        # Looking for missing values pays only where the trees would read much of the block.
        has_gaps = X.shape[1] > 8 * len(starts) or any_missing(block.reshape(-1))
        for group in range(0, len(starts), n_trees):
            members, n_trips = range(group, min(group + n_trees, len(starts))), np.uint64(0)
            for member in members:
                root = starts[member, 0]
                for row in range(len(block)):
                    rows[n_trips], places[n_trips] = row, root
                    n_trips += np.uint64(len(mask) == 0 or mask[member, np.uint64(first + row)])
                ends[member - group + 1] = n_trips
            _descend(nodes, block.reshape(-1), X.shape[1], has_gaps, trips, np.int64(n_trips))
            for member in members:
                own_shares, weight = shares[starts[member, 1] :], weights[member]
                for trip in range(
                    np.uint64(ends[member - group]), np.uint64(ends[member - group + 1])
                ):
                    row, leaf = np.uint64(first) + rows[trip], places[trip]
                    if len(leaves):
                        leaves[member, row] = np.int64(leaf) - starts[member, 0]
                    else:
                        leaf_output(nodes[leaf].value, own_shares, weight, hard, total[row])


@inlined
def any_missing(cells: Floats) -> bool:
    count = 0
    for cell in range(len(cells)):
        count += np.isnan(cells[cell])
    return count > 0


@inlined
def _descend(
    nodes: Array, cells: Floats, width: int, has_gaps: bool, trips: Array, n_moving: int
) -> None:
    """Take each trip from the node in `trips[1]` to its leaf."""
    rows, leaves, moving, offsets, places = trips[0], trips[1], trips[2], trips[3], trips[4]
    for trip in range(n_moving):
        moving[trip], offsets[trip], places[trip] = (
            trip,
            rows[trip] * np.uint64(width),
            leaves[trip],
        )
    while n_moving:
        for _ in range(STEPS):
            if has_gaps:
                _step(nodes, cells, offsets, places[:n_moving], True)
            else:
                _step(nodes, cells, offsets, places[:n_moving], False)
        still = np.uint64(0)
        for trip in range(n_moving):
            place = leaves[moving[trip]] = places[trip]
            moving[still], offsets[still], places[still] = moving[trip], offsets[trip], place
            still += np.uint64(nodes[place].test & IS_SPLIT)
        n_moving = np.int64(still)  # type: ignore[assignment]


@inlined
def _step(nodes: Array, cells: Floats, offsets: Array, places: Array, has_gaps: bool) -> None:
    for trip in range(len(places)):
        node = nodes[places[trip]]
        test = np.uint64(node.test)
        value = cells[offsets[trip] + (test >> np.uint64(FLAG_BITS))]
        right = np.uint64(value > node.value) & test
        if has_gaps:
            right |= np.uint64(np.isnan(value)) & test // np.uint64(MISSING_RIGHT)
        places[trip] += np.uint64(node.jump) + right
