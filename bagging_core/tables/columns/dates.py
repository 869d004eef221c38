"""Dates as days since 1970, and times of day as hours, from their usual spellings."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns import date_spellings, units
from bagging_core.tables.columns.column import Column, ColumnCells, Order, Spelling
from bagging_core.tables.columns.date_spellings import (
    clock_fields,
    date_fields,
    is_clock_like,
    is_date_like,
)
from bagging_core.tables.columns.distinct import flags, matches
from bagging_core.tables.columns.number_columns import plain_column, written_column
from bagging_core.tables.options import Ambiguity
from bagging_core.wording import quoted

_MICROSECONDS_A_DAY = 86_400e6
SPREADSHEET_EPOCH = 25_569
# What a spreadsheet stores for the years 2000 to 2034.
SERIAL_NUMBERS = (36_527, 49_310)
_TWO_DIGIT_YEARS_END = 2050
_FEWEST_MONTHS = 3


@dataclass(frozen=True)
class Dates:
    # One for each text, by its own clock; NaN where it is no date.
    days: Floats
    # Hours ahead of UTC; NaN where the text does not say.
    offsets: Floats
    has_short_year: Bools
    # The order of dates such as 03/04/2024, if there are any.
    order: Order | None = None
    # Dates that leave this order open: one that reads both ways, or two that disagree.
    doubtful: tuple[str, ...] = ()


def read_clocks(texts: pa.StringArray) -> Floats:
    return _seconds(clock_fields(texts)) / 3600


def _read_dates(
    texts: pa.StringArray, assumed: Order | None, *, insist: bool = False, near: float | None = None
) -> Dates:
    """03/04/2024 follows the other texts, unless they show nothing or the caller insists.

    `near` is a day of the first file, if these are new rows and so are known to be dates.
    """
    with suppress(pa.ArrowInvalid):
        texts[:20].cast(pa.timestamp("us"))
        moments = texts.cast(pa.timestamp("us")).cast(pa.int64())
        days = moments.to_numpy(zero_copy_only=False) / _MICROSECONDS_A_DAY
        return Dates(days, np.full(len(days), np.nan), np.zeros(len(days), dtype=bool))

    fields = date_fields(texts)
    readings, is_open, has_short_year = _readings(fields, are_dates=near is not None)
    zone = _field(fields, "zone")
    offsets = zone + np.copysign(_field(fields, "zone_minute", 0) / 60, zone)
    offsets[np.isnan(zone) & (_sizes(fields, "utc") > 0)] = 0
    dates = partial(Dates, offsets=offsets + 0.0, has_short_year=has_short_year)
    if not is_open.any():
        return dates(readings["day first"])
    if insist and assumed:
        return dates(readings[assumed], order=assumed)

    valid = {order: is_open & ~np.isnan(days) for order, days in readings.items()}
    day_only = valid["day first"] & ~valid["month first"]
    month_only = valid["month first"] & ~valid["day first"]
    most = max(int(chosen.sum()) for chosen in valid.values())
    best = [order for order, chosen in valid.items() if chosen.sum() == most]
    if assumed in best and not (day_only.any() and month_only.any()):
        return dates(readings[assumed], order=assumed)
    # 24-01-31 reads as a day in 2031 too, but then the column is scattered over the decades.
    has_hyphens = pc.struct_field(fields, "mark")[is_open.argmax()].as_py() == "-"
    known = [near] if near is not None and has_hyphens else []
    spans = {
        order: np.ptp(np.append(readings[order][valid[order]], known)) for order in best if most
    }
    if spans and min(spans, key=spans.__getitem__) == "year first":
        return dates(readings["year first"], order="year first")

    order: Order = "month first" if month_only.sum() > day_only.sum() else "day first"
    examples = []
    if day_only.any() and month_only.any():
        examples = [day_only.argmax(), month_only.argmax()]
    elif not day_only.any() and not month_only.any():
        differs = valid[order] & (readings["day first"] != readings["month first"])
        if not differs.any():
            return dates(readings[order])
        # Nobody writes the month first with full stops.
        if pc.struct_field(fields, "mark")[differs.argmax()].as_py() != ".":
            examples = [differs.argmax()]
    doubtful = tuple(texts[index].as_py() for index in examples)
    return dates(readings[order], order=order, doubtful=doubtful)


def _readings(fields: pa.StructArray, are_dates: bool) -> tuple[dict[Order, Floats], Bools, Bools]:
    """The days under each order, the texts to which it matters, and those with a short year."""
    a, b, c = (_field(fields, name) for name in "abc")
    a_size, b_size, c_size = (_sizes(fields, name) for name in "abc")
    a_named, b_named = (matches(pc.struct_field(fields, name), r"\D+") for name in "ab")
    ends_in_year = (c_size == 2) | (c_size == 4)
    starts_with_year = (a_size == 4) & ~a_named
    year = np.where(c_size == 2, _full_year(c), c)
    # Jan 2015, Jan-15 or 15-Jan.
    month, number = np.where(a_named, a, b), np.where(a_named, b, a)
    is_month = (a_named != b_named) & (c_size == 0)
    is_short_month = is_month & (np.where(a_named, b_size, a_size) == 2)
    first = np.ones_like(a)
    plain = np.select(
        [
            is_short_month,
            starts_with_year,
            (b_size == 4) & ~b_named & (c_size == 0),
            a_named & ~b_named & ends_in_year,
            b_named & ~a_named & ends_in_year,
        ],
        [
            _days(_full_year(number), month, first),
            _days(a, b, np.where(c_size == 0, 1, c)),
            _days(b, a, first),
            _days(year, a, b),
            _days(year, b, a),
        ],
        np.nan,
    )
    is_month &= ~np.isnan(plain)
    if is_month.any() and not are_dates:
        words = pc.if_else(a_named, *(pc.struct_field(fields, x) for x in "ab")).filter(is_month)
        if not _are_months(words.unique().to_pylist(), month[is_month], number[is_month]):
            plain[is_month] = np.nan
    is_open = ends_in_year & ~starts_with_year & ~a_named & ~b_named
    ordered: dict[Order, Floats] = {
        "day first": _days(year, b, a),
        "month first": _days(year, a, b),
        "year first": np.where((a_size == 2) & (c_size == 2), _days(_full_year(a), b, c), np.nan),
    }
    # Where the first word is no weekday, the text is a code or a remark.
    microseconds = np.rint(np.nan_to_num(_seconds(fields)) * 1e6) + _field(
        fields, "weekday", 0, _zero_for_weekday
    )
    readings = {
        order: (np.where(is_open, days, plain) * _MICROSECONDS_A_DAY + microseconds)
        / _MICROSECONDS_A_DAY
        for order, days in ordered.items()
    }
    return readings, is_open, is_short_month | ((c_size == 2) & ~starts_with_year)


def _are_months(words: list[str], months: Floats, years: Floats) -> bool:
    """And not models such as "Pro 13", or the days of a year that goes unnamed."""
    are_days = years.min() == 1 and 28 <= years.max() <= 31 and len(set(years)) > len(set(months))
    is_english = all(map(date_spellings.is_english_month, words))
    return not are_days and (is_english or len(set(months)) >= _FEWEST_MONTHS)


def _zero_for_weekday(word: str) -> int | None:
    return 0 if date_spellings.is_weekday(word) else None


def _field(
    fields: pa.StructArray,
    name: str,
    absent: float = np.nan,
    meaning: Callable[[str], int | None] = date_spellings.month_of,
) -> Floats:
    encoded = pc.struct_field(fields, name).fill_null("").dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    values = [
        meaning(x) if x[:1].isalpha() else float(x or absent) if x.isascii() else None
        for x in texts
    ]
    return np.array(values, dtype=float)[encoded.indices.to_numpy()]


def _sizes(fields: pa.StructArray, name: str) -> Floats:
    return pc.binary_length(pc.struct_field(fields, name)).fill_null(0).to_numpy()


def _seconds(fields: pa.StructArray) -> Floats:
    hour = _field(fields, "hour")
    before_noon, after_noon = (flags(pc.equal(pc.struct_field(fields, "half"), h)) for h in "ap")
    hour = np.where(before_noon | after_noon, hour % 12 + 12 * after_noon, hour)
    return hour * 3600 + _field(fields, "minute") * 60 + _field(fields, "second", 0)


def _full_year(year: Floats) -> Floats:
    return year + np.where(year + 2000 < _TWO_DIGIT_YEARS_END, 2000, 1900)


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    valid = (year >= 1000) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("int64").view("M8[M]")
    start, stop = (edge.astype("M8[D]").view("int64") for edge in (months, months + 1))
    return np.where(valid & (day <= stop - start), start + day - 1, np.nan)


def years_of(days: Floats) -> Floats:
    return _calendar(days, "Y").view("int64") + 1970 + 0 * days


def centuries_later(days: Floats, centuries: Floats) -> Floats:
    months = _calendar(days, "M")
    later = months + 1200 * np.nan_to_num(centuries).astype("int64")
    return days + (later.astype("M8[D]") - months.astype("M8[D]")).astype(float)


def _in_one_century(found: Dates) -> Floats:
    """Birth years from 30 to 99 are 1930 to 1999, and not two spans that are 30 years apart."""
    years = years_of(found.days)
    present = np.unique(years[found.has_short_year & ~np.isnan(years)])
    if len(present) < 2:
        return found.days
    gaps, gap_around = np.diff(present), present[0] + 100 - present[-1]
    if gap_around >= min(10, gaps.max()):
        return found.days
    return centuries_later(
        found.days, -1.0 * (found.has_short_year & (years > present[gaps.argmax()]))
    )


def _compact_dates(values: Floats) -> Floats:
    """20240131 as a date."""
    return _days(values // 10_000, values // 100 % 100, values % 100)


def _years(values: Floats) -> Floats:
    """1960.25 is 1 April: a fraction stands for the start of a month where it is that near one."""
    years, ones = np.floor(values), np.ones_like(values)
    months = 12 * (values - years)
    by_month = _days(years, np.rint(months) + 1, ones)
    by_day = _days(years, ones, ones) + np.rint(365 * (values - years))
    return np.where(np.abs(months - np.rint(months)) < 0.05, by_month, by_day)


def numbers_as_dates(values: Floats) -> Floats:
    """Years, spreadsheet serial numbers, 202401, 20240131, or Unix seconds or milliseconds."""
    ones = np.ones_like(values)
    values = np.where(np.abs(values) < 1e13, values, np.nan)
    return np.select(
        [values < 1000, values < 2200, values < 1e5, values < 1e6, values < 1e8, values < 1e11],
        [
            np.nan,
            _years(values),
            values - SPREADSHEET_EPOCH,
            _days(values // 100, values % 100, ones),
            _compact_dates(values),
            values / 86_400,
        ],
        values / 86_400_000,
    )


def _calendar(days: Floats, unit: str) -> np.ndarray:
    return np.floor(np.nan_to_num(days)).astype("int64").view("M8[D]").astype(f"M8[{unit}]")


# The features that a date gives. Adding 0 * days keeps a missing date missing.
DATE_PARTS: dict[str, Callable[[Floats], Floats]] = {
    "days since 1970": lambda days: days,
    "month": lambda days: _calendar(days, "M").view("int64") % 12 + 1 + 0 * days,
    "day of month": lambda days: (
        np.floor(days) - _calendar(days, "M").astype("M8[D]").view("int64") + 1
    ),
    "weekday": lambda days: (np.floor(days) + 3) % 7 + 1,
    "hour": lambda days: np.rint((days - np.floor(days)) * 86_400) / 3600,
}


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
    column = replace(plain, kind="date", values=numbers_as_dates(plain.values), notes=notes)
    column.stray_share = 1 - len(column.known) / len(plain.known)
    return column


def dates_in(source: ColumnCells, column: Column) -> Column:
    """A number column, or its dates if the numbers are such as 20240131."""
    low, high = column.extremes
    if SERIAL_NUMBERS[0] <= low < high <= SERIAL_NUMBERS[1]:
        column.notes += ("the numbers may be a spreadsheet's dates; if so, make its kind date",)
    is_compact = 1900_01_01 <= low < high <= 2099_12_31 and column.is_whole
    if is_compact and not np.isnan(_compact_dates(column.known)).any():
        return date_column(source)
    return column


def clock_column(source: ColumnCells) -> tuple[Column, Bools, Bools]:
    return source.spread("time of day", read_clocks(source.distinct.texts))


def parse_dates(source: ColumnCells, near: float | None = None) -> Dates:
    """The distinct texts. `near` is a day of the first file, where these are new rows."""
    day_first = source.table.options.day_first
    chosen: Order = "day first" if day_first else "month first"
    assumed = source.hint.order if day_first is None else chosen
    texts = pc.if_else(source.is_missing, None, source.distinct.texts)
    return _read_dates(texts, assumed, insist=day_first is not None, near=near)


def as_dates(source: ColumnCells, found: Dates, days: Floats) -> tuple[Column, Bools, Bools]:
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
    has_durations = any(map(units.in_last_unit, source.distinct.first(stray)))
    if has_durations or (has_seconds and column.extremes[1] >= 25):
        return written_column(source)
    return column, read, stray


def _written_dates(source: ColumnCells) -> tuple[Column, Bools, Bools]:
    found = parse_dates(source)
    column, read, stray = as_dates(source, found, _in_one_century(found))
    if column.spelling.has_short_years:
        first, last = years_of(np.array(column.extremes))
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
