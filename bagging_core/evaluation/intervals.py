"""95% intervals: of means, of held-out scores, and of the gap between two scores.

A score's uncertainty comes from its rows. Each moves it a little (the delta method), and those
moves are summed over blocks that are independent: copies, subjects or stretches of time.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.wording import amount, as_written, written_gap

# At this correlation, four stretches of time are worth one.
MAX_SERIAL_CORRELATION = 0.6
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval, whose ends are infinite if there was only one block of rows."""

    mean: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    @property
    def ends(self) -> list[float] | None:
        return [self.low, self.high] if np.isfinite(self.margin) else None

    @property
    def beyond_chance(self) -> bool:
        """For a difference: whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Comparison(Estimate):
    """How much better one score is than another, with both and their gap as they are written."""

    ours: str
    theirs: str
    # Without a sign.
    gap: str

    @property
    def is_level(self) -> bool:
        return self.ours == self.theirs


def t_quantile(freedom: float, comparisons: int = 1) -> float:
    """After Bonferroni, so that the intervals of that many comparisons hold together."""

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


def evenness(weights: Floats | None) -> float:
    """The share of their number that weighted rows are worth as evidence (Kish's formula)."""
    return 1.0 if weights is None else float(weights.mean() ** 2 / np.mean(weights**2))


@dataclass(frozen=True, eq=False)
class Statistic:
    """A held-out score, and how far each block of rows moves it."""

    mean: float
    # Passes over the rows × blocks. NaN for a block that was not tested.
    influence: Floats
    # Whether the blocks follow each other in time.
    is_serial: bool
    # What the tested rows are worth as independent cases, at most.
    n_cases: float
    # A share is from 0 to 1, R² is at most 1, and a loss is at least 0.
    scale: Literal["share", "r2", "loss", "plain"] = "plain"
    text: Callable[[float], str] = amount

    @property
    def estimate(self) -> Estimate:
        error, quantile = self._spread(self.influence)
        mean, margin = self.mean, error * quantile
        if not np.isfinite(margin):
            return Estimate(mean, -np.inf, np.inf)
        if self.scale == "share":
            # Wilson's interval, for as many cases as would give this standard error.
            variance = max(mean * (1 - mean), 0)
            weight = quantile**2 * (error**2 / variance if variance > 1e-12 else 1 / self.n_cases)
            centre, reach = mean + weight / 2, np.sqrt(weight * (variance + weight / 4))
            low, high = (centre - reach) / (1 + weight), (centre + reach) / (1 + weight)
            return Estimate(mean, float(np.clip(low, 0, mean)), float(np.clip(high, mean, 1)))
        if self.scale == "plain" or self._loss <= 0:
            return Estimate(mean, mean - margin, mean + margin)
        # A loss is skewed: it cannot reach zero, and rare large misses may not have been seen.
        better, worse = (self._loss * float(np.exp(x * margin / self._loss)) for x in (-1, 1))
        if self.scale == "r2":
            return Estimate(mean, 1 - worse, 1 - better)
        return Estimate(mean, better, worse)

    def margin(self, comparisons: int = 1) -> float:
        """Half of a plain interval, such that those of so many comparisons hold together."""
        return float(np.prod(self._spread(self.influence, comparisons)))

    def lead_over(self, other: "Statistic", comparisons: int = 1) -> Comparison:
        """Block by block. The intervals of that many comparisons hold together at 95%."""
        passes = min(len(self.influence), len(other.influence))
        ours, theirs = self.influence[:passes], other.influence[:passes]
        lead = other.mean - self.mean if self.scale == "loss" else self.mean - other.mean
        margin = float(np.prod(self._spread(_difference(ours, theirs), comparisons)))
        least, most = abs(lead) - margin, abs(lead) + margin
        smaller, larger = sorted((self._loss, other._loss))
        if self.scale in ("r2", "loss") and smaller > 0:
            # A loss has no ceiling. Doubt about how huge it is leaves none that it is the larger.
            ratios = _difference(ours / self._loss, theirs / other._loss)
            least = max(
                least, larger * np.exp(-np.prod(self._spread(ratios, comparisons))) - smaller
            )
            least = least if np.isfinite(margin) else -np.inf
        texts = self.text(self.mean), self.text(other.mean)
        if as_written(texts[0]) == as_written(texts[1]):
            # A gap too small to be written is never called clear.
            least = min(least, 0)
        low, high = (least, most) if lead >= 0 else (-most, -least)
        return Comparison(lead, float(low), float(high), *texts, written_gap(*texts))

    @property
    def _loss(self) -> float:
        return 1 - self.mean if self.scale == "r2" else self.mean

    def _spread(self, influence: Floats, comparisons: int = 1) -> tuple[float, float]:
        """The standard error and its multiple. Further passes bring no new rows to shrink it."""
        terms = influence[:, ~np.isnan(influence).all(axis=0)]
        terms, count = np.nan_to_num(terms), terms.shape[1]
        if count < 2:
            return np.inf, np.inf
        error = float(np.sqrt(np.sum(terms**2) / len(terms)))
        if not error:
            return 0.0, t_quantile(count - 1, comparisons)
        terms = terms / error
        # Where a few blocks make up the variance, it is itself unsure (Satterthwaite).
        unevenness = np.sum(terms**4) / len(terms) - 1 / count
        freedom = min(count - 1, 2 / max(unevenness, 1e-12))
        if self.is_serial:
            # Taking out the mean lowers the correlation of neighbours by about 1 / count.
            serial = np.clip(terms[0, 1:] @ terms[0, :-1] + 1 / count, 0, MAX_SERIAL_CORRELATION)
            error *= float(np.sqrt((1 + serial) / (1 - serial)))
            freedom = min(freedom, max(1, (count - 1) * (1 - serial) / (1 + serial)))
        return error, t_quantile(freedom, comparisons)


def _difference(first: Floats, second: Floats) -> Floats:
    """NaN only for a block that neither tested."""
    gaps = np.nan_to_num(first) - np.nan_to_num(second)
    return np.where(np.isnan(first) & np.isnan(second), np.nan, gaps)
