"""Ridge or logistic regression under ever smaller penalties, each starting from the last.

The engine's solver fits many bags at one penalty. This one fits one bag at a dozen for the price
of one decomposition.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, softmax

from bagging_core.arrays import Array, Floats

# Each penalty is this share of the last. The first is a multiple of the largest eigenvalue.
PENALTY_STEP, FIRST_PENALTY = 1 / 4, 4.0
# About the curvature of the cross-entropy, which puts its penalties on the same scale.
CLASS_CURVATURE = 0.2
MAX_STEPS, SETTLED, MAX_CHANGE = 8, 0.01, 30
NEGLIGIBLE = 1e-7


def ridge_path(
    X: Array, y: Array, n_classes: int, validation: Array, row_weights: Floats | None = None
) -> Iterator[tuple[Floats, Array]]:
    """Without end: weights (scores × (features + 1)), and the outputs on the `validation` rows.

    On the principal axes, ridge is solved at once, and conjugate gradients are well conditioned.
    """
    counts = np.ones(len(X)) if row_weights is None else row_weights / row_weights.mean()
    counts = counts.astype(np.float32)
    centre = counts @ X / len(X)
    X = X - centre
    scaled = X if row_weights is None else X * np.sqrt(counts)[:, None]
    sizes, axes = np.linalg.eigh((scaled.T @ scaled).astype(np.float64))
    is_kept = sizes > NEGLIGIBLE * max(sizes[-1], 1)
    axes, penalty = axes[:, is_kept].astype(np.float32), FIRST_PENALTY * max(sizes[-1], 1)
    # Scores × rows, with the intercept last.
    rows, validation = (
        np.vstack([axes.T @ one.T, np.ones((1, len(one)), np.float32)])
        for one in (X, validation - centre)
    )
    sizes, is_slope = np.append(sizes[is_kept], len(X)), np.arange(len(rows)) < len(rows) - 1
    truth = (y == np.arange(n_classes)[:, None] if n_classes > 2 else y[None]).astype(np.float32)
    weights, moments = np.zeros((len(truth), len(rows))), (truth * counts) @ rows.T
    if n_classes:
        shares = (truth @ counts + 0.1) / (len(X) + 0.2)
        weights[:, -1] = np.log(shares if n_classes > 2 else shares / (1 - shares))
    while True:
        if n_classes:
            weights = _descend(
                rows, truth, counts, sizes, CLASS_CURVATURE * penalty * is_slope, weights
            )
        else:
            weights = moments / (sizes + penalty * is_slope)
        scores = weights.astype(np.float32) @ validation
        slopes = weights[:, :-1] @ axes.T
        own = np.column_stack([slopes, weights[:, -1] - slopes @ centre])
        yield own, (_chances(scores) if n_classes else scores).T
        penalty *= PENALTY_STEP


def _chances(scores: Array) -> Array:
    # The floor keeps float32 away from its slow, subnormal numbers.
    return (softmax(scores, axis=0) if len(scores) > 1 else expit(scores)).clip(1e-12)


def _descend(
    rows: Array, truth: Array, counts: Array, sizes: Floats, penalties: Array, weights: Floats
) -> Floats:
    """Preconditioned conjugate gradients, with Newton's step along each direction."""
    scores = weights.astype(np.float32) @ rows
    direction, last_slope, last_size = 0 * weights, 0 * weights, np.inf
    for _ in range(MAX_STEPS):
        chances = _chances(scores)
        curvatures = counts * chances * (1 - chances)
        slope = (counts * (chances - truth)) @ rows.T + penalties * weights
        scaled = slope / (sizes * (curvatures.mean(axis=1, keepdims=True) + 1e-4) + penalties)
        if (size := (slope * scaled).sum()) < SETTLED:
            break
        direction = max(0, (scaled * (slope - last_slope)).sum() / last_size) * direction - scaled
        change = direction.astype(np.float32) @ rows
        weighted = chances * change
        curvature = ((weighted * change).sum(axis=0) - weighted.sum(axis=0) ** 2) @ counts
        step = -(slope * direction).sum() / (
            abs(curvature) + (penalties * direction**2).sum() + 1e-9
        )
        step = min(step, MAX_CHANGE / (np.abs(change).max() + 1e-9))
        weights, scores = weights + step * direction, scores + np.float32(step) * change
        last_slope, last_size = slope, size
    return weights
