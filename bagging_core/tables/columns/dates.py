"""Dates as days since 1970, and times of day as hours, from their usual spellings."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns.distinct import flags

Order = Literal["day first", "month first", "year first"]

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES, 1)
    for spelling in (name, name[:3], name[:4])
}
_FIELD = rf"\d{{1,4}}|{'|'.join(_MONTHS)}"
_CLOCK = (
    r"(?P<hour>\d{1,2})[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
)
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
    rf"(?P<a>{_FIELD})(?:st|nd|rd|th)?(?P<mark>[-/., ]) ?(?P<b>{_FIELD})(?:st|nd|rd|th)?"
    r"(?:[-/., ] ?(?P<c>\d{1,4}))?"
    rf"(?:(?:t|,? +|,? at ){_CLOCK} ?(?:z|utc|gmt)?"
    r"(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_IS_DATE, _IS_CLOCK = re.compile(_DATE), re.compile(_CLOCK)
_MICROSECONDS_A_DAY = 86_400e6
_SPREADSHEET_EPOCH = 25_569
# What a spreadsheet stores for the years 2000 to 2034.
SERIAL_NUMBERS = (36_527, 49_310)
_TWO_DIGIT_YEARS_END = 2050


@dataclass(frozen=True)
class Dates:
    # One for each text; NaN where it is no date.
    days: Floats
    # The order of dates such as 03/04/2024, if there are any.
    order: Order | None = None
    # Dates that leave this order open: one that reads both ways, or two that disagree.
    doubtful: tuple[str, ...] = ()


def is_date_like(text: str) -> bool:
    found = _IS_DATE.fullmatch(text.lower())
    # 1,234.56 fits the pattern too.
    if found is None or (found["b"].isdigit() and len(found["b"]) == 3):
        return False
    return bool(found["c"]) or 4 in (len(found["a"]), len(found["b"]))


def is_clock_like(text: str) -> bool:
    return _IS_CLOCK.fullmatch(text.lower()) is not None


def read_clocks(texts: pa.StringArray) -> Floats:
    return _seconds(pc.extract_regex(pc.ascii_lower(texts), f"^{_CLOCK}$")) / 3600


def read_dates(texts: pa.StringArray, assumed: Order | None, *, insist: bool = False) -> Dates:
    """03/04/2024 follows the other texts, unless they show nothing or the caller insists."""
    with suppress(pa.ArrowInvalid):
        texts[:20].cast(pa.timestamp("us"))
        moments = texts.cast(pa.timestamp("us")).cast(pa.int64())
        return Dates(moments.to_numpy(zero_copy_only=False) / _MICROSECONDS_A_DAY)

    fields = pc.extract_regex(pc.ascii_lower(texts), f"^{_DATE}$")
    readings, is_open = _readings(fields)
    if not is_open.any():
        return Dates(readings["day first"])
    if insist and assumed:
        return Dates(readings[assumed], assumed)

    valid = {order: is_open & ~np.isnan(days) for order, days in readings.items()}
    day_only = valid["day first"] & ~valid["month first"]
    month_only = valid["month first"] & ~valid["day first"]
    most = max(int(chosen.sum()) for chosen in valid.values())
    best = [order for order, chosen in valid.items() if chosen.sum() == most]
    if assumed in best and not (day_only.any() and month_only.any()):
        return Dates(readings[assumed], assumed)
    # 24-01-31 reads as a day in 2031 too, but then the column is scattered over the decades.
    spans = {order: np.ptp(readings[order][valid[order]]) for order in best if most}
    if spans and min(spans, key=spans.__getitem__) == "year first":
        return Dates(readings["year first"], "year first")

    order: Order = "month first" if month_only.sum() > day_only.sum() else "day first"
    examples = []
    if day_only.any() and month_only.any():
        examples = [day_only.argmax(), month_only.argmax()]
    elif not day_only.any() and not month_only.any():
        differs = valid[order] & (readings["day first"] != readings["month first"])
        if not differs.any():
            return Dates(readings[order])
        # Nobody writes the month first with full stops.
        if pc.struct_field(fields, "mark")[differs.argmax()].as_py() != ".":
            examples = [differs.argmax()]
    return Dates(readings[order], order, tuple(texts[index].as_py() for index in examples))


def _readings(fields: pa.StructArray) -> tuple[dict[Order, Floats], Bools]:
    """The days under each order, and the texts to which the order matters."""
    a, b, c = (_field(fields, name) for name in "abc")
    a_size, b_size, c_size = (
        pc.binary_length(pc.struct_field(fields, name)).fill_null(0).to_numpy() for name in "abc"
    )
    a_named, b_named = (flags(pc.ascii_is_alpha(pc.struct_field(fields, name))) for name in "ab")
    ends_in_year = (c_size == 2) | (c_size == 4)
    starts_with_year = (a_size == 4) & ~a_named
    year = np.where(c_size == 2, _full_year(c), c)
    plain = np.select(
        [
            starts_with_year,
            (b_size == 4) & ~b_named & (c_size == 0),
            a_named & ~b_named & ends_in_year,
            b_named & ~a_named & ends_in_year,
        ],
        [
            _days(a, b, np.where(c_size == 0, 1, c)),
            _days(b, a, np.ones_like(a)),
            _days(year, a, b),
            _days(year, b, a),
        ],
        np.nan,
    )
    is_open = ends_in_year & ~starts_with_year & ~a_named & ~b_named
    ordered: dict[Order, Floats] = {
        "day first": _days(year, b, a),
        "month first": _days(year, a, b),
        "year first": np.where((a_size == 2) & (c_size == 2), _days(_full_year(a), b, c), np.nan),
    }
    zone = _field(fields, "zone", 0)
    offset = zone * 3600 + np.copysign(_field(fields, "zone_minute", 0) * 60, zone)
    microseconds = np.rint((np.nan_to_num(_seconds(fields)) - offset) * 1e6)
    return {
        order: (np.where(is_open, days, plain) * _MICROSECONDS_A_DAY + microseconds)
        / _MICROSECONDS_A_DAY
        for order, days in ordered.items()
    }, is_open


def _field(fields: pa.StructArray, name: str, absent: float = np.nan) -> Floats:
    encoded = pc.struct_field(fields, name).fill_null("").dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    values = [float(_MONTHS.get(text, text or absent)) for text in texts]
    return np.array(values)[encoded.indices.to_numpy()]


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


def compact_dates(values: Floats) -> Floats:
    """20240131 as a date."""
    return _days(values // 10_000, values // 100 % 100, values % 100)


def numbers_as_dates(values: Floats) -> Floats:
    """Years, spreadsheet serial numbers, 202401, 20240131, or Unix seconds or milliseconds."""
    ones = np.ones_like(values)
    values = np.where(np.abs(values) < 1e13, values, np.nan)
    return np.select(
        [values < 1000, values < 2200, values < 1e5, values < 1e6, values < 1e8, values < 1e11],
        [
            np.nan,
            _days(np.floor(values), ones, ones),
            values - _SPREADSHEET_EPOCH,
            _days(values // 100, values % 100, ones),
            compact_dates(values),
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
