"""Dividing a node's rows between its children, in order and without a branch."""

from typing import Any

import numpy as np

from bagging_core.arrays import Array
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT
from bagging_core.engine.learners.trees.pairs import high_of, low_of, pair
from bagging_core.engine.learners.trees.search import BestSplit
from bagging_core.engine.learners.trees.simd import choose
from bagging_core.engine.learners.trees.sorting import load_keys
from bagging_core.engine.learners.trees.workspace import RankedTable, Workspace

_ONE = np.uint64(1)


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
