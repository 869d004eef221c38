"""The cells of new rows, read so that each means what it would in the first file."""

import datetime
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.errors import InputError
from bagging_core.tables.columns import dates, number_columns, units
from bagging_core.tables.columns.column import Column, ColumnCells, Spelling, Usual
from bagging_core.tables.columns.date_spellings import is_date_like
from bagging_core.tables.columns.distinct import marks_among_labels, matches
from bagging_core.tables.columns.labels import (
    HIDDEN,
    SEVERAL,
    HashedLabels,
    hashes,
    loose_key,
    match_labels,
    truth_of,
)
from bagging_core.tables.columns.number_columns import one_unit
from bagging_core.tables.columns.numbers import (
    Numbers,
    number_label,
    plain_numbers,
    without_float_noise,
)
from bagging_core.tables.columns.units import SAME, Conversion
from bagging_core.tables.options import Ambiguity, Decimal
from bagging_core.tables.setup import Kind, Stem
from bagging_core.wording import amount, counted, listed, quoted

_PARTS_OF_ONE = {"%": 100, "‰": 1000}
_TIME_UNITS = ("s", "min", "h", "d")
_DAY, _EPOCH = re.compile("[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"), datetime.date(1970, 1, 1)
_MARKS: tuple[Decimal, ...] = (".", ",")
# In powers of ten. Pounds are not near to kilograms.
_NEAR, _ABSURD = 0.2, 3
# No column of fractions has usual values this large.
_BEYOND_FRACTIONS = 5

# A century must be nearer to the first file's dates than any other by so many years.
_LEAD_YEARS = 10

# What a spreadsheet leaves of a long code.
_ROUNDED_CODE = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_NUMBER = re.compile(r"-?\d+(?:\.0+)?")
_DIGIT = re.compile(r"\d")
_LONG_CODE_DIGITS = 12


def match_plainly(
    cells: list[Any],
    kind: Kind,
    first: Spelling,
    usual: Usual,
    levels: tuple[str, ...] | None,
    codes: tuple[str, ...],
) -> Floats | None:
    """The quick way, for a few cells. None if any needs converting, checking or a note."""

    def value_of(cell: Any) -> float | None:
        if cell is None:
            return np.nan
        if type(cell) is not str:
            is_plain = kind == "number" and first.is_bare and math.isfinite(cell)
            return cell if is_plain and not _may_be_years((cell, cell), usual) else None
        if levels is not None:
            return None if first.numbered or cell == HIDDEN else levels.index(cell)
        if kind == "date" and not (first.offsets or first.has_short_years) and _DAY.fullmatch(cell):
            return (datetime.date.fromisoformat(cell) - _EPOCH).days
        return None

    with suppress(ValueError):
        if not codes and None not in (values := list(map(value_of, cells))):
            return np.array(values, dtype=float)
    return None


def match_numbers(source: ColumnCells, first: Spelling, usual: Usual) -> Column:
    is_mark_open = source.cells.type == pa.string() and source.table.decimal is None
    if _bare_conversions(first) == [SAME]:
        is_settled = not is_mark_open or plain_numbers(source.cells, None)
        if is_settled and (column := number_columns.plain_column(source)):
            _check_years(column, usual)
            return column
    is_serial = dates.SERIAL_NUMBERS[0] <= usual.low < usual.high <= dates.SERIAL_NUMBERS[1]
    if is_serial and source.most_are(is_date_like):
        column = dates.date_column(source)
        notes = (*column.notes, "the dates are read as a spreadsheet's serial numbers")
        return replace(
            column, kind="number", values=column.values + dates.SPREADSHEET_EPOCH, notes=notes
        )

    texts = source.distinct.texts
    if usual.is_flag:
        truths = [(truth_of(text), text) for text in texts.to_pylist()]
        texts = pa.array([x if truth is None else str(truth) for truth, x in truths], pa.string())
    found = number_columns.parse(source, texts)
    if found.doubtful and is_mark_open:
        mark = _likely_mark(source, texts, found.doubtful, first, usual)
        source = replace(source, hint=replace(source.hint, decimal=mark))
        found = number_columns.parse(source, texts)
    if (is_pair := matches(texts, units.PAIR)).any():
        found = _likely_pairs(source, texts, is_pair, first, usual)
    values, notes = NewNumbers(source, found, first, usual).in_first_unit()
    return number_columns.as_column(source, found, values, notes)[0]


