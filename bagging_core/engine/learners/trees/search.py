"""A node's best split, over the features that it draws.

The fastest way to a feature's best cut depends on the feature and the node. All find the same cut.

- A feature with few values has all its cuts scored at once, in `cuts.py`.
- Where a node reads most features, `splits.py` scans the order that it inherits.
- Otherwise squared error goes to `small.py` or `buckets.py`, and the other criteria sort and scan.
"""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array
from bagging_core.engine.compiled import pasted
from bagging_core.engine.learners.trees.buckets import try_buckets
from bagging_core.engine.learners.trees.candidates import (
    best_score,
    draw_best,
    floor_under,
    propose,
)
from bagging_core.engine.learners.trees.cuts import best_cut
from bagging_core.engine.learners.trees.pairs import high_of
from bagging_core.engine.learners.trees.small import try_small
from bagging_core.engine.learners.trees.sorting import sort_rows
from bagging_core.engine.learners.trees.splits import scan
from bagging_core.engine.learners.trees.workspace import (
    ONE_SIDED,
    SQUARED_ERROR,
    TOO_SMALL,
    RankedTable,
    Rules,
    Workspace,
)
from bagging_core.engine.sampling.streams import below


class BestSplit(NamedTuple):
    # -1 if there is no split.
    feature: int
    # The highest that goes left.
    rank: int
    missing_left: bool


@pasted
def find_split(
    table: RankedTable,
    rules: Rules,
    features: Array,
    start: int,
    bag: Array,
    draws: int,
    space: Workspace,
) -> BestSplit:
    slots, candidates = space.slots, space.candidates
    best, first, last = ONE_SIDED, 0, 0
    # As in scikit-learn, a constant feature uses up a draw, but one that varies is always tried.
    while best == ONE_SIDED and last < len(slots):
        first, last = last, max(last + 1, rules.split_features)
        if rules.split_features < len(slots):
            for place in range(first, last):
                pick = np.uint64(place + below(space.stream, len(slots) - place))
                slots[pick], slots[place] = slots[place], slots[pick]
        _collect_candidates(table, rules, features, slots[first:last], start, bag, draws, space)
        best = best_score(candidates, slots[first:last])
    if best < 0:
        return BestSplit(-1, 0, False)
    slot = draw_best(candidates, slots[first:last], best, space.chosen, space.stream)
    return BestSplit(
        int(features[slot]), int(candidates.ranks[slot]), bool(candidates.missing_left[slot])
    )


@pasted
def _collect_candidates(
    table: RankedTable,
    rules: Rules,
    features: Array,
    slots: Array,
    start: int,
    bag: Array,
    draws: int,
    space: Workspace,
) -> None:
    n_others, best = _propose_cuts(table, features, slots, space)
    slots = space.chosen[:n_others]
    is_listed = len(bag) > rules.max_unlisted
    if len(bag) <= rules.max_small:
        try_small(table, features, slots, bag, draws, rules.min_leaf, space)
    elif rules.criterion == SQUARED_ERROR and len(slots) and not is_listed:
        try_buckets(table, features, slots, bag, draws, rules.min_leaf, best, space)
    else:
        for slot in slots:
            feature = features[slot]
            if is_listed:
                order = space.lists[slot, start : start + len(bag)]
            else:
                order = space.order[: len(bag)]
                sort_rows(table, feature, bag, order, space.sorter)
            _try_order(rules, order, slot, table.missing[feature], draws, floor_under(best), space)
            best = max(best, space.candidates.scores[slot])


@pasted
def _propose_cuts(
    table: RankedTable, features: Array, slots: Array, space: Workspace
) -> tuple[int, float]:
    """Make the few-valued features' candidate splits, and put the other slots into `space.chosen`.

    Returns how many those are, and the best score so far.
    """
    n_others, scores, best = 0, space.cut_tallies.scores, TOO_SMALL
    for slot in slots:
        feature = np.uint32(features[slot])
        first, last = table.cuts.starts[feature], table.cuts.starts[feature + 1]
        if first == last:
            space.chosen[n_others] = slot
            n_others += 1
            continue
        turn = min(first + table.missing[feature] - 1, last)
        score, rank = best_cut(scores, first, turn)
        propose(space.candidates, slot, score, rank, False)
        best = score if score > best else best
        if turn < last:
            score, rank = best_cut(scores, turn, last)
            propose(space.candidates, slot, score, rank, True)
    return n_others, best


@pasted
def _try_order(
    rules: Rules, order: Array, slot: int, missing: int, draws: int, floor: float, space: Workspace
) -> None:
    """Scan with the missing rows on the right and, if there are any, on the left."""
    size, n_missing = len(order), 0
    if high_of(order[0]) == high_of(order[size - 1]):
        propose(space.candidates, slot, ONE_SIDED, 0, False)
        return
    while high_of(order[size - 1 - n_missing]) == missing:
        n_missing += 1
    for turn in range(2 if n_missing else 1):
        if turn:
            turned = space.sorter.spare[:size]
            for position in range(n_missing):
                turned[position] = order[size - n_missing + position]
            rest = turned[n_missing:]
            for position in range(len(rest)):
                rest[position] = order[position]
            order = turned
        score, position = scan(rules, order, space.tallies, draws, floor)
        propose(space.candidates, slot, score, high_of(order[position]), turn == 1)
