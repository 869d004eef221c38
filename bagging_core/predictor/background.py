"""A few made-up rows that stand for the training rows: what a column is when it is "absent"."""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
from scipy import stats

from bagging_core.arrays import Bools, Floats
from bagging_core.datasets.dataset import Feature
from bagging_core.datasets.texts import made_up

# Explaining a row takes two predictions for each background row and column.
MOST_ROWS, FEWEST_ROWS, ROWS_BY_COLUMNS = 64, 4, 1_536
# Each value stands for at least this many training rows.
MIN_STRATUM = 5
# In a column of more values than this, one that less than this share has may be one subject's.
FEW_VALUES, COMMON = 10, 0.2
SAMPLED_ROWS, SAMPLED_CELLS, ARRANGEMENTS = 4_096, 2_000_000, 24


def rows_to_summarise(n_features: int) -> int:
    return min(SAMPLED_ROWS, SAMPLED_CELLS // n_features)


def make_background(
    X: Floats, features: Sequence[Feature], outputs: Callable[[Floats], Floats]
) -> Floats:
    """A Latin hypercube: each column is cut into equal strata, and gives one value for each.

    These are dealt to the rows at random, but with the columns' rank correlations (a Gaussian
    copula). Of several arrangements, that whose mean prediction is nearest to `X`'s is taken.
    """
    columns = [list(own) for _, own in groupby(range(len(features)), lambda k: features[k].column)]
    count = np.clip(ROWS_BY_COLUMNS // len(columns), FEWEST_ROWS, MOST_ROWS)
    count = max(1, min(count, len(X) // MIN_STRATUM))
    # For each feature, the first of its column: a date's parts follow the date.
    leaders = np.repeat([own[0] for own in columns], [len(own) for own in columns])
    is_text = np.array([feature.is_text for feature in features])
    real, X = X, np.where(is_text, made_up(X), X) if is_text.any() else X
    ranked = np.where(np.isnan(X), np.inf, X)[:, leaders]
    ordered = np.take_along_axis(X, ranked.argsort(axis=0, kind="stable"), axis=0)
    is_amount = np.array([x.is_number and x.name == x.column for x in features])
    strata = np.split(ordered, np.arange(1, count) * len(X) // count)
    values = np.array([_typical(stratum, is_amount) for stratum in strata])
    for place in np.flatnonzero(is_amount):
        values[:, place] = _blurred(values[:, place], X[:, place])
    scores = stats.norm.ppf(stats.rankdata(ranked, axis=0) / (len(X) + 1)).astype(np.float32)
    # A random blend of all the rows has their correlations, and resembles none of them.
    blends = np.random.default_rng(0).standard_normal((ARRANGEMENTS, count, len(X)), np.float32)
    ranks = (blends @ (scores - scores.mean(axis=0))).argsort(axis=1).argsort(axis=1)
    tried = np.take_along_axis(values[None], ranks[..., leaders], axis=1)
    means = outputs(tried.reshape(-1, X.shape[1])).reshape(ARRANGEMENTS, count, -1).mean(axis=1)
    return tried[np.abs(means - outputs(real).mean(axis=0)).sum(axis=1).argmin()].copy()


def _blurred(values: Floats, column: Floats) -> Floats:
    """One subject's rows can fill a stratum. Its value gives way to a mean with its neighbours."""
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(distinct) <= FEW_VALUES:
        return values
    places = np.searchsorted(distinct, values).clip(max=len(distinct) - 1)
    is_own = (distinct[places] == values) & (values != 0) & (counts[places] < COMMON * len(column))
    around = distinct[(places[:, None] + [-1, 0, 1]).clip(0, len(distinct) - 1)]
    return np.where(is_own, (around / 3).sum(axis=1), values)


def _typical(stratum: Floats, is_amount: Bools) -> Floats:
    """An amount's mean, and the middle value of anything else."""
    middle, n_known = stratum[len(stratum) // 2], (~np.isnan(stratum)).sum(axis=0).clip(1)
    # Counted from the middle value, the mean of equal values is exact.
    mean = middle + np.nansum(stratum / n_known - middle / n_known, axis=0)
    return np.where(is_amount & np.isfinite(mean), mean, middle)
