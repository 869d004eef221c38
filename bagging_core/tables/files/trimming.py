"""Taking out of a grid what is not data: empty rows and columns, repeated headers and footers."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bagging_core.arrays import Bools, Ints
from bagging_core.tables.columns.distinct import PADDING, equal_to
from bagging_core.tables.files.header import Body, form, n_filled, shown
from bagging_core.tables.files.naming import Row
from bagging_core.tables.files.request import Request
from bagging_core.tables.files.totals import is_total, subtotals
from bagging_core.tables.table import Cells, Grid, Original, as_text
from bagging_core.wording import counted, listed

_FOOTER_ROWS = 15
_TYPICAL_ROWS = 20
_WIDEST_LOOK = 40
# A row drawn with these is as good as empty.
_RULE = "-=_:"
_REMARK = re.compile(r"^[#*`(©-]|: |\S+ \S+ \S+|\.$|^end\b|\b(rows|records)\b", re.IGNORECASE)


def trim(grid: Grid, request: Request) -> Grid:
    if grid.n_rows:
        keep_rows(grid, data_rows(grid, request), request)
    return grid


def data_rows(
    grid: Grid, request: Request, ragged: Sequence[int] = (), may_be_cut: bool = False
) -> Ints:
    """The rows that hold data. The others are told of in the grid's notes."""
    skipped = "Made no prediction for" if request.first else "Skipped"
    keep = ~_rows_equal_to(grid, [""] * len(grid.columns), PADDING + _RULE)
    if n_blank := grid.n_rows - int(keep.sum()):
        grid.notes.append(f"{skipped} {counted(n_blank, 'empty row')}.")
    if grid.header and len(grid.columns) > 1:
        names = [name.strip(PADDING) for name in grid.header[0]]
        repeats = keep & _rows_equal_to(grid, names, PADDING)
        if repeats.any():
            grid.notes.append(f"{skipped} {counted(repeats.sum(), 'repeat')} of the header.")
            keep &= ~repeats
    rows = np.flatnonzero(keep)
    if request.options.keep_footer:
        return rows
    if not request.first and (is_subtotal := subtotals(grid.columns[:_WIDEST_LOOK], rows)).any():
        grid.notes.append(f"Skipped {counted(is_subtotal.sum(), 'row')} of subtotals.")
        rows = rows[~is_subtotal]
    footer = _footer(grid, rows, set(ragged), may_be_cut)
    if not footer:
        return rows
    lines = (
        f"{counted(len(footer), 'line')} of totals or remarks below the table, "
        f"from {shown(footer[-1])}"
    )
    if not request.first:
        grid.notes.append(f"Skipped {lines}.")
        return rows[: -len(footer)]
    grid.notes.append(f"The file seems to have {lines}.")
    # Of these, only lines that lack the table's cells are surely nothing to predict.
    return np.setdiff1d(rows, np.intersect1d(rows[-len(footer) :], ragged))


def keep_rows(grid: Grid, rows: Ints, request: Request) -> None:
    if request.first:
        grid.original = Original(tuple(grid.columns), rows)
    if len(rows) == grid.n_rows:
        return
    if len(rows) and rows[-1] == len(rows) - 1:
        grid.columns = [cells[: len(rows)] for cells in grid.columns]
    else:
        positions = pa.array(rows)
        grid.columns = [cells.take(positions) for cells in grid.columns]


def is_empty(cells: Cells) -> bool:
    if cells.null_count == len(cells):
        return True
    return bool(equal_to(cells[:8], "").all() and equal_to(cells, "").all())


