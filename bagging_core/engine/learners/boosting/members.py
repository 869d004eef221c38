"""Boosted members: each is the sum of a run of trees in one `Forest`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.engine.learners.boosting.booster import Trees
from bagging_core.engine.learners.protocol import Matrix, Members, both_classes, probabilities
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, MIXTURE


@dataclass(eq=False)
class BoostedTrees(Members):
    # Its leaves hold scores: a number, the log-odds of the second class, or one for each class.
    forest: Forest
    # Where each member's trees begin, and the last one's end.
    firsts: Ints
    # Members × scores, before any tree.
    bases: Floats
    n_classes: int

    def __post_init__(self) -> None:
        self.n_members = len(self.bases)
        # A small tree takes about a nanosecond a row.
        self.row_time = self.forest.n_members / self.n_members

    @classmethod
    def of(cls, members: Sequence[tuple[Floats, Trees]], n_classes: int) -> Self:
        """From each member's base and trees."""
        bases, parts = zip(*members, strict=True)
        nodes, sizes, values, _ = Trees.join(list(parts))
        n_leaves, is_leaf = (sizes + 1) // 2, nodes["test"] == 0
        starts, first_leaves = np.append(0, sizes.cumsum()), np.append(0, n_leaves.cumsum())
        if n_classes > 2:
            mixtures = np.empty(values.shape, MIXTURE)
            mixtures["amount"], mixtures["label"] = values, np.arange(n_classes)
            mixtures["is_last"] = np.arange(n_classes) == n_classes - 1
            places = np.arange(len(values)) - np.repeat(first_leaves[:-1], n_leaves)
            nodes["test"][is_leaf] = places * n_classes + 1 << FLAG_BITS
            forest = Forest(nodes, starts, n_classes, mixtures.ravel(), first_leaves * n_classes)
        else:
            nodes["value"][is_leaf] = values[:, 0]
            forest = Forest(nodes, starts)
        firsts = np.cumsum([0, *(len(part.sizes) for part in parts)])
        return cls(forest, firsts, np.array(bases), n_classes)

    def add(
        self,
        total: Floats,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools | None = None,
    ) -> None:
        for place, (base, trees) in enumerate(self._runs(members)):
            rows = slice(None) if mask is None else np.flatnonzero(mask[place])
            own = X[rows]
            scores = base[None].repeat(own.shape[0], axis=0)
            self.forest.add(scores, own, trees, np.ones(len(trees)), False)
            total[rows] += weights[place] * self._outputs(scores, hard)

    def paint(self, xs: Floats, ys: Floats, members: range, weights: Floats, hard: bool) -> Floats:
        total = np.zeros((len(ys), len(xs), self.width))
        for weight, (base, trees) in zip(weights, self._runs(members), strict=True):
            scores = base + self.forest.paint(xs, ys, trees, np.ones(len(trees)), False)
            total += weight * self._outputs(scores, hard)
        return total

    def _runs(self, members: range) -> Iterator[tuple[Floats, range]]:
        return ((self.bases[k], range(self.firsts[k], self.firsts[k + 1])) for k in members)

    def _outputs(self, scores: Floats, hard: bool) -> Floats:
        if not self.n_classes:
            return scores
        if not hard:
            return probabilities(scores, self.n_classes, axis=-1)
        if self.n_classes == 2:
            return both_classes(scores > 0, axis=-1)
        return np.eye(self.n_classes)[scores.argmax(axis=-1)]
