"""Taking out of a grid what is not data: empty rows and columns, repeated headers and footers."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.tables.columns.distinct import PADDING, Distinct, flags
from bagging_core.tables.columns.numbers import plain_numbers, read_numbers
from bagging_core.tables.files.header import Body, Row, form, n_filled, shown
from bagging_core.tables.table import Cells, Grid, as_text
from bagging_core.wording import counted, listed

_FOOTER_ROWS = 15
_TYPICAL_ROWS = 20
_WIDEST_LOOK = 40
_SAMPLE_ROWS = 500
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|mean|average|avg|median|count|summe|gesamt|totale|totaal|somme)"
    r"( \(.*\))?:?",
    re.IGNORECASE,
)
_SUBTOTAL = pa.array(
    [
        case(word)
        for word in ("total", "subtotal", "sub-total")
        for case in (str, str.title, str.upper)
    ]
)
# A row drawn with these is as good as empty.
_RULE = "-=_:"
_REMARK = re.compile(r"^[#*`(©-]|: |\S+ \S+ \S+|\.$|^end\b|\b(rows|records)\b", re.IGNORECASE)


def data_rows(
    grid: Grid, keep_footer: bool, ragged: Sequence[int] = (), may_be_cut: bool = False
) -> Ints:
    """The rows to keep. The others are told of in the grid's notes."""
    keep = ~_rows_equal_to(grid, [""] * len(grid.columns), PADDING + _RULE)
    if n_blank := grid.n_rows - int(keep.sum()):
        grid.notes.append(f"Skipped {counted(n_blank, 'empty row')}.")
    if grid.names and len(grid.names) > 1:
        repeats = keep & _rows_equal_to(grid, [name.strip(PADDING) for name in grid.names], PADDING)
        if repeats.any():
            grid.notes.append(f"Skipped {counted(repeats.sum(), 'repeat')} of the header.")
            keep &= ~repeats
    rows = np.flatnonzero(keep)
    if keep_footer:
        return rows
    return _without_subtotals(grid, _above_footer(grid, rows, set(ragged), may_be_cut))


def keep_rows(grid: Grid, rows: Ints) -> None:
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
    return bool(_equal_to(cells[:8], "").all() and _equal_to(cells, "").all())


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


def _equal_to(cells: Cells, text: str, padding: str = PADDING) -> Bools:
    if cells.type != pa.string():
        return flags(cells.is_null()) & (text == "")
    return flags(pc.equal(pc.utf8_trim(cells, padding), text).fill_null(text == ""))


def _rows_equal_to(grid: Grid, row: Row, padding: str) -> Bools:
    is_equal = _equal_to(grid.columns[0], row[0], padding)
    for cells, text in zip(grid.columns[1:], row[1:], strict=True):
        suspects = np.flatnonzero(is_equal)
        if not len(suspects):
            break
        is_equal[suspects] = _equal_to(cells.filter(pa.array(is_equal)), text, padding)
    return is_equal


def _without_subtotals(grid: Grid, rows: Ints) -> Ints:
    """Rows called Total are data, unless they leave a column blank that all others fill."""
    if grid.columns[0].type != pa.string():
        return rows
    is_total = flags(pc.is_in(grid.columns[0], _SUBTOTAL))[rows]
    if not 0 < is_total.sum() < len(rows) / 2:
        return rows
    for cells in grid.columns[1:_WIDEST_LOOK]:
        if (_equal_to(cells, "")[rows] == is_total).all():
            grid.notes.append(f"Skipped {counted(is_total.sum(), 'row')} of subtotals.")
            return rows[~is_total]
    return rows


def _above_footer(grid: Grid, rows: Ints, ragged: set[int], may_be_cut: bool) -> Ints:
    last = rows[-_FOOTER_ROWS - _TYPICAL_ROWS :]
    if len(last) < 2:
        return rows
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
        if not is_remark and not _is_total(row, body, columns, above):
            break
        n_footer += 1
    if n_footer:
        example = shown(tail[-n_footer])
        grid.notes.append(
            f"Skipped {counted(n_footer, 'line')} of totals or remarks below the table, "
            f"from {example}."
        )
    return rows[: len(rows) - n_footer]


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


def _is_total(row: Row, body: Body, columns: list[Cells], above: Ints) -> bool:
    words = [cell for cell in row if form(cell) == ""]
    fitting = [index for index in body.judge(row)[0] if body.forms[index] != "date"]
    if not fitting or len(words) > 1 or body.n_known(row):
        return False
    if words and _TOTAL.fullmatch(words[0]):
        return True
    # Without such a label, it is the sums that show it: two of them, or all that the row has.
    n_sums = n_misses = 0
    for index in fitting:
        is_sum = _is_sum(row[index], columns[index], above)
        n_sums, n_misses = n_sums + is_sum, n_misses + (not is_sum)
        if n_sums == 2 or n_misses == 2:
            break
    return n_sums == 2 or (n_misses == 0 and n_filled(row) < body.n_used)


def _is_sum(cell: str, cells: Cells, above: Ints) -> bool:
    cells = cells[: int(above[-1]) + 1]
    sample = pa.concat_arrays([*as_text(cells[:_SAMPLE_ROWS]).chunks, pa.array([cell])])
    values, total = np.split(_numbers(pa.chunked_array([sample])), [-1])
    if len(cells) > _SAMPLE_ROWS:
        # The sum of so many values would hardly lie among them.
        if (np.abs(values) * 2 >= np.abs(total)).any():
            return False
        values = _numbers(cells)
    values = values[np.isfinite(values) & (values != 0)]
    with np.errstate(over="ignore", invalid="ignore"):
        is_equal = abs(values.sum() - total[0]) <= 1e-4 * abs(total[0]) < np.inf
    return bool(is_equal and len(values) >= 3 and total[0] not in values)


def _numbers(cells: Cells) -> Floats:
    if plain := plain_numbers(cells, "."):
        return plain[0]
    distinct = Distinct.of(cells)
    return distinct.spread(read_numbers(distinct.texts, ".").values)
