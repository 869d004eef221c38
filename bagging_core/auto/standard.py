"""Columns of any scale, with gaps and outliers, as finite numbers of about unit size."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagging_core.arrays import Floats, Ints

# A column with values further out than this many spreads has its tails pulled in firmly.
LONG_TAIL, FIRM_BEND, GENTLE_BEND = 4, 0.7, 5.0
# In spreads from the centre: the most that is computed with, and the least at which values are cut.
FARTHEST, LIMIT = 1e9, 6


@dataclass(frozen=True, eq=False)
class Standard:
    # Of a quarter of each value, whose differences cannot overflow. A gap takes the centre.
    centres: Floats
    spreads: Floats
    # In spreads, where the inverse hyperbolic sine begins to pull in the tails. None for nowhere.
    bends: Floats | None
    means: Floats
    factors: Floats
    limits: Floats

    @classmethod
    def plain_and_bent(cls, values: Floats) -> tuple[Self, Self]:
        centres, spreads = _centres_and_spreads(values / 4)
        plain = cls(centres, spreads, None, centres, centres, centres)
        scaled = plain._scaled(values)
        bends = np.where(np.abs(scaled).max(axis=0) > LONG_TAIL, FIRM_BEND, GENTLE_BEND)
        bent = replace(plain, bends=bends)
        return plain._fitted(scaled), bent._fitted(np.arcsinh(scaled / bends))

    def apply(self, values: Floats, columns: Ints | slice = slice(None)) -> Floats:
        scaled, limits = self._scaled(values, columns), self.limits[columns]
        if self.bends is not None:
            scaled = np.arcsinh(scaled / self.bends[columns])
        return ((scaled - self.means[columns]) * self.factors[columns]).clip(-limits, limits)

    def _scaled(self, values: Floats, columns: Ints | slice = slice(None)) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (values[:, columns] / 4 - self.centres[columns]) / self.spreads[columns]
        scaled[np.isnan(scaled)] = 0
        return scaled.clip(-FARTHEST, FARTHEST, out=scaled)

    def _fitted(self, scaled: Floats) -> Self:
        means, deviations = scaled.mean(axis=0), scaled.std(axis=0)
        factors = 1 / np.where(deviations > 1e-9, deviations, np.inf)
        # A straight line may go on for half as far again as the training rows reach.
        reach = 1.5 * np.abs(scaled - means).max(axis=0) * factors * (self.bends is None)
        return replace(self, means=means, factors=factors, limits=reach.clip(LIMIT))


def _centres_and_spreads(values: Floats) -> tuple[Floats, Floats]:
    """The median, and the middle four fifths in standard deviations of a normal distribution."""
    ordered, n_present = np.sort(values, axis=0), np.count_nonzero(values == values, axis=0)
    places = (np.array([[0.1], [0.5], [0.9]]) * n_present).astype(np.intp)
    low, centres, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
    # Where most values are equal, the others' mean distance stands in.
    distances = np.nan_to_num(np.abs(values - centres))
    others = (distances / np.count_nonzero(distances, axis=0).clip(1)).sum(axis=0)
    spreads = np.where(high > low, (high - low) / 2.56, others)
    return centres, np.where(spreads > 0, spreads, 1)
