"""Nearest neighbours. All bags come from one table, so one ranking of its rows serves them all."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import check_array

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import kernel
from bagging_core.engine.learners.protocol import BLOCK_CELLS, StackedMembers, Training
from bagging_core.engine.learners.scikit import (
    ScikitFamily,
    ScikitMembers,
    sees_every_feature,
    sets_only,
)
from bagging_core.engine.sampling import Bags

# Past these, ranking every row costs more than a search tree for each member.
MAX_ROWS, MAX_ROWS_PER_MEMBER = 5_000, 20
MAX_COUNTS = 2**24
# Squared distances this close, relative to their size, may be ranked either way by rounding.
TIE = 1e-9


@dataclass(frozen=True)
class NeighboursFamily:
    template: Any

    @staticmethod
    def supports(estimator: Any, training: Training) -> bool:
        kind = KNeighborsClassifier if training.n_classes else KNeighborsRegressor
        return sets_only(estimator, kind, "n_neighbors") and estimator.n_neighbors is not None

    def fit(self, training: Training) -> "NeighbourMembers | SearchTrees":
        if not _ranking_pays(training.bags):
            return SearchTrees(self.template, training)
        self.template._validate_params()
        X = check_array(training.X, input_name="X", estimator=self.template, copy=True)
        counts = training.bags.counts(range(training.bags.n_members))
        training.progress(1.0)
        return NeighbourMembers(
            copy.copy(self.template),
            X,
            training.y.copy(),
            training.n_classes,
            training.bags,
            counts,
        )


def _ranking_pays(bags: Bags) -> bool:
    return (
        sees_every_feature(bags)
        and bags.n_rows <= min(MAX_ROWS, MAX_ROWS_PER_MEMBER * bags.n_members)
        and bags.n_rows * bags.n_members <= MAX_COUNTS
    )


class SearchTrees(ScikitMembers):
    """scikit-learn's own neighbours, with the table and the bags that they can be rebuilt from."""

    def __init__(self, template: Any, training: Training) -> None:
        fitted = ScikitFamily(template).fit(training)
        super().__init__(fitted.estimators, fitted.features, fitted.n_classes)
        self.template, self.X, self.y, self.bags = template, training.X, training.y, training.bags


@dataclass(eq=False)
class NeighbourMembers(StackedMembers):
    template: Any
    X: Floats
    y: Array
    n_classes: int
    bags: Bags
    counts: Array

    def __post_init__(self) -> None:
        self.n_members = len(self.counts)
        self.block_rows = min(4 * BLOCK_CELLS // len(self.X), 4096)
        self.block_members = 4 * BLOCK_CELLS // (self.block_rows * self.width)

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        distances = cdist(X, self.X, "sqeuclidean")
        order, ones = distances.argsort(axis=1), np.ones(len(self.y), np.int64)
        votes, columns = (ones, self.y) if self.n_classes else (self.y, 0 * ones)
        votes, columns = votes.astype(np.float64), columns.astype(np.int64)
        for group in groups:
            counts = self.counts[group.start : group.stop].T.astype(np.float64, order="C")
            wanted = np.minimum(self.template.n_neighbors, counts.sum(axis=0))
            means, ties = _mean_votes(distances, order, counts, wanted, votes, columns)
            outputs, is_tied = means.T, ties.T
            for place in np.flatnonzero(is_tied.any(axis=1)):
                rows = is_tied[place]
                outputs[place][:, rows] = self._ask_scikit_learn(group[place], X[rows]).T
            yield outputs

    def _ask_scikit_learn(self, member: int, X: Floats) -> Floats:
        """Which of equally distant rows count is arbitrary, so its choice is followed."""
        one = range(member, member + 1)
        fitted = ScikitFamily(self.template).fit_batch(
            self.X, self.y, self.n_classes, self.bags, one
        )
        return ScikitMembers(fitted, self.bags.features(one), self.n_classes).output(X, 0)


@kernel
def _mean_votes(
    distances: Floats, order: Array, counts: Array, wanted: Floats, votes: Floats, columns: Array
) -> tuple[Floats, Array]:
    """Walk outwards from each point until every member has met enough of its own draws.

    `counts` is rows × members; a draw adds its row's vote to its row's column. Gives the mean
    vote (points × columns × members), and where a tie decides it (points × members).
    """
    n_points, n_rows = order.shape
    n_members = len(wanted)
    means = np.zeros((n_points, columns.max() + 1, n_members))
    is_tied = np.zeros((n_points, n_members), np.bool_)
    for point in range(n_points):
        ranked, away, missing = order[point], distances[point], wanted.copy()
        start, n_open = 0, n_members
        while n_open:
            first, stop, is_mixed = ranked[start], start + 1, False
            while stop < n_rows and away[ranked[stop]] <= (1 + TIE) * away[ranked[stop - 1]]:
                row = ranked[stop]
                is_mixed |= votes[row] != votes[first] or columns[row] != columns[first]
                stop += 1
            if is_mixed:
                offered = np.zeros(n_members)
                for row in ranked[start:stop]:
                    for member in range(n_members):
                        offered[member] += counts[row, member]
                for member in range(n_members):
                    is_tied[point, member] |= 0 < missing[member] < offered[member]
            for row in ranked[start:stop]:
                sums, drawn, vote, n_open = means[point, columns[row]], counts[row], votes[row], 0
                for member in range(n_members):
                    taken = min(drawn[member], missing[member])
                    sums[member] += taken * vote
                    missing[member] -= taken
                    n_open += missing[member] > 0
            start = stop
        for column in range(means.shape[1]):
            for member in range(n_members):
                means[point, column, member] /= wanted[member]
    return means, is_tied
