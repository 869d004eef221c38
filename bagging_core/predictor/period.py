"""The dates that a table covered, and how much wider an interval gets beyond them."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.tables.schema import Schema
from bagging_core.wording import counted

# A test of a few periods cannot rule out a slow drift, nor tell how long a quick one lasts.
_GROWTHS = (0.05, 3.0)


@dataclass(frozen=True)
class Period:
    # The column whose first feature is the time, and its least and greatest value.
    column: str
    first: float
    last: float
    # How far ahead the test on later rows looked.
    reach: float
    # What each such distance adds to an interval's squared width, as a share of it.
    growth: float

    def moments(self, schema: Schema, X: Floats) -> Floats:
        return X[:, schema.places[self.column][1]]

    def beyond(self, moments: Floats) -> Floats:
        """How far each lies outside the period; NaN where it is blank."""
        return np.maximum(np.maximum(moments - self.last, self.first - moments), 0)

    def stretch(self, moments: Floats) -> Floats:
        """The factor for each row's interval."""
        return np.sqrt(1 + self.growth * np.nan_to_num(self.beyond(moments)) / self.reach)

    def notes(self, moments: Floats, has_intervals: bool) -> list[str]:
        beyond = np.nan_to_num(self.beyond(moments))
        if not (count := int(np.count_nonzero(beyond))):
            return []
        where = "outside the table's dates" if (moments < self.first).any() else "after the table"
        note = f"{counted(count, 'row')} {'lies' if count == 1 else 'lie'} {where}"
        if has_intervals:
            most = float(self.stretch(moments).max() - 1)
            note += ", where intervals widen with the distance"
            note += f", here by up to {most:.0%}" * (most >= 0.005)
        if (times := beyond.max() / self.reach) >= 1.5:
            return [f"{note}. The farthest is {times:,.1f} times as far out as any test looked."]
        return [f"{note}."]


def period_of(later: CrossValidation) -> Period | None:
    """None unless the test went by time, and the time is among the features."""
    data, held = later.data, later.held_out
    if data.time is None or data.split != "time" or data.time_column is None:
        return None
    ends = np.array([data.time[train].max() for train, _ in later.folds])
    ahead = data.time[held.rows] - ends[held.fold]
    reach, growth = 2 * float(np.median(ahead)), _GROWTHS[0]
    if data.classes is None:
        misses = np.abs(data.y[held.rows] - held.outputs[:, 0])
        growth = _growth(misses, ahead, held.fold)
    moments = data.X[:, data.positions[data.time_column][0]]
    first, last = float(np.nanmin(moments)), float(np.nanmax(moments))
    return Period(data.time_column, first, last, reach, growth)


def _growth(misses: Floats, ahead: Floats, fold: Ints) -> float:
    """From the misses in the far half of each tested period, against those in its near half."""
    ratios = []
    for own in (fold == index for index in np.unique(fold)):
        is_far = ahead[own] > np.median(ahead[own])
        if is_far.any() and misses[own][~is_far].any():
            ratios.append(misses[own][is_far].mean() / misses[own][~is_far].mean())
    return float(np.clip(np.median(ratios or [1]) ** 2 - 1, *_GROWTHS))
