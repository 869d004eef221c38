"""Refusing a workbook that is too large, before the reader gives every cell in its range memory."""

import re
import zipfile
from collections.abc import Iterator

import numpy as np

from bagging_core import limits
from bagging_core.errors import InputError
from bagging_core.tables.files.header import HEAD_ROWS
from bagging_core.tables.table import check_shape

_BLOCK_BYTES = 2**22
_BYTES_A_CELL = 32
# A larger range with under one cell in a hundred filled comes from a stray cell.
_LARGEST_SPARSE_RANGE = 2_000_000
_TAG = rb"<(?:\w{1,20}:)?"
_FILLED_CELL = re.compile(
    _TAG + rb"""c(?:\s(?:[^<>]*?\s)??r\s*=\s*["']([A-Za-z]+)(\d+)["'])?(?:["'\s][^<>]*+)?(?<!/)>"""
)
_ROW = re.compile(_TAG + rb"""row\b(?:[^<>]*?\sr\s*=\s*["'](\d+))?""")
_SHARED_TEXT = re.compile(_TAG + rb"si\b")
_SHARED_USE = re.compile(rb"""t=["']s["'][^<>]*>\s*""" + _TAG + rb"v>(\d{1,9})<")


def check_workbook(archive: zipfile.ZipFile) -> None:
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    limits.UNPACKED_MB.check(unpacked / 2**20, "The workbook")
    shared = [part for part in parts if part.filename.lower().endswith("sharedstrings.xml")]
    sizes = np.array(
        [len(x) for part in shared for x in _SHARED_TEXT.split(archive.read(part))[1:]]
    )
    # Reading each part to its end also proves the size that it claims.
    for part in parts:
        extent = _Extent()
        for block in _blocks(archive, part):
            extent.add(block)
            # A long text may be stored once and used in a million cells.
            if len(sizes) and sizes.max() > 200:
                uses = np.array(_SHARED_USE.findall(block), dtype=np.intp)
                unpacked += sizes[uses[uses < len(sizes)]].sum()
                limits.UNPACKED_MB.check(unpacked / 2**20, "The workbook")
        extent.check()


def _blocks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """The part in pieces that end with a row, where it has rows."""
    with archive.open(part) as stream:
        rest = b""
        while block := stream.read(_BLOCK_BYTES):
            block = rest + block
            end = block.rfind(b"row>") + 4 if b"row>" in block else block.rfind(b">") + 1
            end = end if len(block) - end < 4 * _BLOCK_BYTES else len(block)
            yield block[:end]
            rest = block[end:]
        yield rest


class _Extent:
    """The range from A1 to the last row and column that hold a value."""

    def __init__(self) -> None:
        self.n_rows = self.n_columns = self.n_filled = 0

    def add(self, block: bytes) -> None:
        cells = _FILLED_CELL.findall(block)
        if not cells:
            return
        self.n_filled += len(cells)
        letters, rows = map(set, zip(*cells, strict=True))
        self.n_columns = max(self.n_columns, *map(_column_number, letters))
        self.n_rows = max(self.n_rows, *(int(row[:12] or 0) for row in rows))
        if b"" in rows:
            # Cells without an address follow each other.
            pieces = _ROW.split(block)
            for number in pieces[1::2]:
                self.n_rows = max(self.n_rows, int(number[:12])) if number else self.n_rows + 1
            self.n_columns = max(
                self.n_columns, *(len(_FILLED_CELL.findall(x)) for x in pieces[::2])
            )
        check_shape(self.n_rows - HEAD_ROWS, 1)

    def check(self) -> None:
        area = self.n_rows * self.n_columns
        if area > max(_LARGEST_SPARSE_RANGE, 100 * self.n_filled):
            raise InputError(
                f"A sheet spans {self.n_rows:,} rows and {self.n_columns:,} columns but is almost "
                "empty. Delete the stray cells far from the table."
            )
        # Titles and the header are no rows of data.
        check_shape(self.n_rows - HEAD_ROWS, self.n_columns)
        limits.UNPACKED_MB.check(area * _BYTES_A_CELL / 2**20, "The workbook")


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("A") + 1
    return number
