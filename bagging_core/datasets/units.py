"""The sets of rows that splits and bags keep together: copies, subjects or moments."""

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.datasets.dataset import Dataset, Split
from bagging_core.errors import InputError

TIME_BLOCKS = 40


def bag_groups(data: Dataset) -> Ints | None:
    """What a bag draws whole: subjects, stretches of time, or copies. None means single rows."""
    if data.groups is not None:
        return data.groups
    if data.time is not None:
        moments = _dense(data.time)
        return moments * TIME_BLOCKS // (moments.max() + 1)
    return data.copies


def units(data: Dataset, split: Split) -> Ints:
    """A label from 0 for each row; rows that share one stay on one side of the split."""
    labels = {"rows": data.copies, "groups": data.groups, "time": data.time}[split]
    unit_of = np.arange(data.n_rows) if labels is None else _dense(labels)
    if unit_of.max() == 0:
        unit = {"rows": "distinct row", "groups": "group", "time": "date"}[split]
        raise InputError(f"There is only one {unit}, so nothing can be held out to test on.")
    return unit_of


def _dense(labels: np.ndarray) -> Ints:
    if labels.dtype.kind == "f":
        # Nothing shows that a row without a date is a later one, so it joins the earliest.
        labels = np.nan_to_num(labels, nan=np.fmin.reduce(labels))
    return np.unique(labels, return_inverse=True)[1]


def bag_units(data: Dataset) -> Ints:
    """`bag_groups` as a label from 0 for each row."""
    groups = bag_groups(data)
    return np.arange(data.n_rows) if groups is None else _dense(groups)
