"""Each component's say, and the calibration of their sum, from out-of-bag outputs."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar, nnls

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.models.mix.components import squared_error
from bagging_core.models.mix.model import Vote, tempered

# The pull towards equal weights, and towards no calibration, in rows' worth of loss.
EVENNESS, STEADINESS = 15, 0.5
# Numbers are weighed in this many bands of at least so many rows, by a power of their precision.
BANDS, BAND_ROWS, PRECISION_POWER = 8, 20, 0.8
# A smaller say is not worth the time that it takes to predict.
LEAST_WEIGHT = 0.03
# Bounds. By time, a larger factor would only be following the last periods' drift.
POWERS, FACTORS, FACTORS_BY_TIME = (0.25, 4), (0.5, 2), (1, 1.15)


def fit_vote(
    outputs: Sequence[Floats],
    y: Array,
    is_logged: Bools,
    emphasis: Floats,
    risks: Floats | None = None,
) -> Vote:
    """From each component's outputs on the same rows. `emphasis` weighs the rows' losses.

    `risks` is for rows split by time: a further loss that components may meet together on later
    rows, as a multiple of their own.
    """
    width = outputs[0].shape[1]
    means = np.array([output.mean() for output in outputs], np.float64)
    factors = np.divide(y.mean(), means, out=np.ones(len(means)), where=is_logged & (means > 0))
    factors = factors.clip(*(FACTORS if risks is None else FACTORS_BY_TIME))
    truth = y[:, None] if width == 1 else np.eye(width)[y]
    misses = np.array([f * output - truth for f, output in zip(factors, outputs, strict=True)])
    if width == 1:
        emphasis = emphasis * _precisions(truth[:, 0], np.median(misses[:, :, 0], axis=0))
    misses *= np.sqrt(emphasis[:, None]) / (np.abs(misses).max() or 1)
    products = np.einsum("arw,brw->ab", misses, misses)
    if risks is not None:
        feared = np.sqrt(risks * np.diag(products))
        products += np.outer(feared, feared)
    weights = _least_squares(products, len(y))
    vote = Vote(weights, factors, 1.0)
    if width == 1:
        return vote
    mixed = vote.mean(enumerate(outputs))

    def loss(power: float) -> float:
        return squared_error(tempered(mixed, power), y) + STEADINESS * (power - 1) ** 2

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
