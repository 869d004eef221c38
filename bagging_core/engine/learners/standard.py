"""Columns of any scale, with gaps and outliers, as finite numbers of about unit size."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.compiled import as_input, kernel

# A column with values further out than this many spreads has its tails pulled in firmly.
LONG_TAIL, FIRM_WIDTH, GENTLE_WIDTH = 4, 0.7, 5.0
# In spreads from the centre: the most that is computed with, and the least at which values are cut.
MAX_SPREADS, LIMIT = 1e9, 6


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
    def plain_and_asinh(cls, values: Floats) -> tuple[Self, Self]:
        centres, spreads = _centres_and_spreads(values / 4)
        zeros = np.zeros(len(centres))
        plain = cls(centres, spreads, None, zeros, zeros + 1, zeros + MAX_SPREADS)
        scaled = plain.apply(values)
        bends = np.where(np.abs(scaled).max(axis=0) > LONG_TAIL, FIRM_WIDTH, GENTLE_WIDTH)
        return plain._fitted(scaled), replace(plain, bends=bends)._fitted(
            np.arcsinh(scaled / bends)
        )

    def apply(self, values: Floats, columns: Ints | slice = slice(None)) -> Floats:
        bends = np.zeros(len(self.centres)) if self.bends is None else self.bends
        settings = np.stack(
            [self.centres, self.spreads, bends, self.means, self.factors, self.limits]
        )
        return _standardise(
            as_input(values[:, columns], float), as_input(settings.T[columns], float)
        )

    def _fitted(self, scaled: Floats) -> Self:
        means, deviations = scaled.mean(axis=0), scaled.std(axis=0)
        factors = 1 / np.where(deviations > 1e-9, deviations, np.inf)
        # A straight line may go on for half as far again as the training rows reach.
        reach = 1.5 * np.abs(scaled - means).max(axis=0) * factors * (self.bends is None)
        return replace(self, means=means, factors=factors, limits=reach.clip(LIMIT))


@kernel
def _standardise(values: Floats, settings: Floats) -> Floats:
    """`settings` has a row of `Standard`'s fields for each column. A bend of 0 is none."""
    found = np.empty_like(values)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            # The rows of an explanation differ from the one before in a single column.
            if row and values[row, column] == values[row - 1, column]:
                found[row, column] = found[row - 1, column]
                continue
            scaled = (values[row, column] / 4 - settings[column, 0]) / settings[column, 1]
            scaled = 0.0 if np.isnan(scaled) else min(max(scaled, -MAX_SPREADS), MAX_SPREADS)
            if settings[column, 2]:
                scaled = np.arcsinh(scaled / settings[column, 2])
            scaled = (scaled - settings[column, 3]) * settings[column, 4]
            found[row, column] = min(max(scaled, -settings[column, 5]), settings[column, 5])
    return found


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


def mean_and_spread(y: Floats) -> tuple[float, float]:
    # Dividing by the range first keeps the squares of very large or small targets finite.
    reach = np.ptp(y)
    return (y.mean(), reach * (y / reach).std()) if reach else (y[0], 0.0)
