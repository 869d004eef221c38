"""New dates in the first file's century and time zone, and times of day in its hours."""

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.errors import InputError
from bagging_core.tables.columns import date_columns, dates, number_columns
from bagging_core.tables.columns.cells import ColumnCells
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.matching.numbers import known_conversions
from bagging_core.tables.matching.usual import Usual
from bagging_core.wording import quoted

# A century must be nearer to the first file's dates than any other by so many years.
_LEAD_YEARS = 10


def match_dates(source: ColumnCells, first: Spelling, usual: Usual) -> Column:
    if column := date_columns.dates_from_numbers(source):
        return column
    found = date_columns.parse_dates(source, near=usual.high)
    days = _in_first_century(source, found, first, usual)
    hours = _hours_to_first_zone(source, found, first)
    # In whole microseconds, so that midnight does not become the day before.
    days = np.where(hours == 0, days, (np.rint(days * 86_400e6) + hours * 3600e6) / 86_400e6)
    column = date_columns.as_dates(source, found, days)[0]
    if hours.any():
        column.notes += (f"times are converted to the first file's {_zone(first.offsets[0])}",)
    elif bool(first.offsets) != bool(column.spelling.offsets):
        column.notes += (
            "only one of the two files has offsets, so times count as the clock shows",
        )
    return column


def match_clocks(source: ColumnCells, first: Spelling, usual: Usual) -> Column:
    """Also durations such as 2h 50m, where the first file has 2:50."""
    hours = dates.read_clocks(source.distinct.texts)
    found = number_columns.parse(source, source.distinct.texts)
    durations = found.converted(known_conversions(found, Spelling(unit="h")))
    is_duration = np.isnan(hours) & ~np.isnan(durations)
    if is_duration.any():
        # The first file's 2:50 may have been minutes and seconds.
        readings = [durations[is_duration], 60 * durations[is_duration]]
        if (best := usual.likeliest(readings)) is not None:
            hours[is_duration] = readings[best]
    return source.spread("time of day", hours)[0]


def _in_first_century(
    source: ColumnCells, found: dates.Dates, first: Spelling, usual: Usual
) -> Floats:
    """Where either file has years of two digits, each is the one nearest the first file's years."""
    is_open = (found.has_short_year | first.has_short_years) & ~np.isnan(found.days)
    if not is_open.any():
        return found.days
    low, high = dates.years_of(np.array([usual.low, usual.high]))
    years = dates.years_of(found.days)
    centuries = np.rint(((low + high) / 2 - years) / 100) + np.array([[0], [-1], [1]])
    candidates = years + 100 * centuries
    distances = np.maximum(np.maximum(low - candidates, candidates - high), 0)
    nearest, second = distances[0], distances[1:].min(axis=0)
    # A year of four digits that fits as it is needs no choice.
    is_open &= found.has_short_year | (centuries[0] != 0) & (nearest == 0)
    is_doubtful = is_open & ((second == 0) | ((nearest > 0) & (second - nearest < _LEAD_YEARS)))
    if is_doubtful.any() and not (first.has_short_years and high - low >= 100):
        raise InputError(
            f"In column {quoted(source.name)}, the century of "
            f"{quoted(source.distinct.first(is_doubtful)[0])} is open: the first file's dates run "
            f"from {low:.0f} to {high:.0f}. Write the years with four digits."
        )
    return dates.centuries_later(found.days, np.where(is_open & ~is_doubtful, centuries[0], 0))


def _hours_to_first_zone(source: ColumnCells, found: dates.Dates, first: Spelling) -> Floats:
    """Times count by the local clock, so only those that were converted to another zone move."""
    known, offsets = first.offsets, np.where(np.isnan(found.days), np.nan, found.offsets)
    is_other = ~np.isnan(offsets) & ~np.isin(offsets, known)
    hours = np.zeros(len(offsets))
    if not known:
        return hours
    if known[-1] - known[0] > 1:
        # Rows from many zones, each by its own clock. A file that is all UTC has lost them.
        is_other &= np.nanmax(np.abs(offsets), initial=0) == 0
    elif len(known) == 1:
        is_summer_time = (np.abs(offsets - known[0]) == 1) & (offsets != 0) & (known[0] != 0)
        return np.where(is_other & ~is_summer_time, known[0] - offsets, hours)
    if is_other.any():
        raise InputError(
            f"In column {quoted(source.name)}, {quoted(source.distinct.first(is_other)[0])} is in "
            f"another time zone than the first file's times, which range from {_zone(known[0])} to "
            f"{_zone(known[-1])}. Write the local time."
        )
    return hours


def _zone(offset: float) -> str:
    return f"UTC{offset:+g}" if offset else "UTC"
