"""Fitted smoothers: each series' level over time and its seasonal profiles, with no row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.protocol import Matrix, Members
from bagging_core.models.series.grid import Grid, calendar_parts, season_slots

MAX_EXPONENT = 50


class Season(NamedTuple):
    # In steps.
    period: float
    # Members × series × slots.
    profiles: Floats


@dataclass(frozen=True, eq=False)
class PowerScale:
    """Each series over its size, shifted and raised to a power. Power 0 is the logarithm."""

    power: float
    sizes: Floats
    shifts: Floats
    stops_at_zero: bool

    def forward(self, y: Floats, series: Ints) -> Floats:
        values = y / self.sizes[series] + self.shifts[series]
        return values**self.power / self.power if self.power else np.log(values)

    def back(self, values: Floats, series: Ints) -> Floats:
        if not self.power:
            values = np.exp(values.clip(max=MAX_EXPONENT))
        elif self.power != 1:
            values = (self.power * values.clip(0)) ** (1 / self.power)
        y = self.sizes[series] * (values - self.shifts[series])
        return y.clip(0) if self.stops_at_zero else y


@dataclass(eq=False)
class Smoothers(Members):
    """They read a row's features and then its encoded columns.

    After the grid's series comes an average one, which stands for any new series.
    """

    grid: Grid
    scale: PowerScale
    # Members × series × knots, which are steps from the latest time. Lines join them.
    knots: Floats
    levels: Floats
    seasons: tuple[Season, ...]
    # For each series. The mean of a power, taken back, is too low.
    factors: Floats
    # They add what these columns, the series and the calendar explain.
    trees: BoostedTrees | None
    columns: Ints

    def __post_init__(self) -> None:
        self.n_members, self.n_classes, self.row_time = len(self.levels), 0, 50

    def add(
        self,
        total: Floats,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools | None = None,
    ) -> None:
        answers = self.answers(X, members)
        total[:, 0] += weights @ (answers if mask is None else answers * mask)

    def answers(self, X: Matrix, members: range) -> Floats:
        series, ahead = self.grid.series(X), self.grid.ahead(X)
        place = np.interp(ahead, self.knots, np.arange(len(self.knots)))
        left = np.minimum(place.astype(np.intp), len(self.knots) - 2)
        own, share = slice(members.start, members.stop), place - left
        values = (1 - share) * self.levels[own, series, left]
        values += share * self.levels[own, series, left + 1]
        for period, profiles in self.seasons:
            values += profiles[own, series, season_slots(ahead, period, profiles.shape[2])[1]]
        if self.trees:
            inputs = [X.take(self.columns, axis=1), tree_inputs(self.grid, X, series)]
            values += self.trees.output(np.hstack(inputs), 0)[:, 0]
        return self.factors[series] * self.scale.back(values, series)


def tree_inputs(grid: Grid, X: Floats, series: Ints) -> Floats:
    """The series, and the parts of the calendar that the grid has seen come round again."""
    parts = calendar_parts(np.nan_to_num(X[:, grid.time], nan=grid.end))
    is_long = grid.n_steps * grid.step >= 700
    names = ("hour", "weekday", *(("month", "day", "day of year") if is_long else ()))
    return np.column_stack([series, *(parts[name] for name in names)])
