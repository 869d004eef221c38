"""One member while it is being boosted. It can be stopped after any round, and taken further."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.compiled import as_input
from bagging_core.engine.learners.boosting.binning import BinnedTable
from bagging_core.engine.learners.boosting.rounds import FLOOR, boost
from bagging_core.engine.learners.boosting.workspace import Rules, allocate
from bagging_core.engine.learners.standard import mean_and_spread
from bagging_core.engine.learners.trees.nodes import STORED

# The absolute error is rounded off for misses below this share of the median miss.
SMOOTHING = 0.5


class Trees(NamedTuple):
    """Trees end to end. `values` has a row for each leaf; `losses` is of the held-out rows."""

    nodes: Array
    sizes: Ints
    values: Floats
    losses: Floats

    @classmethod
    def join(cls, parts: "list[Trees]") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def first(self, count: int) -> "Trees":
        n_nodes = self.sizes[:count].sum()
        values = self.values[: (n_nodes + count) // 2]
        return Trees(self.nodes[:n_nodes], self.sizes[:count], values, self.losses[:count])


@dataclass(frozen=True, eq=False)
class Booster:
    # The bag's rows and then, from `n_training` on, rows that are only scored.
    table: BinnedTable
    y: Floats
    weights: Floats
    n_training: int
    n_classes: int
    rules: Rules
    # The score before any tree, and the unit in which a number is boosted.
    base: Floats
    unit: float
    stream: Array
    state: Floats
    # Each feature's summed gain.
    importance: Floats

    @classmethod
    def start(
        cls,
        table: BinnedTable,
        y: Array,
        n_training: int,
        n_classes: int,
        rules: Rules,
        seed: int,
        weights: Floats | None = None,
    ) -> Self:
        weights = np.ones(len(y)) if weights is None else weights / weights[:n_training].mean()
        known = y[:n_training], weights[:n_training]
        if n_classes:
            shares = np.bincount(*known, minlength=max(2, n_classes)) / n_training + FLOOR
            first = shares / shares.sum()
            base, unit, targets = np.log(first), 1.0, y.astype(np.float64)
            if len(first) == 2:
                base, first = np.diff(base), first[1:]
        else:
            mean, unit = mean_and_spread(y[:n_training])
            if rules.is_unsquared:
                mean = np.quantile(known[0], 0.5, weights=known[1], method="inverted_cdf")
            elif np.ptp(weights):
                mean = np.average(known[0], weights=known[1])
            base, first, targets = np.array([mean]), np.zeros(1), (y - mean) / (unit or 1)
        stream, state = np.array([seed], np.uint64), np.tile(first, (len(y), 1))
        importance = np.zeros(len(table.bins))
        return cls(
            table,
            targets,
            weights,
            n_training,
            n_classes,
            rules,
            base,
            unit,
            stream,
            state,
            importance,
        )

    def advance(self, n_rounds: int) -> tuple["Booster", Trees]:
        """The booster after that many more rounds, and their trees."""
        # A cluster may run a batch twice, so nothing is changed in place.
        after = replace(
            self, stream=self.stream.copy(), state=self.state.copy(), importance=self.importance + 0
        )
        nodes = np.zeros((n_rounds, 2 * self.rules.max_leaves - 1), STORED)
        smoothing, power = 0.0, 2
        if self.rules.is_unsquared and not self.n_classes:
            misses = np.abs(self.y - self.state[:, 0])[: self.n_training]
            smoothing, power = SMOOTHING * max(np.median(misses), misses.mean() / 20, FLOOR), 1
        sizes, values, losses = boost(
            as_input(self.table),
            self.table.bins[:, : self.n_training].min(axis=1) == 0,
            as_input(self.y),
            as_input(self.weights),
            smoothing,
            self.n_classes,
            self.n_training,
            self.rules,
            allocate(self.rules, *self.table.bins.shape),
            after.stream,
            after.state,
            nodes,
            after.importance,
        )
        used = np.arange(nodes.shape[1]) < sizes[:, None]
        values = values[used & (nodes["test"] == 0)] * self.unit
        return after, Trees(nodes[used], sizes, values, losses * self.unit**power)
