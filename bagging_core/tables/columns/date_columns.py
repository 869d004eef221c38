"""A column's cells as dates or times of day."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns import compounds, dates
from bagging_core.tables.columns.cells import ColumnCells
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.columns.date_spellings import is_clock_like, is_date_like
from bagging_core.tables.columns.distinct import matches
from bagging_core.tables.columns.number_columns import plain_column, written_column
from bagging_core.tables.options import Ambiguity
from bagging_core.wording import quoted


def dates_if_shown(source: ColumnCells) -> Column | None:
    """Also times of day, and durations that are written like them."""
    for is_like, reader in (
        (is_date_like, _written_dates),
        (is_clock_like, _clocks_or_durations),
    ):
        if source.most_are(is_like):
            column, read, stray = reader(source)
            counts = source.distinct.counts
            if counts[read].sum() >= 4 * counts[stray].sum() or (column.doubt and read.any()):
                return column
    return None


def date_column(source: ColumnCells) -> Column:
    """Whatever the cells are."""
    return dates_from_numbers(source) or _written_dates(source)[0]


def dates_from_numbers(source: ColumnCells) -> Column | None:
    plain = plain_column(source)
    if plain is None or not len(plain.known):
        return None
    notes = (*plain.notes, "the numbers are read as dates")
    column = replace(plain, kind="date", values=dates.numbers_as_dates(plain.values), notes=notes)
    column.stray_share = 1 - len(column.known) / len(plain.known)
    return column


def dates_in(source: ColumnCells, column: Column) -> Column:
    """A number column, or its dates if the numbers are such as 20240131."""
    low, high = column.extremes
    if dates.SERIAL_NUMBERS[0] <= low < high <= dates.SERIAL_NUMBERS[1]:
        column.notes += ("the numbers may be a spreadsheet's dates; if so, make its kind date",)
    is_compact = 1900_01_01 <= low < high <= 2099_12_31 and column.is_whole
    if is_compact and not np.isnan(dates.compact_dates(column.known)).any():
        return date_column(source)
    return column


def clock_column(source: ColumnCells) -> tuple[Column, Bools, Bools]:
    return source.spread("time of day", dates.read_clocks(source.distinct.texts))


def parse_dates(source: ColumnCells, near: float | None = None) -> dates.Dates:
    """The distinct texts. `near` is a day of the first file, where these are new rows."""
    day_first = source.table.options.day_first
    chosen: dates.Order = "day first" if day_first else "month first"
    assumed = source.hint.order if day_first is None else chosen
    texts = pc.if_else(source.is_missing, None, source.distinct.texts)
    return dates.read_dates(texts, assumed, insist=day_first is not None, near=near)


def as_dates(source: ColumnCells, found: dates.Dates, days: Floats) -> tuple[Column, Bools, Bools]:
    """`days` are the `found` dates in the column's century and time zone."""
    column, read, stray = source.spread("date", days)
    offsets = tuple(np.unique(found.offsets[read & ~np.isnan(found.offsets)]).tolist())
    has_short_years = bool((found.has_short_year & read).any())
    column.spelling = Spelling(order=found.order, offsets=offsets, has_short_years=has_short_years)
    if found.doubtful:
        column.doubt = _order_doubt(source.name, found.doubtful)
    elif found.order:
        column.notes += (f"dates are read {found.order}",)
    return column, read, stray


def _clocks_or_durations(source: ColumnCells) -> tuple[Column, Bools, Bools]:
    """Beside 1:02:10, 45:30 is in minutes and seconds."""
    column, read, stray = clock_column(source)
    has_seconds = matches(source.distinct.texts, r"\d+:\d+:.*").any()
    has_durations = any(map(compounds.in_last_unit, source.distinct.first(stray)))
    if has_durations or (has_seconds and column.extremes[1] >= 25):
        return written_column(source)
    return column, read, stray


def _written_dates(source: ColumnCells) -> tuple[Column, Bools, Bools]:
    found = parse_dates(source)
    column, read, stray = as_dates(source, found, dates.in_one_century(found))
    if column.spelling.has_short_years:
        first, last = dates.years_of(np.array(column.extremes))
        span = f"{first:.0f}" if first == last else f"{first:.0f} to {last:.0f}"
        column.notes += (f"years of two digits are read as {span}",)
    if any(column.spelling.offsets):
        column.notes += ("times are those of the local clock, whatever their offset",)
    return column, read, stray


def _order_doubt(name: str, examples: tuple[str, ...]) -> Ambiguity:
    cause = (
        f"{quoted(examples[0])} has the day first but {quoted(examples[1])} the month"
        if examples[1:]
        else f"{quoted(examples[0])} may have the day or the month first, and no date shows which"
    )
    return Ambiguity(
        f"In column {quoted(name)}, {cause}. Choose the date order, or write dates as 2024-01-31.",
        "day_first",
        {"Day first (31/01/2024)": True, "Month first (01/31/2024)": False},
    )
