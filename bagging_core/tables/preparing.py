"""A table and a set-up become a data set, with an account of every choice."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from bagging_core.arrays import Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.errors import InputError
from bagging_core.tables.schema import Schema
from bagging_core.tables.setup import Kind, TableSetup
from bagging_core.tables.table import Table

Role = Literal["target", "feature", "group", "ignored"]
AUTOMATIC = TableSetup()


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: Kind
    role: Role
    # Why it has this role, where that is not plain.
    reason: str = ""
    n_missing: int = 0
    suggested_code: str | None = None


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    # The table row, from 0, behind each row of the data set.
    rows: Ints
    columns: tuple[ColumnReport, ...]
    group_column: str | None
    time_column: str | None
    # The table's notes and those on its columns, as plain sentences.
    notes: tuple[str, ...]
    # Every choice as it was resolved, so that a later file is treated alike.
    setup: TableSetup
    schema: Schema


def prepare(table: Table, setup: TableSetup = AUTOMATIC) -> Prepared:
    cells = table.cells().apply(lambda text: text.str.strip())
    target = str(setup.target or table.columns[-1])
    if target not in cells:
        if not target.isdecimal() or int(target) > len(table.columns):
            raise InputError(f"There is no column {target!r}.")
        target = table.columns[int(target) - 1]
    rows = np.flatnonzero(cells[target] != "")
    features, reports = [], []
    for name in table.columns:
        text = cells[name][~cells[name].isin(["", "NA", "?"])]
        numeric = pd.to_numeric(text, errors="coerce").notna().all()
        role: Role = "target" if name == target else "feature"
        role = "ignored" if name in setup.ignored else "group" if name == setup.group else role
        reports.append(ColumnReport(name, "number" if numeric else "category", role))
        if role == "feature":
            features.append(Feature(name, name, None if numeric else tuple(sorted(set(text)))))
    schema = Schema(tuple(features))
    labels = cells[target].iloc[rows]
    numeric = reports[table.columns.index(target)].kind == "number"
    task = setup.task or ("regression" if numeric and labels.nunique() > 10 else "classification")
    codes, levels = pd.factorize(labels, sort=True)
    y, classes = (labels.to_numpy(float), None) if task == "regression" else (codes, tuple(levels))
    group = setup.group if isinstance(setup.group, str) else None
    groups = None if group is None else pd.factorize(cells[group])[0][rows]
    X = schema.encode(table)[0][rows]
    dataset = Dataset(table.name, X, y, schema.features, target, classes, groups=groups)
    resolved = replace(setup, target=target, task=task)
    return Prepared(dataset, rows, tuple(reports), group, None, table.notes, resolved, schema)
