"""Ridge and logistic regression for a stack of bags, to the optimum of scikit-learn's objectives.

`X` is members × rows × features, and `present` (members × rows) is 0 on the rows that only pad a
short bag. The result is members × outputs × (features + 1), with the intercepts last.
"""

import numpy as np
from scipy.special import log_softmax

from bagging_core.arrays import Array, Floats

MAX_STEPS, MAX_HALVINGS = 100, 40
# A member is done when Newton's method expects its loss to fall by less than this share.
SETTLED = 1e-13


def solve_ridge(X: Floats, y: Floats, present: Floats, alpha: float) -> Floats:
    X, centres = _centred(X, present)
    y, means = _centred(y[:, :, None], present)
    slopes = np.linalg.solve(X.mT @ X + alpha * np.eye(X.shape[2]), X.mT @ y).mT
    return np.concatenate([slopes, means - slopes @ centres.mT], axis=2)


def solve_logistic(X: Floats, y: Array, present: Floats, n_classes: int, c: float) -> Floats:
    """Newton's method on the multinomial loss. A class that a bag lacks gets a score of −∞."""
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
