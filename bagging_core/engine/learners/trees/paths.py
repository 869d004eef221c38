"""A path is one row's way down one tree, a node at a time."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined, inner_kernel
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT
from bagging_core.engine.learners.trees.simd import prefetch

# This many paths step together, in registers, so that the processor overlaps their memory reads.
INTERLEAVED = 8
# Rows that come out of order are fetched this many paths ahead, or at least their first cells.
AHEAD, LINE_CELLS = 16, 8


@inner_kernel
def descend(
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
            _interleave(nodes, cells, offsets[path:], places[path:], np.bool_(True))
        else:
            _interleave(nodes, cells, offsets[path:], places[path:], np.bool_(False))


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
