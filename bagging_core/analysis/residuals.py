"""Errors in the target's units, and prediction intervals calibrated on them."""

import math
from dataclasses import dataclass

import numpy as np

from bagging_core.analysis.validation import Validation
from bagging_core.arrays import Floats, Ints
from bagging_core.evaluation.folds import units

LEVEL = 0.9
# Errors often grow with the prediction. Each band of predictions with enough cases gets its own
# width.
CASES_PER_BAND, MAX_BANDS = 150, 8
# With this many targets and none below zero, an interval stops at zero.
MIN_ROWS_FOR_FLOOR = 50


@dataclass(frozen=True, eq=False)
class Widths:
    # The predictions at which one band ends, and each band's half-width.
    edges: Floats
    halves: Floats

    def at(self, predicted: Floats) -> Floats:
        return self.halves[np.searchsorted(self.edges, predicted)]


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of the held-out predictions of a number."""

    actual: Floats
    predicted: Floats
    widths: Widths
    floor: float
    # The share of rows inside intervals that were calibrated on other folds; NaN with one fold.
    coverage: float

    @property
    def misses(self) -> Floats:
        return np.abs(self.actual - self.predicted)

    def interval(self, predicted: Floats) -> tuple[Floats, Floats]:
        halves = self.widths.at(predicted)
        low = np.maximum(predicted - halves, np.minimum(self.floor, predicted))
        return low, predicted + halves


def held_out_residuals(validation: Validation) -> Residuals:
    data, held = validation.data, validation.held_out
    actual, predicted = data.y[held.rows], held.outputs[:, 0]
    misses = np.abs(actual - predicted)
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
    floor = 0.0 if data.n_rows >= MIN_ROWS_FOR_FLOOR and data.y.min() >= 0 else -np.inf
    coverage = float(np.concatenate(covered).mean()) if covered else np.nan
    return Residuals(actual, predicted, _calibrate(predicted, misses, cases), floor, coverage)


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
