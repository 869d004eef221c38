"""Finding a column of dates along which the rows drift.

Where the target at one date resembles that at the next, a shuffled split lets a model look up
its neighbours in time, which it cannot do for the future.
"""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy.special import stdtr

from bagging_core.arrays import Floats, Ints
from bagging_core.audit.clustering import Clustering, outcomes, sampled, standardised
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.dates import DATE_PARTS, SERIAL_NUMBERS, numbers_as_dates

_FEWEST_MOMENTS = 8
_JUDGED_ROWS = 4000
_MOST_CANDIDATES = 10
_MOST_FEATURES = 12
_SIGNIFICANCE = 2e-4
_LEAST_CORRELATION = 0.1
# The target starts with a variance of 1. Drift in a small remainder of it counts for less.
_LEAST_VARIANCE = 0.4
_STRETCHES = 40
_CYCLES = {"hour": 1, "weekday": 7, "month": 365}
# Dates scattered over longer than this, in no order, are birthdays or the like.
_LONGEST_RECORD = 20 * 365
# Sorted numbers in these ranges may be years, spreadsheet dates, or Unix seconds or milliseconds.
_DATE_NUMBERS = ((1700, 2100), SERIAL_NUMBERS, (9.4e8, 2.1e9), (9.4e11, 2.1e12))


def find_time(
    columns: Sequence[Column],
    features: Sequence[Column],
    y: Floats,
    is_regression: bool,
    rows: Ints,
) -> Column | None:
    """The one of `columns` along which `rows` drift most, as dates."""
    candidates = [dates for column in columns if (dates := _as_record_dates(column))]
    names = {column.name for column in candidates}
    measured = [x for x in features if x.kind == "number" and x.name not in names]
    measured = [measured[index] for index in sampled(len(measured), _MOST_FEATURES)]
    drifting = []
    for column in candidates[:_MOST_CANDIDATES]:
        # By whole days first, and else by the hour.
        hourly = _with_time_of_day(column, columns)
        for moments in [column.values] if hourly is column.values else [column.values, hourly]:
            if strength := _drift(moments, measured, y, is_regression, rows):
                drifting.append(((is_sorted(column.known), strength), column))
                break
    return max(drifting, key=itemgetter(0))[1] if drifting else None


def _drift(
    moments: Floats, measured: Sequence[Column], y: Floats, is_regression: bool, rows: Ints
) -> float:
    judged = _judged_rows(moments, rows)
    moments = moments[judged]
    target = _beyond_the_calendar(outcomes(y[judged], is_regression), moments)
    signals = [target]
    if measured:
        signals += _relations(standardised([x.values[judged] for x in measured]), target)
    return persistence(moments, signals) or _snapshots(moments, target)


