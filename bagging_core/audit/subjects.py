"""Whether the rows under each label of a column are repeated measures of one thing.

A place or a make sways the target too, and its rows may resemble each other. But they are
different things: they come in uneven numbers, and their own features explain how they differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.audit.clustering import Clustering, outcomes, sampled, standardised
from bagging_core.audit.panels import Occasion
from bagging_core.tables.columns.column import Column

FEWEST_GROUPS, _MANY_GROUPS = 8, 18
LEAST_CORRELATION = 0.1
_JUDGED_ROWS = 4000
_SIGNIFICANCE = 1e-4
# A handful of groups is likelier a category, so more is asked of the fewest than of many: of the
# target's intraclass correlation, and of what the other columns tell about the group, in nats.
_NEEDED_CORRELATION = (0.85, 0.25)
_NEEDED_INFORMATION = (2.0, 0.6)
# What a column that never changes within a group counts for. An ordinary category has some too:
# a city's region, or a product's price.
_FIXED_NUMBER, _FIXED_LABEL = 0.4, 0.15
# Intraclass correlations: of a target that is all but fixed, and of the median feature.
_NEARLY_FIXED, _ALIKE = 0.9, 0.5
# The standard deviation of the groups' sizes, over their mean.
_UNEVEN = 0.65
_FEW_VISITS, _MOST_VISITS = 12, 20
_HOURS = 24
# R² within the groups.
_EXPLAINED = 0.15


@dataclass(frozen=True)
class Subjects:
    """The evidence that a column names subjects."""

    n_groups: int
    is_panel: bool
    target_correlation: float
    information: float = 0
    # Numbers whose order matters to the target, so that they may be measured ones.
    is_ordered: bool = False

    @property
    def strength(self) -> tuple[bool, float]:
        return self.is_panel, self.information + 3 * self.target_correlation


def target_correlation(labels: Ints, target: Floats) -> float:
    """The intraclass correlation, or 0 if it may be chance. Rows labelled -1 are passed over."""
    labels, target = labels[labels >= 0], target[labels >= 0]
    if len(labels) == 0 or not FEWEST_GROUPS <= labels.max() + 1 <= len(labels) - FEWEST_GROUPS:
        return 0
    clustering = Clustering.of(labels, target - target.mean(axis=0))
    correlation, chance = clustering.correlation(pooled=True)
    return float(correlation[0]) if chance[0] < _SIGNIFICANCE else 0


def weigh_panel(
    column: Column, labels: Ints, occasion: Occasion, target: Floats
) -> Subjects | None:
    """`labels` follow the order of the column's values."""
    rest = occasion.removed_from(target)
    if target_correlation(labels, rest) < LEAST_CORRELATION:
        return None
    sizes = np.unique(column.known, return_counts=True)[1]
    if occasion.is_counter and sizes.std() > _UNEVEN * sizes.mean():
        return None
    known = labels >= 0
    # Labels along which the target moves smoothly, such as hours, are occasions themselves.
    is_numbered = column.kind == "number" or len(sizes) == _HOURS
    if is_numbered and is_smooth_in(labels[known], rest[known]):
        return None
    return Subjects(len(sizes), True, target_correlation(labels, target))


