"""Training and test rows that follow a data set's structure. Every page splits through here."""

import math
from collections.abc import Sequence

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.datasets.dataset import Dataset, Split, units
from bagging_core.engine.sampling import at_most

HOLDOUT_SEED = 42
HOLDOUT_SHARE = 0.25
SLOW_TEST_ROWS = 2_000
# Dealing a small table into folds several times steadies its scores at little cost.
SMALL_ROWS, SMALL_CELLS, SMALL_REPEATS = 2_000, 100_000, 3

Fold = tuple[Ints, Ints]


def holdout(data: Dataset) -> Fold:
    """Three quarters to train on and one to test on: other subjects or later dates, if any."""
    unit_of = units(data, data.split)
    n_units = unit_of.max() + 1
    # The same rows as scikit-learn's `train_test_split` gives.
    order = np.random.RandomState(HOLDOUT_SEED).permutation(n_units)
    order = np.arange(n_units)[::-1] if data.split == "time" else order
    is_test = np.isin(unit_of, order[: math.ceil(HOLDOUT_SHARE * n_units)])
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


def validation_folds(data: Dataset, max_bag: int | None = None) -> list[Fold]:
    """The folds of every page: five, dealt three times over for a small table.

    `max_bag` is that of the learner. Past it, only a sample of each fold's rows is tested.
    """
    is_small = data.n_rows <= SMALL_ROWS and data.X.size <= SMALL_CELLS
    repeats = SMALL_REPEATS if is_small and data.split != "time" else 1
    dealt = [fold for seed in range(repeats) for fold in folds(data, seed=seed)]
    if max_bag and data.n_rows > max_bag:
        return [(train, at_most(test, SLOW_TEST_ROWS)) for train, test in dealt]
    return dealt


def tuning_folds(dealt: Sequence[Fold], split: Split) -> list[list[int]]:
    """For each fold, those whose test rows may make a choice for it, such as a threshold.

    They are the others of its pass over the rows or, by time, the earlier ones.
    """
    if split == "time":
        return [list(range(fold)) for fold in range(len(dealt))]
    size, every = len(dealt) // count_repeats(dealt), range(len(dealt))
    return [[k for k in every if k // size == fold // size and k != fold] for fold in every]


def count_repeats(dealt: Sequence[Fold]) -> int:
    """How many times these folds pass over the rows."""
    return int(np.bincount(np.concatenate([test for _, test in dealt])).max())
