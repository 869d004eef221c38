"""A built-in data set as a user's table, so that it is analysed and predicted in the same way."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bagging_core.arrays import Array
from bagging_core.audit.preparing import Prepared, prepare
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.tables.files.reading import read_table
from bagging_core.tables.setup import TableSetup
from bagging_core.tables.table import Table


def as_table(data: Dataset, ignored: Collection[str] = ()) -> tuple[Table, Prepared]:
    """The data set keeps its own order of classes and levels, and so its folds and its scores."""
    columns = zip(
        (*data.features, Feature(data.target, data.target, data.classes)),
        (*data.X.T, data.y),
        strict=True,
    )
    frame = pd.DataFrame({x.name: _cells(x, values) for x, values in columns})
    table = read_table(frame, data.name)
    data = data.select([place for place, x in enumerate(data.features) if x.name not in ignored])
    setup = TableSetup(
        data.target,
        data.task,
        ignored=tuple(ignored),
        roles=tuple((x.name, "feature") for x in data.features),
        kinds=tuple((x.name, "category" if x.levels else "number") for x in data.features),
        keep_codes=True,
        verbatim=tuple(x.name for x in data.features if x.levels),
        group=False,
        time=False,
    )
    prepared = prepare(table, setup)
    pairs = zip(prepared.schema.inputs, data.features, strict=True)
    schema = replace(
        prepared.schema, inputs=tuple(replace(x, levels=own.levels) for x, own in pairs)
    )
    chosen = TableSetup(data.target, ignored=tuple(ignored))
    schema = replace(schema, target=replace(schema.target, levels=data.classes))
    return table, replace(
        prepared, whole=data, question=data.split, notes=(), setup=chosen, schema=schema
    )


def _cells(feature: Feature, values: Array) -> Any:
    if feature.levels is None:
        return values
    return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), feature.levels)
