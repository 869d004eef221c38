"""Writing a growing tree's leaves."""

from typing import Any

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.nodes import FLAG_BITS
from bagging_core.engine.learners.trees.pairs import low_of
from bagging_core.engine.learners.trees.summary import is_pure
from bagging_core.engine.learners.trees.workspace import Tallies


@inlined
def close_if_pure(y: Floats, bag: Array, draws: int, node: Any) -> bool:
    node.value, node.test, node.jump = y[low_of(bag[0])], 0, draws
    return is_pure(y, bag)


@inlined
def close_impure(
    node: Any, answer: float, n_rows: int, tallies: Tallies, mixtures: Array, n_mixtures: int
) -> int:
    """For the node that `close_if_pure` left open. Returns the tree's new number of mixtures."""
    node.value, node.test, draws = answer, n_mixtures + 1 << FLAG_BITS, float(node.jump)
    for label in range(len(tallies.class_draws)):
        if tallies.class_draws[label]:
            part = mixtures[n_mixtures]
            part.amount, part.label, part.is_last = tallies.class_draws[label] / draws, label, False
            n_mixtures += 1
    if not len(tallies.class_draws):
        part = mixtures[n_mixtures]
        part.amount, part.label = 0.0, 0
        for place in range(n_rows):
            row = tallies.rows[place]
            part.amount += (row.term / draws) ** 2 / (row.draws * draws)
        n_mixtures += 1
    mixtures[n_mixtures - 1].is_last = True
    return n_mixtures
