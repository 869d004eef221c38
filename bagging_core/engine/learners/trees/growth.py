"""Growing one tree on a bag, depth first, without copying the table."""

from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined, inner_kernel
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT
from bagging_core.engine.learners.trees.search import BestSplit, find_split, load_keys, sort_rows
from bagging_core.engine.learners.trees.simd import choose, high_of, low_of, pair
from bagging_core.engine.learners.trees.splits import count_sides, score_cuts, subtract_sides
from bagging_core.engine.learners.trees.workspace import (
    GINI,
    SQUARED_ERROR,
    RankedTable,
    Rules,
    Tallies,
    Workspace,
)

_ONE = np.uint64(1)


@inner_kernel
def grow_batch(
    table: RankedTable,
    rules: Rules,
    bags: tuple[Array, Array, Array],
    features: Array,
    seeds: Array,
    space: Workspace,
    nodes: Array,
    mixtures: Array,
    sizes: Array,
) -> None:
    """Grow a tree on each of `Bags.contents`. `sizes` gets each one's nodes and mixtures."""
    rows, times, starts = bags
    n_nodes = n_mixtures = 0
    for member in range(len(seeds)):
        space.stream[0] = seeds[member]
        bag, own = space.bag[: starts[member + 1] - starts[member]], features[member]
        draws = 0
        for place in range(len(bag)):
            bag[place] = pair(times[starts[member] + place], rows[starts[member] + place])
            draws += times[starts[member] + place]
        for slot in range(len(own)):
            space.slots[slot] = slot
            if len(bag) > rules.max_unlisted and _is_listed(table, own[slot]):
                sort_rows(table, own[slot], bag, space.lists[slot, : len(bag)], space.sorter)
        tree, own_mixtures = nodes[n_nodes:], mixtures[n_mixtures:]
        grown = _grow(table, rules, own, len(bag), draws, space, tree, own_mixtures)
        sizes[member, 0], sizes[member, 1] = grown
        n_nodes += grown[0]
        n_mixtures += grown[1]


