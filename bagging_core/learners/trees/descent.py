"""Sending rows down the trees."""

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.compiled import inner_kernel, kernel
from bagging_core.learners.trees.nodes import LEAF, NO_SHARES

# Few enough rows to stay in the cache while every tree reads them.
BLOCK = 2048


@inner_kernel
def leaf_output(
    tree: Array, leaf: int, shares: Floats, weight: float, hard: bool, out: Floats
) -> None:
    """Add a leaf's weighted output into `out`, which has a place for each class or one number."""
    node = tree[leaf]
    if shares.shape[1] == 0:
        out[0] += weight * node.value
    elif hard or node.child == NO_SHARES:
        out[int(node.value)] += weight
    else:
        for label in range(len(out)):
            out[label] += weight * shares[node.child, label]


@inner_kernel
def _descend(tree: Array, X: Floats, moving: Array, n_moving: int, places: Array) -> None:
    """Take the rows in `moving` from the root to their leaves, which end up in `places`.

    All rows step down a level together, so that the processor overlaps their memory reads.
    """
    places[:] = 0
    if tree[0].feature == LEAF:
        return
    while n_moving:
        still = np.uint64(0)
        for row in moving[:n_moving]:
            node = tree[places[row]]
            value = X[row, np.uint32(node.feature)]
            right = (value > node.value) | (np.isnan(value) & node.missing_right)
            child = np.uint32(node.child + right)
            places[row] = child
            moving[still] = row
            still += np.uint64(tree[child].feature != LEAF)
        n_moving = np.int64(still)  # type: ignore[assignment]


@kernel
def add_outputs(
    nodes: Array,
    shares: Floats,
    starts: Array,
    X: Floats,
    weights: Floats,
    hard: bool,
    mask: Bools,
    total: Floats,
) -> None:
    """Add the output of each tree in `starts` into `total`. An empty mask lets all of them vote."""
    moving = np.empty(BLOCK + 1, np.uint32)
    places = np.empty(min(BLOCK, len(X)), np.uint32)
    for first in range(0, len(X), BLOCK):
        block = X[first : first + BLOCK]
        for member in range(len(starts)):
            tree, own_shares = nodes[starts[member, 0] :], shares[starts[member, 1] :]
            n_moving = 0
            for row in range(len(block)):
                moving[n_moving] = row
                n_moving += len(mask) == 0 or mask[member, first + row]
            _descend(tree, block, moving, n_moving, places)
            for row in range(len(block)):
                if len(mask) == 0 or mask[member, first + row]:
                    out = total[first + row]
                    leaf_output(tree, places[row], own_shares, weights[member], hard, out)


@kernel
def find_leaves(nodes: Array, starts: Array, X: Floats) -> Array:
    """Members × rows: the leaf that each row reaches, counted from the tree's root."""
    leaves = np.empty((len(starts), len(X)), np.uint32)
    moving = np.empty(len(X), np.uint32)
    for member in range(len(starts)):
        for row in range(len(X)):
            moving[row] = row
        _descend(nodes[starts[member, 0] :], X, moving, len(X), leaves[member])
    return leaves
