"""Boosting one member: derivatives, a tree, Newton's step in each leaf, and the new predictions.

A row's state is its predicted number, the second of two classes' probability, or every class's.
A leaf multiplies the odds, so exponentials are taken for each leaf rather than for each row.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.compiled import as_input, inlined, kernel
from bagging_core.engine.learners.boosting.binning import BinnedTable
from bagging_core.engine.learners.boosting.growth import grow_tree
from bagging_core.engine.learners.boosting.workspace import Rules, Workspace, allocate
from bagging_core.engine.learners.standard import mean_and_spread
from bagging_core.engine.learners.trees.nodes import STORED
from bagging_core.engine.sampling.streams import below

# The most that one leaf may change a log-odds, and the least probability.
MAX_STEP, FLOOR = 1.0, 1e-12
_DRAW_BITS, _DRAWS = 8, 6
# The absolute error is rounded off for misses below this share of the median miss.
SMOOTHING = 0.5


@kernel
def boost(
    table: BinnedTable,
    has_gaps: Array,
    y: Floats,
    weights: Floats,
    smoothing: float,
    n_classes: int,
    n_training: int,
    rules: Rules,
    space: Workspace,
    stream: Array,
    state: Floats,
    trees: Array,
    importance: Floats,
) -> tuple[Array, Floats, Floats]:
    """Fill `trees` (rounds × nodes) with splits. Rows from `n_training` on are only scored.

    Gives each round's count of nodes, the nodes' values, and the scored rows' summed loss.
    With `smoothing`, a number's loss is absolute for misses larger than that.
    """
    n_rounds, width = len(trees), state.shape[1]
    sizes, losses = np.empty(n_rounds, np.int64), np.empty(n_rounds)
    values = np.zeros((n_rounds, trees.shape[1], width))
    sums, sides = np.empty((2, trees.shape[1], width)), np.empty(width)
    for turn in range(n_rounds):
        rows = space.rows[: _sample(n_training, rules.row_share, stream, space.rows)]
        if width == 1:
            _derive(y, weights, smoothing, state.reshape(-1), n_classes, rows, space.derivatives)
        else:
            _derive_for_sides(y, weights, state, rows, stream, sides, space.derivatives)
        size = grow_tree(table, has_gaps, rules, space, len(rows), stream, trees[turn], importance)
        sizes[turn], steps = size, values[turn, :size]
        places = space.places[:n_training]
        _sum_leaves(y, weights, smoothing, state, n_classes, places, sums, trees[turn])
        for node in range(size):
            for output in range(width):
                step = -rules.learning_rate * sums[0, node, output]
                step /= sums[1, node, output] + rules.l2 + FLOOR
                steps[node, output] = min(max(step, -MAX_STEP), MAX_STEP) if n_classes else step
                sums[0, node, output] = np.exp(steps[node, output]) if n_classes else step
        _update(state, n_classes, space.places, sums[0])
        scored = y[n_training:], weights[n_training:], state[n_training:]
        losses[turn] = _loss(*scored, n_classes, rules.is_unsquared)
    return sizes, values, losses


@inlined
def _sample(n_rows: int, share: float, stream: Array, rows: Array) -> int:
    count, limit = np.uint64(0), int(share * 2**_DRAW_BITS + 0.5)
    for first in range(0, n_rows, _DRAWS):
        bits = below(stream, 1 << _DRAWS * _DRAW_BITS)
        for row in range(first, min(first + _DRAWS, n_rows)):
            rows[count] = row
            count += np.uint64(bits & (1 << _DRAW_BITS) - 1 < limit)
            bits >>= _DRAW_BITS
    return np.int64(count)  # type: ignore[return-value]


@inlined
def _derive(
    y: Floats,
    weights: Floats,
    smoothing: float,
    state: Floats,
    n_classes: int,
    rows: Array,
    derivatives: Array,
) -> None:
    for place in range(len(rows)):
        predicted, weight, own = state[rows[place]], weights[rows[place]], derivatives[place]
        miss = predicted - y[rows[place]]
        own.gradient = weight * (miss / max(abs(miss), smoothing) if smoothing else miss)
        own.hessian = weight * predicted * (1 - predicted) if n_classes else weight


@inlined
def _derive_for_sides(
    y: Floats,
    weights: Floats,
    state: Floats,
    rows: Array,
    stream: Array,
    sides: Floats,
    derivatives: Array,
) -> None:
    """A tree's splits tell two random sets of classes apart. Its leaves then serve every class."""
    n_wanted = 1 + below(stream, len(sides) // 2)
    for label in range(len(sides)):
        sides[label] = below(stream, len(sides) - label) < n_wanted
        n_wanted -= int(sides[label])
    for place in range(len(rows)):
        chances, chance, own = state[rows[place]], 0.0, derivatives[place]
        for label in range(len(sides)):
            chance += chances[label] * sides[label]
        own.gradient = weights[rows[place]] * (chance - sides[np.uint64(y[rows[place]])])
        own.hessian = weights[rows[place]] * chance * (1 - chance)


@inlined
def _sum_leaves(
    y: Floats,
    weights: Floats,
    smoothing: float,
    state: Floats,
    n_classes: int,
    places: Array,
    sums: Floats,
    tree: Array,
) -> None:
    """Gradients, hessians and draws, of the rows that the tree did not sample too."""
    cells = sums.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] = 0
    gradients, hessians = sums[0], sums[1]
    if state.shape[1] == 1:
        for row in range(len(places)):
            predicted, leaf, weight = state[row, 0], places[row], weights[row]
            if smoothing:
                # A step of iteratively reweighted least squares.
                weight /= max(abs(predicted - y[row]), smoothing)
            tree[leaf].jump += 1
            gradients[leaf, 0] += weight * (predicted - y[row])
            hessians[leaf, 0] += weight * predicted * (1 - predicted) if n_classes else weight
        return
    for row in range(len(places)):
        chances, gradient, hessian = state[row], gradients[places[row]], hessians[places[row]]
        weight = weights[row]
        for label in range(len(chances)):
            gradient[label] += weight * chances[label]
            hessian[label] += weight * chances[label] * (1 - chances[label])
        gradient[np.uint64(y[row])] -= weight
        tree[places[row]].jump += 1


