"""A file or a frame as a table: the one way in for every format."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from bagging_core import limits
from bagging_core.errors import InputError
from bagging_core.tables.columns.numbers import shown_decimal
from bagging_core.tables.files import trimming
from bagging_core.tables.files.delimited import read_delimited
from bagging_core.tables.files.frames import frame_digest, read_frame, read_parquet
from bagging_core.tables.files.workbooks import read_workbook
from bagging_core.tables.options import Decimal, ReadOptions
from bagging_core.tables.table import Grid, Table, check_shape
from bagging_core.wording import quoted

Source: TypeAlias = bytes | str | Path | pd.DataFrame
AUTOMATIC = ReadOptions()
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file or one locked by a password",
    b"\x1f\x8b": "compressed (gzip)",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a binary image",
    b"\xff\xd8\xff": "a binary image",
    b"<!doctype": "a web page",
    b"<!DOCTYPE": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b'{"': "JSON",
    b'[{"': "JSON",
    b"{\n": "JSON",
    b"[\n": "JSON",
}
_SAMPLE_CELLS = 4000


def read_table(
    source: Source,
    name: str = "",
    options: ReadOptions = AUTOMATIC,
    *,
    expected: Collection[str] = (),
) -> Table:
    """Find the table in bytes, a file or a frame. `expected` are names that its header may hold."""
    if isinstance(source, pd.DataFrame):
        grid = read_frame(source)
        digest = frame_digest(grid)
        # Rows to predict come back one for one.
        if not expected:
            _trim(grid, options)
    else:
        if not isinstance(source, bytes):
            name, source = name or Path(source).name, _file_bytes(Path(source))
        limits.FILE_MB.check(len(source) / 2**20, "The file")
        grid = _read_bytes(source, options, expected)
        digest = hashlib.sha256(source)
    if not grid.n_rows:
        raise InputError(
            "The table has a header but no rows of data." if grid.names else "The table is empty."
        )
    columns = trimming.name_columns(grid, keep_empty=bool(expected))
    check_shape(grid.n_rows, len(columns))
    digest.update(repr((options, columns, grid.n_rows)).encode())
    return Table(
        name=name or "Your table",
        digest=digest.hexdigest(),
        columns=columns,
        contents=tuple(grid.columns),
        options=options,
        notes=tuple(grid.notes),
        sheets=grid.sheets,
        sheet=grid.sheet,
        has_header=grid.names is not None,
        delimiter=grid.delimiter,
        decimal=options.decimal or _decimal_mark(grid),
    )


def _file_bytes(path: Path) -> bytes:
    try:
        limits.FILE_MB.check(path.stat().st_size / 2**20, "The file")
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            return file.read() if path.is_file() else file.read(limits.FILE_MB.value * 2**20 + 1)
    except OSError as error:
        raise InputError(
            f"Cannot open {quoted(path.name or str(path))}: {error.strerror}."
        ) from error


def _read_bytes(raw: bytes, options: ReadOptions, expected: Collection[str]) -> Grid:
    if not raw:
        raise InputError("The file is empty.")
    for signature, what in _OTHER_FORMATS.items():
        if raw.startswith(signature):
            raise InputError(f"The file is {what}. Save the table as CSV, xlsx or Parquet.")
    if raw.startswith(b"PK\x03\x04"):
        return _trim(read_workbook(raw, options, expected), options)
    if raw.startswith(b"PAR1") and (raw.endswith(b"PAR1") or b"\0" in raw[:4096]):
        return _trim(read_parquet(raw), options)
    return read_delimited(raw, options, expected)


def _trim(grid: Grid, options: ReadOptions) -> Grid:
    if grid.n_rows:
        trimming.keep_rows(grid, trimming.data_rows(grid, options.keep_footer))
    return grid


def _decimal_mark(grid: Grid) -> Decimal | None:
    texts = [cells for cells in grid.columns[:100] if cells.type == pa.string()]
    n_rows = _SAMPLE_CELLS // max(len(texts), 1)
    sample = [chunk for cells in texts for chunk in cells[:n_rows].chunks]
    return shown_decimal(pa.concat_arrays(sample)) if sample else None
