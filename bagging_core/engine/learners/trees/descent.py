"""Sending rows down the trees: through their tops where there are any, and on by paths.

A path is one row's way down one tree, a node at a time. Either way the same numbers add up in the
same order, so the `Plan` changes only the time taken.
"""

import math
from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.engine.compiled import inlined, kernel
from bagging_core.engine.learners.trees.nodes import (
    FLAG_BITS,
    IS_SPLIT,
    MISSING_RIGHT,
    Trees,
    leaf_output,
)
from bagging_core.engine.learners.trees.simd import TILE, prefetch
from bagging_core.engine.learners.trees.tops import (
    BYTE,
    TOGETHER,
    Tops,
    add_together,
    exit_of,
    find_exits,
    sort_by_exit,
    write_columns,
)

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
# With fewer rows than this in a block, a group of trees goes down together.
MIN_PATHS = 256
# A larger tree does not fit the nearest caches. Given enough rows, it is fetched in one sweep, and
# the rows go on in the order of their exits.
CACHED_NODES, NODES_PER_PATH = 2**14, 16
CACHE_LINE = 64
# This many paths step together, in registers, so that the processor overlaps their memory reads.
INTERLEAVED = 8
# Rows that come out of order are fetched this many paths ahead, or at least their first cells.
AHEAD, LINE_CELLS = 16, 8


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


class Space(NamedTuple):
    """Scratch arrays for a block of rows."""

    # For each path: its row, where that row's cells begin, and its node.
    rows: Array
    offsets: Array
    places: Array
    # Where the paths of each tree in a group begin, and the last one's end.
    starts: Array
    # Tiles × bytes; and tiles × TOGETHER × TILE, flat.
    columns: Array
    exits: Array
    # One feature in one tile.
    values: Floats
    ranks: Array


