"""Which rows a table's owner will most likely predict: more like these, later ones or new subjects.

The question is named by the split that tests it.
"""

from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bagging_core.arrays import Floats
from bagging_core.audit.clustering import outcomes, sampled, standardised
from bagging_core.audit.copies import count_pairs, pair_labels
from bagging_core.datasets.dataset import Dataset, Split, units
from bagging_core.evaluation.cross_validation import cross_validate
from bagging_core.evaluation.folds import Fold, folds
from bagging_core.evaluation.losses import Metric, row_losses
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe

_QUICK_TREES = Recipe(members=10, min_leaf=3, bag_size=0.5)
_MEASURED_ROWS, _MEASURED_CELLS = 8_000, 100_000
_JUDGED_ROWS, _MOST_NUMBERS = 100_000, 12
# In standard errors.
_CLEAR = 3.7
# Less is not worth another headline, however certain: of the loss, and as a correlation with time.
_LEAST_CHANGE = 0.1


def likely_question(data: Dataset, is_forecast: bool) -> Split:
    """`data` has the groups and the time that its table has. A series `is_forecast`."""
    if data.time is not None and is_forecast:
        return "time"
    if data.split != "time":
        return data.split
    data = data.take(np.unique(units(data, "rows"), return_index=True)[1])
    return "time" if _drifts(data) or _is_worse_later(data) else "rows"


def _drifts(data: Dataset) -> bool:
    """Whether the target rises or falls over time, or how much a number bears on it."""
    data = data.thinned(_JUDGED_ROWS)
    target, order = outcomes(data.y, data.classes is None), standardised([rankdata(data.time)])
    numbers = [
        data.X[:, own[0]]
        for name, own in data.positions.items()
        if name != data.time_column and data.features[own[0]].is_number
    ]
    signals = [target]
    if numbers:
        inputs = standardised([numbers[place] for place in sampled(len(numbers), _MOST_NUMBERS)])
        misses = target - inputs @ np.linalg.lstsq(inputs, target)[0]
        signals += [misses * values[:, None] for values in inputs.T]
    least = max(_LEAST_CHANGE, _CLEAR / np.sqrt(data.n_rows))
    # Drift in a small remainder of the target, whose variance is 1, counts for less.
    return any(
        np.linalg.norm(order.T @ x) / len(x) > least * max(np.linalg.norm(x) / np.sqrt(len(x)), 0.7)
        for x in signals
    )


def _is_worse_later(data: Dataset) -> bool:
    """On the same rows. Either way, the trees learn from about two thirds of the table."""
    data = data.thinned(_MEASURED_ROWS, _MEASURED_CELLS)
    if data.time is None or not np.ptp(data.time):
        return False
    if data.classes is None:
        data = replace(data, y=standardised([data.y])[:, 0])
    later, shuffled = (_losses(data, x) for x in (folds(data)[-3:], folds(data, "rows", 3)))
    tested = ~np.isnan(later)
    excess = (later - shuffled)[tested]
    least = max(_CLEAR * excess.std() / np.sqrt(len(excess)), _LEAST_CHANGE * later[tested].mean())
    return bool(excess.mean() > least)


def _losses(data: Dataset, dealt: list[Fold]) -> Floats:
    """Of quick trees on each row, or NaN where it is not tested."""
    held = cross_validate(
        partial(fit_model, _QUICK_TREES), replace(data, time=None), dealt
    ).held_out
    losses = np.full(data.n_rows, np.nan)
    # Absolute misses, which a long tail does not swamp.
    metric: Metric = "mae" if data.classes is None else "brier"
    losses[held.rows] = row_losses(held.outputs, data.y[held.rows], metric)
    return losses


def counting_column(data: Dataset) -> str | None:
    """The count, in a table that has each combination of the other columns just once."""
    is_small = data.X.size <= _MEASURED_CELLS and 1 < len(data.columns) <= _MOST_NUMBERS
    if data.weights is not None or not is_small:
        return None
    y = pd.factorize(data.y)[0]
    agreement = np.square(np.bincount(y) / data.n_rows).sum()
    for name, (place, *_) in data.positions.items():
        counts = data.X[:, place]
        is_count = data.features[place].is_number and (counts == np.abs(counts.round())).all()
        if is_count and name != data.time_column:
            rest = np.delete(data.X, place, axis=1).T
            cells = reduce(pair_labels, (pd.factorize(x, use_na_sentinel=False)[0] for x in rest))
            # Single cases would often share their target too.
            if count_pairs(cells) * agreement >= 5 and not count_pairs(pair_labels(cells, y)):
                return name
    return None
