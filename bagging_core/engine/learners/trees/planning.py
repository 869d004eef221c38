"""The choices in a prediction that change only the time taken."""

import math
from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Bools
from bagging_core.engine.learners.trees.tiles import TILE
from bagging_core.engine.learners.trees.tops import BYTE

# In nanoseconds, as measured with AVX2: a row's step down one level, and the most that a top saves
# it in one tree; ranking one value; and making the tops, once and for each split.
LEVEL, MOST_SAVED, RANKING = 2.5, 12, 4
TOPS, SPLIT = 25_000, 60
# Trees are taken in runs of about this many splits in their tops, which bounds the memory.
RUN_SPLITS = 2**16
# A block of rows stays in the cache while every tree reads it. A tree of very many nodes for each
# feature is the larger of the two, so it stays instead, and meets many rows.
BLOCK_CELLS, MIN_ROWS, MAX_ROWS = 2**15, 16, 8 * TILE
LARGE_NODES_PER_FEATURE, LARGE_ROWS = 200, 256 * TILE


class Plan(NamedTuple):
    # Of the trees, one after another.
    runs: list[slice]
    has_tops: bool
    block_rows: int


def path_time(tree_size: int) -> float:
    return LEVEL * math.log2(1 + tree_size)


def plan(n_rows: int, n_features: int, n_trees: int, tree_size: int, mask: Bools) -> Plan:
    """`tree_size` is the mean number of nodes. An empty mask lets every tree vote on every row."""
    if n_rows <= MIN_ROWS:
        return Plan([slice(None)], False, max(1, n_rows))
    is_whole = tree_size <= 2 * BYTE
    top_size = max(1, tree_size // 2) if is_whole else BYTE // 2
    run = min(n_trees, RUN_SPLITS // top_size) or 1
    voting = np.count_nonzero(mask) / mask.size if mask.size else 1
    saved = voting * run * min(path_time(tree_size), MOST_SAVED)
    saved -= RANKING * min(n_features, run * top_size / 2)
    has_tops = bool(n_rows * saved > TOPS + SPLIT * run * top_size)
    rows = max(MIN_ROWS, min(BLOCK_CELLS // n_features, MAX_ROWS))
    if not is_whole and tree_size > LARGE_NODES_PER_FEATURE * n_features:
        rows = LARGE_ROWS
    rows += -rows % TILE if has_tops else 0
    runs = [slice(first, first + run) for first in range(0, n_trees, run)]
    return Plan(runs, has_tops, min(rows, n_rows))
