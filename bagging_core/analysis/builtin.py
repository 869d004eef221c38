"""A built-in data set in the shape of a user's table, so that it is analysed in the same way."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bagging_core.datasets.dataset import Dataset
from bagging_core.tables import Prepared, Table, TableSetup, prepare, read_table


def as_table(data: Dataset, ignored: Collection[str] = ()) -> tuple[Table, Prepared]:
    """For numeric features. The data set keeps its own class order, and so its folds."""
    frame = pd.DataFrame(data.X, columns=[feature.name for feature in data.features])
    frame[data.target] = data.y if data.classes is None else np.array(data.classes)[data.y]
    table = read_table(frame, data.name)
    kept = [place for place, name in enumerate(frame.columns[:-1]) if name not in ignored]
    setup = TableSetup(
        data.target,
        data.task,
        ignored=tuple(ignored),
        roles=tuple((frame.columns[place], "feature") for place in kept),
        kinds=tuple((frame.columns[place], "number") for place in kept),
        group=False,
        time=False,
    )
    prepared = prepare(table, setup)
    chosen = TableSetup(data.target, ignored=tuple(ignored))
    return table, replace(prepared, dataset=data.select(kept), notes=(), setup=chosen)
