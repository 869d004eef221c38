"""The column to predict, and whether it holds classes or numbers."""

from collections.abc import Collection, Sequence

import numpy as np

from bagging_core import limits
from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Task
from bagging_core.errors import InputError
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.numbers import number_label
from bagging_core.tables.columns.roles import reason_to_leave_out
from bagging_core.wording import counted, quoted

FEWEST_ROWS = 5
_MOST_NUMBERED_CLASSES = 12


def last_usable(columns: Sequence[Column], taken: Collection[int]) -> int:
    free = [index for index in reversed(range(len(columns))) if index not in taken]
    for index in free:
        column = columns[index]
        low, high = column.extremes
        is_usable = column.kind in ("number", "category") and low < high
        is_usable &= column.n_missing <= len(column.known)
        is_usable &= len(column.levels or ()) <= limits.CLASSES.value
        if is_usable and not reason_to_leave_out(column):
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
