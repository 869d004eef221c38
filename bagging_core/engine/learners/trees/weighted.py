"""Trees grown one after another on one table, with other weights or targets each time."""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.learners.trees.family import grow_members
from bagging_core.engine.learners.trees.forest import Forest, dense
from bagging_core.engine.learners.trees.ranking import rank_table
from bagging_core.engine.learners.trees.settings import read_rules
from bagging_core.engine.sampling import Bags


@dataclass(frozen=True, eq=False, kw_only=True)
class _GivenBag(Bags):
    times: Ints

    def contents(self, members: range) -> tuple[Ints, Ints, Ints]:
        rows = np.flatnonzero(self.times)
        return rows, self.times[rows], np.array([0, len(rows)])


class WeightedTrees:
    """The table is sorted only once. `n_classes` is 0 for numbers."""

    def __init__(self, X: Floats, n_classes: int, depth: int) -> None:
        kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
        self._shape = len(X), X.shape[1], 1, len(X)
        self._rules = read_rules(kind(max_depth=depth), Bags(*self._shape), n_classes)
        self._table = rank_table(dense(X), np.zeros(len(X)), 1.0, 1)

    def grow(self, y: Array, times: Ints, seed: int = 0) -> Forest:
        """As if each row stood in the table so many `times`."""
        table = self._table._replace(y=np.array(y, np.float64))
        bag = _GivenBag(*self._shape, seed=seed, times=times)
        nodes, mixtures, _ = grow_members(table, None, self._rules, bag, range(1))
        starts, mixture_starts = np.array([[0, len(nodes)], [0, len(mixtures)]])
        return Forest(nodes, starts, self._rules.n_classes, mixtures, mixture_starts)


def answers_of(tree: Forest, X: Floats) -> Array:
    """Class positions or numbers."""
    answers = tree.answers(X, range(1))[0]
    return answers.astype(np.intp) if tree.n_classes else answers
