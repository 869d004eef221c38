"""What a node's rows add up to, before any cut is tried."""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.pairs import high_of, low_of, pair
from bagging_core.engine.learners.trees.workspace import GINI, SQUARED_ERROR, Rules, Tallies


@inlined
def is_pure(y: Floats, bag: Array) -> bool:
    first = y[low_of(bag[0])]
    place = 1
    while place < len(bag) and y[low_of(bag[place])] == first:
        place += 1
    return place == len(bag)


@inlined
def summarise(y: Floats, rules: Rules, bag: Array, tallies: Tallies) -> tuple[int, float]:
    """Fill the tallies. Returns the node's draws and its answer."""
    rows, class_draws = tallies.rows, tallies.class_draws
    # Measured from one of the node's own values, the sums keep their precision.
    origin, draws, offset = y[low_of(bag[0])], 0, 0.0
    for place in range(len(bag)):
        weight, target = high_of(bag[place]), y[low_of(bag[place])]
        rows[place].draws, rows[place].term = weight, target - origin
        tallies.labels[place] = pair(weight, np.int64(target) if rules.n_classes else 0)
        draws += weight
        offset += weight * (target - origin)
    answer = origin + offset / draws
    if rules.n_classes == 2:
        class_draws[1] = origin * draws + offset
        class_draws[0] = draws - class_draws[1]
    elif rules.n_classes:
        class_draws[:] = 0
        for place in range(len(bag)):
            class_draws[low_of(tallies.labels[place])] += high_of(tallies.labels[place])
    if rules.n_classes:
        answer = _largest(class_draws)
    if rules.criterion == SQUARED_ERROR:
        for place in range(len(bag)):
            # Scaled by the draws, whole-number targets stay whole and their ties exact.
            rows[place].term = rows[place].draws * (rows[place].term * draws - offset)
    elif rules.criterion == GINI:
        for place in range(len(bag)):
            rows[place].term = 2 * rows[place].draws * class_draws[low_of(tallies.labels[place])]
    return draws, float(answer)


@inlined
def _largest(class_draws: Array) -> int:
    best, most = 0, 0
    for label in range(len(class_draws)):
        best = label if class_draws[label] > most else best
        most = max(most, class_draws[label])
    return best
