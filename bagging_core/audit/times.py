"""The columns that say when each row was recorded, and those that tell series apart.

These rules only nominate columns. `questions` measures whether the time matters.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, islice

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.audit.clustering import standardised
from bagging_core.audit.copies import pair_labels
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.date_spellings import folded, month_of
from bagging_core.tables.columns.dates import SERIAL_NUMBERS, numbers_as_dates
from bagging_core.tables.columns.time_parts import TimePart, TimeUnit, join

_FEWEST_DATES = 4
# Fewer rows for each subject are a few visits, and no series.
_LONG_SERIES = 10
_MOST_CANDIDATES = 10
_SLIPS = 0.05
_JUDGED_ROWS = 20_000
# In rows: the next, and a week, a day or a year on.
_LAGS = (1, 4, 5, 7, 12, 24, 52)
# Dates scattered over longer than this, in no order, are birthdays or the like.
_LONGEST_RECORD = 20 * 365
_BIRTHDAY = re.compile(r"birth|\bborn\b|\bdob\b|geburt|naissance|nacimiento")
_DATE_NAME = re.compile(r"year|\byr\b|date|time|stamp|jahr|datum|annee|fecha")
_YEARS = (1500, 2100)
# Sorted numbers in these ranges may be spreadsheet dates, or Unix seconds or milliseconds.
_DATE_NUMBERS = (SERIAL_NUMBERS, (9.4e8, 2.1e9), (9.4e11, 2.1e12))
# For each unit: the units that it follows, its first and possible last numbers, and its names.
_UNITS: dict[TimeUnit, tuple[tuple[str, ...], int, range, str]] = {
    "month": (("year",), 1, range(12, 13), "month|mnth|mon|mo|monat|mois|mes"),
    "week": (("year",), 1, range(52, 54), "week|wk|woche|kw|semaine|semana"),
    "quarter": (("year",), 1, range(4, 5), "quarter|qtr|q|quartal|trimestre"),
    "day of year": (("year",), 1, range(365, 367), "doy|yday"),
    "day": (("month",), 1, range(28, 32), "day|dom|tag|jour|dia"),
    "hour": (("date", "day", "day of year"), 0, range(23, 25), "hour|hr|stunde|heure|hora"),
    "clock": (("date", "day", "day of year"), 0, range(43_200, 86_401), "time|zeit|heure|hora"),
    "minute": (("hour",), 0, range(30, 60), "minute|min"),
}


@dataclass(frozen=True, eq=False)
class Time:
    # It holds each row's whole moment, of which other columns may have given `parts`.
    column: Column
    parts: tuple[TimePart, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.column.name, *(part.column for part in self.parts)]))

    @property
    def moments(self) -> Floats:
        """An undated row goes with the row above it in a sorted table, and else is never tested."""
        values, is_known = self.column.values, ~np.isnan(self.column.values)
        if not is_sorted(self.column.known):
            return np.where(is_known, values, self.column.extremes[0])
        return values[is_known][np.maximum(np.cumsum(is_known) - 1, 0)]


def find_time(
    columns: Sequence[Column], features: Sequence[Column], target: Column, rows: Ints
) -> Time | None:
    """Of several, one that orders the table or the target. `rows` are one of each set of copies."""

    def fitness(time: Time) -> tuple[bool, bool, int]:
        is_followed = follow_on([target], time.moments, rows)
        return is_sorted(time.column.known), is_followed, -time.column.n_missing

    candidates = islice(filter(_could_be_time, columns), _MOST_CANDIDATES)
    found = []
    for column in candidates:
        time = time_from(column, features)
        # Numbers that differ in every row may as well be an identifier.
        is_named = column.kind == "date" or time.parts[1:] or _DATE_NAME.search(_words(column))
        is_plain = is_named or len(pd.unique(column.values[rows])) <= len(rows) / 2
        if _is_record(time, columns) and (is_plain or fitness(time)[1]):
            found.append(time)
    return max(found, key=fitness) if found[1:] else next(iter(found), None)


def time_from(column: Column, features: Sequence[Column]) -> Time:
    """As dates where it can be, and with those of `features` that hold its finer parts."""
    parts = [TimePart(column.name, "year")] if holds_years(column) and column.is_whole else []
    if holds_years(column) or _holds_date_numbers(column):
        column = replace(column, kind="date", values=numbers_as_dates(column.values))
    if column.kind != "date" or not column.is_whole:
        return Time(column)
    values, time = [column.values] * len(parts), Time(column, tuple(parts))
    for unit, (follows, *_) in _UNITS.items():
        if (parts[-1].unit if parts else "date") not in follows:
            continue
        for place, other in enumerate(features):
            if other.name in time.names or not (part := _as_part(other, unit)):
                continue
            moments = join(column.values, [*parts, part], [*values, other.values])
            if unit != "month" and len(pd.unique(moments)) <= len(pd.unique(time.column.values)):
                # Such as each day's time of sunrise.
                continue
            is_beside = any(x.name in time.names for x in features[max(place - 1, 0) : place + 2])
            if _is_plain(other, unit) or (is_beside and unit != "quarter") or is_sorted(moments):
                parts, values = [*parts, part], [*values, other.values]
                time = Time(replace(column, values=moments), tuple(parts))
                break
    return time


def find_series(moments: Floats, keys: Sequence[Column], rows: Ints) -> tuple[str, ...] | None:
    """The fewest `keys` that part the rows into long, regular series; None if none do."""
    steps, step_of = np.unique(moments[rows], return_inverse=True)
    if len(steps) < _LONG_SERIES or not _is_regular(steps):
        return None
    return _keys_of(step_of, keys, rows, _LONG_SERIES)


def follow_on(columns: Sequence[Column], moments: Floats, rows: Ints) -> bool:
    """Whether in any column the rows resemble those a step or a cycle before them."""
    rows = rows[np.argsort(moments[rows], kind="stable")[-_JUDGED_ROWS:]]
    data = standardised([column.values[rows] for column in columns[:_MOST_CANDIDATES]])
    least = min(4 / np.sqrt(len(rows)), 0.5)
    return any(((data[lag:] * data[:-lag]).sum(axis=0) > least * len(rows)).any() for lag in _LAGS)


def is_sorted(values: Floats) -> bool:
    """In either direction, and perhaps starting again for each of a few subjects."""
    before, after = values[:-1], values[1:]
    rises, falls = np.count_nonzero(after > before), np.count_nonzero(after < before)
    return bool(min(rises, falls) <= 0.1 * (rises + falls))


def holds_years(column: Column) -> bool:
    low, high = column.extremes
    return column.kind == "number" and _YEARS[0] <= low and high <= _YEARS[1]


def could_label(column: Column) -> bool:
    is_label = column.kind in ("category", "text") or (column.kind == "number" and column.is_whole)
    return is_label and column.n_missing <= len(column.known) / 4


def _holds_date_numbers(column: Column) -> bool:
    low, high = column.extremes
    is_round_start = low < 1e5 and low % 1000 <= 1
    is_within = any(start <= low < high <= stop for start, stop in _DATE_NUMBERS)
    return column.kind == "number" and is_within and not is_round_start


def _could_be_time(column: Column) -> bool:
    if column.n_missing > len(column.known) or _BIRTHDAY.search(_words(column)):
        return False
    if holds_years(column):
        return column.is_whole or _is_regular(np.unique(column.known))
    if _holds_date_numbers(column) and is_sorted(column.known):
        # Unevenly spaced numbers of five digits are likelier postcodes.
        return column.extremes[0] > SERIAL_NUMBERS[1] or _is_regular(np.unique(column.known))
    return column.kind == "date"


def _is_record(time: Time, columns: Sequence[Column]) -> bool:
    """Whether the rows were recorded at these dates, which a birthday or a model year is not."""
    steps, step_of = np.unique(time.moments, return_inverse=True)
    are_years = [part.unit for part in time.parts] == ["year"]
    if not are_years and (np.ptp(steps) <= _LONGEST_RECORD or is_sorted(time.column.known)):
        return len(steps) >= _FEWEST_DATES
    others = [column for column in columns if column.name not in time.names]
    rows = np.arange(len(step_of))
    is_regular = len(steps) >= _FEWEST_DATES and _is_regular(steps)
    return is_regular and _keys_of(step_of, others, rows, _FEWEST_DATES) is not None


def _is_regular(steps: Floats) -> bool:
    """Most gaps are the usual one, as in months or working days, or a few of the short ones."""
    if not len(gaps := np.diff(steps)):
        return False
    multiples = gaps / np.quantile(gaps, 0.2, method="lower")
    is_few = (np.abs(multiples - np.rint(multiples).clip(1, 4)) < 0.15).mean() > 0.9
    return bool(is_few or np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.15) > 0.7)


def _keys_of(
    step_of: Ints, columns: Sequence[Column], rows: Ints, length: int
) -> tuple[str, ...] | None:
    """Those under whose labels hardly any step recurs, and most have `length` steps or more."""
    if step_of.max() + 1 >= (1 - _SLIPS) * len(rows):
        return ()
    # Most choices fail on the two fullest steps, which spares a pass over all rows.
    two = np.flatnonzero(np.isin(step_of, np.argsort(np.bincount(step_of))[-2:]))

    def labels(keys: Sequence[Column], rows: Ints) -> Ints:
        return reduce(pair_labels, (pd.factorize(x.values[rows])[0] + 1 for x in keys))

    def recur(keys: Sequence[Column]) -> bool:
        return bool(1 < len(np.unique(labels(keys, rows[two]))) <= 0.85 * len(two))

    def are_apart(keys: Sequence[Column]) -> bool:
        n_distinct = pair_labels(labels(keys, rows[two]), step_of[two]).max() + 1
        # The fullest steps are those where a row was entered twice.
        return bool(n_distinct >= (1 - _SLIPS) * len(two) - 2)

    columns = [x for x in columns[:60] if could_label(x) and recur([x])]
    for size in (1, 2, 3):
        choices = combinations(columns if size == 1 else columns[:_MOST_CANDIDATES], size)
        slips = {
            tuple(x.name for x in keys): _slips(labels(keys, rows), step_of, length)
            for keys in islice(filter(recur, filter(are_apart, choices)), _MOST_CANDIDATES)
        }
        if min(slips.values(), default=1) <= _SLIPS:
            return min(slips, key=slips.__getitem__)
    return None


def _slips(series: Ints, step_of: Ints, length: int) -> float:
    """The rows that repeat a step of their series, as a share of what chance would give."""
    sizes = np.bincount(series)[series]
    by_chance = min(np.mean(sizes - 1) / (step_of.max() + 1) / 2, 1)
    if np.median(sizes) < length or by_chance < 0.1:
        return 1
    return float((1 - (pair_labels(series, step_of).max() + 1) / len(series)) / by_chance)


def _words(column: Column) -> str:
    return " ".join(re.findall("[a-z]+", folded(re.sub("(?=[A-Z][a-z])", " ", column.name))))


def _is_plain(column: Column, unit: TimeUnit) -> bool:
    """Whether its name or its cells say that it holds this unit."""
    is_named = re.search(rf"\b({_UNITS[unit][3]})\b(?! of week)", _words(column))
    return column.kind != "number" or bool(is_named)


def _as_part(column: Column, unit: TimeUnit) -> TimePart | None:
    """Numbers need the unit's name, or its whole range."""
    _, first, lasts, _ = _UNITS[unit]
    low, high = column.extremes
    if column.kind == "time of day":
        return TimePart(column.name, unit, 0) if unit == "hour" and high <= 24 else None
    if column.levels and len(column.levels) <= 12 and unit in ("month", "quarter"):
        numbers = tuple(_number_of(folded(level), unit) for level in column.levels)
        is_whole = 0 not in numbers and len(set(numbers)) == len(numbers)
        return TimePart(column.name, unit, 1, numbers) if is_whole else None
    if column.kind != "number" or not column.is_whole or not 0 <= low <= high <= lasts[-1]:
        return None
    if unit == "clock":
        is_clock = column.spelling.unit == "s" and high >= lasts[0]
        return TimePart(column.name, unit, 0) if is_clock else None
    first = 1 if (unit, high) == ("hour", 24) else first
    is_whole = low == first and int(high) in lasts and unit != "minute"
    is_within = low >= first or unit == "week"
    fits = is_whole or (is_within and _is_plain(column, unit))
    return TimePart(column.name, unit, first) if fits else None


def _number_of(label: str, unit: TimeUnit) -> int:
    if unit == "month":
        return month_of(label) or 0
    found = re.fullmatch(r"(?:q|qtr|quarter) ?([1-4])", label)
    return int(found[1]) if found else 0
