"""What is found out about a sheet before calamine gives every cell in its range memory."""

import posixpath
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree import ElementTree

from xlrd.formatting import std_format_strings

from bagging_core import limits
from bagging_core.errors import InputError
from bagging_core.tables.files.header import HEAD_ROWS
from bagging_core.tables.number_formats import LOCAL_DATES
from bagging_core.tables.table import check_shape

# A column's number format is that of most of its numbers in so many first rows.
FORMAT_ROWS = 3 * HEAD_ROWS
# The formats that a workbook names by number, without spelling them out.
BUILT_IN_FORMATS = std_format_strings | {number: code for code, number in LOCAL_DATES.items()}
# In a format: the currency of whoever saved the file.
LOCAL_CURRENCY = "¤"
_BYTES_A_CELL = 32
# A larger range with under one cell in a hundred filled comes from a stray cell.
_LARGEST_SPARSE_RANGE = 2_000_000

# The first and the last cell, each as a row and a column from 0.
Range = tuple[tuple[int, int], tuple[int, int]]

# A larger part of these kinds holds no styles or names that people made.
_LARGEST_SMALL_PART = 2**25


@dataclass
class Details:
    """What a sheet holds beside its values. Rows and columns count from A1."""

    format_uses: defaultdict[int, Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    merged: list[Range] = field(default_factory=list)
    # By column, the rows of formulas without saved values.
    uncalculated: dict[int, set[int]] = field(default_factory=dict)
    currency: str = ""

    def format_of(self, column: int) -> str:
        uses = self.format_uses.get(column)
        return uses.most_common(1)[0][0].replace(LOCAL_CURRENCY, self.currency) if uses else ""


# The details of the sheet with a name.
Scan = Callable[[str], Details]


@dataclass
class Size:
    """The memory that a workbook's cells take, and the range of the sheet being counted."""

    n_bytes: int = 0
    n_rows: int = 0
    n_columns: int = 0
    n_filled: int = 0

    def add(self, n_rows: int, n_columns: int, n_cells: int = 1, n_bytes: int = 0) -> None:
        """Cells that reach so far from A1. A long text may be stored once and used often."""
        self.n_rows, self.n_columns = max(self.n_rows, n_rows), max(self.n_columns, n_columns)
        self.n_filled += n_cells
        self.n_bytes += n_bytes

    def check(self) -> None:
        # Titles and the header are no rows of data.
        check_shape(self.n_rows - HEAD_ROWS, 1)
        limits.UNPACKED_MB.check(self.n_bytes / 2**20, "The workbook")

    def end_sheet(self, *, stays_in_memory: bool) -> None:
        area = self.n_rows * self.n_columns
        self.check()
        if area > max(_LARGEST_SPARSE_RANGE, 100 * self.n_filled):
            raise InputError(
                f"A sheet spans {self.n_rows:,} rows and {self.n_columns:,} columns but is almost "
                "empty. Delete the stray cells far from the table."
            )
        check_shape(self.n_rows - HEAD_ROWS, self.n_columns)
        self.n_bytes += area * _BYTES_A_CELL * stays_in_memory
        limits.UNPACKED_MB.check(max(area * _BYTES_A_CELL, self.n_bytes) / 2**20, "The workbook")
        self.n_rows = self.n_columns = self.n_filled = 0


def small_part(archive: zipfile.ZipFile, name: str) -> bytes:
    """Empty if the workbook lacks it."""
    part = archive.NameToInfo.get(name)
    return archive.read(part) if part and part.file_size <= _LARGEST_SMALL_PART else b""


def elements(content: bytes, path: str) -> list[ElementTree.Element]:
    """Those at a path of tags such as "sheets/sheet", in any namespace."""
    anywhere = "/".join(f"{{*}}{tag}" for tag in path.split("/"))
    return ElementTree.fromstring(content).findall(anywhere) if content else []


def related_parts(archive: zipfile.ZipFile, workbook: str) -> dict[str, str]:
    """The parts that xl/`workbook` refers to, by the names that it has for them."""
    relations = elements(small_part(archive, f"xl/_rels/{workbook}.rels"), "Relationship")
    return {
        x.get("Id", ""): posixpath.join("/xl", x.get("Target", "")).lstrip("/") for x in relations
    }
