"""Changes to the training rows that a visitor makes by clicking, and their text in a link."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagging_core.datasets.dataset import STRUCTURE, Dataset
from bagging_core.lessons.projection import Projection
from bagging_core.modelling.maps import FULL
from bagging_core.modelling.plane import Plane

MAX_EDITS = 40


@dataclass(frozen=True)
class Added:
    x: float
    y: float
    label: int

    def __str__(self) -> str:
        return f"add_{self.x:.7g}_{self.y:.7g}_{self.label}".replace("+", "")


@dataclass(frozen=True)
class Flipped:
    row: int

    def __str__(self) -> str:
        return f"flip_{self.row}"


Edit = Added | Flipped


def write_edits(edits: tuple[Edit, ...]) -> str:
    return ",".join(map(str, edits))


def read_edits(text: str) -> tuple[Edit, ...]:
    """The edits in a link. Whatever is not one is skipped."""
    edits: list[Edit] = []
    for entry in text.split(",")[:MAX_EDITS]:
        try:
            match entry.split("_"):
                case ["flip", row]:
                    edits.append(Flipped(int(row)))
                case ["add", x, y, label] if math.isfinite(float(x) + float(y)):
                    edits.append(Added(float(x), float(y), int(label)))
        except ValueError:
            continue
    return tuple(edits)


def edited(projection: Projection, edits: tuple[Edit, ...]) -> Projection:
    data, plane = projection.training, projection.plane
    n_classes = len(data.classes or ())
    for edit in edits:
        if isinstance(edit, Added):
            if plane.is_curve or 0 <= edit.label < n_classes:
                data = _with_row(data, plane, edit)
        elif n_classes and 0 <= edit.row < data.n_rows:
            y = data.y.copy()
            y[edit.row] = (y[edit.row] + 1) % n_classes
            data = replace(data, y=y)
    return replace(projection, training=data)


def _with_row(data: Dataset, plane: Plane, edit: Added) -> Dataset:
    point = np.array([[np.clip(edit.x, *plane.x_range), np.clip(edit.y, *plane.y_range)]])
    if plane.is_curve:
        # Right on a pixel, since a tree's spike at the new row can be narrower than one.
        pixels = plane.axes(FULL)[0]
        point[0, 0] = pixels[np.abs(pixels - point[0, 0]).argmin()]
    X = np.vstack([data.X, plane.rows_at(point)])
    y = np.append(data.y, point[0, 1] if plane.is_curve else edit.label)
    labels = {name: getattr(data, name) for name in STRUCTURE}
    own: dict[str, Any] = {k: np.append(x, x.max() + 1) for k, x in labels.items() if x is not None}
    return replace(data, X=X, y=y, **own)
