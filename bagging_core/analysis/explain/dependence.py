"""Partial dependence: the mean prediction when every row is given the same value of one feature."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.jobs import Progress, silent
from bagging_core.engine.sampling import at_most
from bagging_core.models.preparation import commonest_levels
from bagging_core.models.protocol import Predictive

GRID_POINTS = 24
ROWS, SLOW_ROWS, MAX_CELLS = 200, 30, 8_000_000


@dataclass(frozen=True, eq=False)
class Dependence:
    feature: Feature
    # Values of the feature; for a category, the positions of its commonest levels.
    grid: Floats
    # Grid × outputs: the ensemble's curve, and a band of its members' curves.
    mean: Floats
    low: Floats
    high: Floats
    band_name: str


def partial_dependence(
    model: Predictive, data: Dataset, position: int, progress: Progress = silent
) -> Dependence:
    grid = _grid(data, position)
    n_rows = SLOW_ROWS if model.holds_rows else ROWS
    n_rows = max(1, min(n_rows, MAX_CELLS // (len(grid) * len(data.features))))
    rows = at_most(np.arange(data.n_rows), n_rows)
    X = np.tile(data.X[rows], (len(grid), 1))
    X[:, position] = np.repeat(grid, len(rows))

    def mean(outputs: Floats) -> Floats:
        return outputs.reshape(len(grid), len(rows), -1).mean(axis=1)

    band = model.band(X, mean, progress)
    return Dependence(data.features[position], grid, mean(model.outputs(X)), *band)


def _grid(data: Dataset, position: int) -> Floats:
    values = data.X[:, position]
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) <= GRID_POINTS:
        return distinct if len(distinct) else np.zeros(1)
    if data.features[position].levels is not None:
        return np.sort(commonest_levels(values, GRID_POINTS))
    return np.unique(np.quantile(values, np.linspace(0.02, 0.98, GRID_POINTS), method="nearest"))
