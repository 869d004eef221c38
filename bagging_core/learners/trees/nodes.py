"""How a forest is stored: one record for each node of each tree, in one flat array."""

import numpy as np

LEAF = -1
NO_SHARES = -1

# At a split, rows up to `value` go to `child` and the others to `child + 1`, both counted from
# the tree's root. At a leaf, `value` is its class or mean, and `child` is its row of class shares
# (counted from the tree's first), or NO_SHARES if the leaf is pure.
NODE = np.dtype(
    [("value", np.float64), ("feature", np.int32), ("child", np.int32), ("missing_right", np.bool_)]
)
