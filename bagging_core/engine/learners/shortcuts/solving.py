"""Fits linear members, on many small bags at once, to the optimum of scikit-learn's objective."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.utils import check_array

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.protocol import (
    BLOCK_CELLS,
    Training,
)
from bagging_core.engine.learners.scikit import ScikitFamily, sees_every_feature, sets_only
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.engine.learners.subset import ForwardSubsetRegressor
from bagging_core.engine.sampling import Bags

# With a looser `tol`, scikit-learn's answer depends on where its solver stops, so it is asked.
CONVERGED = 1e-6
# Past these sizes, and outside these scales, its solvers are the faster or the safer ones.
MAX_WEIGHTS, MAX_BAG_CELLS = 100, 200_000
MAX_SPREAD, MIN_PENALTY = 1e3, 1e-4
MAX_STEPS, MAX_HALVINGS = 100, 40
# A member is done when Newton's method expects its loss to fall by less than this share.
SETTLED = 1e-13


@dataclass(frozen=True)
class LinearFamily:
    template: Any

    @staticmethod
    def supports(estimator: Any, training: Training) -> bool:
        if training.n_classes:
            return sets_only(estimator, LogisticRegression, "C", "tol", "max_iter", "random_state")
        return type(estimator) in (LinearRegression, Ridge, ForwardSubsetRegressor)

    def fit(self, training: Training) -> LinearMembers:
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


def solve_ridge(X: Floats, y: Floats, present: Floats, alpha: float) -> Floats:
    """For a stack of bags: members × outputs × (features + 1), with the intercepts last.

    `X` is members × rows × features. `present` is 0 on the rows that only pad a short bag.
    """
    X, centres = _centred(X, present)
    y, means = _centred(y[:, :, None], present)
    slopes = np.linalg.solve(X.mT @ X + alpha * np.eye(X.shape[2]), X.mT @ y).mT
    return np.concatenate([slopes, means - slopes @ centres.mT], axis=2)


def solve_logistic(X: Floats, y: Array, present: Floats, n_classes: int, c: float) -> Floats:
    """Newton's method on the multinomial loss. A class that a bag lacks gets a score of −∞.

    On small bags it is exact, and four times as fast as the mix's `ridge_path`. On the mix's
    hundreds of columns, that is over ten times as fast as this.
    """
    X, centres = _centred(X, present)
    X = np.concatenate([X, present[:, :, None]], axis=2).mT.copy()
    truth = (y[:, None, :] == np.arange(n_classes)[:, None]) * present[:, None, :]
    knows = truth.any(axis=2, keepdims=True)
    barred = np.where(knows, 0, -np.inf)
    # For two classes scikit-learn fits the difference of the scores, which doubles the penalty.
    penalty = np.where(knows.sum(axis=1, keepdims=True) == 2, 2 / c, 1 / c)
    penalty = penalty * (np.arange(X.shape[1]) < X.shape[1] - 1)

    def loss_at(weights: Floats) -> tuple[Floats, Floats]:
        logs = log_softmax(weights @ X + barred, axis=1)
        misfit = -(truth * np.where(knows, logs, 0)).sum(axis=(1, 2))
        return misfit + (penalty * weights**2).sum(axis=(1, 2)) / 2, np.exp(logs)

    weights = np.zeros((len(X), n_classes, X.shape[1]))
    loss, chances = loss_at(weights)
    is_moving = np.ones(len(X), np.bool_)
    for _ in range(MAX_STEPS):
        slope = (chances - truth) @ X.mT + penalty * weights
        step = np.linalg.solve(_curvature(X, chances, penalty), slope.reshape(len(X), -1, 1))
        step = step.reshape(slope.shape) * is_moving[:, None, None]
        is_moving &= (step * slope).sum(axis=(1, 2)) > SETTLED * (1 + loss)
        for _ in range(MAX_HALVINGS):
            new_loss, chances = loss_at(weights - step)
            overshoots = is_moving & (new_loss > loss)
            if not overshoots.any():
                break
            step[overshoots] /= 2
        weights, loss = weights - step, new_loss
        if not is_moving.any():
            break
    weights[:, :, -1:] += barred - weights[:, :, :-1] @ centres.mT
    return weights


def _curvature(X: Floats, chances: Floats, penalty: Floats) -> Floats:
    n_members, n_classes, n_rows = chances.shape
    size = X.shape[1]
    weighted = chances[:, :, None] * X[:, None]
    flat = weighted.reshape(n_members, -1, n_rows)
    curvature = -(flat @ flat.mT)
    for label in range(n_classes):
        own = slice(label * size, (label + 1) * size)
        curvature[:, own, own] += weighted[:, label] @ X.mT
    # Raising all classes' scores alike changes no probability. A little damping keeps the steps
    # finite along that direction, and does not move the optimum.
    diagonal = np.einsum("mii->mi", curvature)
    diagonal += np.tile(penalty[:, 0], n_classes) + 1e-10 * diagonal + 1e-10
    return curvature


def _centred(values: Floats, present: Floats) -> tuple[Floats, Floats]:
    centres = present[:, None, :] @ values / present.sum(axis=1)[:, None, None]
    return (values - centres) * present[:, :, None], centres
