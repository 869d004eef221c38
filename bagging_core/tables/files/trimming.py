"""Taking out of a grid what is not data: empty rows and columns, repeated headers and footers."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.tables.columns.distinct import PADDING, Distinct, equal_to, flags
from bagging_core.tables.columns.numbers import plain_numbers, read_numbers
from bagging_core.tables.files.header import Body, Row, form, n_filled, shown
from bagging_core.tables.options import Request
from bagging_core.tables.table import Cells, Grid, Original, as_text
from bagging_core.wording import counted, listed

_FOOTER_ROWS = 15
_TYPICAL_ROWS = 20
_WIDEST_LOOK = 40
# A row drawn with these is as good as empty.
_RULE = "-=_:"
_REMARK = re.compile(r"^[#*`(©-]|: |\S+ \S+ \S+|\.$|^end\b|\b(rows|records)\b", re.IGNORECASE)

_SAMPLE_ROWS = 500
_FEWEST_SUMMED = 3
_SUMS = "totals?|sum|summe|gesamt|totale|totaal|somme|suma|soma"
_STATISTICS = "mean|average|avg|median|count|min(?:imum)?|max(?:imum)?|mittelwert|moyenne|promedio"
_LABEL = re.compile(rf"(?:grand |sub-?)?(?:({_SUMS})|{_STATISTICS})(?: \(.*\))?:?", re.IGNORECASE)
_ENDS_IN_TOTAL = r"(?i)^(?:.* |sub-?)?total$"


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
    if not request.first and (is_subtotal := _subtotals(grid.columns[:_WIDEST_LOOK], rows)).any():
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


def _is_empty(cells: Cells) -> bool:
    if cells.null_count == len(cells):
        return True
    return bool(equal_to(cells[:8], "").all() and equal_to(cells, "").all())


def name_columns(grid: Grid, keep_empty: bool = False) -> tuple[str, ...]:
    """A name of its own for each column. Those with neither a name nor a value are dropped."""
    given = grid.names or [""] * len(grid.columns)
    given = [unicodedata.normalize("NFC", name.strip(PADDING)) for name in given]
    kept = [
        x for x, name in enumerate(given) if name or keep_empty or not _is_empty(grid.columns[x])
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
        if not is_remark and not _is_total(row, body, columns, above):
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


def _is_total(row: Row, body: Body, columns: list[Cells], above: Ints) -> bool:
    """Whether a row sums up those `above`. A word does not show it: "Average" may be a grade."""
    words = {cell for cell in row if form(cell) == ""}
    fitting = [index for index in body.judge(row)[0] if body.forms[index] != "date"]
    if not fitting or len(words) > 1 or body.n_known(row) or not len(above):
        return False
    word = next(iter(words), "")
    if label := _LABEL.fullmatch(word):
        if equal_to(columns[row.index(word)], word)[above].any():
            return False
        found = [_is_statistic(row[x], columns[x], above, label[1] is not None) for x in fitting]
        return sum(found) > len(found) / 2 or (label[1] is not None and any(found))
    # Without such a label, it takes two sums, or all the numbers that the row has.
    n_sums = n_misses = 0
    for index in fitting:
        is_sum = _is_sum(row[index], columns[index], above)
        n_sums, n_misses = n_sums + is_sum, n_misses + (not is_sum)
        if n_sums == 2 or n_misses == 2:
            break
    return n_sums == 2 or (n_misses == 0 and n_filled(row) < body.n_used)


def _subtotals(columns: list[Cells], rows: Ints) -> Bools:
    """Among `rows`, those called a total that sum up the rows since the last of them."""
    found = np.zeros(len(rows), dtype=bool)
    labels = columns[0]
    if labels.type != pa.string() or not _may_hold_totals(labels):
        return found
    is_named = flags(pc.match_substring_regex(labels, _ENDS_IN_TOTAL))[rows]
    places = np.flatnonzero(is_named)
    # One that follows another is the grand total, and so is a lone "Total".
    ends = places[np.diff(places, prepend=-1) > 1]
    if not 0 < len(ends) <= len(rows) / (_FEWEST_SUMMED + 1):
        return found
    is_plainly_named = flags(pc.starts_with(labels, "sub", ignore_case=True))[rows[ends]].all()
    for cells in columns[1:] if is_plainly_named or len(ends) > 1 else ():
        values = np.nan_to_num(_numbers(cells)[rows])
        with np.errstate(over="ignore", invalid="ignore"):
            sums = np.diff(np.cumsum(np.where(is_named, 0, values))[ends], prepend=0)
            are_sums = sums.any() and np.allclose(values[ends], sums, rtol=1e-4, atol=0)
        if are_sums or (is_plainly_named and (equal_to(cells, "")[rows] == is_named).all()):
            found[ends] = True
            break
    return found


def _may_hold_totals(labels: Cells) -> bool:
    return any(pc.any(pc.ends_with(labels, end)).as_py() for end in ("otal", "OTAL"))


def _is_statistic(cell: str, cells: Cells, above: Ints, is_called_sum: bool) -> bool:
    values, stated = _with_cell(cells.take(above), cell)
    if len(values) < _FEWEST_SUMMED:
        return False
    digits = re.search(r"[.,](\d+)\D*$", cell)
    rounding = 0.5 / 10 ** min(len(digits[1]) if digits else 0, 15) + 1e-4 * abs(stated)
    with np.errstate(over="ignore", invalid="ignore"):
        if is_called_sum:
            # The sum of a longer table, of which this is an extract, is still far beyond its rows.
            is_beyond = len(values) >= 10 and stated > 5 * np.abs(values).max() > 0
            return bool(is_beyond or abs(values.sum() - stated) <= rounding < abs(stated))
        # Other statistics may stand just above this one.
        return any(
            abs(statistic(part) - stated) <= rounding
            for part in (values[: len(values) - n] for n in range(min(5, len(values) - 2)))
            for statistic in (np.mean, np.median, np.min, np.max, len)
        )


def _is_sum(cell: str, cells: Cells, above: Ints) -> bool:
    values, total = _with_cell(cells.take(above[:_SAMPLE_ROWS]), cell)
    if len(above) > _SAMPLE_ROWS:
        # The sum of so many values would hardly lie among them.
        if (np.abs(values) * 2 >= abs(total)).any():
            return False
        values = _with_cell(cells.take(above), cell)[0]
    values = values[values != 0]
    with np.errstate(over="ignore", invalid="ignore"):
        is_equal = abs(values.sum() - total) <= 1e-4 * abs(total) < np.inf
    return bool(is_equal and len(values) >= _FEWEST_SUMMED and total not in values)


def _with_cell(cells: Cells, cell: str) -> tuple[Floats, float]:
    """The numbers among the cells, and one more cell's, read with the same decimal mark."""
    values = _numbers(pa.chunked_array([*as_text(cells).chunks, pa.array([cell.strip(PADDING)])]))
    return values[:-1][np.isfinite(values[:-1])], float(values[-1])


def _numbers(cells: Cells) -> Floats:
    if plain := plain_numbers(cells, "."):
        return plain[0]
    distinct = Distinct.of(cells)
    return distinct.spread(read_numbers(distinct.texts, ".").values)
