"""Choosing a workbook's sheet, and reading it as a grid."""

import datetime
import io
import re
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bagging_core.engine.jobs import Progress, part
from bagging_core.errors import InputError
from bagging_core.tables.columns.distinct import is_mark
from bagging_core.tables.columns.numbers import number_label, unmistakable
from bagging_core.tables.files.header import HEAD_ROWS, Row, Start, find_start, n_filled
from bagging_core.tables.files.trimming import trim
from bagging_core.tables.files.workbooks.ods import scan_ods
from bagging_core.tables.files.workbooks.scan import Details, Range, Scan
from bagging_core.tables.files.workbooks.xls import scan_xls
from bagging_core.tables.files.workbooks.xlsb import scan_xlsb
from bagging_core.tables.files.workbooks.xlsx import scan_xlsx
from bagging_core.tables.number_formats import meaning_of, padded_digits
from bagging_core.tables.options import Ambiguity, Request
from bagging_core.tables.table import UNCALCULATED, Cells, Grid, Original, name_key
from bagging_core.wording import listed, quoted

# The part that shows each zipped format.
_SCANS = {
    "xl/workbook.xml": scan_xlsx,
    "xl/workbook.bin": scan_xlsb,
    "content.xml": scan_ods,
}
_BATCH_CELLS = 200_000
# A smaller sheet is taken for a cover or a legend, if a larger one follows.
_TABLE_ROWS = 20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    CalamineError,
    EOFError,
    ExpatError,
    LookupError,
    OSError,
    ParseError,
    RuntimeError,
    ValueError,
)

Values = list[Any]
_ISO_DURATION = re.compile(r"PT(\d{1,6})H(\d\d)M(\d\d(?:\.\d+)?)S")
# calamine counts the days of a time past midnight from here, up to the first of March.
_DAY_ZERO, _MOST_DAYS = datetime.datetime(1899, 12, 31), 60


