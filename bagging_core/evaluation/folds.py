"""Training and test rows that follow a data set's structure. Every page splits through here."""

import numpy as np
from sklearn.model_selection import train_test_split

from bagging_core.arrays import Ints
from bagging_core.datasets.dataset import Dataset, Split
from bagging_core.errors import InputError

HOLDOUT_SEED = 42
HOLDOUT_SHARE = 0.25
TIME_BLOCKS = 40

Fold = tuple[Ints, Ints]


def holdout(data: Dataset) -> Fold:
    """Three quarters to train on and one to test on: other subjects or later dates, if any."""
    unit_of = units(data, data.split)
    labels = np.arange(unit_of.max() + 1)
    _, tested = train_test_split(
        labels, test_size=HOLDOUT_SHARE, random_state=HOLDOUT_SEED, shuffle=data.split != "time"
    )
    is_test = np.isin(unit_of, tested)
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def folds(data: Dataset, split: Split | None = None, n_folds: int = 5, seed: int = 0) -> list[Fold]:
    """Cross-validation folds. By time, each fold trains on all that came before its test rows."""
    split = split or data.split
    unit_of = units(data, split)
    n_units = int(unit_of.max()) + 1
    if split == "time":
        period = unit_of * min(n_folds + 1, n_units) // n_units
        return [
            (np.flatnonzero(period < index), np.flatnonzero(period == index))
            for index in range(1, period.max() + 1)
        ]
    order = np.random.default_rng(seed).permutation(n_units)
    if data.classes is not None:
        # Dealing the units out class by class gives each fold its share of every class.
        unit_class = np.empty(n_units, dtype=np.intp)
        unit_class[unit_of] = data.y
        order = order[np.argsort(unit_class[order], kind="stable")]
    fold_of = (np.argsort(order) % n_folds)[unit_of]
    return [
        (np.flatnonzero(fold_of != index), np.flatnonzero(fold_of == index))
        for index in range(min(n_folds, n_units))
    ]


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
