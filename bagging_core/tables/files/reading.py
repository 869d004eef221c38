"""A file or a frame as a table: the one way in for every format."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd
import pyarrow as pa

from bagging_core import limits
from bagging_core.engine.jobs import Progress, silent
from bagging_core.errors import InputError
from bagging_core.tables.columns.numbers import shown_decimal
from bagging_core.tables.files import frames, trimming
from bagging_core.tables.files.delimited import read_delimited
from bagging_core.tables.files.dialect import check_text
from bagging_core.tables.options import Decimal, FirstFile, ReadOptions, Request
from bagging_core.tables.table import Grid, Table, check_shape
from bagging_core.wording import quoted

Source: TypeAlias = (
    bytes | str | PathLike[str] | IO[Any] | pd.DataFrame | frames.ArrowTable | frames.Records
)
AUTOMATIC = ReadOptions()
_OTHER_FORMATS = {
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
# A zip archive, or the container of an xls file.
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAMPLE_CELLS = 4000


class _Cancelled(BaseException):
    """Carries the progress callback's exception past the handlers for damaged files."""


def read_table(
    source: Source,
    name: str = "",
    options: ReadOptions = AUTOMATIC,
    progress: Progress = silent,
    *,
    target: str | int | None = None,
    first: FirstFile | None = None,
) -> Table:
    """Find the table in bytes, a file, a frame, a record or a list of records.

    `target` picks a workbook's sheet. With `first`, the rows are to be predicted: none is dropped.
    """

    def report(done: float) -> None:
        try:
            progress(done)
        except Exception as error:
            raise _Cancelled(error) from None

    if isinstance(source, io.TextIOBase):
        options = replace(options, encoding=None)
    request = Request(options, report, target if isinstance(target, str) else None, first)
    try:
        if frames.is_frame(source):
            grid = frames.read_frame(source)
            digest = frames.frame_digest(grid)
        else:
            name = name or _name_of(source)
            grid, digest = _read_file(source, request)
    except _Cancelled as cancelled:
        raise cancelled.args[0] from None
    if not grid.n_rows:
        raise InputError(
            "The table has a header but no rows of data." if grid.names else "The table is empty."
        )
    columns = trimming.name_columns(grid, keep_empty=first is not None)
    check_shape(grid.n_rows, len(columns))
    digest.update(repr((options, grid.sheet, columns, grid.n_rows)).encode())
    progress(1.0)
    return Table(
        name=name or "Your table",
        digest=digest.hexdigest(),
        columns=columns,
        contents=tuple(grid.columns),
        options=options,
        notes=tuple(grid.notes),
        sheets=grid.sheets,
        sheet=grid.sheet,
        header=grid.header or ([] if grid.names is None else [columns]),
        dialect=grid.dialect,
        decimal=options.decimal or _decimal_mark(grid),
        headings=_headings(grid, columns),
        uncalculated=frozenset(columns[position] for position in grid.uncalculated),
        original=grid.original,
    )


def _name_of(source: object) -> str:
    path = source if isinstance(source, str | PathLike) else getattr(source, "name", "")
    return Path(path).name if isinstance(path, str | PathLike) else ""


def _read_file(source: Source, request: Request) -> tuple[Grid, "hashlib._Hash"]:
    with _opened(source) as stream:
        limits.FILE_MB.check(stream.seek(0, io.SEEK_END) / 2**20, "The file")
        stream.seek(0)
        if not (start := stream.read(4096)):
            raise InputError("The file is empty.")
        for signature, what in _OTHER_FORMATS.items():
            if start.startswith(signature):
                raise InputError(f"The file is {what}. Save the table as CSV, xlsx or Parquet.")
        if start.startswith(_WORKBOOKS):
            # Its libraries take a while to load.
            from bagging_core.tables.files.workbooks.sheets import read_workbook

            read = read_workbook
        elif start.startswith(b"PAR1") and b"\0" in start:
            read = frames.read_parquet
        else:
            check_text(stream, request)
            read = read_delimited
        stream.seek(0)
        raw = stream.read()
    return read(raw, request), hashlib.sha256(raw)


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    whole = rereadable(source)
    try:
        # Unbuffered, or reading it whole would copy it once more.
        with io.BytesIO(whole) if isinstance(whole, bytes) else Path(whole).open("rb", 0) as file:
            yield file
    except OSError as error:
        raise _cannot_open(source, error) from error


def rereadable(source: Any) -> Any:
    """The source, or the bytes of one that can be read only once, such as a pipe."""
    if isinstance(source, bytes) or frames.is_frame(source):
        return source
    try:
        if not isinstance(source, str | PathLike):
            return _content_of(source)
        if Path(source).is_file():
            return source
        with Path(source).open("rb") as file:
            return _content_of(file)
    except OSError as error:
        raise _cannot_open(source, error) from error


def _cannot_open(source: object, error: OSError) -> InputError:
    name = quoted(_name_of(source) or str(source))
    return InputError(f"Cannot open {name}: {error.strerror or error}.")


def _content_of(file: Any) -> bytes:
    """From its start if it can go back there, and no more than shows it to be too large."""
    if not hasattr(file, "read"):
        raise InputError(
            f"The given {type(file).__name__} is no table. Give a path, an open file, records, "
            "or a pandas, Polars or Arrow table."
        )
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        content = file.read(limits.FILE_MB.value * 2**20 + 1)
        return content.encode() if isinstance(content, str) else content
    except ValueError as error:
        raise InputError(f"The open file cannot be read: {error}") from error


def _headings(grid: Grid, columns: tuple[str, ...]) -> dict[str, str]:
    """For a name that a header of several rows gave, the first row's cell, if no other has it."""
    if len(grid.header) < 2:
        return {}
    cells = [cell.strip() for cell in grid.header[0]]
    uses = Counter([*cells, *columns])
    return {
        name: cell for name, cell in zip(columns, cells, strict=True) if uses[cell] == 1 and cell
    }


def _decimal_mark(grid: Grid) -> Decimal | None:
    texts = [cells for cells in grid.columns[:100] if cells.type == pa.string()]
    n_rows = _SAMPLE_CELLS // max(len(texts), 1)
    sample = [chunk for cells in texts for chunk in cells[:n_rows].chunks]
    return shown_decimal(pa.concat_arrays(sample)) if sample else None