def read_workbook(raw: bytes, request: Request) -> Grid:
    try:
        scan = _scan(raw, part(request.progress, 0, 0.3))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        about = [x for x in workbook.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
        names = tuple(entry.name for entry in about)
        shown = [entry.name for entry in about if entry.visible == SheetVisibleEnum.Visible]

        def load(name: str) -> CalamineSheet:
            request.progress(0.3)
            return workbook.get_sheet_by_name(name, load_merged_cells=False)

        sheet = _choose_sheet(load, names, shown, request)
        grid = _sheet_grid(sheet, scan(sheet.name), request)
    except BaseException as error:
        # A panic in calamine's Rust has a class that cannot be imported.
        is_damage = isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException"
        if isinstance(error, InputError) or not is_damage:
            raise
        raise InputError("The workbook is truncated, damaged or locked by a password.") from error
    grid.sheets, grid.sheet = names, sheet.name
    if others := [name for name in names if name != sheet.name]:
        grid.notes.insert(0, f"Read the sheet {quoted(sheet.name)}, and not {listed(others)}.")
    return grid


def _scan(raw: bytes, progress: Progress) -> Scan:
    """Refuses what is too large."""
    if not raw.startswith(b"PK"):
        return scan_xls(raw, progress)
    archive = zipfile.ZipFile(io.BytesIO(raw))
    found = [scan for name, scan in _SCANS.items() if name in archive.NameToInfo]
    if len(found) != 1:
        raise InputError(
            "The file is an archive but no workbook. Unpack it, or save it as xlsx or CSV."
        )
    return found[0](archive, progress)


def _choose_sheet(
    load: Callable[[str], CalamineSheet], names: tuple[str, ...], shown: list[str], request: Request
) -> CalamineSheet:
    chosen = request.options.sheet
    if chosen is not None and chosen not in names:
        message = f"There is no sheet {quoted(chosen)}. The workbook has {listed(names)}."
        raise Ambiguity(message, "sheet", dict(zip(names, names, strict=True)))
    if chosen is not None:
        sheet = load(chosen)
        if request.target and not request.target.isdecimal() and not _n_wanted(sheet, request):
            _point_to_target(
                [x for x in names if _n_wanted(load(x), request)], chosen, request.target
            )
        return sheet

    n_wanted = len(set(request.expected)) or bool(request.target)
    best, best_merit = None, (0, False, 0)
    for name in [*shown, *(name for name in names if name not in shown)]:
        if best is not None and name not in shown and best_merit[0] >= n_wanted:
            break
        sheet = load(name)
        is_table = sheet.width > 1 and sheet.height >= _TABLE_ROWS
        # Of several tables with the wanted columns, the first wins.
        merit = _n_wanted(sheet, request), is_table, 0 if is_table else sheet.width * sheet.height
        if merit > best_merit:
            best, best_merit = sheet, merit
        if is_table and merit[0] >= n_wanted:
            break
    if best is None:
        raise InputError("The workbook is empty.")
    return best


def _n_wanted(sheet: CalamineSheet, request: Request) -> int:
    """How many of the model's columns, or of the target, the sheet's header has."""
    wanted = request.expected or ((request.target,) if request.target else ())
    head = _head(sheet, request)[0] if wanted else []
    if not head:
        return 0
    start = _start(head, request)
    found = {name_key(cell) for row in (start.names or [], *start.header) for cell in row}
    return sum(name_key(name) in found for name in set(wanted))


def _point_to_target(sheets: list[str], chosen: str, target: str) -> None:
    if sheets:
        raise Ambiguity(
            f"The column {quoted(target)} is not on the sheet {quoted(chosen)}, "
            f"but on {listed(sheets)}.",
            "sheet",
            dict(zip(sheets, sheets, strict=True)),
        )


def _head(sheet: CalamineSheet, request: Request) -> tuple[list[Values], int, Iterator[Values]]:
    """The first rows from one that is not blank, the sheet's row of that one, and the rest."""
    rows: Iterator[Values] = iter(())
    if sheet.height:
        rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    for top, row in enumerate(rows):
        if top >= (request.options.skip_lines or 0) and n_filled(_texts(row)):
            return [row, *islice(rows, HEAD_ROWS - 1)], top, rows
    return [], 0, rows


def _start(head: list[Values], request: Request) -> Start:
    return find_start([_texts(row) for row in head], request)


def _sheet_grid(sheet: CalamineSheet, details: Details, request: Request) -> Grid:
    head, top, rows = _head(sheet, request)
    if not head or not sheet.start or not sheet.end:
        raise InputError(f"The sheet {quoted(sheet.name)} is empty.")
    left, width = sheet.start[1], len(head[0])
    uncalculated = {
        x - left: found for x, found in details.uncalculated.items() if 0 <= x - left < width
    }
    start = _start(head, request)
    rows, top = chain(head[start.body :], rows), top + start.body
    if uncalculated:
        rows = _blanked(rows, top, uncalculated)
    if details.merged:
        rows = _with_merged_cells(rows, top, left, details.merged)

    formats = [details.format_of(left + column) for column in range(width)]
    chunks: list[list[pa.Array]] = [[] for _ in formats]
    own: list[Values] = [[] for _ in formats]
    n_read, n_rows = 0, sheet.end[0] + 1 - top
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 100))):
        for column, values in enumerate(zip(*batch, strict=True)):
            if meaning_of(formats[column]) in ("time of day", "duration"):
                values = tuple(map(_past_midnight, values))
            chunks[column].append(_chunk(values, formats[column]))
            own[column] += values if request.first else ()
        n_read += len(batch)
        request.progress(0.5 + 0.5 * min(n_read / n_rows, 1))

    grid = Grid(start.names, list(map(_joined, chunks)), start.notes, start.header)
    _note_formulas(grid, {x: sum(row >= top for row in found) for x, found in uncalculated.items()})
    trim(grid, request)
    if grid.original:
        grid.original = _with_own_values(grid.original, own, formats)
    return grid


def _with_own_values(original: Original, own: list[Values], formats: list[str]) -> Original:
    contents, values = list(original.contents), {}
    for place, column in enumerate(contents):
        if column.type == pa.string():
            contents[place] = _as_shown(column, own[place])
            values[place] = np.array(own[place], dtype=object)
    return Original(tuple(contents), original.rows, dict(enumerate(formats)), values)


