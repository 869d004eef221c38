"""A booster's settings, and the arrays in which it grows a tree."""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.learners.boosting.binning import MAX_BINS
from bagging_core.engine.learners.trees.simd import SIMD_WIDTH

# A node's number must fit in a byte.
MAX_LEAVES = 128
# One bin of a histogram: a gradient and a hessian for each feature of a group.
BIN_CELLS = 2 * SIMD_WIDTH
DERIVATIVES = np.dtype([("gradient", np.float64), ("hessian", np.float64)])
# A node owns `order[start:stop]`. Its best split sends the bins above `cut` of `column` right.
OPEN_NODE = np.dtype(
    [(name, np.float64) for name in ("gradient", "hessian", "gain")]
    + [(name, np.int64) for name in ("start", "stop", "histogram", "column", "cut")]
)


class Rules(NamedTuple):
    max_leaves: int
    learning_rate: float
    # The shares of the rows and of the features that a tree draws, and of those features a split.
    row_share: float
    tree_share: float
    split_share: float
    # A tree merges each feature's bins into about this many, from a random start.
    max_bins: int
    # The least hessian in a leaf, and what is added to it to shrink the leaf's value.
    min_hessian: float
    l2: float
    # Numbers are boosted towards their median, and scored by the absolute error. Classes are
    # always boosted on the log loss, and then also scored by it instead of the squared error.
    is_unsquared: bool = False


class Workspace(NamedTuple):
    # The sampled rows and their derivatives. `order` holds positions in these, node by node.
    rows: Array
    derivatives: Array
    order: Array
    spare: Array
    # A column is one of the tree's features.
    features: Array
    # Columns × 256: the merged bin of each bin.
    merged: Array
    # Columns are handled in groups of SIMD_WIDTH: groups × sampled rows × lanes of merged bins.
    cells: Array
    group_bins: Array
    # Leaves × groups × (bins × BIN_CELLS).
    histograms: Floats
    # Each column's best gain and cut in the node that was last searched.
    gains: Floats
    cuts: Floats
    nodes: Array
    # The node of every row, sampled or not.
    places: Array


def allocate(rules: Rules, n_features: int, n_rows: int) -> Workspace:
    n_columns = max(1, round(rules.tree_share * n_features))
    n_groups = -(-n_columns // SIMD_WIDTH)
    # Beyond `max_bins`: the random start's, and one at each end for the missing values.
    n_bins = min(rules.max_bins + 3, MAX_BINS + 1)
    return Workspace(
        rows=np.empty(n_rows, np.uint32),
        derivatives=np.empty(n_rows, DERIVATIVES),
        order=np.empty(n_rows, np.uint32),
        spare=np.empty(n_rows, np.uint32),
        features=np.empty(n_columns, np.uint32),
        merged=np.zeros((n_groups * SIMD_WIDTH, MAX_BINS + 1), np.uint8),
        cells=np.zeros((n_groups, n_rows, SIMD_WIDTH), np.uint8),
        group_bins=np.empty(n_groups, np.int64),
        histograms=np.empty((rules.max_leaves, n_groups, n_bins * BIN_CELLS)),
        gains=np.empty(n_groups * SIMD_WIDTH),
        cuts=np.empty(n_groups * SIMD_WIDTH),
        nodes=np.empty(2 * rules.max_leaves, OPEN_NODE),
        places=np.empty(n_rows, np.uint8),
    )
