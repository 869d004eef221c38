"""Members that are made of training rows in a model file: neighbours and SVMs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from bagging_core import limits
from bagging_core.arrays import Ints
from bagging_core.engine.jobs import silent
from bagging_core.engine.learners.protocol import Members, Training
from bagging_core.engine.learners.scikit import sees_every_feature
from bagging_core.engine.learners.shortcuts.neighbours import (
    NeighbourMembers,
    NeighboursFamily,
    SearchTrees,
)
from bagging_core.engine.learners.shortcuts.svm import SvmMembers
from bagging_core.engine.sampling import Bags
from bagging_core.models.preparation import FARTHEST
from bagging_core.predictor.saved.archive import Entries
from bagging_core.predictor.saved.record import SMALLEST, Record
from bagging_core.predictor.saved.weights import read_subspaces

MAX_MEMBERS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class ListedBags(Bags):
    """Bags as they were drawn, which a later sampler might not give for the same seed."""

    rows: list[Ints]
    subspaces: Ints | None

    def draws(self, member: int) -> Ints:
        return self.rows[member]

    def counts(self, members: range) -> Ints:
        return np.array([np.bincount(self.rows[k], minlength=self.n_rows) for k in members])

    def features(self, members: range) -> Ints:
        listed = self.subspaces
        return super().features(members) if listed is None else listed[members.start : members.stop]


def write_neighbours(members: NeighbourMembers | SearchTrees) -> Entries:
    bags, everyone = members.bags, range(members.n_members)
    drawn = [bags.draws(member) for member in everyone]
    draws = np.concatenate(drawn)
    is_used = np.bincount(draws, minlength=bags.n_rows) > 0
    _check_copies(len(draws), bags.subspace or bags.n_features)
    return {
        "neighbours": int(members.template.n_neighbors),
        "rows": members.X[is_used],
        "targets": members.y[is_used],
        "bag_sizes": np.array(list(map(len, drawn))),
        "draws": (is_used.cumsum() - 1)[draws],
        "inputs": None if sees_every_feature(bags) else bags.features(everyone),
    }


def read_neighbours(record: Record, n_inputs: int, n_classes: int) -> Members:
    X = record.floats("rows", (None, n_inputs), -FARTHEST, FARTHEST)
    y = (
        record.ints("targets", (len(X),), n_classes)
        if n_classes
        else record.floats("targets", (len(X),))
    )
    draws = record.ints("draws", (None,), len(X))
    sizes = record.ints("bag_sizes", (None,), len(draws) + 1, 1)
    record.require(0 < len(sizes) <= MAX_MEMBERS and sizes.sum() == len(draws), "bag_sizes")
    inputs, n_seen = read_subspaces(record, len(sizes), n_inputs)
    _check_copies(len(draws), n_seen)
    count = record.value("neighbours", int)
    record.require(0 < count < 2**31, "neighbours", "is out of range")
    rows = np.split(draws, sizes.cumsum()[:-1])
    bags = ListedBags(
        len(X), n_inputs, len(sizes), int(sizes.max()), subspace=n_seen, rows=rows, subspaces=inputs
    )
    template = (KNeighborsClassifier if n_classes else KNeighborsRegressor)(count)
    return NeighboursFamily(template).fit(Training(X, y, n_classes, bags, 1, silent))


def _check_copies(n_draws: int, n_seen: int) -> None:
    """Loaded, each member may hold a copy of its bag."""
    limits.UNPACKED_MB.check(8 * n_draws * (n_seen + 2) / 2**20, "The model")


def write_svms(members: SvmMembers) -> Entries:
    duals = members.duals.copy()
    duals.eliminate_zeros()
    used, vectors = np.unique(duals.indices, return_inverse=True)
    return {
        "gamma": members.gamma,
        "inputs": members.features,
        "rows": members.X[used],
        "knows": members.knows,
        "offsets": members.offsets,
        "support_counts": np.diff(duals.indptr).reshape(members.offsets.shape),
        "support": vectors,
        "coefficients": duals.data,
    }


def read_svms(record: Record, n_inputs: int, n_classes: int) -> SvmMembers:
    offsets = record.floats("offsets", (None, max(1, math.comb(n_classes, 2))))
    knows = record.bools("knows", (len(offsets), n_classes))
    record.require(len(knows) > 0 and (not n_classes or knows.any(axis=1)), "knows")
    inputs, n_seen = read_subspaces(record, len(offsets), n_inputs)
    X = record.floats("rows", (None, n_seen))
    support = record.ints("support", (None,), len(X))
    counts = record.ints("support_counts", offsets.shape, len(support) + 1)
    record.require(counts.sum() == len(support), "support_counts")
    coefficients, ends = record.floats("coefficients", support.shape), np.append(0, counts.cumsum())
    duals = sparse.csr_array((coefficients, support, ends), (offsets.size, len(X)))
    return SvmMembers(X, record.number("gamma", SMALLEST), duals, offsets, knows, inputs)
