"""A column's cells as numbers: in one unit, and without codes such as -999 for a missing value."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns import numbers, units
from bagging_core.tables.columns.column import Column, ColumnCells, Spelling, mark_notes
from bagging_core.tables.columns.distinct import PADDING, matches
from bagging_core.tables.columns.numbers import Numbers, number_label, unit_of
from bagging_core.tables.columns.units import SAME, Conversion
from bagging_core.tables.options import Ambiguity, Decimal
from bagging_core.tables.table import EXACT_WHOLE_NUMBERS, as_text
from bagging_core.wording import counted, listed, quoted

_FEW_VALUES, _FEW_LABELS, _MOST_UNITS = 10, 20, 4
# Beside bare numbers of this size, 1.2M is no length and 3B no seat.
_LARGE = 10_000

_LEAST_OF_SIZE = np.array([0, 0, *10.0 ** np.arange(1, 18)])
_POINT = Spelling(decimal=".")

# Surveys tell "refused" from "does not know" by the last digit: 99, 98, 97.
_NINES = re.compile(r"-?9+([789]|9\.9+)|-999\.25|-(7{2,}|8{2,})|-32768")
_ROUND = re.compile(r"-[19]|-[1-9]0{2,}")
_MOST_AT_ONE_END = 3
# The gap between a clear code and the other values, in units of their range.
_FAR = 3
_MANY_VALUES = 8


@dataclass(frozen=True)
class OneUnit:
    # The unit that all are converted to, or "" for none.
    base: str
    # A number whose unit is not here is no number.
    conversions: dict[str, Conversion]
    has_flags: bool = False

    def notes(self, found: Numbers) -> tuple[str, ...]:
        beside = [found.written(key) for key in self.conversions if key and key in found.uses]
        notes = ["footnote marks after the numbers are passed over"] if found.has_notes else []
        if self.has_flags:
            notes.append(f"flags after the numbers are passed over: {listed(beside)}")
        elif set(self.conversions.values()) != {SAME}:
            way = (
                f"converted to {quoted(found.written(self.base))}"
                if self.base
                else "multiplied out"
            )
            notes.append(f"numbers with {listed(beside)} are {way}")
        elif beside:
            notes.append(f"the numbers are in {quoted(beside[0])}")
        if found.currency:
            notes.append(f"the numbers are read without their {quoted(found.currency)}")
        return tuple(notes)


def one_unit(found: Numbers) -> OneUnit:
    uses = found.uses
    keys = sorted(filter(None, uses), key=lambda key: (-uses[key], key))
    if not keys:
        return OneUnit("", {"": SAME})
    if _are_multipliers(found, keys):
        return OneUnit("", _conversions(["", *keys], ""))
    if _are_flags(found, keys):
        return OneUnit("", dict.fromkeys(["", *keys], SAME), has_flags=True)
    alike = _conversions(keys, keys[0])
    if len(alike) > 1 and not _are_codes([found.written(key) for key in keys]):
        # A rare unit must not set the scale of the whole column.
        frequent = [key for key in alike if uses[key] >= uses[keys[0]] / 5]
        base = min(frequent, key=lambda key: alike[key].scale)
        return OneUnit(base, _conversions(keys, base))
    # Beside 1 and 2, 1a is another stage, and 1.2M beside 175 is anybody's guess.
    is_unit = units.is_known(keys[0]) or keys[0][1:]
    is_in_doubt = keys[0] in units.MULTIPLIERS and "" in uses and not _is_like_bare(found, keys[0])
    if "" in uses and (is_in_doubt or not is_unit):
        return OneUnit("", {"": SAME})
    return OneUnit(keys[0], {"": SAME, keys[0]: SAME})


def mixed_units(texts: list[str]) -> list[str]:
    """The few units of amounts that cannot be converted, such as $3 and €4."""
    beside = [unit_of(text) for text in texts]
    found = sorted({unit for unit in beside if unit})
    is_measured = len(beside) > _FEW_LABELS and beside.count(None) <= len(beside) / 10
    return found if is_measured and not _are_codes(found) and 1 < len(found) <= _MOST_UNITS else []


def _conversions(keys: list[str], base: str) -> dict[str, Conversion]:
    company = set(keys)
    return {key: found for key in keys if (found := units.conversion(key, base, company))}


def _are_codes(written: list[str]) -> bool:
    """Seats and house numbers end in a capital, and ranks in "th"."""
    return "th" in written or all(len(unit) == 1 and unit.isupper() for unit in written)


def _are_multipliers(found: Numbers, keys: list[str]) -> bool:
    known = [key for key in keys if key in units.MULTIPLIERS]
    if sum(found.uses[key] for key in known) <= 0.8 * sum(found.uses[key] for key in keys):
        return False
    if "" not in found.uses:
        return len(known) > 1
    if any(key[1:] or found.written(key) == "k" for key in known) or found.currency:
        return True
    if "k" in known:
        # 300 K beside 295 is a temperature.
        return len(known) > 1 or not _is_like_bare(found, "k")
    return _size(found, "") >= _LARGE and all(_size(found, key) < 1000 for key in known)


def _are_flags(found: Numbers, keys: list[str]) -> bool:
    written = [found.written(key) for key in keys]
    values = found.values[np.isfinite(found.values)]
    has_fractions = bool((values % 1).any())
    is_measured = has_fractions or (len(set(values)) > _FEW_VALUES and "".join(written).islower())
    if not is_measured or not all(map(units.is_flag, written)):
        return False
    if not all(map(units.is_known, keys)):
        return "" in found.uses or (has_fractions and "".join(written).islower())
    # These may be seconds, days or metres.
    return found.uses[""] > found.uses.total() / 2 and (
        keys != ["m"] or _is_like_bare(found, "m") or _size(found, "m") >= 1000
    )


def _size(found: Numbers, key: str) -> float:
    return float(np.median(np.abs(found.values[found.with_unit(key)])))


def _is_like_bare(found: Numbers, key: str) -> bool:
    return _size(found, "") / 2 <= _size(found, key) <= 2 * _size(found, "")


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
    decimal = _known_decimal(source) or (None if source.table.delimiter != "," else ".")
    if (plain := numbers.plain_numbers(source.cells, decimal)) is None:
        return None
    values, marks = plain
    spelling = _POINT if decimal == "." else Spelling(decimal)
    notes = mark_notes(marks) + _decimal_notes(source, decimal, values)
    return _finite(source, Column(source.name, "number", values, spelling, notes=notes))


def written_column(source: ColumnCells) -> tuple[Column, Bools, Bools]:
    """Also the distinct texts that were read, and those that could not be."""
    texts = source.distinct.texts
    # 2:50 is in hours and minutes, unless other cells count seconds.
    has_seconds = matches(texts, r".*(?::\d\d[:.,]\d+|\d ?s(?:ec\w*)?)").any()
    pair: units.Pair = "min" if has_seconds else "h"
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
        pair=pair if matches(texts, units.PAIR).any() else None,
    )
    return column, read, stray


def parse(
    source: ColumnCells,
    texts: pa.StringArray,
    decimal: Decimal | None = None,
    pair: units.Pair = "min",
) -> Numbers:
    """The distinct `texts` as they are written, without the codes for a missing value."""
    is_stored = source.cells.type != pa.string()
    insist = is_stored or source.table.options.decimal is not None
    assumed = "." if is_stored else decimal or _known_decimal(source) or "."
    found = numbers.read_numbers(texts, assumed, insist=insist, pair=pair)
    found.values[source.is_missing] = np.nan
    return found


def as_column(
    source: ColumnCells, found: Numbers, values: Floats, notes: tuple[str, ...]
) -> tuple[Column, Bools, Bools]:
    """`values` are the `found` numbers in the column's unit."""
    column, read, stray = source.spread("number", values)
    known = _known_decimal(source)
    decimal = source.table.options.decimal or found.shown or known or "."
    column.spelling = Spelling(decimal)
    column.notes += _decimal_notes(source, decimal, column.values) + notes
    if found.doubtful and not known and is_open(source.table.delimiter, found.doubtful):
        column.doubt = decimal_doubt(source.name, found.doubtful)
    elif found.doubtful and ("," if decimal == "." else ".") in found.doubtful:
        column.notes += (f"the mark in numbers such as {found.doubtful} separates thousands",)
    return _finite(source, column), read, stray


