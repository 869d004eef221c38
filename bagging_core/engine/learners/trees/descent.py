"""Sending rows down the trees: through their tops where there are any, and on by paths.

Either way the same numbers add up in the same order.
"""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.engine.compiled import inlined, kernel
from bagging_core.engine.learners.trees.exits import (
    TOGETHER,
    add_together,
    exit_of,
    find_exits,
    sort_by_exit,
    write_columns,
)
from bagging_core.engine.learners.trees.nodes import Trees, leaf_output
from bagging_core.engine.learners.trees.paths import INTERLEAVED, descend
from bagging_core.engine.learners.trees.tiles import TILE
from bagging_core.engine.learners.trees.tops import Tops

# With fewer rows than this in a block, a group of trees goes down together.
MIN_PATHS = 256
# A larger tree does not fit the nearest caches. Given enough rows, it is fetched in one sweep, and
# the rows go on in the order of their exits.
CACHED_NODES, NODES_PER_PATH = 2**14, 16
CACHE_LINE = 64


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
        # Not a plain 0, for which Numba would compile the steps below a second time.
        stop = len(weights) * 0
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
                descend(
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
