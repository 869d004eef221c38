"""A table as found in a file: named columns of cells, before any of them is given a meaning."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core import limits
from bagging_core.arrays import Array, Floats, Ints
from bagging_core.tables.options import Decimal, ReadOptions

# Text with null for an empty cell, or the numbers of a format that stores them as such.
Cells: TypeAlias = pa.ChunkedArray

EXACT_WHOLE_NUMBERS = 2.0**53
# Up to here, a loop in Python is quicker than the calls that Arrow and pandas need for a column.
FEW_ROWS = 16
UNCALCULATED = (
    "formulas have no saved values, and count as missing until the workbook is opened and saved "
    "in a spreadsheet program"
)


@dataclass(frozen=True)
class Dialect:
    """How delimited text was saved."""

    # "" where there is only one column.
    delimiter: str = ","
    # A codec that writes no byte-order mark by itself.
    encoding: str = "utf-8"
    # None for plain ASCII, which shows no preference.
    has_mark: bool | None = None
    line_end: str = "\r\n"
    # Whether a first line such as "sep=;" names the delimiter.
    is_declared: bool = False
    # For added numbers, where the file's own show no decimal mark.
    likely_decimal: Decimal | None = None


@dataclass(frozen=True, eq=False)
class Original:
    """A file of new rows as it stands, so that it can be written back."""

    # With the rows that hold no data, such as empty ones.
    contents: tuple[Cells, ...]
    # The positions of the rows of data.
    rows: Ints
    # Of a workbook, by column: number formats, and the values that were turned into text.
    formats: Mapping[int, str] = field(default_factory=dict)
    values: Mapping[int, Array] = field(default_factory=dict)
    # The columns that the model reads as numbers.
    numeric: frozenset[int] = frozenset()

    def take(self, rows: Ints) -> "Original":
        """Only these rows of data."""
        places = self.rows[rows]
        contents = tuple(cells.take(places) for cells in self.contents)
        values = {column: own[places] for column, own in self.values.items()}
        return replace(self, contents=contents, rows=np.arange(len(places)), values=values)


class Encoded(NamedTuple):
    """What `schema.encode` gave for a table."""

    schema: object
    X: Floats
    notes: tuple[str, ...]


@dataclass
class Grid:
    """What the reader of one format hands over."""

    # None where there is no header.
    names: list[str] | None
    columns: list[Cells]
    notes: list[str] = field(default_factory=list)
    # The file's own rows of names, each with a cell for every column.
    header: list[list[str]] = field(default_factory=list)
    dialect: Dialect | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    # Columns of formulas without saved values.
    uncalculated: list[int] = field(default_factory=list)
    original: Original | None = None

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    # Of the whole file and the options it was read with, for caches.
    digest: str
    columns: tuple[str, ...]
    contents: tuple[Cells, ...]
    options: ReadOptions
    # All that was skipped or renamed, as plain sentences.
    notes: tuple[str, ...]
    # Of a workbook: all its sheets, and the one that was read.
    sheets: tuple[str, ...]
    sheet: str | None
    # The file's own rows of names, if it has any.
    header: Sequence[Sequence[str]]
    # None where the table was not delimited text.
    dialect: Dialect | None
    # The decimal mark, if the options or the first rows show it.
    decimal: Decimal | None
    # A second name of some columns, such as "Q1" for a survey's question.
    headings: Mapping[str, str]
    # Columns of formulas without saved values.
    uncalculated: frozenset[str]
    original: Original | None
    # New rows are encoded as they are read, since only that shows how to read them.
    encoded: Encoded | None = None

    @property
    def has_header(self) -> bool:
        return bool(self.header)

    @property
    def delimiter(self) -> str:
        return self.dialect.delimiter if self.dialect else ","

    @property
    def n_rows(self) -> int:
        return len(self.contents[0])

    @cached_property
    def nbytes(self) -> int:
        matrix = self.encoded.X.nbytes if self.encoded else 0
        return matrix + sum(cells.get_total_buffer_size() for cells in self.contents)

    def cells(self, n_rows: int | None = None) -> pd.DataFrame:
        """The text of every row, or of the first few, as the file has it."""
        texts = [as_text(cells[:n_rows]).fill_null("") for cells in self.contents]
        return pa.table(texts, names=list(self.columns)).to_pandas()

    def take(self, rows: Ints) -> "Table":
        contents = tuple(cells.take(rows) for cells in self.contents)
        original = self.original and self.original.take(rows)
        return replace(self, contents=contents, original=original, encoded=None)

    def beside(self, added: pd.DataFrame) -> pd.DataFrame:
        """The file's cells, then `added`, which has a row for each row of data."""
        if self.original is None:
            return pd.concat([self.cells(), added], axis=1)
        cells = replace(self, contents=self.original.contents).cells()
        return pd.concat([cells, added.set_axis(self.original.rows).reindex(cells.index)], axis=1)

    def find(self, name: str) -> int | None:
        """The position of the column with this name, in any letter case if none has it exactly."""
        position = self._positions.get(name)
        return self._loose_positions.get(name_key(name)) if position is None else position

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.columns)}

    @cached_property
    def _loose_positions(self) -> dict[str, int | None]:
        loose: dict[str, int | None] = {}
        for position, key in enumerate(map(name_key, self.columns)):
            loose[key] = None if key in loose else position
        for name, heading in self.headings.items():
            loose.setdefault(name_key(heading), self.columns.index(name))
        return loose


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def as_text(cells: Cells) -> Cells:
    if cells.type == pa.string():
        return cells
    texts = cells.cast(pa.string())
    if pa.types.is_floating(cells.type):
        # Arrow would write the code 4006382205267 as 4.006382205267e+12.
        is_whole = pc.and_(
            pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), EXACT_WHOLE_NUMBERS)
        )
        if pc.any(is_whole).as_py():
            whole = pc.if_else(is_whole, cells, None).cast(pa.int64())
            return pc.coalesce(whole.cast(pa.string()), texts)
    return texts


def cell_text(cells: Cells | None, place: int) -> str:
    """One cell, trimmed. A stored fraction is cut to ten figures."""
    if cells is None or (value := cells[place].as_py()) is None:
        return ""
    if isinstance(value, float) and not value.is_integer():
        return f"{value:.10g}"
    return as_text(cells[place : place + 1])[0].as_py().strip()


def check_shape(n_rows: int, n_columns: int) -> None:
    limits.COLUMNS.check(n_columns, "The table")
    limits.ROWS.check(n_rows, "The table")
    limits.CELLS.check(n_rows * n_columns, "The table")


def with_free_names(added: Mapping[str, Any], taken: Collection[str]) -> dict[str, Any]:
    """Columns of ours for a user's rows. One whose name is taken gets a suffix."""
    named: dict[str, Any] = {}
    for name, values in added.items():
        while name in taken or name in named:
            name += "_new"
        named[name] = values
    return named
