"""A column's cells as numbers."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns import compounds, numbers
from bagging_core.tables.columns.cells import ColumnCells, mark_notes
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.columns.distinct import PADDING, matches
from bagging_core.tables.columns.numbers import Numbers
from bagging_core.tables.columns.one_unit import one_unit
from bagging_core.tables.options import Ambiguity, Decimal
from bagging_core.tables.table import EXACT_WHOLE_NUMBERS, as_text
from bagging_core.wording import counted, quoted

_LEAST_OF_SIZE = np.array([0, 0, *10.0 ** np.arange(1, 18)])
_POINT = Spelling(decimal=".")


def numbers_if_shown(source: ColumnCells, strict: bool = False) -> Column | None:
    """With `strict`, a single word among the numbers makes them labels."""
    column = plain_column(source)
    if column is None:
        if not source.most_are(lambda text: numbers.unit_of(text) is not None):
            return None
        column, read, stray = written_column(source)
        if not read.any() or (stray.any() and (strict or not _are_slips(source, read, stray))):
            return None
    return None if _are_digit_codes(source, column) else column


def plain_column(source: ColumnCells) -> Column | None:
    """The quick way, for bare numbers."""
    decimal = known_decimal(source) or (None if source.table.delimiter != "," else ".")
    if (plain := numbers.plain_numbers(source.cells, decimal)) is None:
        return None
    values, marks = plain
    spelling = _POINT if decimal == "." else Spelling(decimal)
    notes = mark_notes(marks) + _decimal_notes(decimal, values)
    return _finite(source, Column(source.name, "number", values, spelling, notes=notes))


def written_column(source: ColumnCells) -> tuple[Column, Bools, Bools]:
    """Also the distinct texts that were read, and those that could not be."""
    texts = source.distinct.texts
    # 2:50 is in hours and minutes, unless other cells count seconds.
    has_seconds = matches(texts, r".*(?::\d\d[:.,]\d+|\d ?s(?:ec\w*)?)").any()
    pair: compounds.Pair = "min" if has_seconds else "h"
    found = parse(source, texts, pair=pair)
    unit = one_unit(found)
    values = np.where(found.in_currency(found.currency), found.converted(unit.conversions), np.nan)
    # Nothing is nothing in any unit.
    values[found.with_unit("") & (found.values == 0)] = 0
    column, read, stray = as_column(source, found, values, unit.notes(found))
    seen = tuple(
        key for key in unit.conversions if key in found.uses and not (key and unit.has_flags)
    )
    column.spelling = replace(
        column.spelling,
        unit=unit.base,
        units=seen,
        currency=found.currency,
        has_flags=unit.has_flags,
        pair=pair if matches(texts, compounds.PAIR).any() else None,
    )
    return column, read, stray


def parse(
    source: ColumnCells,
    texts: pa.StringArray,
    decimal: Decimal | None = None,
    pair: compounds.Pair = "min",
) -> Numbers:
    """The distinct `texts` as they are written, without the codes for a missing value."""
    is_stored = source.cells.type != pa.string()
    insist = is_stored or source.table.options.decimal is not None
    assumed = "." if is_stored else decimal or known_decimal(source) or "."
    found = numbers.read_numbers(texts, assumed, insist=insist, pair=pair)
    found.values[source.is_missing] = np.nan
    return found


def as_column(
    source: ColumnCells, found: Numbers, values: Floats, notes: tuple[str, ...]
) -> tuple[Column, Bools, Bools]:
    """`values` are the `found` numbers in the column's unit."""
    column, read, stray = source.spread("number", values)
    known = known_decimal(source)
    decimal = source.table.options.decimal or found.shown or known or "."
    column.spelling = Spelling(decimal)
    column.notes += _decimal_notes(decimal, column.values) + notes
    if found.doubtful and not known and is_open(source.table.delimiter, found.doubtful):
        column.doubt = decimal_doubt(source.name, found.doubtful)
    elif found.doubtful and ("," if decimal == "." else ".") in found.doubtful:
        column.notes += (f"the mark in numbers such as {found.doubtful} separates thousands",)
    return _finite(source, column), read, stray


def known_decimal(source: ColumnCells) -> Decimal | None:
    return source.table.options.decimal or source.hint.decimal or source.table.decimal


def is_open(delimiter: str, number: str) -> bool:
    """Commas between cells go with decimal points; semicolons go with either mark."""
    return delimiter == ";" or (delimiter != "," and "," in number)


def decimal_doubt(name: str, number: str) -> Ambiguity:
    whole, fraction = number.replace(",", ".").split(".")
    return Ambiguity(
        f"In column {quoted(name)}, {number} may be {whole}{fraction} or a little over {whole}, "
        "and no other number shows which. Choose the decimal mark.",
        "decimal",
        {"Decimal point (1,234.5)": ".", "Decimal comma (1.234,5)": ","},
    )


def _finite(source: ColumnCells, column: Column) -> Column:
    """Without declared codes and infinities."""
    for code in source.codes:
        with suppress(ValueError):
            is_code = column.values == float(code.replace(",", "."))
            column = replace(column, values=np.where(is_code, np.nan, column.values))
    low, high = column.extremes
    if low == -np.inf or high == np.inf:
        infinite = np.isinf(column.values)
        note = (
            f"infinite values count as missing ({counted(infinite.sum(), 'cell')}, "
            f"the first in row {infinite.argmax() + 1:,})"
        )
        values = np.where(infinite, np.nan, column.values)
        column = replace(column, values=values, notes=(*column.notes, note))
    return column


def _are_slips(source: ColumnCells, read: Bools, stray: Bools) -> bool:
    """Whether words among numbers are slips, and not levels like the last of 0, 1, 2, 3+."""
    n_read, n_stray = (source.distinct.counts[chosen].sum() for chosen in (read, stray))
    is_measured = read.sum() > min(10, n_read / 2)
    return bool(read.sum() >= 4 * stray.sum() and (is_measured or n_stray <= n_read / 100))


def _are_digit_codes(source: ColumnCells, column: Column) -> bool:
    """Whether reading them as numbers would lose leading zeros or last digits."""
    if not column.is_whole or column.extremes[0] < 0 or pa.types.is_floating(source.cells.type):
        return False
    if column.extremes[1] >= EXACT_WHOLE_NUMBERS:
        return bool(pc.all(pc.ascii_is_decimal(as_text(source.cells))).as_py())
    if source.cells.type != pa.string():
        return False
    # Only a text that is longer than its number needs can start with a spare zero.
    sizes = pc.binary_length(source.cells)
    sizes = (sizes.fill_null(0) if sizes.null_count else sizes).to_numpy()
    is_long = column.values < _LEAST_OF_SIZE.take(sizes, mode="clip")
    if not is_long.any():
        return False
    texts = pc.utf8_ltrim(source.cells.filter(is_long).unique(), PADDING)
    return bool(matches(texts, r"0\d+\s*").any())


def _decimal_notes(decimal: Decimal | None, values: Floats) -> tuple[str, ...]:
    has_fractions = decimal == "," and (np.floor(values) < values).any()
    return ("the comma is the decimal mark",) if has_fractions else ()
