"""Growing one tree on a bag, depth first, without sorting or copying the table."""

from typing import Any, NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.compiled import inner_kernel
from bagging_core.learners.trees.nodes import LEAF, NO_SHARES
from bagging_core.learners.trees.ranking import MISSING, RankedTable
from bagging_core.learners.trees.splits import GINI, SQUARED_ERROR, Tallies, scan
from bagging_core.sampling.streams import below


class Rules(NamedTuple):
    n_classes: int
    criterion: int
    max_depth: int
    min_split: int
    min_leaf: int
    split_features: int


class Workspace(NamedTuple):
    """Scratch arrays that a batch of trees shares."""

    # For each of the member's features, the bag's rows in its order. A node is a span of each.
    lists: Array
    spare: Array
    goes_right: Array
    # The lists in shuffled order; those known to be constant in the node come first.
    slots: Array
    stack: Array
    stream: Array
    tallies: Tallies


@inner_kernel
def grow_batch(
    table: RankedTable,
    rules: Rules,
    counts: Array,
    features: Array,
    seeds: Array,
    space: Workspace,
    nodes: Array,
    shares: Floats,
    ends: Array,
) -> None:
    """Grow a tree for each row of `counts`. `ends` gets where its nodes and its shares end."""
    n_nodes = n_shares = 0
    for member in range(len(counts)):
        space.stream[0] = seeds[member]
        n_rows = _load_bag(table, counts[member], features[member], space)
        new_nodes, new_shares = _grow(
            table, rules, features[member], n_rows, space, nodes[n_nodes:], shares[n_shares:]
        )
        n_nodes += new_nodes
        n_shares += new_shares
        ends[member, 0], ends[member, 1] = n_nodes, n_shares


@inner_kernel
def _load_bag(table: RankedTable, counts: Array, features: Array, space: Workspace) -> int:
    n_rows = np.uint64(0)
    for slot in range(len(features)):
        space.slots[slot] = slot
        n_rows = np.uint64(0)
        for row in table.order[features[slot]]:
            space.lists[slot, n_rows] = row
            n_rows += np.uint64(counts[row] > 0)
    for row in space.lists[0, :n_rows]:
        space.tallies.rows[row, 0] = counts[row]
    return np.int64(n_rows)  # type: ignore[return-value]


@inner_kernel
def _grow(
    table: RankedTable,
    rules: Rules,
    features: Array,
    n_rows: int,
    space: Workspace,
    nodes: Array,
    shares: Floats,
) -> tuple[int, int]:
    stack, n_nodes, n_shares, n_open = space.stack, 1, 0, 1
    stack[0, :] = 0
    stack[0, 2] = n_rows
    while n_open:
        n_open -= 1
        task = stack[n_open]
        node, start, stop, depth, n_constant = nodes[task[0]], task[1], task[2], task[3], task[4]
        rows = space.lists[space.slots[len(features) - 1], start:stop]
        draws, answer, is_pure = _summarise(table.y, rules, rows, space.tallies)
        n_left = 0
        if not is_pure and depth < rules.max_depth and draws >= rules.min_split:
            n_left, n_constant = _split(
                table, rules, features, start, stop, n_constant, draws, space, node
            )
        if n_left == 0:
            node.feature, node.value, node.child = LEAF, answer, NO_SHARES
            if rules.n_classes and not is_pure:
                for label in range(rules.n_classes):
                    shares[n_shares, label] = space.tallies.class_draws[label] / draws
                node.child = n_shares
                n_shares += 1
            continue
        node.child = n_nodes
        for first, last in ((start, start + n_left), (start + n_left, stop)):
            task = stack[n_open]
            task[0], task[1], task[2] = n_nodes, first, last
            task[3], task[4] = depth + 1, n_constant
            n_open += 1
            n_nodes += 1
    return n_nodes, n_shares


