"""How a forest is stored, one record for each node in one flat array, and how a tree is shown."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.compiled import inlined

LEAF = -1
NO_SHARES = -1

# At a split, rows up to `value` go to `child` and the others to `child + 1`, both counted from
# the tree's root. At a leaf, `value` is its class or mean, and `child` is its row of class shares
# (counted from the tree's first), or NO_SHARES if the leaf is pure.
NODE = np.dtype(
    [("value", np.float64), ("feature", np.int32), ("child", np.int32), ("missing_right", np.bool_)]
)

# The same in 16 bytes, laid out so that a row which has reached its leaf can take more steps and
# stay there. `jump` leads from the node to its left child. `test` is the feature, shifted past the
# two flags. A leaf has 0 in both, and its class has its row of shares, from 1, added in high bits.
STORED = np.dtype([("value", np.float64), ("test", np.uint32), ("jump", np.uint32)])
IS_SPLIT, MISSING_RIGHT, FLAG_BITS = 1, 2, 2
CLASS_BITS = 22


def unpack(tree: Array, has_classes: bool) -> Array:
    """NODE records from one tree's STORED ones."""
    nodes = np.empty(len(tree), NODE)
    nodes["value"], nodes["feature"] = tree["value"], tree["test"] >> FLAG_BITS
    nodes["child"] = tree["jump"] + np.arange(len(tree))
    nodes["missing_right"] = tree["test"] & MISSING_RIGHT
    leaves = tree["test"] == 0
    nodes["feature"][leaves], nodes["child"][leaves] = LEAF, NO_SHARES
    if has_classes:
        shares, nodes["value"][leaves] = np.divmod(tree["value"][leaves], 1 << CLASS_BITS)
        nodes["child"][leaves] = shares - 1
    return nodes


@inlined
def leaf_output(value: float, shares: Floats, weight: float, hard: bool, out: Floats) -> None:
    """Add a leaf's weighted output into `out`, which has a place for each class or one number."""
    if shares.shape[1] == 0:
        out[0] += weight * value
        return
    row = (np.int64(value) >> CLASS_BITS) - 1
    if hard or row == NO_SHARES:
        out[np.int64(value) & (1 << CLASS_BITS) - 1] += weight
    else:
        for label in range(len(out)):
            out[label] += weight * shares[np.uint64(row), label]
