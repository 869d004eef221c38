"""The fitted trees of an ensemble."""

import numpy as np
from scipy.sparse import issparse

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.learners.seam import Matrix, Members
from bagging_core.learners.trees.descent import add_outputs, find_leaves
from bagging_core.learners.trees.painting import paint_forest

_NO_MASK = np.zeros((0, 0), dtype=np.bool_)


class Forest(Members):
    def __init__(self, nodes: Array, shares: Floats, starts: Ints) -> None:
        self.nodes = nodes
        self.shares = shares
        # (members + 1) × 2: where each tree's nodes and class shares begin.
        self.starts = starts
        self.n_members = len(starts) - 1
        self.n_classes = shares.shape[1]

    def add(
        self,
        total: Floats,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools | None = None,
    ) -> None:
        mask = _NO_MASK if mask is None else np.ascontiguousarray(mask)
        starts = self._starts(members)
        add_outputs(self.nodes, self.shares, starts, dense(X), weights, hard, mask, total)

    def answers(self, X: Matrix, members: range) -> Floats:
        return self.nodes["value"][self.leaves(X, members) + self._starts(members)[:, :1]]

    def paint(self, xs: Floats, ys: Floats, members: range, weights: Floats, hard: bool) -> Floats:
        return paint_forest(self.nodes, self.shares, self._starts(members), xs, ys, weights, hard)

    def leaves(self, X: Matrix, members: range) -> Ints:
        """Members × rows: each row's leaf, as a position in `tree(member)`."""
        return find_leaves(self.nodes, self._starts(members), dense(X))

    def tree(self, member: int) -> Array:
        """One member's node records, root first; `nodes.py` describes them."""
        return self.nodes[self.starts[member, 0] : self.starts[member + 1, 0]]

    def _starts(self, members: range) -> Ints:
        return self.starts[members.start : members.stop]


def dense(X: Matrix) -> Floats:
    """One memory layout for the kernels, since each other one would be compiled anew."""
    return np.require(X.toarray() if issparse(X) else X, np.float64, ["C", "W", "A", "E"])
