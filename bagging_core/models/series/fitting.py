"""Smoothers of dated rows: alone, bagged over resampled residuals, or backfitted with boosting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.smoothing import forecast_levels
from bagging_core.evaluation.residuals import MIN_ROWS_FOR_FLOOR
from bagging_core.models.series.grid import Grid, season_slots
from bagging_core.models.series.members import PowerScale, Season, Smoothers
from bagging_core.models.series.seasons import fit_seasons, local_line

# Smoothers are tuned for horizons up to this share of the history.
HORIZON_SHARE = 1 / 8
# Before a logarithm, a series' least value is lifted to this share of its size.
LEAST_VALUE = 0.1
# A cell counts less where it lies more than so many mean misses from a line through so many steps.
OUTLYING, OUTLIER_STEPS = 2.2, 20
# The past level is kept at so many knots, in all so many cells. Each averages at least 8 steps.
PAST_KNOTS, PAST_CELLS, PAST_STEPS = 256, 50_000, 8
# Ahead, each knot is this much further than the last, up to so many lengths of the history.
KNOT_GROWTH, FARTHEST = 1.2, 2
# Residuals are from a line through so many steps, and resampled in blocks of at least so many.
RESIDUAL_STEPS, BLOCK_STEPS = 6, 8

# From the rows' residuals, and whether they are the last: trees, and their outputs on those rows.
Boost = Callable[[Floats, bool], tuple[BoostedTrees, Floats]]


class Parts(NamedTuple):
    """A grid of values, taken apart."""

    profiles: list[tuple[float, Floats]]
    # Series × steps: the seasons' sum, and the weights with less for outliers.
    seasonal: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class History:
    """Training rows, and their places on the grid."""

    grid: Grid
    series: Ints
    # Rows without a time, or from before the grid's first step, have no weight.
    steps: Ints
    y: Floats
    weights: Floats

    @classmethod
    def of(cls, data: Dataset) -> Self:
        grid = Grid.of(data)
        steps = grid.ahead(data.X).astype(np.intp) + grid.n_steps - 1
        is_placed = (steps >= 0) & ~np.isnan(data.X[:, grid.time])
        weights = data.weights_of() * (is_placed if is_placed.any() else 1)
        weights = weights / weights[weights > 0].mean()
        return cls(grid, grid.series(data.X), steps.clip(0), data.y, weights)

    @property
    def horizon(self) -> float:
        return max(2.0, HORIZON_SHARE * self.grid.n_steps)

    @cached_property
    def counts(self) -> Floats:
        return self._sums(self.weights)

    def _sums(self, values: Floats) -> Floats:
        shape = len(self.grid.keys), self.grid.n_steps
        cells = self.series * shape[1] + self.steps
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).astype(np.float64)

    def cells(self, values: Floats) -> Floats:
        """Series × steps: the mean of the rows' values."""
        return self._sums(self.weights * values) / np.maximum(self.counts, 1e-300)

    def at_rows(self, cells: Floats) -> Floats:
        return cells[self.series, self.steps]

    def scale(self, power: float) -> PowerScale:
        """Only values from zero up take a power."""
        n_rows, has_negatives = np.bincount(self.series), self.y.min() < 0
        centres = np.bincount(self.series, self.y) / n_rows * has_negatives
        sizes = np.bincount(self.series, np.abs(self.y - centres[self.series])) / n_rows
        sizes = np.where(sizes > 0, sizes, sizes.mean() / 100 or 1)
        power, least = 1.0 if has_negatives else power, np.full(len(sizes), np.inf)
        np.minimum.at(least, self.series, self.y)
        shifts = -centres / sizes + (not power) * (LEAST_VALUE - least / sizes).clip(0)
        shifts = np.append(shifts, (shifts * sizes).mean() / sizes.mean())
        stops = not has_negatives and bool(len(self.y) >= MIN_ROWS_FOR_FLOOR or power != 1)
        return PowerScale(power, np.append(sizes, sizes.mean()), shifts, stops)

    def parts(self, cells: Floats) -> Parts:
        weights, periods = self.counts / self.counts[self.counts > 0].mean(), self.grid.periods
        adjusted = cells - fit_seasons(cells, weights, periods, n_backfits=1)[1]
        misses = np.abs(adjusted - local_line(adjusted, weights, OUTLIER_STEPS)) + 1e-9
        usual = (misses * weights).sum(axis=1) / (weights.sum(axis=1) + 1e-12)
        weights = weights * np.minimum(1, OUTLYING * usual[:, None] / misses) ** 2
        return Parts(*fit_seasons(cells, weights, periods), weights)

    def smooth(self, cells: Floats, width: float, parts: Parts | None = None) -> Floats:
        """The seasons, and a line through `width` steps."""
        _, seasonal, weights = parts or self.parts(cells)
        return seasonal + local_line(cells - seasonal, weights, width)