@kernel
def visit_leaves(
    trees: Trees,
    tops: Tops,
    X: Floats,
    block_rows: int,
    weights: Floats,
    hard: bool,
    mask: Bools,
    total: Floats,
    leaves: Array,
) -> bool:
    """Add each tree's output into `total`. An empty mask lets all of them vote.

    If `leaves` (members × rows) is not empty, it gets each row's leaf instead. Returns False, with
    the work unfinished, on meeting an infinite value.
    """
    space = _allocate(tops, block_rows)
    for first in range(0, len(X), block_rows):
        block, sums = X[first : first + block_rows], total[first : first + block_rows]
        cells, columns = block.reshape(-1), space.columns[: -(-len(block) // TILE)]
        has_gaps, has_infinity = _scan(cells)
        if has_infinity:
            return False
        write_columns(tops, block, has_gaps, space.values, space.ranks, columns)
        stop = 0
        while stop < len(weights):
            is_tabulated = len(tops.outputs) > 0 and _are_whole(trees, tops, stop, stop + TOGETHER)
            size = TOGETHER if is_tabulated else len(space.starts) - 1
            start, stop = stop, min(stop + size, len(weights))
            for member in range(start, stop if len(columns) else start):
                find_exits(tops, member, columns, has_gaps, space.exits[(member - start) * TILE :])
            if is_tabulated:
                add_together(tops, start, space.exits, sums)
                continue
            n_paths, is_sorted = _start_paths(trees, tops, start, stop, mask, first, block, space)
            if not _are_whole(trees, tops, start, stop):
                _descend(
                    trees.nodes, cells, has_gaps, space.offsets, space.places, n_paths, is_sorted
                )
            _end_paths(trees, start, stop, weights, hard, sums, leaves[:, first:], space)
    return True


@kernel
def _allocate(tops: Tops, block_rows: int) -> Space:
    n_tiles = -(-block_rows // TILE) if len(tops.starts) else 0
    n_trees = 1 if n_tiles else max(1, MIN_PATHS // block_rows)
    paths = np.empty((4, max(block_rows, MIN_PATHS) + INTERLEAVED), np.uint64)
    tile_bytes = 2 * TILE * tops.features[-1, 2]
    memory = np.empty(CACHE_LINE + n_tiles * tile_bytes, np.int8)
    aligned = memory[-np.int64(memory.ctypes.data) % CACHE_LINE :][: n_tiles * tile_bytes]
    return Space(
        paths[0],
        paths[1],
        paths[2],
        paths[3, : n_trees + 1],
        aligned.reshape(n_tiles, tile_bytes),
        np.empty(n_tiles * TOGETHER * TILE, np.uint8),
        np.zeros(TILE),
        np.empty(TILE, np.int64),
    )


@inlined
def _scan(cells: Floats) -> tuple[bool, bool]:
    """Whether any is not finite, and whether any is infinite."""
    n_odd = n_infinite = 0
    for cell in range(len(cells)):
        n_odd += not abs(cells[cell]) < np.inf
    for cell in range(len(cells) if n_odd else 0):
        n_infinite += abs(cells[cell]) == np.inf
    return n_odd > 0, n_infinite > 0


@inlined
def _are_whole(trees: Trees, tops: Tops, start: int, stop: int) -> bool:
    """Whether these trees exist, and have all their splits in their tops."""
    if stop >= len(tops.starts):
        return False
    n_splits = tops.starts[stop] - tops.starts[start]
    return trees.starts[stop, 0] - trees.starts[start, 0] == 2 * n_splits + stop - start


@inlined
def _start_paths(
    trees: Trees,
    tops: Tops,
    start: int,
    stop: int,
    mask: Bools,
    first: int,
    block: Floats,
    space: Space,
) -> tuple[int, bool]:
    """List the voting rows of these trees, at the root or at their exits.

    Returns how many they are, and whether they are sorted by exit.
    """
    n_paths, sorts, space.starts[0] = 0, False, 0
    for member in range(start, stop):
        rows, places = space.rows[n_paths:], space.places[n_paths:]
        offsets, count = space.offsets[n_paths:], 0 if len(mask) else len(block)
        for row in range(count):
            rows[row] = row
        for row in range(len(block) - count):
            rows[np.uint64(count)] = row
            count += mask[member, np.uint64(first + row)]
        root, end = trees.starts[member, 0], trees.starts[member + 1, 0]
        sorts = len(tops.starts) > 0 and CACHED_NODES < end - root < NODES_PER_PATH * count
        if sorts:
            sort_by_exit(rows[:count], space.exits, offsets, places)
            # Real reads, since the processor drops prefetches that come this fast.
            for node in range(root, end, CACHE_LINE // trees.nodes.itemsize):
                space.ranks[0] += trees.nodes[node].test
        for path in range(count):
            offsets[path], places[path] = rows[path] * np.uint64(block.shape[1]), root
        if len(tops.starts):
            nodes = tops.exits[tops.starts[member] + member :]
            for path in range(count):
                places[path] += nodes[exit_of(space.exits, rows[path])]
        n_paths = space.starts[member - start + 1] = n_paths + count
    return n_paths, sorts


@inlined
def _end_paths(
    trees: Trees,
    start: int,
    stop: int,
    weights: Floats,
    hard: bool,
    sums: Floats,
    leaves: Array,
    space: Space,
) -> None:
    for member in range(start, stop):
        paths = range(space.starts[member - start], space.starts[member - start + 1])
        root, mixtures = trees.starts[member, 0], trees.mixtures[trees.starts[member, 1] :]
        if len(leaves):
            for path in paths:
                leaves[member, space.rows[path]] = np.int64(space.places[path]) - root
            continue
        weight = weights[member]
        for path in paths:
            leaf, out = trees.nodes[space.places[path]], sums[space.rows[path]]
            leaf_output(leaf, mixtures, trees.n_classes, weight, hard, out)


@inlined
def _descend(
    nodes: Array,
    cells: Floats,
    has_gaps: bool,
    offsets: Array,
    places: Array,
    n_paths: int,
    is_scattered: bool,
) -> None:
    """Move each of `places` to its leaf. `offsets` are where the paths' rows begin in `cells`.

    Both need room to fill up the last INTERLEAVED.
    """
    for spare in range(n_paths, n_paths + -n_paths % INTERLEAVED):
        offsets[spare], places[spare] = offsets[0], places[0]
    for path in range(0, n_paths, INTERLEAVED):
        for coming in range(path + AHEAD, min(path + AHEAD + INTERLEAVED, n_paths * is_scattered)):
            prefetch(cells, offsets[coming])
            prefetch(cells, offsets[coming] + np.uint64(LINE_CELLS - 1))
        if has_gaps:
            _interleave(nodes, cells, offsets[path:], places[path:], True)
        else:
            _interleave(nodes, cells, offsets[path:], places[path:], False)


@inlined
def _interleave(nodes: Array, cells: Floats, offsets: Array, places: Array, has_gaps: bool) -> None:
    a, b, c, d = places[0], places[1], places[2], places[3]
    e, f, g, h = places[4], places[5], places[6], places[7]
    moved = np.uint64(1)
    while moved:
        a, moved = _step(nodes, cells, offsets[0], has_gaps, a, np.uint64(0))
        b, moved = _step(nodes, cells, offsets[1], has_gaps, b, moved)
        c, moved = _step(nodes, cells, offsets[2], has_gaps, c, moved)
        d, moved = _step(nodes, cells, offsets[3], has_gaps, d, moved)
        e, moved = _step(nodes, cells, offsets[4], has_gaps, e, moved)
        f, moved = _step(nodes, cells, offsets[5], has_gaps, f, moved)
        g, moved = _step(nodes, cells, offsets[6], has_gaps, g, moved)
        h, moved = _step(nodes, cells, offsets[7], has_gaps, h, moved)
    places[0], places[1], places[2], places[3] = a, b, c, d
    places[4], places[5], places[6], places[7] = e, f, g, h


@inlined
def _step(
    nodes: Array, cells: Floats, offset: int, has_gaps: bool, place: np.uint64, moved: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """A path that has reached its leaf reads its row's first cell, and stays."""
    node = nodes[place]
    test = np.uint64(node.test)
    if_split = np.uint64(0) - (test & np.uint64(IS_SPLIT))
    value = cells[offset + (test >> np.uint64(FLAG_BITS) & if_split)]
    right = np.uint64(value > node.value)
    if has_gaps:
        right |= np.uint64(np.isnan(value)) & test // np.uint64(MISSING_RIGHT)
    return place + (np.uint64(node.jump) + right & if_split), moved | if_split
