"""One column's cells, with what the reading of every kind shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.columns.distinct import Distinct, flags
from bagging_core.tables.setup import Kind
from bagging_core.tables.table import Cells, Table
from bagging_core.wording import counted, listed

_UNKNOWN = Spelling()


@dataclass
class ColumnCells:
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

    def unread(self, column: Column) -> list[str]:
        """The first few texts that are neither marks nor values of the column."""
        is_unread = np.zeros(len(self.distinct.texts) + 1, dtype=bool)
        is_unread[self.distinct.index[np.isnan(column.values)]] = True
        return self.distinct.first(is_unread[:-1] & ~self.is_missing)


def mark_notes(marks: list[str]) -> tuple[str, ...]:
    marks = marks and sorted(set(marks) - {""})
    return (f"{listed(marks)} {'mean' if marks[1:] else 'means'} missing",) if marks else ()
