"""Held-out misses in the target's units, and prediction intervals calibrated on them."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import units
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import tuning_folds
from bagging_core.evaluation.intervals import evenness
from bagging_core.evaluation.losses import weighted_quantile

LEVEL = 0.9
# Widths are kept for these levels, and interpolated between them.
LEVELS = np.append(np.arange(100) / 100, [0.995, 0.999])
# Errors often grow with the prediction. Each band of predictions with enough cases gets its own
# width.
CASES_PER_BAND, MAX_BANDS = 150, 8
# With this many targets and none below zero, an interval stops at zero.
MIN_ROWS_FOR_FLOOR = 50
# A pile at an end has at least so many rows, and this many times those of the value next to it.
PILE_ROWS, PILE_RATIO = 5, 2


def check_level(level: float) -> None:
    if not (isinstance(level, Real) and 0 < level <= LEVELS[-1]):
        raise InputError(
            f"The level must be a share above 0 and up to {LEVELS[-1]}, such as 0.8, not "
            f"{level!r:.60}."
        )


def level_name(level: float) -> str:
    """In percent, as the columns of an interval are named."""
    return f"{100 * level:.10g}"


def piled_bounds(y: Floats) -> Floats | None:
    """The least and the largest value, each where the targets pile up on it, or else infinite.

    `y` is in the order of the folds: an end that the earlier half never reached is still moving.
    """
    values, counts = np.unique(y, return_counts=True)
    if len(values) <= 2:
        return None
    ends, least = values[[0, -1]], np.maximum(PILE_ROWS, PILE_RATIO * counts[[1, -2]])
    is_piled = counts[[0, -1]] >= least
    for half in np.array_split(y, 2):
        is_piled &= np.isin(ends, half)
    return np.where(is_piled, ends, [-np.inf, np.inf]) if is_piled.any() else None


@dataclass(frozen=True, eq=False)
class Widths:
    """Prediction intervals."""

    # The predictions at which one band ends, and bands × levels of half-widths.
    edges: Floats
    levels: Floats
    halves: Floats
    stops_at_zero: bool = False
    # For each level, the share of rows inside intervals that other folds set; None with one fold.
    coverages: Floats | None = None
    bounds: Floats | None = None
    # A half-width is multiplied by this power of the prediction's size plus the offset.
    offset: float = 1.0
    power: float = 0.0

    def factors(self, predicted: Floats) -> Floats:
        return (np.abs(predicted) + self.offset) ** self.power

    def at(self, predicted: Floats, level: float = LEVEL) -> Floats:
        check_level(level)
        if not self.levels[0] <= level <= self.levels[-1]:
            raise InputError(
                f"This model holds only {level_name(self.levels[0])}% intervals. For other levels, "
                "analyse its table and save the model again."
            )
        halves = np.array([np.interp(level, self.levels, band) for band in self.halves])
        return halves[np.searchsorted(self.edges, predicted)] * self.factors(predicted)

    def interval(
        self, predicted: Floats, level: float = LEVEL, added: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """`added` goes on each half-width. An interval always holds its prediction."""
        halves = self.at(predicted, level) + added
        low, high = (-np.inf, np.inf) if self.bounds is None else self.bounds
        low = max(low, 0) if self.stops_at_zero else low
        return (
            np.maximum(predicted - halves, np.minimum(low, predicted)),
            np.minimum(predicted + halves, np.maximum(high, predicted)),
        )

    def coverage(self, level: float = LEVEL) -> float | None:
        return None if self.coverages is None else np.interp(level, self.levels, self.coverages)

    def sentence(self, level: float = LEVEL) -> str:
        aim = f"The intervals aim to hold {level_name(level)}% of true values"
        if (coverage := self.coverage(level)) is None:
            return f"{aim}; there are too few dates to check that."
        return f"{aim}. On held-out rows that did not set them, they held {coverage:.0%}."


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of the held-out predictions of a number, in every pass over the rows."""

    actual: Floats
    predicted: Floats
    weights: Floats
    widths: Widths

    @property
    def misses(self) -> Floats:
        return np.abs(self.actual - self.predicted)

    @property
    def mean_miss(self) -> float:
        return float(np.average(self.misses, weights=self.weights))

    @property
    def median_miss(self) -> float:
        return float(weighted_quantile(self.misses, 0.5, self.weights))

    @property
    def root_mean_square(self) -> float:
        return float(np.sqrt(np.average(self.misses**2, weights=self.weights)))


def held_out_residuals(validation: CrossValidation) -> Residuals:
    data, held = validation.data, validation.held_out
    predicted, weights = held.outputs[:, 0], data.weights_of(held.rows)
    misses = np.abs(data.y[held.rows] - predicted)
    # Rows of one group, or one date, err together: they count as one case.
    cases = units(data, data.split)[held.rows]
    inside, n_checked = np.zeros(len(LEVELS)), 0.0
    is_by_time = data.split == "time"
    # The latest periods are most like the next.
    counts = weights * (held.fold + 1) if is_by_time else weights

    def calibrate(rows: Bools | slice) -> Widths:
        return _calibrate(predicted[rows], misses[rows], cases[rows], counts[rows], is_by_time)

    for fold, others in enumerate(tuning_folds(validation.folds, data.split)[: validation.n_folds]):
        if others:
            known, tested = np.isin(held.fold, others), held.fold == fold
            widths = calibrate(known)
            band = np.searchsorted(widths.edges, predicted)
            for place, halves in enumerate(widths.halves):
                own = tested & (band == place)
                least_level = np.searchsorted(halves, misses[own])
                inside += np.bincount(least_level, weights[own], len(LEVELS) + 1)[:-1].cumsum()
            n_checked += weights[tested].sum()
    widths = replace(
        calibrate(slice(None)),
        stops_at_zero=bool(data.n_rows >= MIN_ROWS_FOR_FLOOR and data.y.min() >= 0),
        coverages=(inside / n_checked).clip(0, 1) if n_checked else None,
        bounds=piled_bounds(data.y[held.rows]),
    )
    rows, outputs = validation.pooled.rows, validation.pooled.outputs
    return Residuals(data.y[rows], outputs[:, 0], data.weights_of(rows), widths)


def _calibrate(
    predicted: Floats, misses: Floats, cases: Ints, weights: Floats, is_by_time: bool
) -> Widths:
    def count(rows: Ints | slice) -> int:
        return max(1, round(np.count_nonzero(np.bincount(cases[rows])) * evenness(weights[rows])))

    # One date has rows in every band, such as those of its large and its small shops.
    n_cases = len(cases) if is_by_time else count(slice(None))
    n_bands = int(np.clip(n_cases // CASES_PER_BAND, 1, MAX_BANDS))
    edges = np.unique(np.quantile(predicted, np.arange(1, n_bands) / n_bands, method="lower"))
    edges = edges[edges < predicted.max()]
    band = np.searchsorted(edges, predicted)
    halves = []
    for rows in (np.flatnonzero(band == index) for index in range(len(edges) + 1)):
        size = count(rows)
        # The conformal rank: a new case is as likely to fall in any gap between the known ones.
        shares = (np.ceil((LEVELS * (size + 1)).round(9)) / size).clip(0, 1)
        halves.append(weighted_quantile(misses[rows], shares, weights[rows]))
    return Widths(edges, LEVELS, np.array(halves))