@inner_kernel
def _summarise(y: Floats, rules: Rules, rows: Array, tallies: Tallies) -> tuple[float, float, bool]:
    """The node's draws, its answer and whether it is pure. Readies the tallies for scanning."""
    # Measured from one of its own values, a pure node's mean is exact.
    origin, draws, offset, is_pure = y[rows[0]], 0.0, 0.0, True
    for row in rows:
        draws += tallies.rows[row, 0]
        offset += tallies.rows[row, 0] * (y[row] - origin)
        is_pure &= y[row] == origin
    if is_pure:
        return draws, origin, True
    answer = origin + offset / draws
    if rules.n_classes:
        tallies.class_draws[:] = 0.0
        for row in rows:
            tallies.class_draws[tallies.labels[row]] += tallies.rows[row, 0]
        answer = 0.0
        for label in range(rules.n_classes):
            if tallies.class_draws[label] > tallies.class_draws[int(answer)]:
                answer = float(label)
    if rules.criterion == SQUARED_ERROR:
        for row in rows:
            # Scaled by the draws, whole-number targets stay whole and their ties exact.
            tallies.rows[row, 1] = tallies.rows[row, 0] * ((y[row] - origin) * draws - offset)
    elif rules.criterion == GINI:
        for row in rows:
            tallies.rows[row, 1] = tallies.rows[row, 0] * tallies.class_draws[tallies.labels[row]]
    return draws, answer, False


@inner_kernel
def _split(
    table: RankedTable,
    rules: Rules,
    features: Array,
    start: int,
    stop: int,
    n_constant: int,
    draws: float,
    space: Workspace,
    node: Any,
) -> tuple[int, int]:
    """Find the node's best cut and apply it. Returns the rows sent left and the constant lists."""
    slots, n_slots, size = space.slots, len(features), stop - start
    best, best_slot, best_cut, missing_left = -1.0, -1, -1, 0
    undrawn_constant, place, visited = n_constant, n_constant, 0
    # As in scikit-learn, a constant feature uses up a draw, but one that varies is always tried.
    while place < n_slots and (visited < rules.split_features or place == n_constant):
        visited += 1
        pick = below(space.stream, undrawn_constant + n_slots - place) - undrawn_constant
        if pick < 0:
            undrawn_constant -= 1
            continue
        slot = slots[place + pick]
        slots[place + pick], slots[place] = slots[place], slot
        order, ranks = space.lists[slot, start:stop], table.ranks[features[slot]]
        place += 1
        if ranks[order[0]] == ranks[order[size - 1]]:
            slots[place - 1], slots[n_constant] = slots[n_constant], slot
            n_constant += 1
            continue
        best, cut = scan(rules.criterion, order, ranks, space.tallies, draws, rules.min_leaf, best)
        if cut >= 0:
            best_slot, best_cut, missing_left = slot, cut, 0
        n_missing = 0
        while ranks[order[size - 1 - n_missing]] == MISSING:
            n_missing += 1
        if n_missing:
            moved = space.spare[:size]
            for position in range(size):
                moved[position] = order[position - n_missing]
            best, cut = scan(
                rules.criterion, moved, ranks, space.tallies, draws, rules.min_leaf, best
            )
            if cut >= 0:
                best_slot, best_cut, missing_left = slot, cut - n_missing, n_missing
    if best_slot < 0:
        return 0, n_constant
    order = space.lists[best_slot, start:stop]
    _mark_sides(table, features[best_slot], order, best_cut, missing_left, draws, space, node)
    for slot in slots[n_constant:n_slots]:
        if slot != best_slot or missing_left:
            _partition(space.lists[slot, start:stop], space.goes_right, space.spare)
    return best_cut + 1 + missing_left, n_constant


@inner_kernel
def _mark_sides(
    table: RankedTable,
    feature: int,
    order: Array,
    cut: int,
    missing_left: int,
    draws: float,
    space: Workspace,
    node: Any,
) -> None:
    """Write the cut into the node, and each row's side into the workspace."""
    left_draws = 0.0
    for position in range(len(order)):
        is_right = cut < position < len(order) - missing_left
        space.goes_right[order[position]] = is_right
        left_draws += space.tallies.rows[order[position], 0] * (not is_right)
    low, high = table.X[order[cut], feature], table.X[order[cut + 1], feature]
    middle = low / 2 + high / 2
    node.feature = feature
    node.value = np.inf if np.isnan(high) else middle if middle < high else low
    # Where training saw no missing value, later ones follow the larger side.
    saw_missing = table.ranks[feature, order[len(order) - 1]] == MISSING
    node.missing_right = missing_left == 0 if saw_missing else left_draws <= draws / 2


@inner_kernel
def _partition(rows: Array, goes_right: Array, spare: Array) -> None:
    """Move the left rows to the front, keeping both sides in order, without a branch."""
    n_left = n_right = np.uint64(0)
    for row in rows:
        rows[n_left] = row
        spare[n_right] = row
        side = np.uint64(goes_right[row])
        n_right += side
        n_left += np.uint64(1) - side
    for position in range(n_right):
        rows[n_left + np.uint64(position)] = spare[position]
