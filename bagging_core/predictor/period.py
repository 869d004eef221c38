"""The dates that a table covered, and how much wider an interval gets beyond them."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.evaluation.cross_validation import CrossValidation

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

    def beyond(self, moments: Floats) -> Floats:
        """How far each lies outside the period; NaN where it is blank."""
        return np.maximum(np.maximum(moments - self.last, self.first - moments), 0)

    def stretch(self, moments: Floats) -> Floats:
        """The factor for each row's interval."""
        return np.sqrt(1 + self.growth * np.nan_to_num(self.beyond(moments)) / self.reach)


def period_of(later: CrossValidation) -> Period | None:
    """From a test by time. None if the time is not among the features."""
    data, held = later.data, later.held_out
    if data.time is None or data.time_column is None:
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


def _growth(misses: Floats, ahead: Floats, fold: Floats) -> float:
    """From the misses in the far half of each tested period, against those in its near half."""
    ratios = []
    for own in (fold == index for index in np.unique(fold)):
        is_far = ahead[own] > np.median(ahead[own])
        if is_far.any() and misses[own][~is_far].any():
            ratios.append(misses[own][is_far].mean() / misses[own][~is_far].mean())
    return float(np.clip(np.median(ratios or [1]) ** 2 - 1, *_GROWTHS))
