"""Many rows down the trees, eight interleaved, which keeps their places in registers.

The rows and each tree are first rewritten so that a step is a few instructions. That pays only for
a large batch; `descent.py` does the rest, and adds the same numbers in the same order.
"""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.compiled import inlined, kernel, pasted
from bagging_core.learners.trees.descent import any_missing
from bagging_core.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT, leaf_output

INTERLEAVED = 8
_SIGN = np.uint64(2**63)
_LOWEST, _HIGHEST = np.uint64(0), np.uint64(2**64 - 1)


class KeyedTree(NamedTuple):
    """One tree. A leaf reads the spare column 0, and leads to itself."""

    offsets: Array
    limits: Array
    children: Array


@kernel
def add_interleaved(
    nodes: Array,
    mixtures: Array,
    starts: Array,
    n_classes: int,
    X: Floats,
    block_rows: int,
    weights: Floats,
    hard: bool,
    total: Floats,
) -> None:
    """Add each tree's output into `total`. `starts` also has the end of the last tree."""
    size, n_groups = 0, -(-min(block_rows, len(X)) // INTERLEAVED)
    for member in range(len(weights)):
        size = max(size, starts[member + 1, 0] - starts[member, 0])
    keyed = KeyedTree(
        np.empty(size, np.uint32), np.empty(size, np.uint64), np.empty(size, np.uint32)
    )
    keys = np.zeros(n_groups * INTERLEAVED * (1 + 2 * X.shape[1]), np.uint64)
    leaves = np.empty(n_groups * INTERLEAVED, np.uint32)
    for first in range(0, len(X), block_rows):
        block, sums = X[first : first + block_rows], total[first:]
        copies = 2 if any_missing(block.reshape(-1)) else 1
        tile = INTERLEAVED * (1 + copies * X.shape[1])
        _write_keys(block, copies, tile, keys)
        for member in range(len(weights)):
            tree = nodes[starts[member, 0] : starts[member + 1, 0]]
            _write_tree(tree, copies, keyed)
            for group in range(-(-len(block) // INTERLEAVED)):
                _descend_group(keyed, keys[group * tile :], leaves[group * INTERLEAVED :])
            own, weight = mixtures[starts[member, 1] :], weights[member]
            for row in range(len(block)):
                leaf_output(tree[leaves[row]], own, n_classes, weight, hard, sums[row])


@inlined
def _key(value: float) -> np.uint64:
    """Whole numbers in the same order as the floats. Adding 0.0 makes -0.0 equal to it."""
    bits = np.float64(value + 0.0).view(np.uint64)
    return ~bits if bits & _SIGN else bits | _SIGN


@inlined
def _write_keys(block: Floats, copies: int, tile: int, keys: Array) -> None:
    """A tile is a group's columns. A second copy of each has the missing values on the right."""
    for row in range(len(block)):
        own = keys[row // INTERLEAVED * tile + row % INTERLEAVED + INTERLEAVED :]
        for feature in range(block.shape[1]):
            value, place = block[row, feature], np.uint64(feature * copies * INTERLEAVED)
            own[place] = _LOWEST if np.isnan(value) else _key(value)
            if copies == 2:
                own[place + np.uint64(INTERLEAVED)] = _HIGHEST if np.isnan(value) else _key(value)


@inlined
def _write_tree(tree: Array, copies: int, keyed: KeyedTree) -> None:
    for place in range(len(tree)):
        node = tree[place]
        is_split, second = node.test & IS_SPLIT > 0, (node.test & MISSING_RIGHT > 0) * (copies - 1)
        keyed.offsets[place] = (
            is_split * (1 + (node.test >> FLAG_BITS) * copies + second) * INTERLEAVED
        )
        keyed.limits[place] = _key(node.value) | _HIGHEST * np.uint64(not is_split)
        keyed.children[place] = place + is_split * node.jump


@inlined
def _descend_group(keyed: KeyedTree, keys: Array, leaves: Array) -> None:
    a = b = c = d = e = f = g = h = np.uint64(0)
    moved = np.uint64(1)
    while moved:
        a, moved = _step(keyed, keys, 0, a, np.uint64(0))
        b, moved = _step(keyed, keys, 1, b, moved)
        c, moved = _step(keyed, keys, 2, c, moved)
        d, moved = _step(keyed, keys, 3, d, moved)
        e, moved = _step(keyed, keys, 4, e, moved)
        f, moved = _step(keyed, keys, 5, f, moved)
        g, moved = _step(keyed, keys, 6, g, moved)
        h, moved = _step(keyed, keys, 7, h, moved)
    leaves[0], leaves[1], leaves[2], leaves[3] = a, b, c, d
    leaves[4], leaves[5], leaves[6], leaves[7] = e, f, g, h


# Pasted, since each constant lane would otherwise be compiled apart.
@pasted
def _step(
    keyed: KeyedTree, keys: Array, lane: int, place: np.uint64, moved: np.uint64
) -> tuple[np.uint64, np.uint64]:
    offset = np.uint64(keyed.offsets[place])
    goes_right = keys[offset + np.uint64(lane)] > keyed.limits[place]
    return np.uint64(keyed.children[place]) + np.uint64(goes_right), moved | offset
