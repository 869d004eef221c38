"""One tree, grown on the sampled rows by splitting the leaf that gains most."""

from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined, inner_kernel
from bagging_core.engine.learners.boosting.binning import BinnedTable
from bagging_core.engine.learners.boosting.histograms import (
    draw_columns,
    fill_histogram,
    find_split,
    subtract_histogram,
)
from bagging_core.engine.learners.boosting.workspace import Rules, Workspace
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT
from bagging_core.engine.learners.trees.simd import SIMD_WIDTH


@inner_kernel
def grow_tree(
    table: BinnedTable,
    has_gaps: Array,
    rules: Rules,
    space: Workspace,
    n_rows: int,
    stream: Array,
    tree: Array,
    importance: Floats,
) -> int:
    """Write the splits into `tree` and each row's leaf into `space.places`; count the nodes."""
    draw_columns(table, has_gaps, rules, space, n_rows, stream)
    for place in range(n_rows):
        space.order[place] = place
    for row in range(len(space.places)):
        space.places[row] = 0
    nodes, n_nodes, parent, small = space.nodes, 1, 0, 0
    nodes[0].start, nodes[0].stop, nodes[0].histogram = 0, n_rows, 0
    while n_nodes < 2 * rules.max_leaves - 1:
        fill_histogram(space, nodes[small])
        if small:
            large = 2 * n_nodes - 3 - small
            subtract_histogram(space, nodes[parent], nodes[small], nodes[large])
        for child in range(max(0, n_nodes - 2), n_nodes):
            find_split(space, rules, nodes[child], stream)
        for place in range(n_nodes):
            parent = place if nodes[place].gain > nodes[parent].gain else parent
        node = nodes[parent]
        if node.gain == 0:
            break
        importance[space.features[node.column]] += node.gain
        small = n_nodes + _partition(space, node, nodes[n_nodes], nodes[n_nodes + 1])
        nodes[n_nodes].histogram = nodes[n_nodes + 1].histogram = node.histogram
        nodes[small].histogram = (n_nodes + 1) // 2
        _record(table, has_gaps, space, parent, n_nodes, small == n_nodes, tree[parent])
        node.gain, n_nodes = 0, n_nodes + 2
    return n_nodes


@inlined
def _partition(space: Workspace, node: Any, left: Any, right: Any) -> bool:
    """Share the node's rows out in their order, and say whether the right child has fewer."""
    cells, lane = space.cells[node.column // SIMD_WIDTH], np.uint64(node.column % SIMD_WIDTH)
    order, spare, cut = space.order[node.start : node.stop], space.spare, node.cut
    n_left = n_right = np.uint64(0)
    for index in range(len(order)):
        place = order[n_left] = spare[n_right] = order[index]
        goes_right = np.uint64(cells[place, lane] > cut)
        n_left, n_right = n_left + np.uint64(1) - goes_right, n_right + goes_right
    moved = order[n_left:]
    for index in range(len(moved)):
        moved[index] = spare[index]
    left.start, right.stop = node.start, node.stop
    left.stop = right.start = node.start + np.int64(n_left)
    return bool(n_right < n_left)


@inlined
def _record(
    table: BinnedTable,
    has_gaps: Array,
    space: Workspace,
    parent: int,
    child: int,
    right_is_larger: bool,
    stored: Any,
) -> None:
    """Store the parent's split, and send all its rows to the children."""
    node = space.nodes[parent]
    feature, merged, last_left = space.features[node.column], space.merged[node.column], 0
    for step in range(table.n_bins[feature]):
        last_left += merged[step + 1] <= node.cut
    gaps_right = merged[0] > node.cut if has_gaps[feature] else right_is_larger and last_left > 0
    stored.value, stored.jump = table.edges[feature, last_left], child - parent
    stored.test = feature << FLAG_BITS | IS_SPLIT | MISSING_RIGHT * gaps_right
    # All in bytes, so that the loop is vectorised widely. Bin 0, less one, wraps round to the top.
    shift, limit = np.uint8(gaps_right), np.uint8(last_left - gaps_right)
    own, left, bins, places = np.uint8(parent), np.uint8(child), table.bins[feature], space.places
    for row in range(len(places)):
        below = np.uint8(left + (np.uint8(bins[row] - shift) > limit))
        places[row] = below if places[row] == own else places[row]
