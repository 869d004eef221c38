"""Where the rows of a data set with one or two features lie in a picture."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.ensemble.surface import grid_points

Range = tuple[float, float]

PADDING = 0.06
# Rows of one category are spread this far to each side, so that they do not hide each other.
JITTER = 0.3


@dataclass(frozen=True)
class Plane:
    """With one feature, the vertical axis is the target or, for classes, just room to spread."""

    features: tuple[Feature, ...]
    target: str
    classes: tuple[str, ...] | None
    x_range: Range
    y_range: Range
    # The colour scale's ends, where the target is a number.
    target_range: Range

    @property
    def is_curve(self) -> bool:
        return self.classes is None and len(self.features) == 1

    def axes(self, size: int) -> tuple[Floats, Floats]:
        """The centres of `size` pixels along each side."""
        steps = (np.arange(size) + 0.5) / size
        (left, right), (bottom, top) = self.x_range, self.y_range
        return left + steps * (right - left), bottom + steps * (top - bottom)

    def grid_rows(self, size: int) -> Floats:
        """The feature values at every pixel of a curve or a map, with x running fastest."""
        xs, ys = self.axes(size)
        return self.rows_at(xs[:, None] if self.is_curve else grid_points(xs, ys))

    def rows_at(self, points: Floats) -> Floats:
        """The feature values at positions in the picture."""
        X = np.array(points[:, : len(self.features)], dtype=np.float64)
        for place, feature in enumerate(self.features):
            if feature.levels is not None:
                X[:, place] = X[:, place].round().clip(0, len(feature.levels) - 1)
        return X


def plane_of(data: Dataset) -> Plane:
    x, y = positions(data).T
    low, high = np.quantile(data.y, (0.02, 0.98))
    colours = (float(low), float(high if high > low else low + 1))
    return Plane(data.features, data.target, data.classes, _padded(x), _padded(y), colours)


def positions(data: Dataset) -> Floats:
    """Rows × 2: where each row is drawn. A row that lacks a value has NaN."""
    spread = np.random.default_rng(0).uniform(-JITTER, JITTER, (data.n_rows, 2))
    is_category = [feature.levels is not None for feature in data.features]
    points = data.X + spread[:, : len(is_category)] * is_category
    if len(is_category) == 2:
        return points
    return np.column_stack([points, data.y if data.classes is None else spread[:, 1]])


def _padded(values: Floats) -> Range:
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    padding = PADDING * (high - low) or max(0.5, PADDING * abs(low))
    return float(low - padding), float(high + padding)