@dataclass(frozen=True)
class NewNumbers:
    source: ColumnCells
    found: Numbers
    first: Spelling
    usual: Usual

    def in_first_unit(self) -> tuple[Floats, tuple[str, ...]]:
        """A value for each distinct text, and notes."""
        found, first = self.found, self.first
        if first.unit or any(first.units) or first.has_flags:
            values, notes = self._by_known_unit()
        else:
            values, notes = self._by_size()
        is_foreign = ~np.isnan(found.values) & np.isnan(values)
        currency = first.currency or found.currency
        is_foreign |= ~np.isnan(found.values) & ~found.in_currency(currency)
        # The first file may have had such slips itself.
        if is_foreign.any() and not self.usual.stray_share:
            beside = " ".join(filter(None, (first.unit, first.currency)))
            raise InputError(
                f"In column {quoted(self.source.name)}, {self._example(is_foreign)} cannot be "
                f"converted to the first file's {quoted(beside) if beside else 'bare numbers'}. "
                "Write the values as that file does."
            )
        return np.where(is_foreign, np.nan, values), notes

    def _by_known_unit(self) -> tuple[Floats, tuple[str, ...]]:
        found, first = self.found, self.first
        conversions = _known_conversions(found, first) | self._flags()
        if "" in found.uses:
            is_bare, options = found.with_unit(""), _bare_conversions(first)
            if len(found.uses) > 1 and ("" in first.units or self.usual.stray_share):
                # Beside numbers with a unit, as the first file had them too.
                options = [SAME] if "" in first.units else []
            if options:
                conversions[""] = self.choose(found.values, is_bare, options)
        values = found.converted(conversions)
        values[found.with_unit("") & (found.values == 0)] = 0
        others = [found.written(key) for key, x in conversions.items() if key and x != SAME]
        way = f"converted to {quoted(first.unit)}" if first.unit else "multiplied out"
        notes: tuple[str, ...] = (f"numbers with {listed(others)} are {way}",) if others else ()
        if conversions.get("", SAME) != SAME:
            notes += (self._size_note(found.with_unit(""), values),)
        return values, notes

    def _by_size(self) -> tuple[Floats, tuple[str, ...]]:
        """The first file's numbers were bare, so only their size shows their unit."""
        found, usual = self.found, self.usual
        own = one_unit(found)
        values, base = found.converted(self._flags() | own.conversions), own.base
        if not base or not units.is_known(base):
            return values, own.notes(found)
        if usual.stray_share and found.uses[""] > found.uses.total() / 2:
            return found.converted({"": SAME}), ()

        if base in _PARTS_OF_ONE:
            options = [SAME, Conversion(1 / _PARTS_OF_ONE[base])]
            options = options[:1] if usual.large > _BEYOND_FRACTIONS else options
        else:
            keys = [*filter(None, own.conversions), "", *_TIME_UNITS * (base != "m")]
            known = (units.conversion(base, key, own.conversions) for key in keys)
            options = list(dict.fromkeys([SAME, *filter(None, known)]))
        has_unit = ~np.isnan(values) & ~found.with_unit("")
        multiplied = Conversion(units.MULTIPLIERS.get(base, 0))
        if multiplied in options and usual.distance(_apply(multiplied, values[has_unit])) < _NEAR:
            chosen = multiplied
        else:
            chosen = self.choose(values, has_unit, options, must_be_near=base not in _PARTS_OF_ONE)
        values = np.where(has_unit, _apply(chosen, values), values)
        return values, (self._size_note(has_unit, values),)

    def _flags(self) -> dict[str, Conversion]:
        """A few rows cannot show that their letters are flags, but the first file may have."""
        keys = [key for key in self.found.uses if units.is_flag(self.found.written(key))]
        if not self.first.has_flags:
            keys = [] if self.usual.stray_share else [x for x in keys if not units.is_known(x)]
        return dict.fromkeys(keys, SAME)

    def _size_note(self, rows: Bools, values: Floats) -> str:
        value = f"{amount(values[rows][0], 0.01)} {self.first.unit}".rstrip()
        return (
            f"{self._example(rows)} is read as {value}, to fit the size of the first file's numbers"
        )

    def choose(
        self, values: Floats, rows: Bools, options: Sequence[Conversion], must_be_near: bool = False
    ) -> Conversion:
        """For the `values` of these distinct texts. The first of `options` changes nothing."""
        readings = [_apply(option, values[rows]) for option in options]
        best = self.usual.likeliest(readings)
        if best is not None and not (must_be_near and self.usual.distance(readings[best]) > _NEAR):
            return options[best]
        answer = self.source.table.options.same_unit
        if answer or (answer is False and len(options) == 2):
            return options[not answer]
        telling = rows & (values != 0) if values[rows].any() else rows
        example, value = self._example(telling), values[telling][:1]
        unit = f" {self.first.unit}".rstrip()
        ways = [f"{amount(_apply(x, value)[0], 0.01)}{unit}" for x in options]
        choices = {f"{example} is {ways[0]}": True}
        if len(options) == 2 and self.usual.distance(readings[1]) < _ABSURD:
            choices[f"{example} is {ways[1]}"] = False
        cause = (
            f"has {listed([x for x in self.first.units if x])} beside its numbers"
            if unit
            else "has no unit"
        )
        raise Ambiguity(
            f"In column {quoted(self.source.name)}, the first file {cause}, and the size of its "
            f"values does not show what {example} stands for. Choose, or write the values as "
            "that file does.",
            "same_unit",
            choices,
        )

    def _example(self, chosen: Bools) -> str:
        return quoted(self.source.distinct.first(chosen, 1)[0])