def _known_decimal(source: ColumnCells) -> Decimal | None:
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


def _decimal_notes(source: ColumnCells, decimal: Decimal | None, values: Floats) -> tuple[str, ...]:
    has_commas = decimal == "," and source.cells.type == pa.string()
    has_fractions = has_commas and (np.floor(values) < values).any()
    return ("the comma is the decimal mark",) if has_fractions else ()


@dataclass(frozen=True)
class _Suspects:
    codes: tuple[str, ...]
    is_clear: bool


def clear_codes(columns: Sequence[Column]) -> dict[str, tuple[str, ...]]:
    """By column, the values that can hardly be anything but codes."""
    suspects = [(column.name, found) for column in columns for found in _suspects(column)]
    # Whoever wrote a code in one column meant the same by it in the others.
    clear = {code for _, found in suspects if found.is_clear for code in found.codes}
    codes: dict[str, tuple[str, ...]] = {}
    for name, found in suspects:
        if clear.issuperset(found.codes):
            codes[name] = (*codes.get(name, ()), *found.codes)
    return codes


def likely_code(column: Column) -> str | None:
    """A lowest or highest value that has the look of a code and stands apart from the rest."""
    return next((found.codes[0] for found in _suspects(column)), None)


def _suspects(column: Column) -> list[_Suspects]:
    if column.kind != "number" or not any(map(_looks_like_a_code, column.extremes)):
        return []
    values = column.known
    distinct = np.unique(values)
    ends = _codes_at_end(distinct), _codes_at_end(distinct[::-1])
    rest = distinct[len(ends[0]) : len(distinct) - len(ends[1])]
    if len(rest) < 2:
        return []
    judged = (_judge(codes, int(np.isin(values, codes).sum()), rest) for codes in ends if codes)
    return list(filter(None, judged))


