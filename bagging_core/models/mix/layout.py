"""The mix's bags, and who advises whom.

Whatever is chosen for a bag is chosen by its advisers: other bags, whose out-of-bag rows are not
its own and, by time, come before them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bagging_core.datasets.dataset import Dataset
from bagging_core.errors import InputError
from bagging_core.evaluation.folds import Fold, count_repeats, folds, validation_folds


@dataclass(frozen=True, eq=False)
class Layout:
    # For each bag: its rows and those out of bag, and its advisers.
    folds: list[Fold]
    advisers: list[list[int]]
    # The bags that are scored, which also set the final vote, and those that predict new rows.
    scored: range
    final: range


def lay_out(data: Dataset, dealt: Sequence[Fold], n_passes: int) -> Layout:
    """`dealt` are whole passes over the rows, of which at most `n_passes` are used."""
    if data.split == "time":
        # One more bag advises the first fold, and a last one has every row.
        first, last = dealt[0][0], len(dealt) + 1
        train, test = any_folds(data.take(first))[-1]
        every = [(first[train], first[test]), *dealt, (np.arange(data.n_rows), first[:0])]
        advisers = [[0], [0], *(list(range(1, bag)) for bag in range(2, last + 1))]
        return Layout(every, advisers, range(1, last), range(last, last + 1))
    size = len(dealt) // count_repeats(dealt)
    bags = range(min(len(dealt), n_passes * size))
    advisers = [[k for k in bags if k // size == bag // size and k != bag] or [bag] for bag in bags]
    return Layout(list(dealt[: len(bags)]), advisers, bags, bags)


def any_folds(data: Dataset) -> list[Fold]:
    """For choosing, not for scoring: even one date, one subject or one row gives folds."""
    if data.n_rows == 1:
        return [(np.arange(1), np.arange(1))] * 2
    try:
        return validation_folds(data)
    except InputError:
        return folds(replace(data, copies=None), "rows")