def _may_be_years(extremes: tuple[float, float], usual: Usual) -> bool:
    (least, most), (earliest, latest) = sorted([extremes, (usual.low, usual.high)])
    return least >= 0 and most <= 99 and earliest >= 1900 and latest <= 2100


def _check_years(column: Column, usual: Usual) -> None:
    """99 where the first file has 1999, or the reverse, may as well be an age."""
    were_whole = usual.low % 1 == usual.high % 1 == 0
    if _may_be_years(column.extremes, usual) and were_whole and column.is_whole:
        raise InputError(
            f"Column {quoted(column.name)} holds {column.extremes[1]:.0f} where the first file "
            f"runs from {usual.low:.0f} to {usual.high:.0f}. If these are years, write them with "
            "as many digits as that file does."
        )


def _known_conversions(found: Numbers, first: Spelling) -> dict[str, Conversion]:
    """For the units that stand beside the new numbers."""
    company = {*found.uses, *first.units}
    keys = filter(None, found.uses)
    return {key: x for key in keys if (x := units.conversion(key, first.unit, company))}


def _bare_conversions(first: Spelling) -> list[Conversion]:
    """What a bare number may stand for: 0.3 for 30%, 5000 for 5k, or any of several units."""
    if first.unit in _PARTS_OF_ONE:
        return [SAME, Conversion(_PARTS_OF_ONE[first.unit])]
    keys = [*filter(None, first.units), ""] if first.unit else []
    found = (units.conversion(key, first.unit, first.units) for key in keys)
    return list(dict.fromkeys([SAME, *filter(None, found)]))


