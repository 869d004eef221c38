"""95% intervals: of means, of cross-validated scores, and of differences on the same folds.

Folds share most of their training rows, so their scores vary less than those of fresh samples
would. Nadeau and Bengio's correction widens the usual t interval to make up for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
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

    def moved_to(self, mean: float) -> "Estimate":
        return Estimate(mean, self.low + (mean - self.mean), self.high + (mean - self.mean))

    @property
    def beyond_chance(self) -> bool:
        """For a difference: whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


def t_quantile(freedom: int, comparisons: int = 1) -> float:
    """After Bonferroni, so that the intervals of that many comparisons hold together."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - (1 - CONFIDENCE) / 2 / comparisons))


def around(mean: float, variance: float, freedom: int, comparisons: int = 1) -> Estimate:
    """Student's interval, from the variance of an estimate."""
    margin = t_quantile(freedom, comparisons) * float(np.sqrt(variance))
    return Estimate(float(mean), float(mean - margin), float(mean + margin))


def margin_of_mean(values: Array) -> Floats:
    """Half the interval of the mean of independent values, along the last axis."""
    count = values.shape[-1]
    return t_quantile(count - 1) * values.std(axis=-1, ddof=1) / np.sqrt(count)


def mean_of(values: Floats) -> Estimate:
    """The mean of independent values."""
    return around(values.mean(), values.var(ddof=1) / len(values), len(values) - 1)


def clustered_margin(values: Floats, unit_of: Ints) -> float:
    """`margin_of_mean` where the rows of one unit count as one piece of evidence."""
    sums = np.bincount(unit_of, values - values.mean())
    return float(margin_of_mean(sums)) * len(sums) / len(values) if len(sums) > 1 else np.nan


def estimate(
    values: Sequence[float] | Floats, folds: Sequence[Fold], comparisons: int = 1
) -> Estimate:
    """The mean of one value for each fold. Folds whose value is NaN are left out."""
    known = np.asarray(values, dtype=np.float64)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else np.nan, -np.inf, np.inf)
    test_to_train = sum(len(test) for _, test in folds) / sum(len(train) for train, _ in folds)
    variance = (1 / len(known) + test_to_train) * known.var(ddof=1)
    return around(known.mean(), variance, len(known) - 1, comparisons)


def evenness(weights: Floats | None) -> float:
    """The share of their number that weighted rows are worth as evidence (Kish's formula)."""
    return 1.0 if weights is None else float(weights.mean() ** 2 / np.mean(weights**2))


def as_accuracy(score: Estimate, n_cases: float) -> Estimate:
    """Within 0 and 1, and no narrower than Wilson's interval: folds may agree by luck."""
    weight = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / n_cases
    centre = (score.mean + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * (score.mean * (1 - score.mean) + weight / 4)) / (1 + weight)
    low, high = min(score.low, centre - margin), max(score.high, centre + margin)
    return Estimate(score.mean, float(max(low, 0)), float(min(high, 1)))


def as_r2(score: Estimate) -> Estimate:
    """Below 1: the upper end is taken on the logarithm of the error, which cannot reach zero."""
    error = 1 - score.mean
    high = 1 - error * np.exp(-score.margin / error) if error > 0 else 1.0
    return Estimate(score.mean, score.low, float(high))
