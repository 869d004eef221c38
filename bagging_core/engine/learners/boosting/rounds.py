"""The boosting loop: derivatives, a tree, Newton's step in each leaf, and the new predictions.

A row's state is its predicted number, the second of two classes' probability, or every class's.
A leaf multiplies the odds, so exponentials are taken for each leaf rather than for each row.
"""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined, kernel
from bagging_core.engine.learners.boosting.binning import BinnedTable
from bagging_core.engine.learners.boosting.growth import grow_tree
from bagging_core.engine.learners.boosting.workspace import Rules, Workspace
from bagging_core.engine.sampling.streams import below

# The most that one leaf may change a log-odds, and the least probability.
MAX_STEP, FLOOR = 1.0, 1e-12
_DRAW_BITS, _DRAWS = 8, 6


@kernel
def boost(
    table: BinnedTable,
    has_gaps: Array,
    y: Floats,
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

    Gives each round's count of nodes, the nodes' values, and the scored rows' summed squared error.
    """
    n_rounds, width = len(trees), state.shape[1]
    sizes, losses = np.empty(n_rounds, np.int64), np.empty(n_rounds)
    values = np.zeros((n_rounds, trees.shape[1], width))
    sums, sides = np.empty((2, trees.shape[1], width)), np.empty(width)
    for turn in range(n_rounds):
        rows = space.rows[: _sample(n_training, rules.row_share, stream, space.rows)]
        if width == 1:
            _derive(y, state.reshape(-1), n_classes, rows, space.derivatives)
        else:
            _derive_for_sides(y, state, rows, stream, sides, space.derivatives)
        size = grow_tree(table, has_gaps, rules, space, len(rows), stream, trees[turn], importance)
        sizes[turn], steps = size, values[turn, :size]
        _sum_leaves(y, state, n_classes, space.places[:n_training], sums, trees[turn])
        for node in range(size):
            for output in range(width):
                step = -rules.learning_rate * sums[0, node, output]
                step /= sums[1, node, output] + rules.l2 + FLOOR
                steps[node, output] = min(max(step, -MAX_STEP), MAX_STEP) if n_classes else step
                sums[0, node, output] = np.exp(steps[node, output]) if n_classes else step
        _update(state, n_classes, space.places, sums[0])
        losses[turn] = _squared_error(y[n_training:], state[n_training:])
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
def _derive(y: Floats, state: Floats, n_classes: int, rows: Array, derivatives: Array) -> None:
    for place in range(len(rows)):
        predicted, own = state[rows[place]], derivatives[place]
        own.gradient = predicted - y[rows[place]]
        own.hessian = predicted * (1 - predicted) if n_classes else 1.0


@inlined
def _derive_for_sides(
    y: Floats, state: Floats, rows: Array, stream: Array, sides: Floats, derivatives: Array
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
        own.gradient = chance - sides[np.uint64(y[rows[place]])]
        own.hessian = chance * (1 - chance)


@inlined
def _sum_leaves(
    y: Floats, state: Floats, n_classes: int, places: Array, sums: Floats, tree: Array
) -> None:
    """Gradients, hessians and draws, of the rows that the tree did not sample too."""
    cells = sums.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] = 0
    gradients, hessians = sums[0], sums[1]
    if state.shape[1] == 1:
        for row in range(len(places)):
            predicted, leaf = state[row, 0], places[row]
            tree[leaf].jump += 1
            gradients[leaf, 0] += predicted - y[row]
            hessians[leaf, 0] += predicted * (1 - predicted) if n_classes else 1.0
        return
    for row in range(len(places)):
        chances, gradient, hessian = state[row], gradients[places[row]], hessians[places[row]]
        for label in range(len(chances)):
            gradient[label] += chances[label]
            hessian[label] += chances[label] * (1 - chances[label])
        gradient[np.uint64(y[row])] -= 1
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
def _squared_error(y: Floats, state: Floats) -> float:
    total, cells = 0.0, state.reshape(-1)
    if state.shape[1] == 1:
        for row in range(len(y)):
            total += (cells[row] - y[row]) ** 2
        return total
    for cell in range(len(cells)):
        total += cells[cell] ** 2
    for row in range(len(y)):
        total += 1 - 2 * state[row, np.uint64(y[row])]
    return total