def _apply(conversion: Conversion, values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return (
            values
            if conversion == SAME
            else without_float_noise(values * conversion.scale + conversion.shift)
        )


def _likely_mark(
    source: ColumnCells, texts: pa.StringArray, doubtful: str, first: Spelling, usual: Usual
) -> Decimal:
    """For 1,234 in a file that shows no decimal mark."""
    table, mark = source.table, source.hint.decimal
    is_open = number_columns.is_open(table.delimiter, doubtful)
    if first.decimal != "," and not is_open and "." in doubtful:
        return "."
    if first.decimal != "," and not is_open and table.dialect:
        mark = "."
    parsed = [number_columns.parse(source, texts, mark) for mark in _MARKS]
    differs = parsed[0].values != parsed[1].values
    readings = [x.converted({"": SAME} | _known_conversions(x, first))[differs] for x in parsed]
    best = usual.likeliest(readings) if np.isfinite(readings[0]).any() else None
    if best is not None:
        return _MARKS[best]
    if mark is None:
        raise number_columns.decimal_doubt(source.name, doubtful)
    return mark


def _likely_pairs(
    source: ColumnCells, texts: pa.StringArray, is_pair: Bools, first: Spelling, usual: Usual
) -> Numbers:
    """With 2:50 as minutes and seconds, or as hours and minutes."""
    if first.pair or matches(texts, f"{units.PAIR}:.*").any():
        return number_columns.parse(source, texts, pair=first.pair or "min")
    parsed = [number_columns.parse(source, texts, pair=pair) for pair in ("min", "h")]
    best = usual.likeliest([x.converted(_known_conversions(x, first))[is_pair] for x in parsed])
    if best is None:
        raise InputError(
            f"In column {quoted(source.name)}, {quoted(source.distinct.first(is_pair)[0])} may be "
            "hours and minutes, or minutes and seconds. Write all three, as in 2:50:00."
        )
    return parsed[best]


def match_dates(source: ColumnCells, first: Spelling, usual: Usual) -> Column:
    if column := dates.dates_from_numbers(source):
        return column
    found = dates.parse_dates(source, near=usual.high)
    days = _in_first_century(source, found, first, usual)
    hours = _hours_to_first_zone(source, found, first)
    # In whole microseconds, so that midnight does not become the day before.
    days = np.where(hours == 0, days, (np.rint(days * 86_400e6) + hours * 3600e6) / 86_400e6)
    column = dates.as_dates(source, found, days)[0]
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
    durations = found.converted(_known_conversions(found, Spelling(unit="h")))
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


def match_categories(
    source: ColumnCells,
    first: Spelling,
    usual: Usual,
    levels: tuple[str, ...],
    stem: Stem | None,
    hashed: HashedLabels | None = None,
) -> Column:
    distinct = source.distinct
    texts = distinct.texts.to_pylist()
    labels = list(map(stem.of, texts)) if stem else texts
    codes = match_labels(labels, levels, source.verbatim, hashed)
    if first.numbered:
        found = number_columns.parse(source, distinct.texts)
        numbers = np.where(found.with_unit(""), found.values + 0.0, np.nan)
        places = match_labels(
            list(map(number_label, numbers.tolist())), _as_numbers(levels), True, hashed
        )
        codes = np.where(places >= 0, places, np.where(usual.is_flag, codes, np.nan))
    marks = set() if source.verbatim else marks_among_labels(texts)
    is_filled = np.array(
        [bool(x) and x not in marks and x not in source.codes for x in texts], bool
    )
    is_unseen = np.isnan(codes) & is_filled
    unseen = distinct.first(is_unseen, len(texts))
    _check_codes(source.name, levels, hashed, distinct.first(codes == SEVERAL), unseen)

    column = Column(source.name, "category", distinct.spread(codes), levels=levels)
    if unseen:
        column.is_unseen = distinct.spread(is_unseen + 0.0) == 1
        column.notes = (
            f"some labels were not seen in training: {listed(unseen)} "
            f"({counted(distinct.counts[is_unseen].sum(), 'row')})",
        )
    if unseen and np.isnan(codes).all() and _are_coded_otherwise(unseen, levels, hashed):
        column.stray_share = 1.0
    return column


def hash_labels(
    levels: tuple[str, ...], positions: Ints, first: Spelling, salt: str
) -> HashedLabels:
    """The levels at these positions, in the form in which new labels are compared with them."""
    levels = _as_numbers(levels) if first.numbered else levels
    labels = [levels[position] for position in positions]
    return HashedLabels(
        salt,
        positions,
        hashes(labels, salt),
        hashes(map(loose_key, labels), salt),
        any(map(_DIGIT.search, labels)),
        any(map(_is_long_code, labels)),
    )


def _as_numbers(levels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(HIDDEN if level == HIDDEN else number_label(float(level)) for level in levels)


def _is_long_code(label: str) -> bool:
    return label.isdigit() and len(label) >= _LONG_CODE_DIGITS


def _check_codes(
    name: str,
    levels: tuple[str, ...],
    hashed: HashedLabels | None,
    in_doubt: list[str],
    unseen: list[str],
) -> None:
    if in_doubt:
        alike = [x for x in levels if x != HIDDEN and x.lstrip("0") == in_doubt[0].lstrip("0")]
        options = listed(alike) if alike[1:] else "one of several labels"
        cause = f"{quoted(in_doubt[0])} may have lost its zeros, and could be {options}"
    elif (rounded := next(filter(_ROUNDED_CODE.fullmatch, unseen), None)) and (
        any(map(_is_long_code, levels)) or (hashed and hashed.has_long_codes)
    ):
        cause = f"{quoted(rounded)} is a long code that has lost its last digits"
    else:
        return
    raise InputError(f"In column {quoted(name)}, {cause}. Save the codes as text.")


def _are_coded_otherwise(
    unseen: list[str], levels: tuple[str, ...], hashed: HashedLabels | None
) -> bool:
    """Numbers for labels such as "female" and "male", or yes and no for 1 and 2."""
    if all(map(_NUMBER.fullmatch, unseen)):
        return not (any(map(_DIGIT.search, levels)) or (hashed and hashed.has_digits))
    are_answers = all(text[1:] and truth_of(text) is not None for text in unseen)
    return (
        are_answers and len(levels) <= 2 and all(truth_of(x) is None or x.isdigit() for x in levels)
    )