def fit_smoothers(
    history: History,
    power: float,
    *,
    n_members: int = 1,
    seed: int = 0,
    boost: Boost | None = None,
    width: float = 1.0,
    is_for_mean: bool = True,
) -> Smoothers:
    """The first member smooths the series itself, and each other one a resampled copy.

    Around `boost`, the level is a line through `width` horizons.
    """
    scale, series, trees = history.scale(power), history.series, None
    values, explained = scale.forward(history.y, series), np.zeros(len(series))
    width *= history.horizon
    if boost:
        # A stiff level first, or it would take up what the slowly changing columns explain.
        level = local_line(history.cells(values), history.counts, 4 * history.horizon)
        for is_last in (False, False, True):
            trees, explained = boost(values - history.at_rows(level), is_last)
            if not is_last:
                level = history.smooth(history.cells(values - explained), width)
    cells = history.cells(values - explained)
    parts = history.parts(cells)
    knots = _knots(history.grid)
    found = [_levels(history, cells, parts, knots)]
    profiles = [parts.profiles]
    for copy in _resampled(history, cells, parts, n_members - 1, np.random.default_rng(seed)):
        own = history.parts(copy)
        found.append(_levels(history, copy, own, knots))
        profiles.append(own.profiles)
    seasons = tuple(
        Season(own[0][0], _with_average(np.array([profile for _, profile in own])))
        for own in zip(*profiles, strict=True)
    )
    factors = np.ones(len(scale.sizes))
    if is_for_mean and scale.power != 1:
        fitted = history.at_rows(history.smooth(cells, width, parts)) + explained
        recent = history.weights * (history.steps + 1.0) ** 2
        actual, given = (
            np.bincount(series, recent * x) for x in (history.y, scale.back(fitted, series))
        )
        np.divide(actual, given, out=factors[:-1], where=given > 0)
    levels = _with_average(np.array(found))
    columns = np.zeros(0, np.intp)
    return Smoothers(
        history.grid, scale, knots, levels, seasons, factors.clip(0.5, 3), trees, columns
    )


def _knots(grid: Grid) -> Floats:
    n_past = min(PAST_KNOTS, PAST_CELLS // len(grid.keys), grid.n_steps // PAST_STEPS)
    past = np.linspace(1 - grid.n_steps, 0, max(2, n_past))
    n_ahead = np.log(FARTHEST * grid.n_steps + 10) / np.log(KNOT_GROWTH)
    return np.unique(np.append(past, KNOT_GROWTH ** np.arange(n_ahead + 1)).round())


def _levels(history: History, cells: Floats, parts: Parts, knots: Floats) -> Floats:
    """Series × knots."""
    adjusted, n_steps = cells - parts.seasonal, cells.shape[1]
    ahead = forecast_levels(adjusted, parts.weights, history.horizon, knots[knots > 0])
    for period, profile in parts.profiles:
        cells = (
            cells
            - profile[:, season_slots(np.arange(1.0 - n_steps, 1), period, profile.shape[1])[1]]
        )
    places = knots[knots <= 0].astype(np.intp) + n_steps - 1
    past = local_line(cells, parts.weights, max(PAST_STEPS, n_steps / len(places)))[:, places]
    # No trend leads further from the past levels than they ever moved.
    low, high = past.min(axis=1, keepdims=True), past.max(axis=1, keepdims=True)
    room = FARTHEST * (high - low) + np.abs(ahead[:, :1] - past[:, -1:])
    return np.hstack([past, ahead.clip(low - room, high + room)])


def _resampled(
    history: History, cells: Floats, parts: Parts, count: int, random: np.random.Generator
) -> list[Floats]:
    """The moving block bootstrap of Bergmeir, Hyndman and Benítez."""
    if not count:
        return []
    n_steps, smooth = cells.shape[1], history.smooth(cells, RESIDUAL_STEPS, parts)
    residuals = np.where(history.counts > 0, cells - smooth, 0)
    cycles = [2 * period for period, _ in parts.profiles[:1]]
    length = max(1, int(min(n_steps / 2, max([BLOCK_STEPS, *cycles]))))
    starts = random.integers(0, n_steps - length + 1, (count, n_steps // length + 2, 1))
    places = (starts + np.arange(length)).reshape(count, -1)
    return [smooth + residuals[:, own[random.integers(length) :][:n_steps]] for own in places]


def _with_average(values: Floats) -> Floats:
    return np.concatenate([values, values.mean(axis=1, keepdims=True)], axis=1)
