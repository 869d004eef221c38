"""Intervals for cross-validated scores, and for differences measured on the same folds.

Folds share most of their training rows, so their scores vary less than those of fresh samples
would. Nadeau and Bengio's correction widens the usual t interval to make up for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from bagging_core.arrays import Floats
from bagging_core.evaluation.folds import Fold

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval, whose ends are infinite if there was only one fold."""

    mean: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    @property
    def beyond_chance(self) -> bool:
        """For a difference: whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


def t_quantile(freedom: int, comparisons: int = 1) -> float:
    """After Bonferroni, so that the intervals of that many comparisons hold together."""
    return float(stdtrit(freedom, 1 - (1 - CONFIDENCE) / 2 / comparisons))


def estimate(
    values: Sequence[float] | Floats, folds: Sequence[Fold], comparisons: int = 1
) -> Estimate:
    """The mean of one value for each fold. Folds whose value is NaN are left out."""
    known = np.asarray(values, dtype=np.float64)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else np.nan, -np.inf, np.inf)
    test_to_train = sum(len(test) for _, test in folds) / sum(len(train) for train, _ in folds)
    error = np.sqrt((1 / len(known) + test_to_train) * known.var(ddof=1))
    margin = float(t_quantile(len(known) - 1, comparisons) * error)
    mean = float(known.mean())
    return Estimate(mean, mean - margin, mean + margin)


def difference(
    first: Sequence[float] | Floats,
    second: Sequence[float] | Floats,
    folds: Sequence[Fold],
    comparisons: int = 1,
) -> Estimate:
    """How far `first` is above `second`, fold by fold."""
    return estimate(np.subtract(first, second), folds, comparisons)


def as_accuracy(score: Estimate, n_cases: int) -> Estimate:
    """Within 0 and 1, and no narrower than Wilson's interval: folds may agree by luck."""
    weight = ndtri((1 + CONFIDENCE) / 2) ** 2 / n_cases
    centre = (score.mean + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * (score.mean * (1 - score.mean) + weight / 4)) / (1 + weight)
    low, high = min(score.low, centre - margin), max(score.high, centre + margin)
    return Estimate(score.mean, float(max(low, 0)), float(min(high, 1)))


def as_r2(score: Estimate) -> Estimate:
    """Below 1: the upper end is taken on the logarithm of the error, which cannot reach zero."""
    error = 1 - score.mean
    high = 1 - error * np.exp(-score.margin / error) if error > 0 else 1.0
    return Estimate(score.mean, score.low, float(high))
