"""Telling rows of totals from rows of data. A word alone never does: "Average" may be a grade."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.tables.columns.distinct import PADDING, Distinct, equal_to, flags
from bagging_core.tables.columns.numbers import plain_numbers, read_numbers
from bagging_core.tables.files.header import Body, form, n_filled
from bagging_core.tables.files.naming import Row
from bagging_core.tables.table import Cells, as_text

_SAMPLE_ROWS = 500
_FEWEST_SUMMED = 3
_SUMS = "totals?|sum|summe|gesamt|totale|totaal|somme|suma|soma"
_STATISTICS = "mean|average|avg|median|count|min(?:imum)?|max(?:imum)?|mittelwert|moyenne|promedio"
_LABEL = re.compile(rf"(?:grand |sub-?)?(?:({_SUMS})|{_STATISTICS})(?: \(.*\))?:?", re.IGNORECASE)
_ENDS_IN_TOTAL = r"(?i)^(?:.* |sub-?)?total$"


def is_total(row: Row, body: Body, columns: list[Cells], above: Ints) -> bool:
    """Whether a row sums up the rows `above` it."""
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


def subtotals(columns: list[Cells], rows: Ints) -> Bools:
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
