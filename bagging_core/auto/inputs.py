"""Encoded features as the inputs of nets, kernels and linear models: finite, and of unit size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset

# A column with values further out than this many spreads has its tails pulled in firmly.
LONG_TAIL, FIRM_BEND, GENTLE_BEND = 4, 0.7, 5.0
# Spreads from the centre: the most that is computed with, and the least at which inputs are cut.
FARTHEST, LIMIT = 1e9, 6
MAX_FLAGS, MIN_FLAGGED_ROWS, MIN_FLAGGED_SHARE = 256, 5, 1 / 400


@dataclass(frozen=True, eq=False)
class Inputs:
    """Each encoded column standardised, then 0/1 flags for common levels and missing values."""

    # Of a quarter of each value, whose differences cannot overflow. A gap takes the centre.
    centres: Floats
    spreads: Floats
    # Whether the inverse hyperbolic sine pulls in the tails.
    is_bent: bool
    means: Floats
    factors: Floats
    limits: Floats
    # A flag's feature, and its level or NaN.
    flagged: Ints
    levels: Floats
    # For the columns and the flags.
    weights: Floats

    def transform(self, X: Floats, encoded: Floats) -> Floats:
        standard = (self._scaled(encoded) - self.means) * self.factors
        cells = X.take(self.flagged, axis=1)
        flags = (cells == self.levels) | np.isnan(cells) & np.isnan(self.levels)
        return np.hstack([standard.clip(-self.limits, self.limits), flags]) * self.weights

    def _scaled(self, encoded: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = ((encoded / 4 - self.centres) / self.spreads).clip(-FARTHEST, FARTHEST)
        scaled[np.isnan(scaled)] = 0
        return np.arcsinh(scaled) if self.is_bent else scaled


def fit_inputs(
    training: Dataset, encoded: Floats, sources: Ints, relevance: Floats
) -> dict[str, Inputs]:
    """The "plain" inputs, and the "bent" ones, which are weighted by each column's relevance."""
    centres, spreads = _centres_and_spreads(encoded / 4)
    by_feature = np.zeros(len(training.features))
    np.maximum.at(by_feature, sources, relevance)
    flagged, levels = _flags(training, np.unique(sources), by_feature)
    ones = np.ones(len(sources) + len(flagged))
    plain = Inputs(centres, spreads, False, centres, centres, centres, flagged, levels, ones)
    bends = np.where(np.abs(plain._scaled(encoded)).max(axis=0) > LONG_TAIL, FIRM_BEND, GENTLE_BEND)
    weights = np.append(relevance, by_feature[flagged])
    bent = replace(
        plain,
        spreads=spreads * np.minimum(bends, 1e308 / spreads.clip(1)),
        is_bent=True,
        weights=weights,
    )
    return {"plain": _standardised(plain, encoded), "bent": _standardised(bent, encoded)}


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


def _standardised(inputs: Inputs, encoded: Floats) -> Inputs:
    scaled = inputs._scaled(encoded)
    means, deviations = scaled.mean(axis=0), scaled.std(axis=0)
    factors = 1 / np.where(deviations > 1e-9, deviations, np.inf)
    reach = 0 * means if inputs.is_bent else 1.5 * np.abs(scaled - means).max(axis=0) * factors
    return replace(inputs, means=means, factors=factors, limits=reach.clip(LIMIT))


def _flags(training: Dataset, features: Ints, relevance: Floats) -> tuple[Ints, Floats]:
    """Where there are too many, those of common levels of relevant features."""
    least = max(MIN_FLAGGED_ROWS, MIN_FLAGGED_SHARE * training.n_rows)
    found: list[tuple[Any, ...]] = []
    for place in features:
        column = training.X[:, place]
        is_gap = np.isnan(column)
        found.append((place, np.nan, is_gap.sum()))
        if len(training.features[place].levels or ()) > 2:
            sizes = np.bincount(column[~is_gap].astype(np.intp))
            found += [(place, level, sizes[level]) for level in np.flatnonzero(sizes >= least)]
    places, levels, sizes = np.array(found).T
    places = places.astype(np.intp)
    order = np.argsort(-sizes * relevance[places] ** 4, kind="stable")
    kept = order[sizes[order] >= least][:MAX_FLAGS]
    return places[kept], levels[kept]
