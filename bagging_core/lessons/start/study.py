"""The story's ten students, and the trees that the engine grows on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.ensemble.estimators import BaggedClassifier
from bagging_core.engine.learners.trees.nodes import LEAF

FEATURES = ("studied", "slept")
# Made up so that no two questions tie for the best: the jump owes nothing to how ties are broken.
STUDENTS = {
    "Ada": (8, 7, True),
    "Ben": (5, 5, False),
    "Cleo": (2, 9, True),
    "Dev": (1, 6, False),
    "Eva": (11, 4, True),
    "Finn": (7, 5, False),
    "Gus": (10, 7, True),
    "Hana": (1, 4, False),
    "Ivo": (5, 9, True),
    "Jo": (3, 6, False),
}
NAMES = tuple(STUDENTS)
HOURS = np.array([row[:2] for row in STUDENTS.values()], float)
PASSED = np.array([row[2] for row in STUDENTS.values()], int)
ZOE = np.array([7.0, 7.0])
# The student who turns out to have slept an hour longer.
CORRECTED = NAMES.index("Dev")
# With this seed the first three trees are small, differ, and do not vote alike.
MEMBERS, SEED = 500, 34

# The map's corners. A cut lies midway between whole hours, so none runs through a cell.
LOW, HIGH, CELL = np.array([0.0, 3.0]), np.array([12.0, 10.0]), 0.5
CELLS = np.stack(np.meshgrid(*map(np.arange, LOW + CELL / 2, HIGH, [CELL, CELL])), axis=-1)


class Branch(NamedTuple):
    """A part of a tree, with the rows that reach it and the corners of its part of the map."""

    rows: Ints
    low: Floats
    high: Floats
    # At a leaf, `feature` is LEAF and `value` the answer. Else they are the question.
    feature: int
    value: float
    # For "no" and for "yes, more than that".
    sides: tuple["Branch", ...]

    def parts(self) -> Iterator["Branch"]:
        yield self
        for side in self.sides:
            yield from side.parts()

    def leaves(self) -> list["Branch"]:
        return [part for part in self.parts() if not part.sides]

    def holds(self, point: Floats) -> bool:
        return bool(((self.low < point) & (point <= self.high)).all())


@dataclass(frozen=True, eq=False)
class Trees:
    hours: Floats
    model: BaggedClassifier

    def bag(self, member: int) -> Ints:
        return self.model.bags_.draws(member)

    def tree(self, member: int = 0) -> Branch:
        forest: Any = self.model.committee_.members
        return self._branch(forest.tree(member), 0, np.sort(self.bag(member)), LOW, HIGH)

    def votes(self, points: Floats) -> Floats:
        """Members × points: 1 for a pass."""
        committee = self.model.committee_
        return committee.members.answers(np.atleast_2d(points), committee.sitting)

    def map(self, members: range | None = None) -> Floats:
        """In each cell, the share of these members that vote for a pass."""
        committee = self.model.committee_
        outputs = committee.only(members or committee.sitting).outputs(CELLS.reshape(-1, 2))
        return outputs[:, 1].reshape(CELLS.shape[:2])

    def passes_zoe(self) -> bool:
        return bool(self.model.predict(ZOE[None])[0])

    def out_of_bag(self) -> Floats:
        """For each student, the share of votes for a pass among the trees that never saw them."""
        return self.model.oob_decision_function_[:, 1]

    def _branch(self, nodes: Array, node: int, rows: Ints, low: Floats, high: Floats) -> Branch:
        value, feature, child, _ = nodes[node].item()
        sides: tuple[Branch, ...] = ()
        if feature != LEAF:
            is_more, is_cut = self.hours[rows, feature] > value, np.arange(2) == feature
            sides = (
                self._branch(nodes, child, rows[~is_more], low, np.where(is_cut, value, high)),
                self._branch(nodes, child + 1, rows[is_more], np.where(is_cut, value, low), high),
            )
        return Branch(rows, low, high, feature, value, sides)


def one_tree(hours: Floats, depth: int | None = None) -> Trees:
    tree = DecisionTreeClassifier(max_depth=depth)
    model = BaggedClassifier(tree, 1, bootstrap=False, voting="majority", random_state=SEED)
    return Trees(hours, model.fit(hours, PASSED))


def bagged_trees(hours: Floats) -> Trees:
    model = BaggedClassifier(None, MEMBERS, oob_score=True, voting="majority", random_state=SEED)
    return Trees(hours, model.fit(hours, PASSED))


def corrected_hours() -> Floats:
    hours = HOURS.copy()
    hours[CORRECTED, FEATURES.index("slept")] += 1
    return hours


def changed(before: Trees, after: Trees) -> Bools:
    """The cells of the map where the answer differs."""
    return (before.map() > 0.5) != (after.map() > 0.5)
