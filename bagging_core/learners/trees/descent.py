"""Sending rows down the trees."""

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.compiled import inlined, kernel
from bagging_core.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT, leaf_output

# A path is one row's way down one tree. This many take each step together, so that the processor
# overlaps their memory reads: many rows in one tree or, for a few rows, many trees.
MIN_PATHS = 256
# Steps between one removal of the finished paths and the next.
STEPS = 3


@kernel
def visit_leaves(
    nodes: Array,
    mixtures: Array,
    starts: Array,
    n_classes: int,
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
    n_trees = max(1, MIN_PATHS // block_rows)
    paths = np.empty((5, n_trees * block_rows), np.uint64)
    rows, places, ends = paths[0], paths[1], np.zeros(n_trees + 1, np.int64)
    for first in range(0, len(X), block_rows):
        block = X[first : first + block_rows]
        # Looking for missing values pays only where the trees would read much of the block.
        has_gaps = X.shape[1] > 8 * len(starts) or any_missing(block.reshape(-1))
        for group in range(0, len(starts), n_trees):
            members, n_paths = range(group, min(group + n_trees, len(starts))), np.uint64(0)
            for member in members:
                root = starts[member, 0]
                for row in range(len(block)):
                    rows[n_paths], places[n_paths] = row, root
                    n_paths += np.uint64(len(mask) == 0 or mask[member, np.uint64(first + row)])
                ends[member - group + 1] = n_paths
            _descend(nodes, block.reshape(-1), X.shape[1], has_gaps, paths, np.int64(n_paths))
            for member in members:
                own, weight = mixtures[starts[member, 1] :], weights[member]
                for path in range(
                    np.uint64(ends[member - group]), np.uint64(ends[member - group + 1])
                ):
                    row, leaf = np.uint64(first) + rows[path], places[path]
                    if len(leaves):
                        leaves[member, row] = np.int64(leaf) - starts[member, 0]
                    else:
                        leaf_output(nodes[leaf], own, n_classes, weight, hard, total[row])


@inlined
def any_missing(cells: Floats) -> bool:
    count = 0
    for cell in range(len(cells)):
        count += np.isnan(cells[cell])
    return count > 0


@inlined
def _descend(
    nodes: Array, cells: Floats, width: int, has_gaps: bool, paths: Array, n_moving: int
) -> None:
    """Take each path from the node in `paths[1]` to its leaf."""
    rows, leaves, moving, offsets, places = paths[0], paths[1], paths[2], paths[3], paths[4]
    for path in range(n_moving):
        moving[path], offsets[path], places[path] = (
            path,
            rows[path] * np.uint64(width),
            leaves[path],
        )
    while n_moving:
        for _ in range(STEPS):
            if has_gaps:
                _step(nodes, cells, offsets, places[:n_moving], True)
            else:
                _step(nodes, cells, offsets, places[:n_moving], False)
        still = np.uint64(0)
        for path in range(n_moving):
            place = leaves[moving[path]] = places[path]
            moving[still], offsets[still], places[still] = moving[path], offsets[path], place
            still += np.uint64(nodes[place].test & IS_SPLIT)
        n_moving = np.int64(still)  # type: ignore[assignment]


@inlined
def _step(nodes: Array, cells: Floats, offsets: Array, places: Array, has_gaps: bool) -> None:
    for path in range(len(places)):
        node = nodes[places[path]]
        is_split = np.uint64(node.test & IS_SPLIT)
        test = np.uint64(node.test) * is_split
        value = cells[offsets[path] + (test >> np.uint64(FLAG_BITS))]
        right = np.uint64(value > node.value) & test
        if has_gaps:
            right |= np.uint64(np.isnan(value)) & test // np.uint64(MISSING_RIGHT)
        places[path] += np.uint64(node.jump) * is_split + right
