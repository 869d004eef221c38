"""Finding a column that names subjects, each with several rows.

An ordinary category may sway the target too. What marks a subject is that there are many, that
their labels are arbitrary, and that the other columns give away which one a row belongs to. A
model then scores by recognising the subject, which is of no use on a new one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.tables.columns.column import Column
from bagging_core.tables.structure.clustering import Clustering, outcomes, sampled, standardised

_FEWEST_GROUPS, _MANY_GROUPS = 8, 18
_JUDGED_ROWS = 4000
# Of a wider table, only this many columns at each end are tried.
_EDGE = 30
_MOST_FEATURES = 40
_SIGNIFICANCE = 1e-4
_LEAST_CORRELATION = 0.1
# A handful of groups is likelier a category, so more is asked of the fewest than of many: of the
# target's intraclass correlation, and of what the other columns tell about the group, in nats.
_NEEDED_CORRELATION = (0.85, _LEAST_CORRELATION)
_NEEDED_INFORMATION = (2.0, 0.6)
# What a column that never changes within a group counts for. An ordinary category has some too:
# a city's region, or a product's price.
_FIXED_NUMBER, _FIXED_LABEL = 0.4, 0.15
_FEW_VISITS = 12


@dataclass(frozen=True)
class _Candidate:
    column: Column
    n_groups: int
    target_correlation: float
    information: float


def find_group(
    columns: Sequence[Column],
    features: Sequence[Column],
    y: Floats,
    is_regression: bool,
    rows: Ints,
) -> Column | None:
    """The one of `columns` that names subjects, judged on `rows`."""
    candidates = list(filter(_could_name_subjects, columns))
    if not candidates:
        return None
    # Enough for some hundred pairs of rows of one subject, even if each has only two.
    screened = rows[sampled(len(rows), max(3000, 20 * isqrt(len(rows))))]
    target = outcomes(y[screened], is_regression)
    features = [feature for feature in features if feature.kind in ("number", "category")]
    features = [features[index] for index in sampled(len(features), _MOST_FEATURES)]
    found = [
        candidate
        for column in candidates[:_EDGE] + candidates[_EDGE:][-_EDGE:]
        if _target_correlation(column.values[screened], target) >= _LEAST_CORRELATION
        and (candidate := _weigh(column, features, y, is_regression, rows))
    ]
    if not found:
        return None
    best = max(
        found, key=lambda candidate: candidate.information + 3 * candidate.target_correlation
    )
    # Visits lie within patients: the wider unit is the one to hold out, if it explains as much.
    wider = [
        candidate
        for candidate in found
        if candidate.n_groups <= best.n_groups / 2
        and candidate.target_correlation >= 0.85 * best.target_correlation
    ]
    return min(wider, key=lambda candidate: candidate.n_groups, default=best).column


def group_labels(column: Column) -> Ints:
    """A label from 0 for each row. A row without a subject is a group of its own."""
    labels = pd.factorize(column.values)[0]
    is_missing = labels < 0
    labels[is_missing] = labels.max() + 1 + np.arange(is_missing.sum())
    return labels


def _could_name_subjects(column: Column) -> bool:
    low, high = column.extremes
    is_label = column.kind in ("category", "text") or (column.kind == "number" and column.is_whole)
    return (
        is_label and high - low >= _FEWEST_GROUPS - 1 and column.n_missing <= len(column.known) / 4
    )


def _target_correlation(values: Floats, target: Floats) -> float:
    """0 unless it is beyond chance."""
    labels = pd.factorize(values)[0]
    if labels.min() < 0:
        labels, target = labels[labels >= 0], target[labels >= 0]
    if len(labels) == 0 or not _FEWEST_GROUPS <= labels.max() + 1 <= len(labels) - _FEWEST_GROUPS:
        return 0
    correlation, chance = Clustering.of(labels, target - target.mean(axis=0)).correlation(
        pooled=True
    )
    return float(correlation[0]) if chance[0] < _SIGNIFICANCE else 0


def _weigh(
    column: Column, features: Sequence[Column], y: Floats, is_regression: bool, rows: Ints
) -> _Candidate | None:
    rows = rows[~np.isnan(column.values[rows])]
    labels = pd.factorize(column.values[rows], sort=True)[0]
    sizes = np.bincount(labels)
    # As many groups of equal size would be as hard to tell apart.
    n_even = len(rows) ** 2 / (sizes @ sizes)
    if n_even < _FEWEST_GROUPS - 1 or sizes[sizes > 1].sum() < 0.6 * len(rows):
        return None

    # A sample that keeps groups whole, unless they are large.
    kept = np.zeros(len(sizes), dtype=bool)
    kept[sampled(len(sizes), max(100, int(_JUDGED_ROWS / sizes.mean())))] = True
    sample = np.flatnonzero(kept[labels])
    sample = sample[sampled(len(sample), 2 * _JUDGED_ROWS)]
    rows, labels = rows[sample], pd.factorize(labels[sample], sort=True)[0]
    target = outcomes(y[rows], is_regression)
    target_correlation = _target_correlation(labels.astype(float), target)
    few_to_many = (_FEWEST_GROUPS, _MANY_GROUPS)
    if target_correlation < np.interp(n_even, few_to_many, _NEEDED_CORRELATION):
        return None

    others = [feature for feature in features if feature is not column]
    information = _information(labels, others, rows) if others else 0
    is_telling = information >= np.interp(n_even, few_to_many, _NEEDED_INFORMATION)
    # Or only the label tells, but it fixes the outcome of a few visits each.
    is_one_outcome = (
        target_correlation > 0.95 and n_even >= _MANY_GROUPS and sizes.mean() <= _FEW_VISITS
    )
    is_arbitrary = column.kind != "number" or sizes.std() < 0.5 * np.sqrt(sizes.mean())
    if not is_telling and not (
        is_one_outcome and is_arbitrary and not _is_smooth_in(labels, target)
    ):
        return None
    return _Candidate(column, len(sizes), target_correlation, information)


def _information(labels: Ints, features: Sequence[Column], rows: Ints) -> float:
    """How much the features tell about a row's group, in nats, were they Gaussian."""
    data = standardised([feature.values[rows] for feature in features])
    clustering = Clustering.of(labels, data)
    correlation, chance = clustering.correlation()
    is_clustered = (correlation >= _LEAST_CORRELATION) & (chance < _SIGNIFICANCE)
    is_clustered &= ~_is_smooth(clustering)
    is_number = np.array([x.kind == "number" and np.ptp(x.extremes) != 1 for x in features])
    is_fixed = is_clustered & ((correlation > 0.999) | ~is_number)
    information = float(
        np.where(is_number, _FIXED_NUMBER, _FIXED_LABEL * correlation)[is_fixed].sum()
    )
    varying = np.flatnonzero(is_clustered & ~is_fixed)
    varying = varying[np.argsort(-correlation[varying])[: min(12, clustering.degrees[1] // 5)]]
    # Determinants count what correlated features have in common only once.
    data = data[:, varying]
    residuals = data - clustering.means[:, varying][labels]
    ridge = 0.01 * np.eye(len(varying))
    total = np.linalg.slogdet(data.T @ data / (len(data) - 1) + ridge)[1]
    within = np.linalg.slogdet(residuals.T @ residuals / clustering.degrees[1] + ridge)[1]
    return information + float(total - within) / 2


def _is_smooth(clustering: Clustering) -> np.ndarray:
    """Whether groups with neighbouring labels are alike, as with ages, hours or model years."""
    sizes = clustering.sizes
    weights = sizes[1:] * sizes[:-1] / (sizes[1:] + sizes[:-1])
    between_neighbours = weights @ np.diff(clustering.means, axis=0) ** 2 / len(weights)
    within = clustering.within
    return between_neighbours - within < 0.5 * (clustering.between - within)


def _is_smooth_in(labels: Ints, target: Floats) -> bool:
    return bool(_is_smooth(Clustering.of(labels, target)).all())
