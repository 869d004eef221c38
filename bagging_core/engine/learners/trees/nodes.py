"""How a forest is stored, one record for each node in one flat array, and how a tree is shown."""

from typing import Any, NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.compiled import inlined

LEAF = -1

# At a split, rows up to `value` go to `child` and the others to `child + 1`, both counted from
# the tree's root. At a leaf, `value` is its class or mean, and `feature` and `child` are LEAF.
NODE = np.dtype(
    [("value", np.float64), ("feature", np.int32), ("child", np.int32), ("missing_right", np.bool_)]
)

# The same in 16 bytes. Children come after their parent.
# - At a split, `test` is the feature, shifted past the two flags. `jump` leads to the left child.
# - At a leaf, both flags are off. The rest of `test` is 0 if the leaf is pure, or else its first
#   MIXTURE record, counted from 1 within the tree. `jump` is its draws, which no prediction reads.
STORED = np.dtype([("value", np.float64), ("test", np.uint32), ("jump", np.uint32)])
IS_SPLIT, MISSING_RIGHT, FLAG_BITS = 1, 2, 2

# An impure leaf has one record for each class that it holds, whose `amount` is the class's share.
# In a regression it has just one, with its variance, which no prediction reads.
MIXTURE = np.dtype([("amount", np.float64), ("label", np.uint32), ("is_last", np.bool_)])
ALL_PURE = np.empty(0, MIXTURE)


class Trees(NamedTuple):
    """Some consecutive members of a forest, as the kernels take them."""

    nodes: Array
    mixtures: Array
    # (Members + 1) × 2: where each tree's nodes and mixtures begin, and the last one's end.
    starts: Ints
    n_classes: int


def unpack(tree: Array) -> Array:
    """NODE records from one tree's STORED ones."""
    nodes, is_split = np.empty(len(tree), NODE), tree["test"] & IS_SPLIT > 0
    nodes["value"], nodes["missing_right"] = tree["value"], tree["test"] & MISSING_RIGHT
    nodes["feature"] = np.where(is_split, tree["test"] >> FLAG_BITS, np.int64(LEAF))
    nodes["child"] = np.where(is_split, tree["jump"] + np.arange(len(tree)), LEAF)
    return nodes


def splits_by_level(nodes: Array) -> list[tuple[Ints, Ints]]:
    """From the root down, the NODE records that split and their left children."""
    levels, level = [], np.zeros(1, np.intp)
    while len(splits := level[nodes["feature"][level] != LEAF]):
        left = nodes["child"][splits].astype(np.intp)
        levels.append((splits, left))
        level = np.concatenate([left, left + 1])
    return levels


@inlined
def leaf_output(
    leaf: Any, mixtures: Array, n_classes: int, weight: float, hard: bool, out: Floats
) -> None:
    """Add a leaf's weighted output into `out`, which has a place for each class or one number."""
    if not n_classes:
        out[0] += weight * leaf.value
    elif hard or not leaf.test:
        out[np.uint32(leaf.value)] += weight
    else:
        place, is_last = np.uint64(leaf.test >> FLAG_BITS), False
        while not is_last:
            part = mixtures[place - np.uint64(1)]
            out[part.label] += weight * part.amount
            place, is_last = place + np.uint64(1), part.is_last
