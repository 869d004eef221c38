"""The Playground's rows: a visitor's edits, their text in a link, and the same rows in Python."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from bagging_core.audit.preparing import prepare
from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from bagging_core.datasets.dataset import STRUCTURE, Dataset, bag_groups
from bagging_core.engine.ensemble.refitting import RowEdit, refit_edited
from bagging_core.engine.jobs import Progress, silent
from bagging_core.errors import InputError
from bagging_core.lessons.rows import Projection, project
from bagging_core.models.maps import FULL
from bagging_core.models.model import Fit
from bagging_core.models.plane import Plane
from bagging_core.models.preparation import fit_preparation
from bagging_core.models.word_flags import with_word_flags
from bagging_core.stored import from_plain
from bagging_core.tables import ReadOptions, TableSetup, read_table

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


@dataclass(frozen=True, eq=False)
class EditedFit(Fit):
    # What it is made from: an ordinary fit on the same rows would have other bags.
    history: Hashable

    @property
    def key(self) -> Any:
        return self.recipe, self.history


def row_edits(projection: Projection, edits: Sequence[Edit]) -> tuple[RowEdit, ...]:
    """The edits in the terms of the training rows, less those that make no sense for them."""
    plane, targets = projection.plane, projection.training.y.tolist()
    n_classes, made = len(plane.classes or ()), list[RowEdit]()
    for edit in edits:
        if isinstance(edit, Added):
            if plane.is_curve or 0 <= edit.label < n_classes:
                made.append(_new_row(plane, edit))
                targets.append(made[-1][1])
        elif n_classes and 0 <= edit.row < len(targets):
            targets[edit.row] = (targets[edit.row] + 1) % n_classes
            made.append((edit.row, targets[edit.row]))
    return tuple(made)


def edited(projection: Projection, edits: Sequence[RowEdit]) -> Projection:
    return replace(projection, training=reduce(_with_edit, edits, projection.training))


def refit(model: Fit, edits: tuple[RowEdit, ...], progress: Progress = silent) -> EditedFit:
    """The features keep the scaling and encoding that they had, as the bags keep their draws."""
    before, training = model.training, reduce(_with_edit, edits, model.training)
    ensemble = refit_edited(
        model.ensemble, model.prepared, before.y, as_prepared(model, edits), progress
    )
    added = training.X[before.n_rows :]
    prepared = np.vstack([model.prepared, model.prepare(added)]) if len(added) else model.prepared
    has_class = np.isin(np.arange(len(training.classes or ())), training.y)
    fit = (
        model.recipe,
        model.preparation,
        ensemble.committee_,
        has_class,
        training,
        prepared,
        ensemble,
    )
    return EditedFit(*fit, (model.key, edits))


def as_prepared(model: Fit, edits: Sequence[RowEdit]) -> list[RowEdit]:
    """With new rows as the members get them."""
    return [
        (tuple(model.prepare(np.array([row]))[0].tolist()) if isinstance(row, tuple) else row, y)
        for row, y in edits
    ]


def _new_row(plane: Plane, edit: Added) -> RowEdit:
    point = np.array([[np.clip(edit.x, *plane.x_range), np.clip(edit.y, *plane.y_range)]])
    if plane.is_curve:
        # Right on a pixel, since a tree's spike at the new row can be narrower than one.
        pixels = plane.axes(FULL)[0]
        point[0, 0] = pixels[np.abs(pixels - point[0, 0]).argmin()]
    target = float(point[0, 1]) if plane.is_curve else edit.label
    return tuple(plane.rows_at(point)[0].tolist()), target


def _with_edit(data: Dataset, edit: RowEdit) -> Dataset:
    row, target = edit
    if not isinstance(row, tuple):
        return replace(data, y=np.where(np.arange(data.n_rows) == row, target, data.y))
    labels = {name: getattr(data, name) for name in STRUCTURE}
    own: dict[str, Any] = {k: np.append(x, x.max() + 1) for k, x in labels.items() if x is not None}
    return replace(data, X=np.vstack([data.X, row]), y=np.append(data.y, target), **own)


def playground_rows(
    source: str = "moons",
    *,
    file: str | Path | None = None,
    reading: dict[str, Any] | None = None,
    columns: dict[str, Any] | None = None,
    features: Sequence[int] | None = None,
    edits: str = "",
    encoded: bool = False,
    **shape: Any,
) -> Bunch:
    """`X_train`, `y_train`, `X_test`, `y_test` and `groups`; for generated data, also `X_fresh`
    and `y_fresh`. Classes and categories are numbered from 0, unless the categories are
    `encoded` as the members get them.

    `shape` takes `rows`, `noise`, `label_noise`, `imbalance`, `classes` and `seed`.
    """
    if file is not None:
        options = from_plain(ReadOptions, reading or {}, "reading options")
        setup = from_plain(TableSetup, columns or {}, "set-up")
        data = prepare(read_table(file, options=options, target=setup.target), setup).dataset
        data = with_word_flags(data)
    elif source in SOURCES:
        data = load(DataSettings(source, **shape))
    else:
        raise InputError(f"The source must be one of: {', '.join(SOURCES)}.")
    shown = tuple(features or range(min(2, len(data.features))))
    projection = project(data, shown)
    projection = edited(projection, row_edits(projection, read_edits(edits)))
    rows = Bunch(groups=bag_groups(projection.training))
    parts = {"train": projection.training, "test": projection.test, "fresh": projection.fresh}
    for name, part in parts.items():
        if part is not None:
            rows[f"X_{name}"], rows[f"y_{name}"] = part.X, part.y
    if encoded:
        preparation, rows.X_train = fit_preparation(projection.training)
        for name in {"X_test", "X_fresh"} & rows.keys():
            rows[name] = preparation.apply(rows[name]) if preparation else rows[name]
    return rows
