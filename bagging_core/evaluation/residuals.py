"""Held-out misses in the target's units, and prediction intervals calibrated on them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import units
from bagging_core.evaluation.cross_validation import CrossValidation

LEVEL = 0.9
# Errors often grow with the prediction. Each band of predictions with enough cases gets its own
# width.
CASES_PER_BAND, MAX_BANDS = 150, 8
# With this many targets and none below zero, an interval stops at zero.
MIN_ROWS_FOR_FLOOR = 50


@dataclass(frozen=True, eq=False)
class Widths:
    """Prediction intervals."""

    # The predictions at which one band ends, and each band's half-width.
    edges: Floats
    halves: Floats
    stops_at_zero: bool = False
    # The share of rows inside intervals that were calibrated on other folds; None with one fold.
    coverage: float | None = None

    def at(self, predicted: Floats) -> Floats:
        return self.halves[np.searchsorted(self.edges, predicted)]

    def interval(self, predicted: Floats) -> tuple[Floats, Floats]:
        halves = self.at(predicted)
        floor = np.minimum(0, predicted) if self.stops_at_zero else -np.inf
        return np.maximum(predicted - halves, floor), predicted + halves

    @property
    def sentence(self) -> str:
        aim = f"The intervals aim to hold {LEVEL:.0%} of true values"
        if self.coverage is None:
            return f"{aim}; there are too few dates to check that."
        return f"{aim}. On held-out rows that did not set them, they held {self.coverage:.0%}."


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of the held-out predictions of a number, in every pass over the rows."""

    actual: Floats
    predicted: Floats
    widths: Widths

    @property
    def misses(self) -> Floats:
        return np.abs(self.actual - self.predicted)


def held_out_residuals(validation: CrossValidation) -> Residuals:
    data, held = validation.data, validation.held_out
    predicted = held.outputs[:, 0]
    misses = np.abs(data.y[held.rows] - predicted)
    # Rows of one group, or one date, err together: they count as one case.
    cases = units(data, data.split)[held.rows]
    covered = []
    for fold in range(validation.n_folds):
        # By time, an interval may only learn from what came before.
        known = held.fold < fold if data.split == "time" else held.fold != fold
        if known.any():
            tested = held.fold == fold
            widths = _calibrate(predicted[known], misses[known], cases[known])
            covered.append(misses[tested] <= widths.at(predicted[tested]))
    widths = replace(
        _calibrate(predicted, misses, cases),
        stops_at_zero=bool(data.n_rows >= MIN_ROWS_FOR_FLOOR and data.y.min() >= 0),
        coverage=float(np.concatenate(covered).mean()) if covered else None,
    )
    pooled = validation.pooled
    return Residuals(data.y[pooled.rows], pooled.outputs[:, 0], widths)


def _calibrate(predicted: Floats, misses: Floats, cases: Ints) -> Widths:
    n_cases = len(np.unique(cases))
    n_bands = int(np.clip(n_cases // CASES_PER_BAND, 1, MAX_BANDS))
    edges = np.unique(np.quantile(predicted, np.arange(1, n_bands) / n_bands, method="lower"))
    edges = edges[edges < predicted.max()]
    band = np.searchsorted(edges, predicted)
    halves = []
    for inside in (band == index for index in range(len(edges) + 1)):
        size = len(np.unique(cases[inside]))
        # The conformal rank: a new case is as likely to fall in any gap between the known ones.
        share = min(1.0, math.ceil(LEVEL * (size + 1)) / size)
        halves.append(np.quantile(misses[inside], share, method="inverted_cdf"))
    return Widths(edges, np.array(halves))
