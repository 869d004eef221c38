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