def name_columns(grid: Grid, keep_empty: bool = False) -> tuple[str, ...]:
    """A name of its own for each column. Those with neither a name nor a value are dropped."""
    given = grid.names or [""] * len(grid.columns)
    given = [unicodedata.normalize("NFC", name.strip(PADDING)) for name in given]
    kept = [
        x for x, name in enumerate(given) if name or keep_empty or not is_empty(grid.columns[x])
    ]
    if n_dropped := len(given) - len(kept):
        grid.notes.append(f"Skipped {counted(n_dropped, 'empty column')} without a name.")
        grid.columns = [grid.columns[index] for index in kept]
        grid.header = [[row[index] for index in kept] for row in grid.header]
        grid.uncalculated = [kept.index(x) for x in grid.uncalculated if x in kept]

    taken, names, renamed = set(given), {}, []
    last_copy: dict[str, int] = {}
    for position, index in enumerate(kept, 1):
        name = stem = given[index] or f"column {position}"
        while name in names or (name != given[index] and name in taken):
            last_copy[stem] = last_copy.get(stem, 1) + 1
            name = f"{stem} ({last_copy[stem]})"
        names[name] = index
        if name != given[index]:
            renamed.append(name)
    if grid.names is None:
        grid.notes.append(
            'The first row holds data, so the columns are called "column 1" and so on.'
        )
    elif renamed:
        grid.notes.append(f"Columns with no name or a repeated one are called {listed(renamed)}.")
    return tuple(names)


def _rows_equal_to(grid: Grid, row: Row, padding: str) -> Bools:
    is_equal = equal_to(grid.columns[0], row[0], padding)
    for cells, text in zip(grid.columns[1:], row[1:], strict=True):
        suspects = np.flatnonzero(is_equal)
        if not len(suspects):
            break
        is_equal[suspects] = equal_to(cells.filter(pa.array(is_equal)), text, padding)
    return is_equal


def _footer(grid: Grid, rows: Ints, ragged: set[int], may_be_cut: bool) -> list[Row]:
    """The last rows that are totals or remarks, from the bottom up."""
    last = rows[-_FOOTER_ROWS - _TYPICAL_ROWS :]
    if len(last) < 2:
        return []
    columns = grid.columns[:_WIDEST_LOOK]
    start, picks = int(last[0]), pa.array(last - last[0])
    texts = [as_text(cells[start:].take(picks)).fill_null("").to_pylist() for cells in columns]
    tail = [[cell.strip(PADDING) for cell in row] for row in zip(*texts, strict=True)]
    body = Body(tail[: max(len(tail) - _FOOTER_ROWS, len(tail) // 2)])

    n_footer = 0
    while n_footer < min(_FOOTER_ROWS, len(tail) - len(body.rows)):
        index = len(tail) - 1 - n_footer
        row, above = tail[index], rows[: len(rows) - 1 - n_footer]
        beyond = (cells[int(last[index])].is_valid for cells in grid.columns[_WIDEST_LOOK:])
        is_ragged = int(last[index]) in ragged
        # A lone word may also be all that is left of a row, but only at the very end of the file.
        is_word = is_ragged and n_filled(row) == 1 and form(row[0]) not in ("number", "date")
        is_remark = (is_word and (n_footer > 0 or not may_be_cut) and not body.n_known(row)) or (
            _is_remark(row, body, is_ragged) and not any(beyond)
        )
        if not is_remark and not is_total(row, body, columns, above):
            break
        n_footer += 1
    return tail[::-1][:n_footer]


def _is_remark(row: Row, body: Body, is_ragged: bool) -> bool:
    """A footnote, and not a row of data that is mostly empty or cut short."""
    first = next(filter(None, row), "")
    if form(first) in (None, "number", "date") or body.n_known(row):
        return False
    fitting, other = body.judge(row)
    is_misplaced = row.index(first) in other and form(first) == ""
    if is_ragged:
        is_short = n_filled(row) <= 2 or not fitting
        return is_short and (
            is_misplaced or (not fitting and _REMARK.search(" ".join(row)) is not None)
        )
    if n_filled(row) > min(2, body.n_used - 1) or any(
        n_filled(x) <= n_filled(row) for x in body.rows
    ):
        return False
    return is_misplaced or (not fitting and _REMARK.search(first) is not None)
