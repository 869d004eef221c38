"""A forest's output over a grid in two dimensions, at the cost of leaves + pixels."""

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.engine.compiled import inlined, kernel
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, Trees, leaf_output
from bagging_core.engine.learners.trees.simd import choose


@inlined
def _first_above(grid: Floats, low: int, high: int, threshold: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        above = grid[np.uint64(middle)] > threshold
        low, high = choose(above, low, middle + 1), choose(above, middle, high)
    return low


@kernel
def paint_forest(
    trees: Trees,
    xs: Floats,
    ys: Floats,
    weights: Floats,
    hard: bool,
) -> Floats:
    """A leaf is a rectangle: mark its four corners, and two running sums fill it in."""
    nodes, mixtures, starts, n_classes = trees
    width = max(1, n_classes)
    canvas = np.zeros((len(ys) + 1, len(xs) + 1, width))
    # Each open node with its pixels: left, right, bottom, top. Only nodes with pixels are kept.
    stack = np.empty((len(xs) + len(ys) + 2, 5), np.int64)
    for member in range(len(weights)):
        tree, own = nodes[starts[member, 0] :], mixtures[starts[member, 1] :]
        weight, n_open = weights[member], 1
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3], stack[0, 4] = 0, 0, len(xs), 0, len(ys)
        while n_open:
            n_open -= 1
            box = stack[n_open]
            node = tree[box[0]]
            if not node.test & IS_SPLIT:
                leaf_output(node, own, n_classes, weight, hard, canvas[box[3], box[1]])
                leaf_output(node, own, n_classes, -weight, hard, canvas[box[3], box[2]])
                leaf_output(node, own, n_classes, -weight, hard, canvas[box[4], box[1]])
                leaf_output(node, own, n_classes, weight, hard, canvas[box[4], box[2]])
                continue
            feature, child = node.test >> FLAG_BITS, box[0] + node.jump
            side = 1 + 2 * feature
            low, high = box[side], box[side + 1]
            edge = _first_above(ys if feature else xs, low, high, node.value)
            box[0] = child + (edge == low)
            n_open += 1
            if low < edge < high:
                other = stack[n_open]
                for field in range(5):
                    other[field] = box[field]
                box[side + 1], other[side], other[0] = edge, edge, child + 1
                n_open += 1
    lines = canvas.reshape(len(ys) + 1, -1)
    for line in range(len(ys)):
        for label in range(width):
            cells, running = canvas[line, :, label], 0.0
            for cell in range(len(cells)):
                running += cells[cell]
                cells[cell] = running
    for line in range(1, len(ys)):
        own, below = lines[line], lines[line - 1]
        for cell in range(len(own)):
            own[cell] += below[cell]
    return canvas[:-1, :-1]