@inlined
def _update(state: Floats, n_classes: int, places: Array, changes: Floats) -> None:
    cells, change = state.reshape(-1), changes.reshape(-1)
    if not n_classes:
        for row in range(len(cells)):
            cells[row] += change[places[row]]
    elif state.shape[1] == 1:
        for row in range(len(cells)):
            raised = cells[row] * change[places[row]]
            cells[row] = min(max(raised / (raised + 1 - cells[row]), FLOOR), 1 - FLOOR)
    else:
        for row in range(len(state)):
            chances, factors, total = state[row], changes[places[row]], 0.0
            for label in range(len(chances)):
                total += chances[label] * factors[label]
            scale = 1 / total
            for label in range(len(chances)):
                chances[label] = chances[label] * factors[label] * scale + FLOOR**2


@inlined
def _loss(y: Floats, weights: Floats, state: Floats, n_classes: int, is_unsquared: bool) -> float:
    total = 0.0
    for row in range(len(y)):
        if state.shape[1] == 1:
            miss = abs(state[row, 0] - y[row])
            squared = miss**2
        else:
            miss = 1 - state[row, np.uint64(y[row])]
            squared = 2 * miss - 1
            for label in range(state.shape[1]):
                squared += state[row, label] ** 2
        if is_unsquared:
            total += weights[row] * (-np.log(1 - miss + FLOOR) if n_classes else miss)
        else:
            total += weights[row] * squared
    return total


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
    """One member while it is being boosted. It can stop after any round, and go on later."""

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
