"""The views of the encoded features that the learners read. Views that differ make members differ.

- encoded: as they are.
- paired: those, and the sums and differences of relevant columns, along which trees can cut.
- plain: standardised, with 0/1 flags for common levels and for missing values.
- bent: the same with long tails pulled in, and weighted by relevance.
- stepped: those, and soft steps at the quantiles of relevant columns, for sharp changes.
- dated: the features as they came, with the time and the series, and then the encoded ones.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.standard import Standard, mean_and_spread
from bagging_core.evaluation.residuals import MIN_ROWS_FOR_FLOOR

View = Literal["encoded", "paired", "plain", "bent", "stepped", "dated"]

MAX_FLAGS, MIN_FLAGGED_ROWS, MIN_FLAGGED_SHARE = 256, 5, 1 / 400
# Only columns with this many values, in a sample of rows, are paired or get steps.
MIN_VALUES, SAMPLED_ROWS = 5, 1_000
MAX_PAIRS, MAX_STEPPED = 8, 12
STEP_QUANTILES, STEP_SLOPE, STEP_HEIGHT = (0.2, 0.4, 0.6, 0.8), 2, 0.75


@dataclass(frozen=True, eq=False)
class Inputs:
    plain: Standard
    bent: Standard
    # Of each encoded column, and then of each flag.
    relevance: Floats
    # A flag's feature, and its level or NaN.
    flagged: Ints
    levels: Floats
    # 2 × pairs of encoded columns.
    pairs: Ints
    # Each step's column, and where it rises.
    stepped: Ints
    knots: Floats

    def views(self, X: Floats, encoded: Floats, names: Collection[View]) -> dict[View, Floats]:
        views: dict[View, Floats] = {"encoded": encoded}
        if "dated" in names:
            views["dated"] = np.hstack([X, encoded])
        if "paired" in names:
            views["paired"] = np.hstack([encoded, self.pair_columns(encoded)])
        cells = X.take(self.flagged, axis=1)
        flags = (cells == self.levels) | np.isnan(cells) & np.isnan(self.levels)
        if "plain" in names:
            views["plain"] = np.hstack([self.plain.apply(encoded), flags])
        if "bent" in names or "stepped" in names:
            bent = self.bent.apply(encoded)
            views["bent"] = np.hstack([bent, flags]) * self.relevance
        if "stepped" in names:
            rises = STEP_SLOPE * (bent.take(self.stepped, axis=1) - self.knots)
            steps = rises / np.sqrt(1 + rises**2) * (STEP_HEIGHT * self.relevance[self.stepped])
            views["stepped"] = np.hstack([views["bent"], steps])
        return views

    def pair_columns(self, encoded: Floats) -> Floats:
        columns, places = np.unique(self.pairs, return_inverse=True)
        bent = self.bent.apply(encoded, columns)
        first, second = (bent.take(own, axis=1) for own in places.reshape(2, -1))
        return np.hstack([first + second, first - second])


def fit_inputs(training: Dataset, encoded: Floats, sources: Ints, relevance: Floats) -> Inputs:
    """`sources` gives the feature behind each encoded column."""
    plain, bent = Standard.plain_and_asinh(encoded)
    by_feature = np.zeros(len(training.features))
    np.maximum.at(by_feature, sources, relevance)
    flagged, levels = _flags(training, np.unique(sources), by_feature)
    ordered = np.sort(bent.apply(encoded[:: 1 + len(encoded) // SAMPLED_ROWS]), axis=0)
    n_values = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    ranked = np.argsort(-relevance, kind="stable")
    best = ranked[n_values[ranked] >= MIN_VALUES][:MAX_STEPPED]
    pairs = sorted(combinations(best, 2), key=lambda pair: -relevance[pair[0]] * relevance[pair[1]])
    knots = ordered[(np.array(STEP_QUANTILES) * len(ordered)).astype(np.intp)][:, best]
    return Inputs(
        plain,
        bent,
        np.append(relevance, by_feature[flagged]),
        flagged,
        levels,
        np.array(pairs[:MAX_PAIRS], np.intp).reshape(-1, 2).T,
        np.tile(best, len(knots)),
        knots.ravel(),
    )


def _flags(training: Dataset, features: Ints, relevance: Floats) -> tuple[Ints, Floats]:
    """Where there are too many, those of common levels of relevant features."""
    least = max(MIN_FLAGGED_ROWS, MIN_FLAGGED_SHARE * training.n_rows)
    found: list[tuple[Any, ...]] = []
    for place in features:
        column = training.X[:, place]
        is_gap = np.isnan(column)
        found.append((place, np.nan, is_gap.sum()))
        if len(training.features[place].levels or ()) > 2:
            sizes = np.bincount(column[~is_gap].astype(np.intp))
            found += [(place, level, sizes[level]) for level in np.flatnonzero(sizes >= least)]
    places, levels, sizes = np.array(found).T
    places = places.astype(np.intp)
    order = np.argsort(-sizes * relevance[places] ** 4, kind="stable")
    kept = order[sizes[order] >= least][:MAX_FLAGS]
    return places[kept], levels[kept]


MIN_SKEWNESS = 1.0
# A target whose least value is below this share of its median is shifted before the logarithm.
NEAR_ZERO, SHIFT_SHARE = 0.02, 0.1
# How far past the largest target a logarithm may lead, as a factor.
HEADROOM = 2


@dataclass(frozen=True)
class TargetScale:
    # What is added before the logarithm is taken, or None for no logarithm.
    shift: float | None
    mean: float
    spread: float
    # The largest logarithm that is taken back.
    ceiling: float
    stops_at_zero: bool

    @classmethod
    def of(cls, y: Floats, shift: float | None) -> Self:
        values = y if shift is None else np.log(y + shift)
        mean, spread = map(float, mean_and_spread(values))
        stops_at_zero = bool(len(y) >= MIN_ROWS_FOR_FLOOR and y.min() >= 0)
        return cls(shift, mean, spread, float(values.max() + np.log(HEADROOM)), stops_at_zero)

    def forward(self, y: Floats) -> Floats:
        values = y if self.shift is None else np.log(y + self.shift)
        return (values - self.mean) / (self.spread or 1)

    def back(self, outputs: Floats, added: Floats | float = 0.0) -> Floats:
        values = self.mean + self.spread * outputs
        if self.shift is not None:
            values = np.exp(values.clip(max=self.ceiling)) - self.shift
        values = values + added
        return values.clip(0) if self.stops_at_zero else values


def log_shift(data: Dataset) -> float | None:
    """For a number with a long right tail and none below zero, the shift for its logarithm."""
    if data.classes is not None or data.y.min() < 0:
        return None
    if np.mean(TargetScale.of(data.y, None).forward(data.y) ** 3) < MIN_SKEWNESS:
        return None
    return 0.0 if data.y.min() > NEAR_ZERO * np.median(data.y) else SHIFT_SHARE * data.y.mean()
