"""A sheet of an xlsx workbook as a grid."""

import datetime
import io
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bagging_core.errors import InputError
from bagging_core.tables.columns.numbers import number_label
from bagging_core.tables.files.header import HEAD_ROWS, Row, find_start, n_filled
from bagging_core.tables.files.workbook_size import check_workbook
from bagging_core.tables.options import Ambiguity, Decimal, ReadOptions
from bagging_core.tables.table import Cells, Grid
from bagging_core.wording import listed, quoted

_BATCH_CELLS = 200_000
# A smaller sheet is taken for a cover or a legend, if a larger one follows.
_TABLE_ROWS = 20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    CalamineError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def read_workbook(raw: bytes, options: ReadOptions, expected: Collection[str]) -> Grid:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            parts = set(archive.namelist())
            if "xl/workbook.xml" not in parts or parts & {"xl/workbook.bin", "content.xml"}:
                raise InputError(
                    "The file is an archive but no xlsx workbook. "
                    "Unpack it, or save it as xlsx or CSV."
                )
            check_workbook(archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheet, names = _choose_sheet(workbook, options.sheet)
        grid = _sheet_grid(sheet, options, expected)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError("The workbook is truncated, damaged or locked by a password.") from error
    grid.sheets, grid.sheet = names, sheet.name
    if others := [name for name in names if name != sheet.name]:
        grid.notes.insert(0, f"Read the sheet {quoted(sheet.name)}, and not {listed(others)}.")
    return grid


def _choose_sheet(
    workbook: CalamineWorkbook, wanted: str | None
) -> tuple[CalamineSheet, tuple[str, ...]]:
    about = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in about)
    if wanted in names:
        return workbook.get_sheet_by_name(wanted, load_merged_cells=False), names
    if wanted is not None:
        message = f"There is no sheet {quoted(wanted)}. The workbook has {listed(names)}."
        raise Ambiguity(message, "sheet", dict(zip(names, names, strict=True)))
    best = None
    for entry in sorted(about, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible):
        if best is not None and entry.visible != SheetVisibleEnum.Visible:
            break
        sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
        if sheet.width > 1 and sheet.height >= _TABLE_ROWS:
            return sheet, names
        if sheet.width * sheet.height > (best.width * best.height if best else 0):
            best = sheet
    if best is None:
        raise InputError("The workbook is empty.")
    return best, names


def _sheet_grid(sheet: CalamineSheet, options: ReadOptions, expected: Collection[str]) -> Grid:
    decimal = options.decimal or "."
    rows: Iterator[list[Any]] = iter(())
    if sheet.height:
        rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    rows = islice(rows, min(options.skip_lines or 0, sheet.total_height + 1), None)
    head = list(islice(dropwhile(lambda row: not n_filled(_texts(row, ".")), rows), HEAD_ROWS))
    if not head:
        raise InputError(f"The sheet {quoted(sheet.name)} is empty.")
    start = find_start([_texts(row, decimal) for row in head], options, expected)
    rows = chain(head[start.body :], rows)
    chunks: list[list[pa.Array]] = [[] for _ in head[0]]
    while batch := list(islice(rows, max(_BATCH_CELLS // len(chunks), 100))):
        for column, values in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(_chunk(values, decimal))
    names = None if start.header is None else _texts(head[start.header], ".")
    return Grid(names, [_joined(column, decimal) for column in chunks], start.notes)


def _chunk(values: Sequence[Any], decimal: Decimal) -> pa.Array:
    if set(map(type, values)) <= {float, type(None)}:
        return pa.array(values, pa.float64())
    return pa.array([text or None for text in _texts(values, decimal)], pa.string())


def _joined(chunks: list[pa.Array], decimal: Decimal) -> Cells:
    """Numbers if the column holds nothing else, and else text."""
    if all(chunk.type == pa.float64() for chunk in chunks):
        return pa.chunked_array(chunks, pa.float64())
    return pa.chunked_array(
        [x if x.type == pa.string() else _texts(x.to_pylist(), decimal) for x in chunks],
        pa.string(),
    )


def _texts(values: Sequence[Any], decimal: Decimal) -> Row:
    return [value if type(value) is str else _text(value, decimal) for value in values]


def _text(value: object, decimal: Decimal) -> str:
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return number_label(value).replace(".", decimal)
    return value.value if isinstance(value, CellError) else "" if value is None else str(value)
