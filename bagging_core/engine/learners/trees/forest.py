"""The fitted trees of an ensemble."""

from typing import Any, Self

import numpy as np

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.compiled import as_input, inlined, kernel
from bagging_core.engine.learners.protocol import Matrix, Members
from bagging_core.engine.learners.trees.descent import path_time, plan, visit_leaves
from bagging_core.engine.learners.trees.nodes import (
    ALL_PURE,
    FLAG_BITS,
    IS_SPLIT,
    LEAF,
    MISSING_RIGHT,
    MIXTURE,
    STORED,
    Trees,
    leaf_output,
    unpack,
)
from bagging_core.engine.learners.trees.simd import choose
from bagging_core.engine.learners.trees.tops import NO_TOPS, find_tops
from bagging_core.errors import InputError

_NO_MASK = np.zeros((0, 0), dtype=np.bool_)
_NO_TOTAL = np.zeros((0, 0))
_NO_LEAVES = np.zeros((0, 0), dtype=np.uint32)

# How many classes each node has a share for (0 but for an impure leaf); those classes; the shares.
Shares = tuple[Ints, Ints, Floats]


class Forest(Members):
    """STORED records, tree after tree, and the MIXTURE records of their impure leaves.

    `starts` and `mixture_starts` say where each tree's records begin, and where the last one's end.
    """

    def __init__(
        self,
        nodes: Array,
        starts: Ints,
        n_classes: int = 0,
        mixtures: Array = ALL_PURE,
        mixture_starts: Ints | int = 0,
    ) -> None:
        self._nodes, self._mixtures = as_input(nodes), as_input(mixtures)
        self._starts = np.empty((len(starts), 2), np.int64)
        self._starts[:, 0], self._starts[:, 1] = starts, mixture_starts
        self.n_members = len(starts) - 1
        self.n_classes = int(n_classes)
        self._tree_size = len(nodes) // self.n_members
        self.row_time = path_time(self._tree_size)

    @classmethod
    def of(cls, nodes: Array, starts: Ints, n_classes: int, shares: Shares) -> Self:
        """From every `tree` and its `leaf_shares`, end to end. It knows no draws or variances."""
        (counts, classes, amounts), sizes = shares, np.diff(starts)
        is_split, firsts = nodes["feature"] != LEAF, np.append(0, counts.cumsum())
        stored, mixtures = np.empty(len(nodes), STORED), np.zeros(len(classes), MIXTURE)
        places = np.arange(len(nodes)) - np.repeat(starts[:-1], sizes)
        mixed = (firsts[:-1] - np.repeat(firsts[starts[:-1]], sizes) + 1) * (counts > 0)
        flags = IS_SPLIT * is_split | MISSING_RIGHT * nodes["missing_right"]
        stored["test"] = np.where(is_split, nodes["feature"], mixed) << FLAG_BITS | flags
        stored["value"], stored["jump"] = nodes["value"], (nodes["child"] - places) * is_split
        mixtures["label"], mixtures["amount"] = classes, amounts
        mixtures["is_last"][firsts[1:][counts > 0] - 1] = True
        return cls(stored, starts, n_classes, mixtures, firsts[starts])

    def __reduce__(self) -> tuple[Any, ...]:
        starts, mixture_starts = self._starts.T
        return Forest, (self._nodes, starts, self.n_classes, self._mixtures, mixture_starts)

    def add(
        self,
        total: Floats,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools | None = None,
    ) -> None:
        mask = _NO_MASK if mask is None else as_input(mask, np.bool_)
        self._visit(X, members, dense(weights), hard, mask, total, _NO_LEAVES)

    def answers(self, X: Matrix, members: range) -> Floats:
        roots = self._starts[members.start : members.stop, :1]
        return self._nodes["value"][self.leaves(X, members) + roots]

    def paint(self, xs: Floats, ys: Floats, members: range, weights: Floats, hard: bool) -> Floats:
        return _paint_forest(self._trees(members), dense(xs), dense(ys), dense(weights), hard)

    def leaves(self, X: Matrix, members: range) -> Ints:
        """Members × rows: each row's leaf, as a position in `tree(member)`."""
        leaves = np.empty((len(members), X.shape[0]), np.uint32)
        self._visit(X, members, np.ones(len(members)), True, _NO_MASK, _NO_TOTAL, leaves)
        return leaves

    def tree(self, member: int) -> Array:
        """One member's NODE records, root first; `nodes.py` describes them."""
        first, last = self._starts[member : member + 2, 0]
        return unpack(self._nodes[first:last])

    def leaf_contents(self, member: int) -> tuple[Floats, Floats, Floats]:
        """For each node of `tree(member)` that is a leaf: its draws, output and variance."""
        tree, parts, owners = self._records(member)
        outputs, variances = np.zeros((len(tree), self.width)), np.zeros(len(tree))
        if self.n_classes:
            pure = np.flatnonzero(tree["test"] == 0)
            outputs[pure, tree["value"][pure].astype(np.intp)] = 1
            outputs[owners, parts["label"]] = parts["amount"]
        else:
            outputs[:, 0], variances[owners] = tree["value"], parts["amount"]
        return tree["jump"].astype(np.float64), outputs, variances

    def leaf_shares(self, member: int) -> Shares:
        tree, parts, owners = self._records(member)
        parts = parts[np.argsort(owners, kind="stable")]
        counts = np.bincount(owners, minlength=len(tree))
        return counts, parts["label"].astype(np.int32), parts["amount"]

    def _records(self, member: int) -> tuple[Array, Array, Ints]:
        """A tree's STORED and MIXTURE records, and the leaf that each of the latter belongs to."""
        (first, first_part), (last, last_part) = self._starts[member : member + 2]
        tree, parts = self._nodes[first:last], self._mixtures[first_part:last_part]
        is_impure = (tree["test"] & IS_SPLIT == 0) & (tree["test"] > 0)
        in_order = np.flatnonzero(is_impure)[np.argsort(tree["test"][is_impure])]
        return tree, parts, in_order[np.cumsum(parts["is_last"]) - parts["is_last"]]

    def _visit(
        self,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools,
        total: Floats,
        leaves: Array,
    ) -> None:
        X = dense(X)
        runs, has_tops, rows = plan(len(X), X.shape[1], len(members), self._tree_size, mask)
        for run in runs:
            trees, own, tops = self._trees(members[run]), weights[run], NO_TOPS
            if has_tops:
                tops = find_tops(trees, X.shape[1], own, hard, not (len(mask) or len(leaves)))
            if not visit_leaves(trees, tops, X, rows, own, hard, mask[run], total, leaves[run]):
                raise InputError("Input X contains infinity. Only NaN stands for a missing value.")

    def _trees(self, members: range) -> Trees:
        starts = self._starts[members.start : members.stop + 1]
        return Trees(self._nodes, self._mixtures, starts, self.n_classes)


def dense(X: Matrix) -> Floats:
    return as_input(X.toarray() if hasattr(X, "toarray") else X, np.float64)


@inlined
def _first_above(grid: Floats, low: int, high: int, threshold: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        above = grid[np.uint64(middle)] > threshold
        low, high = choose(above, low, middle + 1), choose(above, middle, high)
    return low


@kernel
def _paint_forest(trees: Trees, xs: Floats, ys: Floats, weights: Floats, hard: bool) -> Floats:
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
