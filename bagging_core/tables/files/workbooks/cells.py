"""A sheet's values as a grid's cells."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from bagging_core.tables.columns.missing import is_mark
from bagging_core.tables.columns.numbers import number_label, unmistakable
from bagging_core.tables.files.naming import Row
from bagging_core.tables.files.workbooks.survey import Range
from bagging_core.tables.table import Cells

Values = list[Any]
# In a format, a quoted or escaped % is only shown, and does not multiply.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_LEADING_ZEROS = re.compile("0{2,30}")


def with_merged_cells(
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


def chunk(values: Sequence[Any], code: str) -> pa.Array:
    """Numbers if there is nothing else and the number format `code` adds no meaning."""
    is_percent = "%" in _LITERALS.sub("", code)
    if is_percent or _LEADING_ZEROS.fullmatch(code):
        values = [_formatted(x, code, is_percent) if type(x) in (int, float) else x for x in values]
    kinds = set(map(type, values))
    if kinds <= {int, float, type(None)}:
        return pa.array(values, None if int in kinds else pa.float64()).cast(
            pa.float64(), safe=False
        )
    if kinds <= {datetime.date, type(None)}:
        return pa.array(values, pa.date32()).cast(pa.string())
    return pa.array([text or None for text in texts(values)], pa.string())


def joined(chunks: list[pa.Array]) -> Cells:
    if all(chunk.type == pa.float64() for chunk in chunks):
        return pa.chunked_array(chunks, pa.float64())
    return pa.chunked_array(
        [x if x.type == pa.string() else texts(x.to_pylist()) for x in chunks], pa.string()
    )


def as_shown(column: Cells, values: Values) -> Cells:
    """Without the zero that `unmistakable` gave some numbers."""
    is_number = pa.array([type(value) is float for value in values], pa.bool_())
    shorter = pc.replace_substring_regex(column, r"(\.\d{3})0(%?)$", r"\1\2")
    return pc.if_else(is_number, shorter, column)


def texts(values: Sequence[Any]) -> Row:
    return [value if type(value) is str else _text(value) for value in values]


def _formatted(number: float, code: str, is_percent: bool) -> str:
    if is_percent:
        return unmistakable(f"{100 * number:.15g}") + "%"
    return f"{number:0{len(code)}.0f}" if number % 1 == 0 else _text(number)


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
