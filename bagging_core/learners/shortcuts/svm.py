"""Support vector machines. With one `gamma` for all, a row's kernel values serve every member."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, _libsvm
from sklearn.utils import check_array

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.errors import InputError
from bagging_core.jobs import chunks, run_batches
from bagging_core.learners.scikit import sees_every_feature, sets_only
from bagging_core.learners.seam import Training
from bagging_core.learners.stacked import BLOCK_CELLS, StackedMembers, hardened
from bagging_core.sampling import Bags

# On longer tables the bags hardly overlap, and many classes make very many pairs.
MAX_ROWS, MAX_CLASSES = 10_000, 10
BATCH_ROW_PAIRS = 2_000_000
# libsvm's numbers for its kinds of machine.
C_SVC, EPSILON_SVR = 0, 3


@dataclass(frozen=True)
class SvmFamily:
    template: Any

    @staticmethod
    def supports(estimator: Any, training: Training) -> bool:
        machine = _machine_in(estimator)
        kind = SVC if training.n_classes else SVR
        return (
            sets_only(machine, kind, "C", "gamma", "epsilon", "tol", "random_state")
            and (isinstance(machine.gamma, Real) or machine.gamma == "auto")
            and sees_every_feature(training.bags)
            and training.bags.n_rows <= MAX_ROWS
            and training.n_classes != 1
            and training.n_classes <= MAX_CLASSES
        )

    def fit(self, training: Training) -> "SvmMembers":
        machine, bags, n_classes = _machine_in(self.template), training.bags, training.n_classes
        machine._validate_params()
        X = check_array(training.X, input_name="X", estimator=machine, order="C", copy=True)
        gamma = 1 / bags.n_features if machine.gamma == "auto" else float(machine.gamma)
        settings = {"C": machine.C, "epsilon": machine.epsilon, "tol": machine.tol, "gamma": gamma}
        solver = _Solver(X, training.y, n_classes, bags, settings, machine is not self.template)
        # A fit takes time in proportion to about the square of the bag.
        size = min(BATCH_ROW_PAIRS // bags.size**2, bags.n_members // 8)
        batches = chunks(range(bags.n_members), size)
        solved = run_batches(solver.solve, batches, training.n_jobs, training.progress)
        duals, offsets, knows = zip(*solved, strict=True)
        return SvmMembers(
            X, gamma, sparse.vstack(duals, "csr"), np.vstack(offsets), np.vstack(knows)
        )


def _machine_in(estimator: Any) -> Any:
    """The SVM itself, if it is only wrapped to standardise its target."""
    wraps = sets_only(
        estimator, TransformedTargetRegressor, "regressor", "transformer", "check_inverse"
    )
    if wraps and sets_only(estimator.transformer, StandardScaler):
        return estimator.regressor
    return estimator


# Its place among the member's machines, its support rows, their coefficients, and its offset.
Machine = tuple[int, Array, Floats, float]


@dataclass(frozen=True, eq=False)
class _Solver:
    """Calls the private libsvm inside `SVC` and `SVR`. Their checks outlast a small fit by far."""

    X: Floats
    y: Array
    n_classes: int
    bags: Bags
    settings: dict[str, float]
    standardises: bool

    def solve(self, members: range) -> tuple[Any, Floats, Bools]:
        """The `duals`, `offsets` and `knows` of these members."""
        _libsvm.set_verbosity_wrap(0)
        n_pairs = max(1, math.comb(self.n_classes, 2))
        offsets = np.zeros((len(members), n_pairs))
        knows = np.zeros((len(members), self.n_classes), np.bool_)
        values, machines, rows = [np.empty(0)], [np.empty(0, int)], [np.empty(0, int)]
        for place, member in enumerate(members):
            drawn = self.bags.draws(member)
            if self.n_classes:
                knows[place, self.y[drawn]] = True
            parts = self._pairs(drawn) if self.n_classes else [self._regression(drawn)]
            for pair, support, coefficients, offset in parts:
                offsets[place, pair] = offset
                values.append(coefficients)
                machines.append(np.full(len(support), place * n_pairs + pair))
                rows.append(support)
        places = np.concatenate(machines), np.concatenate(rows)
        duals = sparse.csr_array((np.concatenate(values), places), (offsets.size, len(self.X)))
        return duals, offsets, knows

    def _fit(self, rows: Array, y: Array, kind: int) -> tuple[Array, Array, Floats, Floats]:
        """The support rows, how many belong to each class, their coefficients and the offsets."""
        support, _, sizes, duals, offsets, *_ = _libsvm.fit(
            self.X[rows], y.astype(np.float64), svm_type=kind, kernel="rbf", **self.settings
        )
        if not (np.isfinite(duals).all() and np.isfinite(offsets).all()):
            raise InputError("The values are too large for an SVM. Standardise them first.")
        return rows[support], sizes, duals, offsets

    def _regression(self, rows: Array) -> Machine:
        y = self.y[rows]
        mean, spread = (y.mean(), y.std() if np.ptp(y) else 1) if self.standardises else (0, 1)
        support, _, duals, offsets = self._fit(rows, (y - mean) / spread, EPSILON_SVR)
        return 0, support, spread * duals[0], mean + spread * offsets[0]

    def _pairs(self, rows: Array) -> Iterator[Machine]:
        """One machine for each pair of the bag's classes, positive where the first one wins."""
        classes = np.flatnonzero(np.bincount(self.y[rows])).tolist()
        if len(classes) == 1:
            return
        support, sizes, duals, offsets = self._fit(rows, self.y[rows], C_SVC)
        every_pair = list(combinations(range(self.n_classes), 2))
        owner = np.repeat(np.arange(len(classes)), sizes)
        own_pairs = combinations(range(len(classes)), 2)
        for (first, second), offset in zip(own_pairs, offsets, strict=True):
            involved = (owner == first) | (owner == second)
            coefficients = np.where(owner == first, duals[second - 1], duals[first])
            pair = every_pair.index((classes[first], classes[second]))
            yield pair, support[involved], coefficients[involved], offset