@inlined
def _grow(
    table: RankedTable,
    rules: Rules,
    features: Array,
    n_rows: int,
    root_draws: int,
    space: Workspace,
    nodes: Array,
    mixtures: Array,
) -> tuple[int, int]:
    stack, class_right, has_cuts = space.stack, space.cut_tallies.class_right, table.cuts.starts[-1]
    n_nodes, n_mixtures = 1, 0
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, n_rows, 0
    n_open = int(not close_if_pure(table.y, space.bag[:n_rows], root_draws, nodes[0]))
    if has_cuts:
        count_sides(table, rules, space.bag[:n_rows], class_right[0])
    while n_open:
        n_open -= 1
        task = stack[n_open]
        node, start, stop, depth = nodes[task[0]], task[1], task[2], task[3]
        bag = space.bag[start:stop]
        draws, answer = summarise(table.y, rules, bag, space.tallies)
        split = BestSplit(-1, 0, False)
        if depth < rules.max_depth and draws >= rules.min_split:
            if has_cuts:
                score_cuts(table.cuts.sides, class_right[n_open], rules, bag, draws, space)
            split = find_split(table, rules, features, start, bag, draws, space)
        if split.feature < 0:
            n_mixtures = close_impure(node, answer, len(bag), space.tallies, mixtures, n_mixtures)
            continue
        n_left, left_draws, low, high = apply_split(table, split, bag, draws, space, node)
        gap, middle = space.gaps[n_nodes // 2], start + n_left
        gap[0], gap[1], gap[2] = task[0], low, high
        node.jump = n_nodes - task[0]
        larger = (n_nodes, start, middle, left_draws)
        smaller = (n_nodes + 1, middle, stop, draws - left_draws)
        if 2 * n_left < len(bag):
            larger, smaller = smaller, larger
        n_nodes, parent = n_nodes + 2, n_open
        for child, first, last, own_draws in (larger, smaller):
            if not close_if_pure(table.y, space.bag[first:last], own_draws, nodes[child]):
                task = stack[n_open]
                task[0], task[1], task[2], task[3] = child, first, last, depth + 1
                n_open += 1
        if n_open == parent or depth + 1 == rules.max_depth:
            continue
        # The first waiting child took its parent's place on the stack, and takes over its counts.
        if has_cuts:
            larger_waits = stack[parent, 0] == larger[0]
            counts = class_right[parent + larger_waits]
            count_sides(table, rules, space.bag[smaller[1] : smaller[2]], counts)
            if larger_waits:
                subtract_sides(class_right[parent], counts)
        if stack[parent, 2] - stack[parent, 1] > rules.max_unlisted:
            for slot in range(len(features)):
                if _is_listed(table, features[slot]):
                    follow_split(space.lists[slot, start:stop], space.moves, space.sorter.spare)
    _set_thresholds(table.values, space.gaps[: n_nodes // 2], nodes)
    return n_nodes, n_mixtures


@inlined
def _set_thresholds(values: Floats, gaps: Array, nodes: Array) -> None:
    """Done for the whole tree at once, so that these scattered reads overlap."""
    for gap in range(len(gaps)):
        node = nodes[gaps[gap, 0]]
        own = values[np.uint64(node.test >> FLAG_BITS)]
        low, high = own[gaps[gap, 1]], own[gaps[gap, 2]]
        middle = low / 2 + high / 2
        node.value = middle if middle < high or high == np.inf else low


@inlined
def _is_listed(table: RankedTable, feature: int) -> bool:
    return table.cuts.starts[feature] == table.cuts.starts[feature + 1]


@inlined
def is_pure(y: Floats, bag: Array) -> bool:
    first = y[low_of(bag[0])]
    place = 1
    while place < len(bag) and y[low_of(bag[place])] == first:
        place += 1
    return place == len(bag)


@inlined
def summarise(y: Floats, rules: Rules, bag: Array, tallies: Tallies) -> tuple[int, float]:
    """Fill the tallies. Returns the node's draws and its answer."""
    rows, class_draws = tallies.rows, tallies.class_draws
    # Measured from one of the node's own values, the sums keep their precision.
    origin, draws, offset = y[low_of(bag[0])], 0, 0.0
    for place in range(len(bag)):
        weight, target = high_of(bag[place]), y[low_of(bag[place])]
        rows[place].draws, rows[place].term = weight, target - origin
        tallies.labels[place] = pair(weight, np.int64(target) if rules.n_classes else 0)
        draws += weight
        offset += weight * (target - origin)
    answer = origin + offset / draws
    if rules.n_classes == 2:
        class_draws[1] = origin * draws + offset
        class_draws[0] = draws - class_draws[1]
    elif rules.n_classes:
        class_draws[:] = 0
        for place in range(len(bag)):
            class_draws[low_of(tallies.labels[place])] += high_of(tallies.labels[place])
    if rules.n_classes:
        answer = _largest(class_draws)
    if rules.criterion == SQUARED_ERROR:
        for place in range(len(bag)):
            # Scaled by the draws, whole-number targets stay whole and their ties exact.
            rows[place].term = rows[place].draws * (rows[place].term * draws - offset)
    elif rules.criterion == GINI:
        for place in range(len(bag)):
            rows[place].term = 2 * rows[place].draws * class_draws[low_of(tallies.labels[place])]
    return draws, float(answer)


@inlined
def _largest(class_draws: Array) -> int:
    best, most = 0, 0
    for label in range(len(class_draws)):
        best = label if class_draws[label] > most else best
        most = max(most, class_draws[label])
    return best


@inlined
def close_if_pure(y: Floats, bag: Array, draws: int, node: Any) -> bool:
    node.value, node.test, node.jump = y[low_of(bag[0])], 0, draws
    return is_pure(y, bag)


@inlined
def close_impure(
    node: Any, answer: float, n_rows: int, tallies: Tallies, mixtures: Array, n_mixtures: int
) -> int:
    """For the node that `close_if_pure` left open. Returns the tree's new number of mixtures."""
    node.value, node.test, draws = answer, n_mixtures + 1 << FLAG_BITS, float(node.jump)
    for label in range(len(tallies.class_draws)):
        if tallies.class_draws[label]:
            part = mixtures[n_mixtures]
            part.amount, part.label, part.is_last = tallies.class_draws[label] / draws, label, False
            n_mixtures += 1
    if not len(tallies.class_draws):
        part = mixtures[n_mixtures]
        part.amount, part.label = 0.0, 0
        for place in range(n_rows):
            row = tallies.rows[place]
            part.amount += (row.term / draws) ** 2 / (row.draws * draws)
        n_mixtures += 1
    mixtures[n_mixtures - 1].is_last = True
    return n_mixtures


@inlined
def apply_split(
    table: RankedTable, split: BestSplit, bag: Array, draws: int, space: Workspace, node: Any
) -> tuple[int, int, int, int]:
    """Move the left rows to the front of `bag`, and write the node's test.

    Returns how many they are, their draws, their highest rank, and the lowest on the right.
    """
    keys, spare = space.sorter.keys[: len(bag)], space.sorter.spare
    missing = table.missing[split.feature]
    highest = load_keys(table, split.feature, split.missing_left, bag, keys)[1]
    left_draws, last_left, first_right = 0, np.int32(0), np.int32(highest)
    for place in range(len(bag)):
        is_left = keys[place] <= split.rank
        left_draws += high_of(bag[place]) * is_left
        last_left = max(last_left, keys[place] if is_left else np.int32(0))
        first_right = min(first_right, np.int32(highest) if is_left else keys[place])
    n_left = n_right = np.uint64(0)
    for place in range(len(bag)):
        entry, goes_right = bag[place], keys[place] > split.rank
        side = np.uint64(goes_right)
        space.moves[place] = choose(goes_right, n_right, n_left) << _ONE | side
        bag[n_left], spare[n_right] = entry, entry
        n_left, n_right = n_left + _ONE - side, n_right + side
    _copy(spare, bag[n_left:])
    # Where training saw no missing value, later ones follow the larger side.
    missing_right = (not split.missing_left) & ((highest == missing) | (2 * left_draws <= draws))
    node.test = split.feature << FLAG_BITS | MISSING_RIGHT * missing_right | IS_SPLIT
    return np.int64(n_left), left_draws, last_left, first_right  # type: ignore[return-value]


@inlined
def follow_split(order: Array, moves: Array, spare: Array) -> None:
    """Divide one feature's list as `apply_split` divided the bag."""
    n_left = n_right = np.uint64(0)
    for position in range(len(order)):
        move = np.uint64(moves[low_of(order[position])])
        entry, side = pair(high_of(order[position]), move >> _ONE), move & _ONE
        order[n_left], spare[n_right] = entry, entry
        n_left, n_right = n_left + _ONE - side, n_right + side
    _copy(spare, order[n_left:])


@inlined
def _copy(source: Array, target: Array) -> None:
    for position in range(len(target)):
        target[position] = source[position]
