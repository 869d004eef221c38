"""A table as found in a file: named columns of cells, before any of them is given a meaning."""

import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from bagging_core import limits
from bagging_core.arrays import Ints
from bagging_core.tables.options import Decimal, ReadOptions

# Text with null for an empty cell, or the numbers of a format that stores them as such.
Cells: TypeAlias = pa.ChunkedArray


@dataclass
class Grid:
    """What the reader of one format hands over."""

    # None where there is no header.
    names: list[str] | None
    columns: list[Cells]
    notes: list[str] = field(default_factory=list)
    delimiter: str = ","
    sheets: tuple[str, ...] = ()
    sheet: str | None = None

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
    has_header: bool
    delimiter: str
    # The decimal mark, if the options or the first rows show it.
    decimal: Decimal | None

    @property
    def n_rows(self) -> int:
        return len(self.contents[0])

    @cached_property
    def nbytes(self) -> int:
        return sum(cells.get_total_buffer_size() for cells in self.contents)

    def cells(self, n_rows: int | None = None) -> pd.DataFrame:
        """The text of every row, or of the first few, as the file has it."""
        texts = [as_text(cells[:n_rows]).fill_null("") for cells in self.contents]
        return pa.table(texts, names=list(self.columns)).to_pandas()

    def take(self, rows: Ints) -> "Table":
        return replace(self, contents=tuple(cells.take(rows) for cells in self.contents))

    def find(self, name: str) -> int | None:
        """The position of the column with this name, in any letter case if none has it exactly."""
        exact, loose = self._positions
        return exact.get(name, loose.get(name_key(name)))

    @cached_property
    def _positions(self) -> tuple[dict[str, int], dict[str, int | None]]:
        loose: dict[str, int | None] = {}
        for position, key in enumerate(map(name_key, self.columns)):
            loose[key] = None if key in loose else position
        return {name: position for position, name in enumerate(self.columns)}, loose


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def as_text(cells: Cells) -> Cells:
    return cells if cells.type == pa.string() else cells.cast(pa.string())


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
