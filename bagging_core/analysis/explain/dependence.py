"""Partial dependence: the mean prediction when every row is given the same value of one feature."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.models.mix.mix import Mix
from bagging_core.models.model import Model
from bagging_core.models.preparation import commonest_levels

GRID_POINTS = 24
ROWS, SLOW_ROWS, MAX_CELLS = 200, 30, 8_000_000
# The spread of this many members stands for that of all.
MAX_MEMBERS = 100
SPREAD = (0.1, 0.9)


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
    model: Model | Mix, data: Dataset, position: int, progress: Progress = silent
) -> Dependence:
    grid = _grid(data, position)
    n_rows = SLOW_ROWS if isinstance(model, Model) and model.recipe.kind.max_bag else ROWS
    n_rows = max(1, min(n_rows, MAX_CELLS // (len(grid) * len(data.features))))
    rows = at_most(np.arange(data.n_rows), n_rows)
    X = np.tile(data.X[rows], (len(grid), 1))
    X[:, position] = np.repeat(grid, len(rows))

    def mean(outputs: Floats) -> Floats:
        return outputs.reshape(len(grid), len(rows), -1).mean(axis=1)

    feature = data.features[position]
    if isinstance(model, Mix):
        kinds = {kind: mean(x) for kind, x in model.kind_outputs(X).items()}
        ends = np.quantile([whole := mean(model.outputs(X)), *kinds.values()], (0, 1), axis=0)
        return Dependence(feature, grid, whole, ends[0], ends[1], "Range of the kinds")
    prepared, committee = model.prepare(X), model.committee

    def curve(members: range) -> Floats:
        return mean(model.widen(committee.only(members).outputs(prepared)))

    shown = committee.sitting[:MAX_MEMBERS]
    curves = [curve(range(member, member + 1)) for member, _ in steps(shown, progress)]
    low, high = np.quantile(curves, SPREAD, axis=0)
    return Dependence(feature, grid, curve(committee.sitting), low, high, "8 members in 10")


def _grid(data: Dataset, position: int) -> Floats:
    values = data.X[:, position]
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) <= GRID_POINTS:
        return distinct if len(distinct) else np.zeros(1)
    if data.features[position].levels is not None:
        return np.sort(commonest_levels(values, GRID_POINTS))
    return np.unique(np.quantile(values, np.linspace(0.02, 0.98, GRID_POINTS), method="nearest"))
