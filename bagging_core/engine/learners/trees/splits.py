"""The best cut along one feature's ordered rows, for each criterion.

Each scan returns its highest score and the first position that has it: that of the last row on the
left. It skips the scores up to `floor`. A row's draws count as so many repeated rows.
"""

from typing import Any

from bagging_core.arrays import Array
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.pairs import high_of, low_of
from bagging_core.engine.learners.trees.simd import choose
from bagging_core.engine.learners.trees.workspace import (
    GINI,
    MARGIN,
    SQUARED_ERROR,
    TOO_SMALL,
    Rules,
    Tallies,
)

Best = tuple[float, int]


@inlined
def scan(rules: Rules, order: Array, tallies: Tallies, draws: int, floor: float) -> Best:
    if rules.criterion == SQUARED_ERROR:
        return scan_squared_error(order, tallies.rows, draws, rules.min_leaf, floor)
    tallies.left_draws[:] = 0
    if rules.criterion == GINI:
        return _scan_gini(order, tallies, float(draws), rules.min_leaf, floor)
    return _scan_entropy(order, tallies, draws, rules.min_leaf, floor)


@inlined
def _better(best: Best, score: float, order: Array, position: int, large_enough: bool) -> Best:
    is_cut = high_of(order[position]) < high_of(order[position + 1])
    # Arithmetic, since the compiler would turn a choice here into a branch.
    score = score * (is_cut & large_enough) + TOO_SMALL * (not is_cut & large_enough)
    position = choose(score > MARGIN * best[0], position, best[1])
    return score if score > best[0] else best[0], position


@inlined
def scan_squared_error(order: Array, rows: Any, draws: int, min_leaf: int, floor: float) -> Best:
    best, left, deviation = (TOO_SMALL, 0), 0.0, 0.0
    for position in range(len(order) - 1):
        row = rows[low_of(order[position])]
        left += row.draws
        deviation += row.term
        right = draws - left
        if deviation * deviation > floor * (left * right):
            score = deviation * deviation / (left * right)
            best = _better(best, score, order, position, min(left, right) >= min_leaf)
    return best


@inlined
def _scan_gini(order: Array, tallies: Tallies, draws: float, min_leaf: int, floor: float) -> Best:
    best, left, left_squares, overlap, squares = (TOO_SMALL, 0), 0.0, 0, 0.0, 0
    for size in tallies.class_draws:
        squares += size * size
    for position in range(len(order) - 1):
        place = low_of(order[position])
        weight, label = high_of(tallies.labels[place]), low_of(tallies.labels[place])
        left_squares += weight * (2 * tallies.left_draws[label] + weight)
        tallies.left_draws[label] += weight
        left += tallies.rows[place].draws
        overlap += tallies.rows[place].term
        right = draws - left
        purity = left_squares * draws + (squares - overlap) * left
        if purity > floor * (left * right):
            score = purity / (left * right)
            best = _better(best, score, order, position, min(left, right) >= min_leaf)
    return best


@inlined
def _scan_entropy(order: Array, tallies: Tallies, draws: int, min_leaf: int, floor: float) -> Best:
    table = tallies.n_log_n
    # Offset by the draws, so that rounding is small beside the score.
    best, left, gain = (TOO_SMALL, 0), 0, draws + table[draws]
    for position in range(len(order) - 1):
        place = low_of(order[position])
        weight, label = high_of(tallies.labels[place]), low_of(tallies.labels[place])
        before = tallies.left_draws[label]
        beyond = tallies.class_draws[label] - before
        gain += table[before + weight] - table[before] + table[beyond - weight] - table[beyond]
        tallies.left_draws[label] += weight
        left += weight
        score = gain - table[left] - table[draws - left]
        if score > floor:
            best = _better(best, score, order, position, min(left, draws - left) >= min_leaf)
    return best
