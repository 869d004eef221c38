"""The fits of models from different training sets, seen along one or two of their features."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, run_batches, silent
from bagging_core.lessons.learners.gains import Gains
from bagging_core.models.model import Model
from bagging_core.models.plane import Plane, plane_of
from bagging_core.models.preparation import commonest_levels

CURVE_POINTS, PIXELS = 120, 160
# A map is asked for on a grid with this many points a side, or fewer on a wide table.
GRID, MAX_GRID_CELLS = 54, 1_000_000


@dataclass(frozen=True, eq=False)
class Refits:
    plane: Plane
    # From the least stable learner on, its fit on each training set: a curve, or a map of classes.
    fits: dict[str, Array]


def refits(
    gains: Gains, features: tuple[int, ...], bagged: bool, progress: Progress = silent
) -> Refits:
    """The other features are held at typical values. A number's fits take only one feature."""
    training = gains.training
    plane = plane_of(training.select(features))
    side = int(np.clip(np.sqrt(MAX_GRID_CELLS / len(training.features)), 8, GRID))
    points = plane.grid_rows(CURVE_POINTS if plane.is_curve else side)
    X = np.tile(typical_row(training), (len(points), 1))
    X[:, features] = points

    def fit_of(model: Model) -> Array:
        outputs = model.outputs(X)
        return outputs[:, 0] if plane.is_curve else _class_map(outputs.reshape(side, side, -1))

    learners = sorted(gains.learners, key=lambda gain: -gain.instability.mean)
    groups = {gain.name: gain.ensembles if bagged else gain.singles for gain in learners}
    models = [model for group in groups.values() for model in group]
    fits = np.array(run_batches(fit_of, models, progress=progress, shares_memory=True))
    return Refits(plane, dict(zip(groups, np.split(fits, len(groups)), strict=True)))


def typical_row(data: Dataset) -> Floats:
    """The median of each number, and the commonest level of each category."""
    row = np.ma.median(np.ma.masked_invalid(data.X), axis=0).filled(np.nan)
    for place, feature in enumerate(data.features):
        if feature.levels is not None and not np.isnan(row[place]):
            row[place] = commonest_levels(data.X[:, place], 1)[0]
    return row


def _class_map(outputs: Floats) -> Array:
    """The winning class in each pixel. Blending the grid's outputs first smooths the edges."""
    side = len(outputs)
    places = ((np.arange(PIXELS) + 0.5) * side / PIXELS - 0.5).clip(0, side - 1)
    blend = (1 - np.abs(places[:, None] - np.arange(side))).clip(0)
    winners = np.unique(outputs.argmax(axis=2))
    blended = blend @ outputs.transpose(2, 0, 1)[winners] @ blend.T
    # Rounding keeps an even vote from breaking into speckles.
    return winners.astype(np.int16)[blended.round(9).argmax(axis=0)]
