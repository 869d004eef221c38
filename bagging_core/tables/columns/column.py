"""One column: its cells, the values that are read from them, and how they were written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.texts import Texts, keys_of
from bagging_core.tables.columns.distinct import Distinct, flags
from bagging_core.tables.columns.numbers import number_label
from bagging_core.tables.columns.units import Pair
from bagging_core.tables.options import Ambiguity, Decimal
from bagging_core.tables.setup import Kind
from bagging_core.tables.table import Cells, Table
from bagging_core.wording import counted, listed

Order = Literal["day first", "month first", "year first"]

_SAMPLE = 64
# Fewer values may all happen to be among the smallest.
_TELLING_COUNT = 3
# In powers of ten: how far the next reading must be behind the best, and the best may be off.
_LEAD, _FURTHEST = 0.45, 1.0


@dataclass(frozen=True)
class Spelling:
    """How a column is written: what a later file may be too short to show."""

    decimal: Decimal | None = None
    # The unit that the values are in, and all that stood beside numbers, with "" for nothing.
    unit: str = ""
    units: tuple[str, ...] = ()
    currency: str = ""
    # Letters after the numbers are flags, such as p for provisional.
    has_flags: bool = False
    # The unit of the 2 in 2:50, if the numbers have such cells.
    pair: Pair | None = None
    order: Order | None = None
    # Hours ahead of UTC.
    offsets: tuple[float, ...] = ()
    has_short_years: bool = False
    # The categories are numbers, so that 1.0 is 1.
    numbered: bool = False

    @property
    def is_bare(self) -> bool:
        return not (any(self.units) or self.currency or self.has_flags)


@dataclass(eq=False)
class Column:
    name: str
    kind: Kind
    # Numbers, days since 1970, hours, or a code for each distinct label or text. NaN is missing.
    values: Floats
    spelling: Spelling = Spelling()
    levels: tuple[str, ...] | None = None
    # What was converted, as clauses that follow "In this column,".
    notes: tuple[str, ...] = ()
    # Raised only if the column turns out to be needed.
    doubt: Ambiguity | None = None
    # Whether the cells of a text column are sentences.
    wordy: bool = False
    # Labels or text such as $3 and €4.
    mixed_units: bool = False
    # The share of the filled cells that could not be read as this kind.
    stray_share: float = 0.0
    # Of new rows: the cells with a label that the first file lacks. Their values are NaN.
    is_unseen: Bools | None = None
    # Of a text that is a feature. Its values are then their keys.
    texts: Texts | None = None

    @cached_property
    def known(self) -> Floats:
        is_missing = np.isnan(self.values)
        return self.values[~is_missing] if np.count_nonzero(is_missing) else self.values

    @property
    def n_missing(self) -> int:
        return len(self.values) - len(self.known)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        known = self.known
        if not len(known):
            return np.nan, np.nan
        return float(known[known.argmin()]), float(known[known.argmax()])

    @cached_property
    def is_whole(self) -> bool:
        low, high = self.extremes
        if not (low.is_integer() and high.is_integer()):
            return False
        return bool((self.known == np.rint(self.known)).all())

    def take(self, rows: Ints) -> "Column":
        """Only these rows, and only the levels that they have."""
        taken = replace(self, values=self.values[rows])
        if self.levels is None:
            return taken
        present, codes = _coded(taken.values)
        return replace(self, values=codes, levels=tuple(self.levels[int(x)] for x in present))

    def as_category(self) -> "Column":
        """A number column with each of its values as a level."""
        present, codes = _coded(self.values)
        levels = tuple(map(number_label, present.tolist()))
        spelling = replace(self.spelling, numbered=True)
        return replace(self, kind="category", values=codes, levels=levels, spelling=spelling)


def _coded(values: Floats) -> tuple[Floats, Floats]:
    present = np.unique(values[~np.isnan(values)])
    return present, np.where(np.isnan(values), np.nan, np.searchsorted(present, values))


@dataclass(frozen=True)
class Usual:
    """What the values were like in the first file, to choose between readings of new ones."""

    # The least and the greatest value.
    low: float = 0.0
    high: float = 0.0
    # Four in five numbers other than 0 have a size between these.
    small: float = 0.0
    large: float = 0.0
    # Nothing but 0 and 1.
    is_flag: bool = False
    stray_share: float = 0.0

    @classmethod
    def of(cls, column: Column) -> "Usual":
        known = column.known
        if column.levels is not None or not len(known):
            is_flag = column.spelling.numbered and set(column.levels or ()) <= {"0", "1"}
            return cls(is_flag=is_flag, stray_share=column.stray_share)
        low, high = column.extremes
        sizes = np.abs(known[:: len(known) // _SAMPLE + 1])
        sizes.sort()
        first = 0 if sizes.item(0) else int(sizes.searchsorted(0.0, "right"))
        tenth = (len(sizes) - first) // 10
        small, large = (
            (sizes.item(first + tenth), sizes.item(-1 - tenth))
            if first < len(sizes)
            else (0.0, max(-low, high))
        )
        return cls(
            low, high, small, large, low >= 0 and high <= 1 and column.is_whole, column.stray_share
        )

    def distance(self, values: Floats) -> float:
        """By how many powers of ten the values' typical size is outside the usual ones."""
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        if not len(sizes) or not self.large:
            return 0.0
        size = float(np.median(sizes))
        least = max(self.low, -self.high, self.small / 1000)
        small = self.small if len(sizes) >= _TELLING_COUNT else least
        return float(np.log10(max(small / size, size / self.large, 1)))

    def likeliest(self, readings: Sequence[Floats]) -> int | None:
        """The one reading of the same cells that is anything like the usual values."""
        if all(np.array_equal(readings[0], other, equal_nan=True) for other in readings[1:]):
            return 0
        distances = [self.distance(values) for values in readings]
        best, second = sorted(distances)[:2]
        return distances.index(best) if best <= min(second - _LEAD, _FURTHEST) else None