@dataclass(eq=False)
class SvmMembers(StackedMembers):
    X: Floats
    gamma: float
    # (Members × pairs) × rows of the table, and members × pairs.
    duals: Any
    offsets: Floats
    # Members × classes: whether the bag had the class.
    knows: Bools

    def __post_init__(self) -> None:
        self.n_members, self.n_classes = self.knows.shape
        self.block_rows = BLOCK_CELLS // max(len(self.X), 1024)
        self.block_members = BLOCK_CELLS // (self.block_rows * self.offsets.shape[1])

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        n_pairs = self.offsets.shape[1]
        duals = [self.duals[group.start * n_pairs : group.stop * n_pairs] for group in groups]
        needed = np.zeros(len(self.X), np.bool_)
        for part in duals:
            needed[part.indices] = True
        kernel = np.empty((len(self.X), len(X)))
        kernel[needed] = np.exp(-self.gamma * cdist(self.X[needed], X, "sqeuclidean"))
        for group, part in zip(groups, duals, strict=True):
            span = slice(group.start, group.stop)
            scores = (part @ kernel).reshape(len(group), n_pairs, -1)
            scores += self.offsets[span, :, None]
            yield self._elected(scores, self.knows[span, :, None]) if self.n_classes else scores

    def _elected(self, scores: Floats, knows: Bools) -> Floats:
        """1 for the class that wins most pairs, the first among equals, as in libsvm."""
        wins = np.repeat(knows.astype(np.int8), scores.shape[2], axis=2)
        for pair, (first, second) in enumerate(combinations(range(self.n_classes), 2)):
            is_held, is_first = knows[:, first] & knows[:, second], scores[:, pair] > 0
            wins[:, first] += is_held & is_first
            wins[:, second] += is_held & ~is_first
        return hardened(wins).astype(np.float64)