def _judged_rows(moments: Floats, rows: Ints) -> Ints:
    """Of a long table: rows from all times for slow drift, and one whole stretch for quick."""
    if len(rows) <= 2 * _JUDGED_ROWS:
        return rows
    scattered = rows[sampled(len(rows), _JUDGED_ROWS)]
    ordered = np.sort(moments[scattered])
    middle = int(np.count_nonzero(~np.isnan(ordered))) // 2
    start, stop = (
        ordered[middle],
        ordered[min(middle + _JUDGED_ROWS**2 // len(rows), len(ordered) - 1)],
    )
    stretch = rows[((moments > start) & (moments < stop))[rows]]
    return np.union1d(scattered, stretch[: 2 * _JUDGED_ROWS])


def persistence(moments: Floats, signals: Sequence[Floats]) -> float:
    """The highest correlation of a signal between neighbouring moments; 0 if it may be chance.

    Rows of one moment are never compared with each other, so their order cannot matter.
    """
    is_known = ~np.isnan(moments)
    labels = np.unique(moments[is_known], return_inverse=True)[1]
    n_moments = int(labels.max(initial=-1)) + 1
    if n_moments < _FEWEST_MOMENTS:
        return 0
    # A slow drift under much noise shows only between longer stretches.
    scales = [labels, labels * _STRETCHES // n_moments] if n_moments > 4 * _STRETCHES else [labels]
    best = 0.0
    for count, signal in enumerate(signals):
        significance = _SIGNIFICANCE / (len(signals) if count else 1)
        for scale in scales:
            correlation, chance = _lagged(scale, signal[is_known])
            if chance < significance and correlation >= _LEAST_CORRELATION:
                best = max(best, correlation)
    return best


def _snapshots(moments: Floats, target: Floats) -> float:
    """How alike the rows of one date are, where a few regular dates are too few to show a trend."""
    dates, labels = np.unique(moments, return_inverse=True)
    if not _FEWEST_MOMENTS <= len(dates) <= len(moments) / 5:
        return 0
    gaps = np.diff(dates[~np.isnan(dates)])
    correlation, chance = Clustering.of(labels, target).correlation(pooled=True)
    share = float(correlation[0] * min(np.square(target).sum() / len(target) / _LEAST_VARIANCE, 1))
    is_regular = gaps.max() <= 4 * gaps.min()
    return share if is_regular and share >= 2 * _LEAST_CORRELATION and chance[0] < 1e-6 else 0


def _with_time_of_day(column: Column, columns: Sequence[Column]) -> Floats:
    clocks = [other for other in columns if other.kind == "time of day"]
    has_clock = len(clocks) == 1 and clocks[0].extremes[1] <= 24
    if column.kind == "date" and column.is_whole and has_clock:
        return column.values + np.nan_to_num(clocks[0].values) / 24
    return column.values


def moments_of(column: Column, columns: Sequence[Column]) -> Floats:
    """A moment for every row, to the hour if the table has a column with the time of day."""
    moments = _with_time_of_day(column, columns)
    if not column.n_missing:
        return moments
    # An undated row goes with the row above it in a sorted table, and else is never tested on.
    is_known = ~np.isnan(moments)
    if not is_sorted(column.known):
        return np.where(is_known, moments, np.nanmin(moments))
    return moments[is_known][np.maximum(np.cumsum(is_known) - 1, 0)]


def is_sorted(values: Floats) -> bool:
    """In either direction, and perhaps starting again for each of a few subjects."""
    steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) <= 0.05 * (rises + falls))


def _as_record_dates(column: Column) -> Column | None:
    low, high = column.extremes
    if column.kind == "date" and low < high:
        if high - low <= _LONGEST_RECORD or is_sorted(column.known):
            return column
        gaps = np.diff(np.unique(column.known))
        return column if np.mean(gaps < 1.15 * gaps.min()) > 0.7 else None
    if column.kind != "number" or not any(
        start <= low < high <= stop for start, stop in _DATE_NUMBERS
    ):
        return None
    is_round_start = 2100 < low < 1e5 and low % 1000 <= 1
    if is_round_start or not is_sorted(column.known):
        return None
    # Years count with one row each. With more they are a category, such as a model year.
    if high <= 2100 and not (column.is_whole and len(np.unique(column.known)) == len(column.known)):
        return None
    return replace(column, kind="date", values=numbers_as_dates(column.values))


def _beyond_the_calendar(target: Floats, days: Floats) -> Floats:
    """Without what returns every day, week or year, which the past shows and so is no drift."""
    known = days[~np.isnan(days)]
    for part, period in _CYCLES.items():
        if len(known) >= 100 and np.ptp(known) >= 2 * period - 1:
            phases = np.nan_to_num(DATE_PARTS[part](days)).astype(np.intp)
            labels = np.unique(phases, return_inverse=True)[1]
            if 1 < labels.max() + 1 <= len(np.unique(known)) / 5:
                target = target - Clustering.of(labels, target).means[labels]
    return target


def _relations(inputs: Floats, target: Floats) -> list[Floats]:
    """What shows drift that the target's own level hides: a line's errors, and changing slopes."""
    if len(inputs) < 10 * inputs.shape[1]:
        return []
    gram = np.einsum("ij,ik->jk", inputs, inputs) + np.eye(inputs.shape[1])
    errors = target - inputs @ np.linalg.solve(gram, inputs.T @ target)
    if (errors**2).sum() < 0.05 * len(errors):
        return []
    return [errors, *(errors * values[:, None] for values in inputs.T)]


def _lagged(labels: Ints, signal: Floats) -> tuple[float, float]:
    """The correlation between rows of neighbouring labels, and the chance of one as high."""
    signal = signal - signal.mean(axis=0)
    sizes = np.bincount(labels)
    means = np.column_stack([np.bincount(labels, values) / sizes for values in signal.T])
    weights = np.sqrt(sizes[1:] * sizes[:-1])
    products = np.einsum("ij,ij->i", means[1:], means[:-1]) * weights
    variance = max(np.einsum("ij,ij->", signal, signal) / len(signal), _LEAST_VARIANCE)
    if not products.any():
        return 0, 1
    scaled = np.einsum("ij,ij->i", means, means) * sizes
    among_means = min(products.sum() / np.sqrt(scaled[1:].sum() * scaled[:-1].sum()), 1 - 1e-9)
    degrees = len(products) - 2
    chance = stdtr(degrees, -among_means * np.sqrt(degrees / max(1 - among_means**2, 1e-12)))
    # Two rare events side by side make a high correlation too, so it must rest on many pairs.
    if products.sum() < 2 * np.sqrt(np.square(products).sum()):
        return 0, 1
    return float(products.sum() / weights.sum() / variance), float(chance)
