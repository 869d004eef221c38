"""Dated rows on a grid of series × equal steps, in which a gap is an empty cell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset

YEAR = 365.2425
# In days.
STEPS = {
    "second": 1 / 86_400,
    "minute": 1 / 1_440,
    "hour": 1 / 24,
    "day": 1.0,
    "week": 7.0,
    "month": YEAR / 12,
    "quarter": YEAR / 4,
    "year": YEAR,
}
SEASONS = ("day", "week", "year")
# Months and quarters differ in length by less than this share.
UNEVENNESS = 0.1
# Of a larger grid, only the latest steps are kept.
MAX_CELLS, MAX_STEPS, LEAST_STEPS = 1_000_000, 100_000, 30
FARTHEST_DAY = 4e6
NO_KEY = float(np.finfo(float).min)


@dataclass(frozen=True, eq=False)
class Grid:
    # The feature that is a row's time in days, and those that tell the series apart.
    time: int
    key_features: Ints
    # Series × key features.
    keys: Floats
    # In days: the latest time, and the length of a step.
    end: float
    step: float
    n_steps: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        time, key_features = series_features(data)
        keys, series = np.unique(_keys(data.X, key_features), axis=0, return_inverse=True)
        days = data.X[:, time]
        days = np.nan_to_num(days, nan=np.nan_to_num(np.fmin.reduce(days)))
        step, end = usual_step(days, series), float(days.max())
        most = np.clip(MAX_CELLS // len(keys), LEAST_STEPS, MAX_STEPS)
        n_steps = int(min(round((end - days.min()) / step) + 1, most))
        return cls(time, key_features, keys, end, step, n_steps)

    @cached_property
    def periods(self) -> list[float]:
        """The length in steps of each season that a step could show, the shortest first."""
        lengths = (round(STEPS[name] / self.step, 4) for name in SEASONS)
        return [length for length in lengths if length >= 2]

    def series(self, X: Floats) -> Ints:
        """Each row's series. One that training did not see comes after the last."""
        if not len(self.key_features):
            return np.zeros(len(X), np.intp)
        both = np.vstack([self.keys, _keys(X, self.key_features)])
        labels = np.zeros(len(both), np.intp)
        for column in both.T:
            own = np.unique(column, return_inverse=True)[1]
            labels = np.unique(labels * len(both) + own, return_inverse=True)[1]
        known = np.full(len(both), len(self.keys))
        known[labels[: len(self.keys)]] = np.arange(len(self.keys))
        return known[labels[len(self.keys) :]]

    def ahead(self, X: Floats) -> Floats:
        """Each row's whole steps after the latest time, which also stands for a missing one."""
        return np.nan_to_num(np.rint((X[:, self.time] - self.end) / self.step)).clip(-1e15, 1e15)


def series_features(data: Dataset) -> tuple[int, Ints]:
    """The positions of the time, and of the keys that the data set still has."""
    keys = [data.positions[name][0] for name in data.series_columns if name in data.positions]
    return data.positions[data.time_column or ""][0], np.array(keys, np.intp)


def _keys(X: Floats, features: Ints) -> Floats:
    return np.nan_to_num(X[:, features], nan=NO_KEY)


def usual_step(days: Floats, series: Ints) -> float:
    """The gap between a series' moments: the commonest or, if uneven, a unit of the calendar."""
    order = np.lexsort((days, series))
    gaps = np.diff(days[order])[np.diff(series[order]) == 0]
    gaps = gaps[gaps > STEPS["second"] / 2]
    if not len(gaps):
        return 1.0
    middle, units = float(np.quantile(gaps, 0.5, method="lower")), np.array(list(STEPS.values()))
    months = max(1, round(middle / STEPS["month"])) * STEPS["month"]
    is_usual = np.abs(gaps - middle) < min(0.5, 0.01 * middle)
    # Months differ in length, which four weeks do not.
    if abs(middle / months - 1) < UNEVENNESS and is_usual.mean() < 0.85:
        return months
    if is_usual.mean() >= 0.5:
        return round(middle * 86_400) / 86_400
    return float(units[np.abs(np.log(units / np.mean(gaps.clip(max=5 * middle)))).argmin()])


def season_slots(ahead: Floats, period: float, n_slots: int) -> tuple[Floats, Ints]:
    """Each step's cycle, of which the latest is -1 and ends with the grid, and its slot in that."""
    cycles, phase = np.divmod((ahead - 0.5) / period, 1)
    return cycles, np.minimum(phase * n_slots, n_slots - 1).astype(np.intp)


def calendar_parts(days: Floats) -> dict[str, Floats]:
    dates = np.floor(days.clip(-FARTHEST_DAY, FARTHEST_DAY)).astype("int64")
    months = dates.view("M8[D]").astype("M8[M]")
    year, month = np.divmod(months.view("int64") + 0.0, 12)
    day = dates - months.astype("M8[D]").view("int64") + 1.0
    return {
        "year": year + 1970,
        "month": month + 1,
        "day": day,
        # The same for one date in every year.
        "day of year": 31 * month + day,
        "weekday": (dates + 3.0) % 7,
        "hour": np.rint(days % 1 * 86_400) / 3_600,
    }
