"""Growing one tree on a bag, depth first, without copying the table."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined, inner_kernel, pasted
from bagging_core.engine.learners.trees.cuts import count_sides, score_cuts, subtract_sides
from bagging_core.engine.learners.trees.leaves import close_if_pure, close_impure
from bagging_core.engine.learners.trees.nodes import FLAG_BITS
from bagging_core.engine.learners.trees.pairs import pair
from bagging_core.engine.learners.trees.partition import apply_split, follow_split
from bagging_core.engine.learners.trees.search import BestSplit, find_split
from bagging_core.engine.learners.trees.sorting import sort_rows
from bagging_core.engine.learners.trees.summary import summarise
from bagging_core.engine.learners.trees.workspace import RankedTable, Rules, Workspace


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


@pasted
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
