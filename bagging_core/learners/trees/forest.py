"""The fitted trees of an ensemble."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.compiled import as_input
from bagging_core.learners.seam import Matrix, Members
from bagging_core.learners.trees.descent import visit_leaves
from bagging_core.learners.trees.interleaved import add_interleaved
from bagging_core.learners.trees.nodes import ALL_PURE, IS_SPLIT, unpack
from bagging_core.learners.trees.painting import paint_forest

_NO_MASK = np.zeros((0, 0), dtype=np.bool_)
_NO_TOTAL = np.zeros((0, 0))
_NO_LEAVES = np.zeros((0, 0), dtype=np.uint32)
# A few rows at a time stay in the cache while every tree reads them. A forest that is itself too
# large for the cache takes many rows at a time, so that it is fetched less often.
FEW_ROWS, MANY_ROWS = 256, 16_384
LARGE_FOREST_BYTES = 8 * 2**20
INTERLEAVED_ROWS_PER_NODE = 4
# The most cells of the table that interleaving rewrites at a time.
MAX_KEYS = 2**18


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
        self._block_rows = MANY_ROWS if nodes.nbytes > LARGE_FOREST_BYTES else FEW_ROWS
        self.n_members = len(starts) - 1
        self.n_classes = n_classes
        self._tree_size = len(nodes) // self.n_members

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
        X, weights = dense(X), as_input(weights, np.float64)
        if mask is None and self._interleaving_pays(len(X), X.shape[1], len(members)):
            trees = self._trees(range(members.start, members.stop + 1))
            block_rows = min(INTERLEAVED_ROWS_PER_NODE * self._tree_size + FEW_ROWS, MANY_ROWS)
            add_interleaved(
                *trees, X, min(block_rows, 1 + MAX_KEYS // X.shape[1]), weights, hard, total
            )
            return
        trees, mask = self._trees(members), _NO_MASK if mask is None else as_input(mask, np.bool_)
        visit_leaves(*trees, X, self._block_rows, weights, hard, mask, total, _NO_LEAVES)

    def answers(self, X: Matrix, members: range) -> Floats:
        roots = self._starts[members.start : members.stop, :1]
        return self._nodes["value"][self.leaves(X, members) + roots]

    def paint(self, xs: Floats, ys: Floats, members: range, weights: Floats, hard: bool) -> Floats:
        return paint_forest(*self._trees(members), dense(xs), dense(ys), dense(weights), hard)

    def leaves(self, X: Matrix, members: range) -> Ints:
        """Members × rows: each row's leaf, as a position in `tree(member)`."""
        leaves, unused = np.empty((len(members), X.shape[0]), np.uint32), np.ones(len(members))
        trees = self._trees(members)
        visit_leaves(*trees, dense(X), self._block_rows, unused, True, _NO_MASK, _NO_TOTAL, leaves)
        return leaves

    def tree(self, member: int) -> Array:
        """One member's NODE records, root first; `nodes.py` describes them."""
        first, last = self._starts[member : member + 2, 0]
        return unpack(self._nodes[first:last])

    def leaf_contents(self, member: int) -> tuple[Floats, Floats, Floats]:
        """For each node of `tree(member)` that is a leaf: its draws, output and variance."""
        (first, first_part), (last, last_part) = self._starts[member : member + 2]
        tree, parts = self._nodes[first:last], self._mixtures[first_part:last_part]
        is_impure = (tree["test"] & IS_SPLIT == 0) & (tree["test"] > 0)
        in_order = np.flatnonzero(is_impure)[np.argsort(tree["test"][is_impure])]
        owners = in_order[np.cumsum(parts["is_last"]) - parts["is_last"]]
        outputs, variances = np.zeros((len(tree), self.width)), np.zeros(len(tree))
        if self.n_classes:
            pure = np.flatnonzero(tree["test"] == 0)
            outputs[pure, tree["value"][pure].astype(np.intp)] = 1
            outputs[owners, parts["label"]] = parts["amount"]
        else:
            outputs[:, 0], variances[owners] = tree["value"], parts["amount"]
        return tree["jump"].astype(np.float64), outputs, variances

    def _interleaving_pays(self, n_rows: int, n_features: int, n_members: int) -> bool:
        """Rewriting a tree must be shared by enough rows, and a row by enough trees."""
        rows_at_once = min(n_rows, MANY_ROWS, MAX_KEYS // n_features)
        return 4 * rows_at_once > max(self._tree_size, FEW_ROWS) and 4 * n_members > n_features

    def _trees(self, members: range) -> tuple[Array, Array, Ints, int]:
        return (
            self._nodes,
            self._mixtures,
            self._starts[members.start : members.stop],
            self.n_classes,
        )


def dense(X: Matrix) -> Floats:
    is_sparse = not isinstance(X, np.ndarray) and issparse(X)
    return as_input(X.toarray() if is_sparse else X, np.float64)
