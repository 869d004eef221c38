"""How much of the variation in some columns lies between sets of rows, and not within them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from bagging_core.arrays import Floats, Ints

_MOST_CLASSES = 8
_TAIL = 0.01


@dataclass(frozen=True)
class Clustering:
    """A one-way analysis of variance. Arrays have one column for each column of the data."""

    sizes: Ints
    means: Floats
    # Mean squares between the sets and within them.
    between: Floats
    within: Floats

    @classmethod
    def of(cls, labels: Ints, data: Floats) -> "Clustering":
        """`labels` count from 0 without gaps, and the columns of `data` have mean 0."""
        sizes = np.bincount(labels)
        means = np.column_stack([np.bincount(labels, values) / sizes for values in data.T])
        between = np.einsum("i,ij,ij->j", sizes, means, means)
        within = np.einsum("ij,ij->j", data, data) - between
        n_within = max(len(labels) - len(sizes), 1)
        return cls(sizes, means, between / max(len(sizes) - 1, 1), within.clip(0) / n_within)

    @property
    def degrees(self) -> tuple[int, int]:
        return len(self.sizes) - 1, int(self.sizes.sum()) - len(self.sizes)

    def correlation(self, pooled: bool = False) -> tuple[Floats, Floats]:
        """The intraclass correlation, and the chance of one as high if the sets meant nothing."""
        between, within = self.between, self.within + 1e-12
        if pooled:
            between, within = between.sum(keepdims=True), within.sum(keepdims=True)
        n_rows = self.sizes.sum()
        typical_size = (n_rows - self.sizes @ self.sizes / n_rows) / self.degrees[0]
        correlation = (between - within) / (between + (typical_size - 1) * within)
        return correlation, fdtrc(*self.degrees, between / within)


def standardised(columns: Sequence[Floats]) -> Floats:
    """Mean 0 and variance 1, with outliers pulled in and missing values at the mean."""
    data = np.zeros((len(columns[0]), len(columns)), order="F")
    for position, values in enumerate(columns):
        sample = np.sort(values[:: len(values) // 1000 + 1])
        sample = sample[~np.isnan(sample)]
        if not len(sample):
            continue
        cut = int(_TAIL * len(sample))
        low, high = sample[cut], sample[-cut - 1]
        if low < high:
            # Scaled first, so that no square overflows.
            values = values.clip(low, high) / max(abs(low), abs(high))
            is_missing = np.isnan(values)
            values = np.where(is_missing, 0, values - values[~is_missing].mean())
            data[:, position] = values / (np.sqrt(np.square(values).mean()) or 1)
    return data


def outcomes(y: Floats, is_regression: bool) -> Floats:
    """The target as columns with mean 0 and a total variance of 1: a flag for each large class."""
    if is_regression:
        return standardised([y])
    counts = np.bincount(y.astype(np.intp))
    classes = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _MOST_CLASSES]
    data = (y == classes[:, None]).T - counts[classes] / len(y)
    return data / (np.sqrt((data**2).sum() / len(y)) or 1)


def sampled(n_items: int, most: int) -> Ints:
    """At most `most` positions, in order, drawn the same way every time."""
    if n_items <= most:
        return np.arange(n_items)
    return np.sort(np.random.default_rng(0).choice(n_items, most, replace=False, shuffle=False))
