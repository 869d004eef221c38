"""The Playground's rows from Python, for the scripts that "Show the code" writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sklearn.utils import Bunch

from bagging_core.audit.preparing import prepare
from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from bagging_core.datasets.dataset import bag_groups
from bagging_core.errors import InputError
from bagging_core.lessons.playground.edits import edited, read_edits, row_edits
from bagging_core.lessons.projection import project
from bagging_core.models.preparation import fit_preparation
from bagging_core.stored import from_plain
from bagging_core.tables import ReadOptions, TableSetup, read_table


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
