"""Which kind of column some cells are, and their values as that kind."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns import dates, numbers
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.columns.distinct import PADDING, Distinct, flags, matches
from bagging_core.tables.columns.labels import read_labels
from bagging_core.tables.columns.missing import marks_among_labels
from bagging_core.tables.options import Ambiguity, Decimal
from bagging_core.tables.setup import Kind
from bagging_core.tables.table import Cells, Table, as_text
from bagging_core.wording import counted, listed, quoted

_EXACT_WHOLE_NUMBERS = 2.0**53
_LEAST_OF_SIZE = np.array([0, 0, *10.0 ** np.arange(1, 18)])
_SENTENCE_WORDS = 5
_FEWEST_TEXTS = 8
_UNKNOWN, _POINT = Spelling(), Spelling(decimal=".")


@dataclass
class ColumnReader:
    table: Table
    position: int
    # Texts that the user declared to mean "missing".
    codes: tuple[str, ...] = ()
    verbatim: bool = False
    # From another column or an earlier file, for what these cells leave open.
    hint: Spelling = _UNKNOWN

    @property
    def name(self) -> str:
        return self.table.columns[self.position]

    @property
    def cells(self) -> Cells:
        return self.table.contents[self.position]

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.of(self.cells)

    def read(self, kind: Kind | None = None) -> Column:
        """As `kind`, with other cells missing; by default as the kind that they show."""
        if kind == "number":
            return self._plain_numbers() or self._written_numbers()[0]
        if kind == "date":
            return self._forced_dates()
        if kind == "time of day":
            return self._clocks()[0]
        if kind == "text":
            return self._texts()
        if kind == "category":
            column = self._numbers_if_shown(strict=True)
            is_bare = column is not None and not column.spelling.unit
            return column.as_category() if column and is_bare else self._labels()
        if column := self._numbers_if_shown():
            return self._dates_in(column)
        if column := self._dates_if_shown():
            return column
        column = self._texts_if_shown() or self._labels()
        if units := numbers.mixed_units(self.distinct.sample):
            column.mixed_units = True
            column.notes += (
                f"numbers come in different units ({listed(units)}), so they count as labels until "
                "they are written in one",
            )
        return column

    @cached_property
    def is_missing_label(self) -> Bools:
        """For each distinct text, whether it stands for no category at all."""
        texts = self.distinct.texts.to_pylist()
        marks = set() if self.verbatim else marks_among_labels(texts)
        return np.array([not x or x in marks or x in self.codes for x in texts], dtype=bool)

    # Numbers

    def _numbers_if_shown(self, strict: bool = False) -> Column | None:
        column = self._plain_numbers()
        if column is None:
            if not self._most_are(lambda text: numbers.unit_of(text) is not None):
                return None
            column, read, stray = self._written_numbers()
            if not read.any() or (stray.any() and (strict or not self._are_slips(read, stray))):
                return None
        return None if self._are_digit_codes(column) else column

    def _plain_numbers(self) -> Column | None:
        decimal = self._decimal or (None if self.table.delimiter != "," else ".")
        if (plain := numbers.plain_numbers(self.cells, decimal)) is None:
            return None
        values, marks = plain
        spelling = _POINT if decimal == "." else Spelling(decimal)
        notes = _mark_notes(marks) + _decimal_notes(decimal, values)
        return self._finite(Column(self.name, "number", values, spelling, notes=notes))

    def _written_numbers(self) -> tuple[Column, Bools, Bools]:
        insist = self.table.options.decimal is not None
        assumed = self._decimal or "."
        found = numbers.read_numbers(
            self.distinct.texts, assumed, insist=insist, unit=self.hint.unit
        )
        column, read, stray = self._spread("number", found.values)
        decimal = assumed if insist else found.shown or assumed
        column.spelling = Spelling(decimal, found.unit)
        column.notes += _decimal_notes(decimal, column.values)
        if found.unit:
            column.notes += (f"the numbers are read without their {quoted(found.unit)}",)
        if found.doubtful and not self._decimal and self._is_open(found.doubtful):
            column.doubt = _decimal_doubt(self.name, found.doubtful)
        elif found.doubtful and ("," if decimal == "." else ".") in found.doubtful:
            column.notes += (f"the mark in numbers such as {found.doubtful} separates thousands",)
        return self._finite(column), read, stray

    @property
    def _decimal(self) -> Decimal | None:
        return self.table.options.decimal or self.hint.decimal or self.table.decimal

    def _is_open(self, number: str) -> bool:
        """Commas between cells go with decimal points; semicolons go with either mark."""
        delimiter = self.table.delimiter
        return delimiter == ";" or (delimiter != "," and "," in number)

    def _finite(self, column: Column) -> Column:
        """Without declared codes and infinities."""
        for code in self.codes:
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

    def _are_slips(self, read: Bools, stray: Bools) -> bool:
        """Whether words among numbers are slips, and not levels like the last of 0, 1, 2, 3+."""
        n_read, n_stray = (self.distinct.counts[chosen].sum() for chosen in (read, stray))
        is_measured = read.sum() > min(10, n_read / 2)
        return bool(read.sum() >= 4 * stray.sum() and (is_measured or n_stray <= n_read / 100))

    def _are_digit_codes(self, column: Column) -> bool:
        """Whether reading them as numbers would lose leading zeros or last digits."""
        if not column.is_whole or column.extremes[0] < 0 or pa.types.is_floating(self.cells.type):
            return False
        if column.extremes[1] >= _EXACT_WHOLE_NUMBERS:
            return bool(pc.all(pc.ascii_is_decimal(as_text(self.cells))).as_py())
        if self.cells.type != pa.string():
            return False
        # Only a text that is longer than its number needs can start with a spare zero.
        sizes = pc.binary_length(self.cells)
        sizes = (sizes.fill_null(0) if sizes.null_count else sizes).to_numpy()
        is_long = column.values < _LEAST_OF_SIZE.take(sizes, mode="clip")
        if not is_long.any():
            return False
        texts = pc.utf8_ltrim(self.cells.filter(is_long).unique(), PADDING)
        return bool(matches(texts, r"0\d+\s*").any())

    # Dates

    def _dates_if_shown(self) -> Column | None:
        for is_like, reader in (
            (dates.is_date_like, self._dates),
            (dates.is_clock_like, self._clocks),
        ):
            if self._most_are(is_like):
                column, read, stray = reader()
                counts = self.distinct.counts
                if counts[read].sum() >= 4 * counts[stray].sum() or (column.doubt and read.any()):
                    return column
        return None

    def _dates(self) -> tuple[Column, Bools, Bools]:
        day_first = self.table.options.day_first
        chosen: dates.Order = "day first" if day_first else "month first"
        assumed = self.hint.order if day_first is None else chosen
        texts = pc.if_else(self._is_missing, None, self.distinct.texts)
        found = dates.read_dates(texts, assumed, insist=day_first is not None)
        column, read, stray = self._spread("date", found.days)
        column.spelling = Spelling(order=found.order)
        if found.doubtful:
            column.doubt = _order_doubt(self.name, found.doubtful)
        elif found.order:
            column.notes += (f"dates are read {found.order}",)
        return column, read, stray

    def _clocks(self) -> tuple[Column, Bools, Bools]:
        return self._spread("time of day", dates.read_clocks(self.distinct.texts))

    def _forced_dates(self) -> Column:
        plain = self._plain_numbers()
        if plain is None or not len(plain.known):
            return self._dates()[0]
        notes = (*plain.notes, "the numbers are read as dates")
        return replace(plain, kind="date", values=dates.numbers_as_dates(plain.values), notes=notes)

    def _dates_in(self, column: Column) -> Column:
        """A number column, or its dates if the numbers are such as 20240131."""
        low, high = column.extremes
        if dates.SERIAL_NUMBERS[0] <= low < high <= dates.SERIAL_NUMBERS[1]:
            column.notes += ("the numbers may be a spreadsheet's dates; if so, make its kind date",)
        is_compact = 1900_01_01 <= low < high <= 2099_12_31 and column.is_whole
        if is_compact and not np.isnan(dates.compact_dates(column.known)).any():
            return self._forced_dates()
        return column

    # Labels and text

    def _texts_if_shown(self) -> Column | None:
        """Names, codes or sentences that hardly ever recur."""
        n_texts = len(self.distinct.texts)
        if n_texts < _FEWEST_TEXTS:
            return None
        column = self._texts()
        n_filled = len(column.known)
        return column if n_texts > n_filled * (0.5 if column.wordy else 0.9) else None

    def _texts(self) -> Column:
        codes = np.where(self._is_missing, np.nan, np.arange(len(self.distinct.texts)))
        words = [len(text.split()) for text in self.distinct.sample]
        wordy = sum(words) >= _SENTENCE_WORDS * max(len(words), 1)
        return Column(self.name, "text", self.distinct.spread(codes), wordy=wordy)

    def _labels(self) -> Column:
        texts, counts = self.distinct.texts.to_pylist(), self.distinct.counts.tolist()
        found = read_labels(texts, counts, self.codes, self.verbatim)
        notes = _mark_notes(found.marks)
        if found.merged:
            level = min(found.merged)
            example = f"{listed(found.merged[level])} as {quoted(level)}"
            notes += (f"spellings of one label count as one, such as {example}",)
        values = self.distinct.spread(found.codes)
        return Column(self.name, "category", values, levels=found.levels, notes=notes)

    # Shared by the kinds

    def _most_are(self, is_like: Callable[[str], bool]) -> bool:
        sample = [text for text in self.distinct.sample if text not in self.codes]
        return sum(map(is_like, sample)) >= max(len(sample) / 2, 1)

    @cached_property
    def _is_missing(self) -> Bools:
        declared = pc.is_in(self.distinct.texts, pa.array(self.codes, pa.string()))
        return self.distinct.is_mark | flags(declared)

    def _spread(self, kind: Kind, values: Floats) -> tuple[Column, Bools, Bools]:
        """The column, the distinct texts that were read, and those that could not be."""
        distinct = self.distinct
        values = np.where(self._is_missing, np.nan, values)
        read = ~np.isnan(values)
        stray = ~read & ~self._is_missing
        notes = _mark_notes(distinct.first(distinct.is_mark))
        if stray.any():
            notes += (
                f"what is no {kind} counts as missing: "
                f"{listed(distinct.first(stray), 3, int(stray.sum()))} "
                f"({counted(distinct.counts[stray].sum(), 'cell')}, "
                f"the first in row {distinct.first_row(stray):,})",
            )
        return Column(self.name, kind, distinct.spread(values), notes=notes), read, stray


def _mark_notes(marks: list[str]) -> tuple[str, ...]:
    marks = sorted(set(marks) - {""})
    return (f"{listed(marks)} {'mean' if marks[1:] else 'means'} missing",) if marks else ()


def _decimal_notes(decimal: Decimal | None, values: Floats) -> tuple[str, ...]:
    has_fractions = decimal == "," and (np.floor(values) < values).any()
    return ("the comma is the decimal mark",) if has_fractions else ()


def _decimal_doubt(name: str, number: str) -> Ambiguity:
    whole, fraction = number.replace(",", ".").split(".")
    return Ambiguity(
        f"In column {quoted(name)}, {number} may be {whole}{fraction} or a little over {whole}, "
        "and no other number shows which. Choose the decimal mark.",
        "decimal",
        {"Decimal point (1,234.5)": ".", "Decimal comma (1.234,5)": ","},
    )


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
