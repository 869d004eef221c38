"""Time that is spread over several columns, joined into moments and taken apart again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bagging_core.arrays import Array, Bools, Floats

# A clock such as 18:30:00 is read as a number of seconds.
TimeUnit = Literal[
    "year", "quarter", "month", "week", "day of year", "day", "hour", "minute", "clock"
]

_MONTHS = {"quarter": 3, "month": 1}
_MINUTES = {"day of year": 1440, "day": 1440, "hour": 60, "minute": 1, "clock": 1 / 60}
# Past this, a cell holds no part of a date.
_LARGEST = 86_400


@dataclass(frozen=True)
class TimePart:
    """A column that holds one part of each row's moment."""

    column: str
    unit: TimeUnit
    # The number of the first: hours may count from 0 or from 1.
    first: int = 1
    # For labels, such as Jan or Q1, the number of each.
    numbers: tuple[int, ...] = ()

    def is_known(self, values: Floats) -> Bools:
        return np.isin(values, range(len(self.numbers))) if self.numbers else ~np.isnan(values)

    def elapsed(self, values: Floats) -> Floats:
        """How many units lie before each row's; none where the cell is blank."""
        if self.numbers:
            codes = np.where(self.is_known(values), values, -1).astype(np.intp)
            values = np.array([*self.numbers, self.first])[codes]
        return np.where(np.abs(values) <= _LARGEST, values - self.first, 0)


def join(days: Floats, parts: Sequence[TimePart], values: Sequence[Floats]) -> Floats:
    """Days since 1970. `days` give the year, if that is the first part, or else the day."""
    start = np.floor(np.nan_to_num(days)).astype("int64").view("M8[D]")
    minutes = np.zeros(len(days))
    for part, own in zip(parts, values, strict=True):
        if part.unit not in ("hour", "minute", "clock"):
            # Without its month, a row has no date.
            minutes[~part.is_known(own)] = np.nan
        if part.unit == "year":
            start = start.astype("M8[Y]")
        elif part.unit == "week":
            # An ISO week's Thursday always lies in the week's year.
            to_thursday = -start.astype("M8[D]").view("int64") % 7
            minutes += 1440 * (to_thursday + 7 * part.elapsed(own))
        elif part.unit in _MONTHS:
            start = start.astype("M8[M]") + _MONTHS[part.unit] * part.elapsed(own).astype("int64")
        else:
            minutes += _MINUTES[part.unit] * part.elapsed(own)
    return (1440 * start.astype("M8[D]").view("int64") + minutes) / 1440 + 0 * days


def as_timestamps(days: Floats) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.rint(days * 86_400).astype("int64").view("M8[s]"))


def take_apart(days: Floats, part: TimePart) -> Array:
    """What this part's column has at each moment."""
    moments = as_timestamps(days)
    if part.unit == "clock":
        return moments.strftime("%H:%M:%S").to_numpy()
    if part.unit == "week":
        return moments.isocalendar().week.to_numpy("int64")
    numbers = getattr(moments, part.unit.replace(" ", "_")).to_numpy("int64")
    return numbers + part.first * (part.unit in ("hour", "minute"))
