"""Each component's weight, and the calibration of their sum, from out-of-bag outputs."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar, nnls

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.evaluation.losses import Metric, row_losses
from bagging_core.evaluation.residuals import piled_bounds
from bagging_core.models.mix.model import Vote, tempered

# The pull towards equal weights, and towards no calibration, in rows' worth of loss.
EVENNESS, STEADINESS = 15, 0.5
# Numbers are weighed in this many bands of at least so many rows, by a power of their precision.
BANDS, BAND_ROWS, PRECISION_POWER = 8, 20, 0.8
# A smaller weight is not worth the time that it takes to predict.
LEAST_WEIGHT = 0.03
# The absolute error and the log loss are minimised by so many rounds of reweighted least squares.
REWEIGHTINGS = 8
# Bounds. By time, a larger factor would only be following the last periods' drift.
POWERS, FACTORS, FACTORS_BY_TIME = (0.25, 4), (0.5, 2), (1, 1.15)


def fit_vote(
    outputs: Sequence[Floats],
    y: Array,
    is_logged: Bools,
    emphasis: Floats,
    metric: Metric,
    risks: Floats | None = None,
) -> Vote:
    """From each component's outputs on the same rows. `emphasis` weighs the rows' losses.

    `risks` is for rows split by time: a further loss that components may meet together on later
    rows, as a multiple of their own.
    """
    factors = np.ones(len(outputs))
    if metric == "rmse":
        means = np.array([emphasis @ output[:, 0] for output in outputs])
        np.divide(emphasis @ y, means, out=factors, where=is_logged & (means > 0))
        factors = factors.clip(*(FACTORS if risks is None else FACTORS_BY_TIME))
    width = outputs[0].shape[1]
    truth = y[:, None] if width == 1 else np.eye(width)[y]
    misses = np.array([f * output - truth for f, output in zip(factors, outputs, strict=True)])
    unit, precisions = np.abs(misses).max() or 1, np.ones((len(y), 1))
    misses /= unit
    if metric == "rmse":
        precisions = _precisions(y, unit * np.median(misses[:, :, 0], axis=0))[:, None]
    for _ in range(REWEIGHTINGS if metric in ("mae", "log_loss") else 1):
        scaled = misses * np.sqrt(emphasis[:, None] * precisions)
        products = np.einsum("arw,brw->ab", scaled, scaled)
        if risks is not None:
            feared = np.sqrt(risks * np.diag(products))
            products += np.outer(feared, feared)
        weights = _least_squares(products, len(y))
        blend = np.tensordot(weights, misses, 1)
        if metric == "mae":
            precisions = 1 / (np.abs(blend) + 0.02 * np.abs(blend).mean() + 1e-12)
        elif metric == "log_loss":
            precisions = 1 / (unit * blend + truth + 0.01)
    if width == 1:
        return Vote(weights, factors, 1.0, piled_bounds(y))
    mixed = Vote(weights, factors, 1.0).mean(enumerate(outputs))

    def loss(power: float) -> float:
        losses = row_losses(tempered(mixed, power), y, metric)
        return losses @ emphasis / emphasis.mean() + STEADINESS * (power - 1) ** 2

    best = minimize_scalar(loss, bounds=POWERS, options={"xatol": 0.01})
    return Vote(weights, factors, float(best.x))


def _precisions(y: Floats, misses: Floats) -> Floats:
    """Less weight for the bands of predictions that miss widely, so a few rows do not decide."""
    band = np.argsort(np.argsort(y + misses)) * min(BANDS, 1 + len(y) // BAND_ROWS) // len(y)
    squares = (misses / (np.abs(misses).max() or 1)) ** 2
    variances = np.bincount(band, squares) / np.bincount(band)
    return (variances + 0.02 * squares.mean() + 1e-12)[band] ** -PRECISION_POWER


def _least_squares(products: Floats, n_rows: int) -> Floats:
    """The weights, none negative and summing to 1, whose blend of the misses is least."""
    sizes = np.diag(products)
    products = products + np.diag(EVENNESS / n_rows * sizes.min() + 1e-9 * sizes + 1e-100)
    root = np.linalg.cholesky(products / np.diag(products).min())
    weights = nnls(root.T, solve_triangular(root, np.ones(len(root)), lower=True))[0]
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
