"""Which column is the target, its task, and the columns that a model cannot learn from."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from bagging_core import limits
from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Task
from bagging_core.errors import InputError
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.numbers import number_label
from bagging_core.wording import counted, quoted

IDENTIFIER = "an identifier, different in nearly every row"
_SAMPLE = 20_000
# Without a reason, so many repeats fail to turn up less than once in a thousand columns.
_TELLING_REPEATS = 7
_LONG_NUMBER = 1e11

FEWEST_ROWS = 5
_MOST_NUMBERED_CLASSES = 12


def reason_to_leave_out(
    column: Column, rows: Ints | None = None, others: Sequence[Column] = ()
) -> str:
    """ "" for a useful column. Identifiers are judged on `rows`, one of each set of copies.

    `others` are the columns that a measurement would go with: for a feature, the target.
    """
    low, high = column.extremes
    if np.isnan(low):
        has_infinite = any("infinite" in note for note in column.notes)
        return "no values but infinite ones" if has_infinite else "no values"
    if column.kind == "text" and column.mixed_units:
        return "numbers in different units, which cannot be compared"
    if column.kind == "text":
        return IDENTIFIER
    # One value among blanks is a flag.
    if low == high and not column.n_missing:
        return "the same value in every row"
    if column.kind == "category" and rows is not None:
        codes = column.values[rows]
        if len(np.unique(codes)) > max(0.9 * len(rows), 20):
            return IDENTIFIER
    if column.kind == "number" and column.is_whole and high - low >= FEWEST_ROWS - 1:
        values = column.known if rows is None else column.values[rows]
        could_count = high < 2**53 and low >= -1
        if not could_count:
            return ""
        return _numbering(
            values[~np.isnan(values)],
            high - low + 1,
            lambda: any(_goes_with(column, x) for x in others),
        )
    if column.spelling.numbered or column.levels is None:
        return ""
    is_unique = len(column.levels) > max(0.9 * len(column.known), 20)
    return IDENTIFIER if is_unique else ""


def is_axis(column: Column, columns: list[Column], target: Column) -> bool:
    """Beside a number to predict and nothing else, 1, 2, 3 ... is the axis of a curve."""
    is_alone = len(columns) == 1 and target.levels is None
    return is_alone and column.kind == "number" and column.extremes[0] < column.extremes[1]


def _numbering(values: Floats, span: float, is_telling: Callable[[], bool]) -> str:
    """Whether whole numbers were handed out, one to a row, rather than measured."""
    n_values = len(values)
    if n_values < FEWEST_ROWS or span < n_values / 5:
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
    return IDENTIFIER if is_even and (is_code or (is_ordered and not is_telling())) else ""


def _goes_with(column: Column, other: Column) -> bool:
    """Whether another column depends on this sorted one, and is not just sorted along with it."""
    is_known = ~np.isnan(column.values) & ~np.isnan(other.values)
    values = other.values[is_known]
    steps = np.diff(values)
    if other.levels is None:
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
    else:
        is_sorted = np.count_nonzero(steps) < len(other.levels)
    if is_sorted or other.kind not in ("number", "category"):
        return False
    # Pearson's test of independence, between quarters of the rows and classes or thirds.
    if other.levels is None:
        values = np.searchsorted(np.quantile(values, (1 / 3, 2 / 3)), values).astype(float)
    counts = pd.crosstab(np.arange(len(values)) * 4 // len(values), values).to_numpy()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(values)
    n_free = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(((counts - expected) ** 2 / expected).sum() > n_free + 5 * np.sqrt(2 * n_free) > 0)


def last_usable(columns: Sequence[Column], taken: Collection[int]) -> int:
    free = [index for index in reversed(range(len(columns))) if index not in taken]
    for index in free:
        column = columns[index]
        low, high = column.extremes
        is_usable = column.kind in ("number", "category") and low < high
        is_usable &= column.n_missing <= len(column.known)
        is_usable &= len(column.levels or ()) <= limits.CLASSES.value
        if is_usable and not reason_to_leave_out(column, others=columns[:index][:100]):
            return index
    # Its own faults then say what is wrong.
    return free[0] if free else len(columns) - 1


def infer_task(column: Column) -> Task:
    if column.kind != "number":
        return "regression" if column.kind == "time of day" else "classification"
    if len(np.unique(column.known[:1000])) > _MOST_NUMBERED_CLASSES:
        return "regression"
    values, counts = np.unique(column.known, return_counts=True)
    if len(values) <= 2:
        return "classification"
    is_few = len(values) <= min(_MOST_NUMBERED_CLASSES, len(column.known) / 2)
    is_classes = is_few and column.is_whole and not _is_scale(values, counts)
    return "classification" if is_classes else "regression"


def _is_scale(values: Floats, counts: np.ndarray) -> bool:
    """Ratings and counts have one peak and thin out from it, as numbered classes do not."""
    if len(values) < 5 or np.ptp(values) > len(values) + 2 or counts.max() < 10 * counts.min():
        return False
    peak = counts.argmax()
    outwards = np.concatenate([np.diff(counts[peak:]), np.diff(counts[peak::-1])])
    return bool(outwards.max() <= 2)


def check_target(column: Column, task: Task) -> None:
    """Refuse a target that cannot be learned. For classification it is already a category."""
    subject = f"The target {quoted(column.name)}"
    cause = f" In it, {'; '.join(column.notes)}." if column.notes else ""
    n_known = len(column.known)
    if n_known == 0:
        missing = "no numbers" if task == "regression" else "no values"
        raise InputError(f"{subject} has {missing}: it is missing in every row.{cause}")
    if n_known < FEWEST_ROWS:
        raise InputError(
            f"{subject} has a value in only {counted(n_known, 'row')}. "
            f"At least {FEWEST_ROWS} are needed.{cause}"
        )
    low, high = column.extremes
    if low == high and column.n_missing:
        cause += (
            f" It is missing in {counted(column.n_missing, 'row')}; if that is an answer too, "
            'write one there, such as "no".'
        )
    if low == high:
        levels = column.levels
        only = f"class, {quoted(levels[0])}" if levels else f"value, {number_label(low)}"
        raise InputError(f"{subject} has only one {only}, so there is nothing to predict.{cause}")
    if column.levels is not None:
        limits.CLASSES.check(len(column.levels), f"{subject}, with {len(column.levels):,} labels,")
        if len(column.levels) > 0.9 * n_known:
            raise InputError(
                f"{subject} has another label in nearly every row, so it has no classes."
            )
