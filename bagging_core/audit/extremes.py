"""A few wild values of a numeric target, such as slips of the hand, which would decide any R²."""

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.datasets.dataset import Dataset

MIN_ROWS, MOST, MOST_SHARE = 30, 3, 0.002
# They lie this many times as far from the median as any other value,
GAP = 8
# and the gap is this many times what the spacing of the next values would lead one to expect.
SURPRISE, NEXT_VALUES = 8, 20


def find_extremes(data: Dataset) -> Ints:
    """Their rows, the wildest first. The long tail of incomes or claims has none."""
    if data.classes is not None or data.n_rows < MIN_ROWS:
        return np.arange(0)
    distances = np.abs(data.y - np.median(data.y))
    most = max(MOST, int(MOST_SHARE * data.n_rows))
    order = np.argsort(-distances, kind="stable")[: most + NEXT_VALUES + 1]
    logs = np.log(distances[order][distances[order] > 0])
    gaps = -np.diff(logs)
    for count in range(min(most, len(gaps) - NEXT_VALUES), 0, -1):
        # Hill's estimate of the tail, from the values that would remain.
        tail = np.mean(gaps[count : count + NEXT_VALUES] * np.arange(1, NEXT_VALUES + 1))
        if gaps[count - 1] > max(np.log(GAP), SURPRISE * tail):
            return order[:count]
    return np.arange(0)
