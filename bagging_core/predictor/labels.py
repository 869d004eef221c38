"""Classes as values of the target's own type, so that predictions compare equal to it."""

import numpy as np
import pandas as pd

from bagging_core.audit.preparing import Prepared
from bagging_core.tables.schema import Input
from bagging_core.tables.table import Table

Label = bool | int | float | str


def labels_of(target: Input) -> tuple[Label, ...] | None:
    """As pandas would read them from the file."""
    if target.levels is None:
        return None
    if target.spelling.numbered:
        return tuple(pd.to_numeric(list(target.levels)).tolist())
    if {level.lower() for level in target.levels} == {"true", "false"}:
        return tuple(level.lower() == "true" for level in target.levels)
    return target.levels


def labels_in(frame: pd.DataFrame, table: Table, prepared: Prepared) -> tuple[Label, ...]:
    """As the frame itself holds them, where those are plain values."""
    data, found = prepared.dataset, labels_of(prepared.schema.target) or ()
    names = [str(name).strip() for name in frame.columns]
    if len(frame) != table.n_rows or data.target not in names:
        return found
    cells = frame.iloc[prepared.rows, names.index(data.target)].astype(object)
    own = cells.groupby(data.y).agg(lambda values: values.value_counts().index[0]).tolist()
    own = [value.item() if isinstance(value, np.generic) else value for value in own]
    return tuple(own) if all(isinstance(value, Label) for value in own) else found