def _blanked(rows: Iterator[Values], top: int, places: dict[int, set[int]]) -> Iterator[Values]:
    for number, row in enumerate(rows, top):
        for column, found in places.items():
            row[column] = None if number in found else row[column]
        yield row


def _note_formulas(grid: Grid, counts: dict[int, int]) -> None:
    counts = {column: count for column, count in sorted(counts.items()) if count}
    if counts:
        names = [(grid.names and grid.names[x]) or f"column {x + 1}" for x in counts]
        grid.notes.append(f"In {listed(names)}, {UNCALCULATED}.")
        grid.uncalculated = [column for column, count in counts.items() if count > grid.n_rows / 2]


def _with_merged_cells(
    rows: Iterable[Values], top: int, left: int, merged: list[Range]
) -> Iterator[Values]:
    """`rows` start at this row and column of the sheet. Each range gets its first cell's value."""
    starting = defaultdict(list)
    for (first_row, first_column), (last_row, last_column) in merged:
        if first_column >= left:
            starting[first_row].append((first_column - left, last_column - left, last_row))
    running: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(rows, top):
        for first, last, until in starting.get(number, ()):
            # A heading or a footnote across the table is no row of data.
            if first < len(row) and (first == last or row.count(None) < len(row) - 1):
                running |= dict.fromkeys(range(first, min(last + 1, len(row))), (row[first], until))
        running = {column: cell for column, cell in running.items() if cell[1] >= number}
        for column, (value, _) in running.items():
            row[column] = value if row[column] is None else row[column]
        yield row


def _chunk(values: Sequence[Any], code: str) -> pa.Array:
    """Numbers if there is nothing else and the number format `code` adds no meaning."""
    meaning, n_digits = meaning_of(code), padded_digits(code)
    if meaning == "percent" or n_digits:
        values = [_formatted(x, n_digits) if type(x) in (int, float) else x for x in values]
    elif meaning == "time of day":
        values = [(_DAY_ZERO + x).time() if type(x) is datetime.timedelta else x for x in values]
    kinds = set(map(type, values))
    if kinds <= {int, float, type(None)}:
        return pa.array(values, None if int in kinds else pa.float64()).cast(
            pa.float64(), safe=False
        )
    if kinds <= {datetime.date, type(None)}:
        return pa.array(values, pa.date32()).cast(pa.string())
    return pa.array([text or None for text in _texts(values)], pa.string())


def _joined(chunks: list[pa.Array]) -> Cells:
    if all(chunk.type == pa.float64() for chunk in chunks):
        return pa.chunked_array(chunks, pa.float64())
    return pa.chunked_array(
        [x if x.type == pa.string() else _texts(x.to_pylist()) for x in chunks], pa.string()
    )


def _as_shown(column: Cells, values: Values) -> Cells:
    """Without the zero that `unmistakable` gave some numbers."""
    is_number = pa.array([type(value) is float for value in values], pa.bool_())
    shorter = pc.replace_substring_regex(column, r"(\.\d{3})0(%?)$", r"\1\2")
    return pc.if_else(is_number, shorter, column)


def _texts(values: Sequence[Any]) -> Row:
    return [value if type(value) is str else _text(value) for value in values]


def _past_midnight(value: Any) -> Any:
    """A time of 24 hours or more as a duration. It comes as a day in 1900, or as ods writes it."""
    if type(value) is str and (found := _ISO_DURATION.fullmatch(value)):
        hours, minutes, seconds = map(float, found.groups())
        return datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if isinstance(value, datetime.date):
        span = datetime.datetime.fromisoformat(value.isoformat()) - _DAY_ZERO
        return span if 0 < span.days < _MOST_DAYS else value
    return value


def _formatted(number: float, n_digits: int) -> str:
    """As a code of so many digits, or else in percent."""
    if not n_digits:
        return unmistakable(f"{100 * number:.15g}") + "%"
    return f"{number:0{n_digits}.0f}" if number % 1 == 0 else _text(number)


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return unmistakable(number_label(value))
    if isinstance(value, datetime.timedelta):
        return f"{_text(value.total_seconds())} s"
    if isinstance(value, CellError):
        return value.value if is_mark(value.value) else "#N/A"
    return str(value)
