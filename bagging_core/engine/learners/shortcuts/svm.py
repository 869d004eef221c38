"""Support vector machines. With one `gamma` for all, a row's kernel values serve every member."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, _libsvm
from sklearn.utils import check_array

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.protocol import (
    BLOCK_CELLS,
    Members,
    StackedMembers,
    Training,
    hardened,
)
from bagging_core.engine.learners.scikit import ScikitMembers, sees_every_feature, sets_only
from bagging_core.engine.sampling import Bags
from bagging_core.errors import InputError

# On longer tables the bags hardly overlap, and many classes make very many pairs.
MAX_ROWS, MAX_CLASSES = 10_000, 10
BATCH_ROW_PAIRS = 2_000_000
# libsvm's numbers for its kinds of machine.
C_SVC, EPSILON_SVR = 0, 3
NOTHING = np.arange(0)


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


class Solved(NamedTuple):
    """One member, as libsvm gives it. A bag of one class has no machine."""

    classes: Ints
    support: Ints = NOTHING
    # How many support rows belong to each class.
    sizes: Ints = NOTHING
    # (Classes − 1) × support rows, or one row for a number.
    coefficients: Floats = np.zeros((0, 0))
    offsets: Floats = np.zeros(0)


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
        solved = (self._member(self.bags.draws(member)) for member in members)
        return _stacked(solved, self.n_classes, len(self.X))

    def _member(self, rows: Array) -> Solved:
        y = self.y[rows]
        if not self.n_classes:
            mean, spread = (y.mean(), y.std() if np.ptp(y) else 1) if self.standardises else (0, 1)
            support, _, duals, offsets = self._fit(rows, (y - mean) / spread, EPSILON_SVR)
            return Solved(NOTHING, support, NOTHING, spread * duals, mean + spread * offsets)
        classes = np.flatnonzero(np.bincount(y))
        return Solved(classes, *self._fit(rows, y, C_SVC)) if len(classes) > 1 else Solved(classes)

    def _fit(self, rows: Array, y: Array, kind: int) -> tuple[Array, Array, Floats, Floats]:
        """The support rows, how many belong to each class, their coefficients and the offsets."""
        support, _, sizes, duals, offsets, *_ = _libsvm.fit(
            self.X[rows], y.astype(np.float64), svm_type=kind, kernel="rbf", **self.settings
        )
        if not (np.isfinite(duals).all() and np.isfinite(offsets).all()):
            raise InputError("The values are too large for an SVM. Standardise them first.")
        return rows[support], sizes, duals, offsets


def _stacked(members: Iterable[Solved], n_classes: int, n_rows: int) -> tuple[Any, Floats, Bools]:
    """A member has a machine for each pair of classes, positive where the first one wins."""
    n_pairs, duals, offsets, knows = max(1, math.comb(n_classes, 2)), [], [], []
    pair_of = np.zeros((n_classes, n_classes), np.intp)
    pair_of[np.triu_indices(n_classes, 1)] = np.arange(math.comb(n_classes, 2))
    pair_of += pair_of.T
    for classes, support, sizes, coefficients, own_offsets in members:
        pairs, own_pairs = np.zeros(coefficients.shape, np.intp), np.arange(len(own_offsets))
        if len(classes) > 1:
            # A support row has a coefficient against each class but its own.
            owner, other = np.repeat(range(len(sizes)), sizes), np.arange(len(sizes) - 1)[:, None]
            known = pair_of[np.ix_(classes, classes)]
            pairs, own_pairs = (
                known[owner, other + (other >= owner)],
                known[np.triu_indices(len(known), 1)],
            )
        places = pairs.ravel(), np.tile(support, len(pairs))
        duals.append(sparse.csr_array((coefficients.ravel(), places), (n_pairs, n_rows)))
        offsets.append(np.bincount(own_pairs, own_offsets, n_pairs).astype(np.float64))
        knows.append(np.bincount(classes, minlength=n_classes) > 0)
    return sparse.vstack(duals, "csr"), np.array(offsets), np.array(knows)


def as_svm_members(members: Members) -> "SvmMembers | None":
    """scikit-learn's own SVMs as plain arrays, if that is what these members are."""
    if not isinstance(members, ScikitMembers):
        return None
    n_seen, vectors, solved = members.features.shape[1], dict[bytes, int](), []
    for estimator in members.estimators:
        machine = getattr(estimator, "regressor_", estimator)
        if isinstance(estimator, DummyClassifier):
            solved.append(Solved(estimator.classes_))
            continue
        if not isinstance(machine, SVC | SVR) or (machine.kernel, machine.gamma) != ("rbf", "auto"):
            return None
        rows = map(np.ndarray.tobytes, machine.support_vectors_)
        support = np.array([vectors.setdefault(row, len(vectors)) for row in rows], np.intp)
        duals, offsets = machine._dual_coef_, machine._intercept_
        if machine is not estimator:
            mean, spread = estimator.transformer_.mean_, estimator.transformer_.scale_
            duals, offsets = spread * duals, mean + spread * offsets
        classes = getattr(machine, "classes_", NOTHING)
        solved.append(Solved(classes, support, machine.n_support_, duals, offsets))
    X = np.frombuffer(b"".join(vectors)).reshape(-1, n_seen)
    is_whole = (members.features == np.arange(n_seen)).all()
    stacked = _stacked(solved, members.n_classes, len(X))
    return SvmMembers(X, 1 / n_seen, *stacked, None if is_whole else members.features)