UNKNOWN = Usual()


_UNKNOWN = Spelling()


@dataclass
class ColumnCells:
    """What the reading of every kind starts from."""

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

    @cached_property
    def is_missing(self) -> Bools:
        """For each distinct text."""
        declared = pc.is_in(self.distinct.texts, pa.array(self.codes, pa.string()))
        return self.distinct.is_mark | flags(declared)

    def most_are(self, is_like: Callable[[str], bool]) -> bool:
        sample = [text for text in self.distinct.sample if text not in self.codes]
        return sum(map(is_like, sample)) >= max(len(sample) / 2, 1)

    def spread(self, kind: Kind, values: Floats) -> tuple[Column, Bools, Bools]:
        """The column, the distinct texts that were read, and those that could not be."""
        distinct = self.distinct
        values = np.where(self.is_missing, np.nan, values)
        read = ~np.isnan(values)
        stray = ~read & ~self.is_missing
        column = Column(self.name, kind, distinct.spread(values))
        column.notes = mark_notes(distinct.first(distinct.is_mark))
        if n_stray := distinct.counts[stray].sum():
            column.stray_share = float(n_stray / distinct.counts[read | stray].sum())
            column.notes += (
                f"what is no {kind} counts as missing: "
                f"{listed(distinct.first(stray), 3, int(stray.sum()))} "
                f"({counted(n_stray, 'cell')}, the first in row {distinct.first_row(stray):,})",
            )
        return column, read, stray

    def text_column(self) -> Column:
        """As a feature that is read word by word."""
        cells = self.distinct.texts
        keys = keys_of(cells)
        texts = Texts.of(cells.filter(~self.is_missing), keys[~self.is_missing])
        values = self.distinct.spread(np.where(self.is_missing, np.nan, keys))
        return Column(self.name, "text", values, texts=texts)

    def unread(self, column: Column) -> list[str]:
        """The first few texts that are neither marks nor values of the column."""
        is_unread = np.zeros(len(self.distinct.texts) + 1, dtype=bool)
        is_unread[self.distinct.index[np.isnan(column.values)]] = True
        return self.distinct.first(is_unread[:-1] & ~self.is_missing)


def mark_notes(marks: list[str]) -> tuple[str, ...]:
    marks = marks and sorted(set(marks) - {""})
    return (f"{listed(marks)} {'mean' if marks[1:] else 'means'} missing",) if marks else ()
