"""Which rows a table's owner will most likely predict: more like these, later ones or new subjects.

The question is named by the split that tests it.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import rankdata

from bagging_core.arrays import Floats
from bagging_core.audit.clustering import outcomes
from bagging_core.datasets.dataset import Dataset, Split, units
from bagging_core.evaluation.cross_validation import cross_validate
from bagging_core.evaluation.folds import Fold, folds
from bagging_core.evaluation.losses import Metric, row_losses
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe

_QUICK_TREES = Recipe(members=10, min_leaf=3, bag_size=0.5)
_MEASURED_ROWS, _MEASURED_CELLS = 8_000, 100_000
# In standard errors.
_CLEAR = 3.5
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
    """Whether the target, or a class's share, rises or falls over time."""
    target = outcomes(data.y, data.classes is None)
    order = rankdata(data.time)
    order = (order - order.mean()) / order.std()
    correlation = np.linalg.norm(order @ target) / data.n_rows
    return bool(correlation >= max(_LEAST_CHANGE, _CLEAR / np.sqrt(data.n_rows)))


def _is_worse_later(data: Dataset) -> bool:
    """On the same rows. Either way, the trees learn from about two thirds of the table."""
    data = data.thinned(_MEASURED_ROWS, _MEASURED_CELLS)
    if data.time is None or not np.ptp(data.time):
        return False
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
