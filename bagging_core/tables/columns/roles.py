"""Columns that a model cannot learn from, each with the reason."""

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.tables.columns.column import Column

IDENTIFIER = "an identifier, different in nearly every row"
_SAMPLE = 20_000
# Without a reason, so many repeats fail to turn up less than once in a thousand columns.
_TELLING_REPEATS = 7
_FEWEST_ROWS = 5
_LONG_NUMBER = 1e11


def reason_to_leave_out(column: Column, rows: Ints | None = None) -> str:
    """ "" for a useful column. Identifiers are judged on `rows`, one of each set of copies."""
    low, high = column.extremes
    if np.isnan(low):
        has_infinite = any("infinite" in note for note in column.notes)
        return "no values but infinite ones" if has_infinite else "no values"
    if column.kind == "text" and column.mixed_units:
        return "numbers in different units, which cannot be compared"
    if column.kind == "text":
        return "free text" if column.wordy else IDENTIFIER
    # One value among blanks is a flag.
    if low == high and not column.n_missing:
        return "the same value in every row"
    if column.kind == "category" and rows is not None:
        codes = column.values[rows]
        if len(np.unique(codes)) > max(0.9 * len(rows), 20):
            return IDENTIFIER
    if column.kind == "number" and column.is_whole and high - low >= _FEWEST_ROWS - 1:
        values = column.known if rows is None else column.values[rows]
        could_count = high < 2**53 and low >= -1
        return _numbering(values[~np.isnan(values)], high - low + 1) if could_count else ""
    if column.spelling.numbered or column.levels is None:
        return ""
    is_unique = len(column.levels) > max(0.9 * len(column.known), 20)
    return IDENTIFIER if is_unique else ""


def is_axis(column: Column, columns: list[Column], target: Column) -> bool:
    """Beside a number to predict and nothing else, 1, 2, 3 ... is the axis of a curve."""
    is_alone = len(columns) == 1 and target.levels is None
    return is_alone and column.kind == "number" and column.extremes[0] < column.extremes[1]


def _numbering(values: Floats, span: float) -> str:
    """Whether whole numbers were handed out, one to a row, rather than measured."""
    n_values = len(values)
    if n_values < _FEWEST_ROWS or span < n_values / 5:
        return ""
    first = values[:60].tolist()
    if len(set(first)) < 0.85 * len(first):
        return ""
    steps = np.diff(values[:_SAMPLE])
    is_ordered = bool((steps > 0).all() or (steps < 0).all())
    if is_ordered and (steps == steps[0]).all():
        return "a running number"
    # It may start again, though not as the days of each year do.
    if np.mean(steps == 1) >= 0.95 and span > 60 and span not in (365, 366):
        return "a running number"
    if span < 0.9 * n_values:
        return ""

    # Measured values repeat by chance, the more the narrower their range.
    ordered = np.sort(values[: 10 * _SAMPLE])
    gaps = np.diff(ordered)
    n_repeats = np.count_nonzero(gaps == 0)
    if n_repeats > 0.1 * len(ordered):
        return ""
    quartile = len(ordered) // 4
    middle_span = ordered[-quartile - 1] - ordered[quartile] + 1
    expected = len(ordered) ** 2 / 4 / middle_span
    if expected >= _TELLING_REPEATS and n_repeats <= min(expected, len(ordered)) / 10 - 0.5:
        return IDENTIFIER
    if n_repeats or n_values < 20:
        return ""
    # Sparse ones are sorted and spread evenly, without the tails that measurements have.
    is_even = ordered[-1] - ordered[0] < 2.5 * middle_span
    is_code = ordered[0] >= _LONG_NUMBER and ordered[-1] < 10 * ordered[0]
    return IDENTIFIER if is_even and (is_ordered or is_code) else ""