def weigh_likeness(
    column: Column, features: Sequence[Column], y: Floats, is_regression: bool, rows: Ints
) -> Subjects | None:
    """Without occasions, it takes rows that are so alike that a model would recognise them."""
    rows = rows[~np.isnan(column.values[rows])]
    labels = pd.factorize(column.values[rows], sort=True)[0]
    sizes = np.bincount(labels)
    # As many groups of equal size would be as hard to tell apart.
    n_even = len(rows) ** 2 / (sizes @ sizes)
    if n_even < FEWEST_GROUPS - 1 or sizes[sizes > 1].sum() < 0.6 * len(rows):
        return None
    sample = _whole_groups(labels, sizes)
    rows, labels = rows[sample], pd.factorize(labels[sample], sort=True)[0]
    target = outcomes(y[rows], is_regression)
    correlation = target_correlation(labels, target)
    few_to_many = (FEWEST_GROUPS, _MANY_GROUPS)
    if correlation < np.interp(n_even, few_to_many, _NEEDED_CORRELATION):
        return None

    # Labels that were drawn by chance would differ in number by more than this.
    is_planned = sizes.std() < 0.5 * np.sqrt(sizes.mean())
    is_smooth = is_smooth_in(labels, target)
    # Perhaps only the label tells, but it fixes the outcome of a few visits each.
    is_one_outcome = (
        correlation > 0.95
        and n_even >= _MANY_GROUPS
        and sizes.mean() <= _FEW_VISITS
        and (column.kind != "number" or is_planned)
        and not is_smooth
    )
    others = [feature for feature in features if feature.name != column.name]
    if not others:
        return Subjects(len(sizes), False, correlation) if is_one_outcome else None
    data = standardised([feature.values[rows] for feature in others])
    is_number = np.array([x.kind == "number" and np.ptp(x.extremes) != 1 for x in others])
    information, likeness = _recognisability(labels, data, is_number)
    is_telling = information >= np.interp(n_even, few_to_many, _NEEDED_INFORMATION)
    is_repeated = (is_planned and sizes.mean() <= _MOST_VISITS) or (
        (likeness >= _ALIKE or sizes.std() <= _UNEVEN * sizes.mean())
        and (correlation >= _NEARLY_FIXED or _explained_within(labels, data, target) < _EXPLAINED)
    )
    if not (is_one_outcome or (is_telling and is_repeated)):
        return None
    is_ordered = is_smooth and column.kind == "number"
    return Subjects(len(sizes), False, correlation, information, is_ordered)


def _whole_groups(labels: Ints, sizes: Ints) -> Ints:
    """A sample of the rows that keeps groups whole, unless they are large."""
    kept = np.zeros(len(sizes), dtype=bool)
    kept[sampled(len(sizes), max(100, int(_JUDGED_ROWS / sizes.mean())))] = True
    sample = np.flatnonzero(kept[labels])
    return sample[sampled(len(sample), 2 * _JUDGED_ROWS)]


def _recognisability(labels: Ints, data: Floats, is_number: Bools) -> tuple[float, float]:
    """What the features tell about a row's group, in nats, were they Gaussian; and the median
    intraclass correlation of those that change within groups.
    """
    clustering = Clustering.of(labels, data)
    correlation, chance = clustering.correlation()
    is_clustered = (correlation >= LEAST_CORRELATION) & (chance < _SIGNIFICANCE)
    is_clustered &= ~_is_smooth(clustering)
    changing = (correlation * is_clustered)[clustering.within > 1e-9]
    is_fixed = is_clustered & ((correlation > 0.999) | ~is_number)
    fixed = np.where(is_number, _FIXED_NUMBER, _FIXED_LABEL * correlation)[is_fixed].sum()
    varying = np.flatnonzero(is_clustered & ~is_fixed)
    varying = varying[np.argsort(-correlation[varying])[: min(12, clustering.degrees[1] // 5)]]
    # Determinants count what correlated features have in common only once.
    data = data[:, varying]
    residuals = data - clustering.means[:, varying][labels]
    ridge = 0.01 * np.eye(len(varying))
    total = np.linalg.slogdet(data.T @ data / (len(data) - 1) + ridge)[1]
    within = np.linalg.slogdet(residuals.T @ residuals / clustering.degrees[1] + ridge)[1]
    return float(fixed + (total - within) / 2), float(np.median(changing)) if len(changing) else 0


def _explained_within(labels: Ints, data: Floats, target: Floats) -> float:
    """The adjusted R² of a line through the rows' differences from their group's mean."""
    data, target = (x - Clustering.of(labels, x).means[labels] for x in (data, target))
    weights, _, rank, _ = np.linalg.lstsq(data, target, rcond=1e-6)
    degrees = len(labels) - int(labels.max()) - 1
    left = np.square(target - data @ weights).sum() / np.square(target).sum()
    return float(1 - left * degrees / max(degrees - rank, 1))


def _is_smooth(clustering: Clustering) -> Bools:
    """Whether groups with neighbouring labels are alike, as with ages, hours or model years."""
    sizes = clustering.sizes
    weights = sizes[1:] * sizes[:-1] / (sizes[1:] + sizes[:-1])
    between_neighbours = weights @ np.diff(clustering.means, axis=0) ** 2 / len(weights)
    within = clustering.within
    return between_neighbours - within < 0.5 * (clustering.between - within)


def is_smooth_in(labels: Ints, target: Floats) -> bool:
    return bool(_is_smooth(Clustering.of(labels, target - target.mean(axis=0))).all())
