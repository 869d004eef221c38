"""Linear members as one stack of coefficients, so that they predict in one matrix product."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.utils import check_array

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.scikit import ScikitFamily, sees_every_feature, sets_only
from bagging_core.engine.learners.shortcuts.solving import solve_logistic, solve_ridge
from bagging_core.engine.learners.stacked import BLOCK_CELLS, StackedMembers, both_classes
from bagging_core.engine.learners.subset import ForwardSubsetRegressor
from bagging_core.engine.sampling import Bags

# With a looser `tol`, scikit-learn's answer depends on where its solver stops, so it is asked.
CONVERGED = 1e-6
# Past these sizes, and outside these scales, its solvers are the faster or the safer ones.
MAX_WEIGHTS, MAX_BAG_CELLS = 100, 200_000
MAX_SPREAD, MIN_PENALTY = 1e3, 1e-4


@dataclass(frozen=True)
class LinearFamily:
    template: Any

    @staticmethod
    def supports(estimator: Any, training: Training) -> bool:
        if training.n_classes:
            return sets_only(estimator, LogisticRegression, "C", "tol", "max_iter", "random_state")
        return type(estimator) in (LinearRegression, Ridge, ForwardSubsetRegressor)

    def fit(self, training: Training) -> "LinearMembers":
        bags = training.bags
        check_array(training.X, input_name="X", estimator=self.template)
        n_weights = max(1, training.n_classes) * ((bags.subspace or bags.n_features) + 1)
        if self._is_solvable(training, n_weights):
            work = partial(self._solve, training.X, training.y, training.n_classes, bags)
            groups = chunks(range(bags.n_members), BLOCK_CELLS // (bags.size * n_weights))
            weights = np.concatenate(run_batches(work, groups, training.n_jobs, training.progress))
        else:
            fitted = ScikitFamily(self.template).fit(training)
            size = fitted.features.shape[1]
            weights = np.array([_read(one, training.n_classes, size) for one in fitted.estimators])
        features = None if sees_every_feature(bags) else bags.features(range(bags.n_members))
        return LinearMembers(weights, features, training.n_classes)

    def _is_solvable(self, training: Training, n_weights: int) -> bool:
        model = self.template
        if training.n_classes:
            model._validate_params()
            penalty = 1 / model.C if model.tol <= CONVERGED else 0
        elif sets_only(model, Ridge, "alpha", "random_state") and isinstance(model.alpha, Real):
            model._validate_params()
            penalty = model.alpha
        else:
            return False
        return (
            penalty >= MIN_PENALTY
            and n_weights <= MAX_WEIGHTS
            and n_weights * training.bags.size <= MAX_BAG_CELLS
            and np.ptp(training.X, axis=0).max() <= MAX_SPREAD
        )

    def _solve(self, X: Floats, y: Array, n_classes: int, bags: Bags, members: range) -> Floats:
        drawn = [bags.draws(member) for member in members]
        lengths = np.array([len(rows) for rows in drawn])
        present = np.arange(lengths.max()) < lengths[:, None]
        rows = np.zeros(present.shape, np.intp)
        rows[present] = np.concatenate(drawn)
        seen = X[rows[:, :, None], bags.features(members)[:, None, :]]
        counted = present.astype(np.float64)
        if n_classes:
            return solve_logistic(seen, y[rows], counted, n_classes, self.template.C)
        return solve_ridge(seen, y[rows], counted, self.template.alpha)


def _read(estimator: Any, n_classes: int, n_features: int) -> Floats:
    """A fitted member's scores as outputs × (features + 1); −∞ for a class that it never saw."""
    if not n_classes:
        return np.append(estimator.coef_, estimator.intercept_)[None]
    weights = np.zeros((n_classes, n_features + 1))
    weights[:, -1] = -np.inf
    weights[estimator.classes_, -1] = 0
    if len(estimator.classes_) > 1:
        # Of two classes only the second has coefficients.
        scored = estimator.classes_[-len(estimator.coef_) :]
        weights[scored] = np.column_stack([estimator.coef_, estimator.intercept_])
    return weights


@dataclass(eq=False)
class LinearMembers(StackedMembers):
    weights: Floats
    # None where every member reads every feature.
    features: Ints | None
    n_classes: int

    def __post_init__(self) -> None:
        self.n_members, self.block_rows = len(self.weights), 1024
        per_row = self.width + (0 if self.features is None else self.features.shape[1])
        self.block_members = BLOCK_CELLS // (4 * self.block_rows * per_row)

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        for group in groups:
            weights = self.weights[group.start : group.stop]
            if self.n_classes == 2:
                weights = weights[:, 1:] - weights[:, :1]
            if self.features is None:
                slopes = weights[:, :, :-1].reshape(-1, X.shape[1])
                scores = (slopes @ X.T).reshape(len(group), -1, len(X))
            else:
                scores = weights[:, :, :-1] @ X.T[self.features[group.start : group.stop]]
            scores += weights[:, :, -1:]
            if self.n_classes == 2:
                yield both_classes(expit(scores))
            else:
                yield softmax(scores, axis=1) if self.n_classes else scores