@dataclass(eq=False)
class SvmMembers(StackedMembers):
    X: Floats
    gamma: float
    # (Members × pairs) × rows of the table, and members × pairs.
    duals: Any
    offsets: Floats
    # Members × classes: whether the bag had the class.
    knows: Bools
    # Each member's features, unless all have all. The rows of `X` then hold only a member's own.
    features: Ints | None = None

    def __post_init__(self) -> None:
        self.n_members, self.n_classes = self.knows.shape
        self.block_rows = BLOCK_CELLS // min(max(len(self.X), 1024), MAX_ROWS)
        self.block_members = BLOCK_CELLS // (self.block_rows * self.offsets.shape[1])
        if self.features is not None:
            self.block_members = 1

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        n_pairs = self.offsets.shape[1]
        duals = [self.duals[group.start * n_pairs : group.stop * n_pairs] for group in groups]
        kernel = np.empty((len(self.X), len(X)))
        if self.features is None:
            self._fill(kernel, X, duals)
        for group, part in zip(groups, duals, strict=True):
            span = slice(group.start, group.stop)
            if self.features is not None:
                self._fill(kernel, X[:, self.features[group.start]], [part])
            scores = (part @ kernel).reshape(len(group), n_pairs, -1)
            scores += self.offsets[span, :, None]
            yield (
                self._pairwise_vote(scores, self.knows[span, :, None]) if self.n_classes else scores
            )

    def _fill(self, kernel: Floats, X: Floats, duals: list[Any]) -> None:
        """Only the rows of the kernel that these machines read."""
        needed = np.zeros(len(self.X), np.bool_)
        for part in duals:
            needed[part.indices] = True
        kernel[needed] = np.exp(-self.gamma * cdist(self.X[needed], X, "sqeuclidean"))

    def _pairwise_vote(self, scores: Floats, knows: Bools) -> Floats:
        """1 for the class that wins most pairs, the first among equals, as in libsvm."""
        wins, stop = np.repeat(knows.astype(np.int16), scores.shape[2], axis=2), 0
        for first in range(self.n_classes - 1):
            is_held = knows[:, first, None] & knows[:, first + 1 :]
            is_first = scores[:, stop : (stop := stop + is_held.shape[1])] > 0
            wins[:, first] += (is_held & is_first).sum(axis=1, dtype=np.int16)
            wins[:, first + 1 :] += is_held & ~is_first
        return hardened(wins).astype(np.float64)
