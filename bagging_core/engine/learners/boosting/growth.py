"""One tree, grown on the sampled rows' histograms by splitting the leaf that gains most."""

from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.boosting.binning import BinnedTable
from bagging_core.engine.learners.boosting.workspace import BIN_CELLS, Rules, Workspace
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT
from bagging_core.engine.learners.trees.simd import (
    SIMD_WIDTH,
    add_two,
    fill,
    if_above,
    load_every_other,
    store,
)
from bagging_core.engine.sampling.streams import below

_FRACTION_BITS = 16
# Gains below this are rounding errors.
MIN_GAIN = 1e-12


@inlined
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


@inlined
def draw_columns(
    table: BinnedTable, has_gaps: Array, rules: Rules, space: Workspace, n_rows: int, stream: Array
) -> None:
    """Draw the tree's features, merge their bins, and copy the sampled rows' cells."""
    feature = -1
    for column in range(len(space.features)):
        feature += 1
        while below(stream, len(has_gaps) - feature) >= len(space.features) - column:
            feature += 1
        space.features[column], merged, group = feature, space.merged[column], column // SIMD_WIDTH
        n_bins = table.n_bins[feature]
        slope = (min(rules.max_bins, n_bins) << _FRACTION_BITS) // n_bins
        start = below(stream, 1 << _FRACTION_BITS)
        # Each tree puts the missing values at one end, so that one scan finds every split.
        gaps_first = has_gaps[feature] and below(stream, 2) == 0
        for step in range(n_bins):
            merged[step + 1] = gaps_first + (start + step * slope >> _FRACTION_BITS)
        last = merged[n_bins] + (has_gaps[feature] and not gaps_first)
        merged[0] = 0 if gaps_first else last
        space.group_bins[group] = max(
            last + 1, space.group_bins[group] if column % SIMD_WIDTH else 0
        )
        bins, cells, lane = table.bins[feature], space.cells[group], np.uint64(column % SIMD_WIDTH)
        for place in range(n_rows):
            cells[place, lane] = merged[bins[space.rows[place]]]


@inlined
def fill_histogram(space: Workspace, node: Any) -> None:
    order, derivatives = space.order[node.start : node.stop], space.derivatives
    for group in range(len(space.cells)):
        sums, cells = space.histograms[node.histogram, group], space.cells[group]
        for cell in range(space.group_bins[group] * BIN_CELLS):
            sums[cell] = 0
        for index in range(len(order)):
            place = order[index]
            for lane in range(SIMD_WIDTH):
                add_two(sums, cells[place, lane] * BIN_CELLS + 2 * lane, derivatives, place)
    node.gradient = node.hessian = 0
    first = space.histograms[node.histogram, 0]
    for step in range(space.group_bins[0]):
        node.gradient += first[step * BIN_CELLS]
        node.hessian += first[step * BIN_CELLS + 1]


@inlined
def subtract_histogram(space: Workspace, parent: Any, small: Any, large: Any) -> None:
    """The larger child has its parent's histogram, and takes the smaller child's out of it."""
    large.gradient, large.hessian = parent.gradient - small.gradient, parent.hessian - small.hessian
    for group in range(len(space.cells)):
        sums = space.histograms[large.histogram, group]
        taken = space.histograms[small.histogram, group]
        for cell in range(space.group_bins[group] * BIN_CELLS):
            sums[cell] -= taken[cell]


@inlined
def find_split(space: Workspace, rules: Rules, node: Any, stream: Array) -> None:
    """The best cut among a random `split_share` of the columns that have a cut."""
    node.gain = 0
    if node.hessian < 2 * rules.min_hessian:
        return
    for group in range(len(space.cells)):
        _scan(space.histograms[node.histogram, group], group, space, rules, node)
    unsplit, n_left = node.gradient**2 / (node.hessian + rules.l2) + MIN_GAIN, 0
    for column in range(len(space.features)):
        n_left += space.gains[column] > unsplit
    n_wanted = max(1, int(rules.split_share * n_left + 0.5))
    for column in range(len(space.features)):
        gain = space.gains[column] - unsplit
        if gain > 0:
            is_drawn = below(stream, n_left) < n_wanted
            n_left, n_wanted = n_left - 1, n_wanted - is_drawn
            if gain * is_drawn > node.gain:
                node.gain, node.column, node.cut = gain, column, space.cuts[column]


@inlined
def _scan(sums: Floats, group: int, space: Workspace, rules: Rules, node: Any) -> None:
    gradient, hessian, least = node.gradient, node.hessian + 2 * rules.l2, rules.l2
    least += rules.min_hessian * (1 - 1e-9)
    left, left_hessian, best, cut = fill(0), fill(rules.l2), fill(0), fill(0)
    for step in range(space.group_bins[group] - 1):
        left = left + load_every_other(sums, step * BIN_CELLS)
        left_hessian = left_hessian + load_every_other(sums, step * BIN_CELLS + 1)
        right, right_hessian = gradient - left, hessian - left_hessian
        product = left_hessian * right_hessian
        gain = (left * left * right_hessian + right * right * left_hessian) / product
        # The two hessians have a fixed sum, so their product says whether both are large enough.
        gain = if_above(product, least * (hessian - least), gain, 0)
        best, cut = if_above(gain, best, gain, best), if_above(gain, best, step, cut)
    store(space.gains, group * SIMD_WIDTH, best)
    store(space.cuts, group * SIMD_WIDTH, cut)
