"""Squared error in a small node: every row as a cut, for several features at once.

It takes rows² steps, but no sorting and no branch, and most of a tree's nodes are small.
"""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.candidates import propose
from bagging_core.engine.learners.trees.pairs import low_of
from bagging_core.engine.learners.trees.simd import SIMD_WIDTH, fill, if_above, load, store
from bagging_core.engine.learners.trees.workspace import (
    MISSING_LEFT,
    ONE_SIDED,
    TOO_SMALL,
    RankedTable,
    Workspace,
)


@inlined
def try_small(
    table: RankedTable,
    features: Array,
    slots: Array,
    bag: Array,
    draws: int,
    min_leaf: int,
    space: Workspace,
) -> None:
    """Find the candidate splits of these slots."""
    keys, found, candidates = (
        space.small_keys[: len(bag) * SIMD_WIDTH],
        space.small_found,
        space.candidates,
    )
    for first in range(0, len(slots), SIMD_WIDTH):
        own, any_missing = slots[first : first + SIMD_WIDTH], False
        for lane in range(len(own)):
            feature = np.uint32(features[own[lane]])
            ranks = table.row_ranks[:, feature] if len(table.row_ranks) else table.ranks[feature]
            missing = table.missing[feature]
            for place in range(len(bag)):
                rank = ranks[low_of(bag[place])]
                keys[place * SIMD_WIDTH + lane] = rank
                any_missing |= rank == missing
        for turn in range(1 + any_missing):
            if turn:
                for lane in range(len(own)):
                    missing = table.missing[features[own[lane]]]
                    for place in range(len(bag)):
                        key = keys[place * SIMD_WIDTH + lane]
                        keys[place * SIMD_WIDTH + lane] = MISSING_LEFT if key == missing else key
            _best_cuts(keys, space.tallies.rows, draws, min_leaf, found)
            for lane in range(len(own)):
                propose(candidates, own[lane], found[0, lane], int(found[1, lane]), turn == 1)


@inlined
def _best_cuts(keys: Floats, rows: Array, draws: int, min_leaf: int, found: Floats) -> None:
    """Each lane's best score and the lowest key that has it."""
    best, best_key = fill(ONE_SIDED), fill(0)
    for cut in range(len(keys) // SIMD_WIDTH):
        key = load(keys, cut * SIMD_WIDTH)
        right = deviation = fill(0)
        for place in range(len(keys) // SIMD_WIDTH):
            other = load(keys, place * SIMD_WIDTH)
            right = right + if_above(other, key, rows[place].draws, 0)
            deviation = deviation + if_above(other, key, rows[place].term, 0)
        left = draws - right
        score = deviation * deviation / (left * right)
        score = if_above(min_leaf, if_above(left, right, right, left), TOO_SMALL, score)
        score = if_above(right, 0, score, ONE_SIDED)
        tied_key = if_above(best, score, best_key, if_above(key, best_key, best_key, key))
        best_key, best = if_above(score, best, key, tied_key), if_above(score, best, score, best)
    store(found[0], 0, best)
    store(found[1], 0, best_key)
