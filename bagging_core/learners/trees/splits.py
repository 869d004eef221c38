"""The best cut along one feature's ordered rows, for each criterion.

Each scan returns a score to maximise and the position of the last row on the left, or -1 if no
cut beats `best`. A row's draws count as so many repeated rows.
"""

from typing import NamedTuple

from bagging_core.arrays import Array, Floats
from bagging_core.compiled import inner_kernel

# Gini impurity with two classes is the squared error of a 0/1 target.
SQUARED_ERROR, GINI, ENTROPY = range(3)
# A cut must win by more than rounding, so that ties go to the first of the shuffled features.
MARGIN = 1 + 1e-12


class Tallies(NamedTuple):
    # Rows × 2: the draws, and the draws times the deviation from the node's mean (squared error)
    # or times the size of the row's class in the node (Gini).
    rows: Floats
    labels: Array
    class_draws: Floats
    left_draws: Floats
    # n log n for every whole number of draws.
    n_log_n: Floats


@inner_kernel
def scan(
    criterion: int,
    order: Array,
    ranks: Array,
    tallies: Tallies,
    draws: float,
    min_leaf: int,
    best: float,
) -> tuple[float, int]:
    if criterion == SQUARED_ERROR:
        return _scan_squared_error(order, ranks, tallies.rows, draws, min_leaf, best)
    tallies.left_draws[:] = 0.0
    if criterion == GINI:
        return _scan_gini(order, ranks, tallies, draws, min_leaf, best)
    return _scan_entropy(order, ranks, tallies, draws, min_leaf, best)


@inner_kernel
def _allowed(order: Array, ranks: Array, position: int, smaller_side: float, min_leaf: int) -> bool:
    return smaller_side >= min_leaf and ranks[order[position]] < ranks[order[position + 1]]


@inner_kernel
def _scan_squared_error(
    order: Array, ranks: Array, rows: Floats, draws: float, min_leaf: int, best: float
) -> tuple[float, int]:
    cut, left, deviation = -1, 0.0, 0.0
    for position in range(len(order) - 1):
        row = order[position]
        left += rows[row, 0]
        deviation += rows[row, 1]
        right = draws - left
        # Compared without dividing, and checked for validity only when it would win.
        wins = deviation * deviation > best * left * right
        if wins and _allowed(order, ranks, position, min(left, right), min_leaf):
            best, cut = MARGIN * deviation * deviation / (left * right), position
    return best, cut


@inner_kernel
def _scan_gini(
    order: Array, ranks: Array, tallies: Tallies, draws: float, min_leaf: int, best: float
) -> tuple[float, int]:
    cut, left, left_squares, overlap, squares = -1, 0.0, 0.0, 0.0, 0.0
    for size in tallies.class_draws:
        squares += size * size
    for position in range(len(order) - 1):
        row = order[position]
        weight, label = tallies.rows[row, 0], tallies.labels[row]
        left_squares += weight * (2 * tallies.left_draws[label] + weight)
        tallies.left_draws[label] += weight
        overlap += tallies.rows[row, 1]
        left += weight
        right = draws - left
        purity = left_squares * right + (squares - 2 * overlap + left_squares) * left
        wins = purity > best * left * right
        if wins and _allowed(order, ranks, position, min(left, right), min_leaf):
            best, cut = MARGIN * purity / (left * right), position
    return best, cut


@inner_kernel
def _scan_entropy(
    order: Array, ranks: Array, tallies: Tallies, draws: float, min_leaf: int, best: float
) -> tuple[float, int]:
    table, total = tallies.n_log_n, int(draws)
    cut, left, gain = -1, 0, table[total]
    for position in range(len(order) - 1):
        row = order[position]
        weight, label = int(tallies.rows[row, 0]), tallies.labels[row]
        before = int(tallies.left_draws[label])
        beyond = int(tallies.class_draws[label]) - before
        gain += table[before + weight] - table[before] + table[beyond - weight] - table[beyond]
        tallies.left_draws[label] += weight
        left += weight
        # Offset by the draws, so that the margin is relative to a score well above zero.
        score = draws + gain - table[left] - table[total - left]
        if score > best and _allowed(order, ranks, position, min(left, total - left), min_leaf):
            best, cut = MARGIN * score, position
    return best, cut