def _looks_like_a_code(value: float) -> bool:
    label = number_label(value)
    return bool(_NINES.fullmatch(label) or _ROUND.fullmatch(label))


def _codes_at_end(ordered: Floats) -> list[float]:
    """The first values, as far as they look like codes and a gap follows them."""
    first = ordered[: _MOST_AT_ONE_END + 1].tolist()
    for count in range(len(first) - 1, 0, -1):
        codes, gap = first[:count], abs(first[count] - first[count - 1])
        if all(map(_looks_like_a_code, codes)) and (
            codes == [-1] or (gap > 2 and min(map(abs, codes)) > 1)
        ):
            return codes
    return []


def _judge(codes: list[float], n_cells: int, rest: Floats) -> _Suspects | None:
    inner, least, most = codes[-1], float(rest[0]), float(rest[-1])
    gap, half_range = max(least - inner, inner - most), most / 2 - least / 2
    # A negative value among positive ones is a code unless it merely continues a scale.
    is_only_negative = inner < 0 <= least and (gap > 2 or most > 20)
    is_telling = abs(inner) > 99 or n_cells > 1
    labels = tuple(map(number_label, codes))
    has_nines = bool(_NINES.fullmatch(labels[-1]))
    is_apart = gap > max(half_range, 2) or is_only_negative
    if not (is_telling and is_apart and (len(rest) > 2 or has_nines)):
        return None
    if has_nines and inner < 0:
        return _Suspects(labels, True)
    # Beside a few uneven values, such as the prices 9, 19 and 49, it may be one more of them.
    is_scale = len(rest) >= _MANY_VALUES or bool((np.diff(rest) == 1).all())
    is_out_of_place = gap / 2 >= _FAR * half_range or (-10 < inner < 0 and gap > 2 and least >= 0)
    return _Suspects(labels, n_cells > 1 and is_scale and is_out_of_place)
