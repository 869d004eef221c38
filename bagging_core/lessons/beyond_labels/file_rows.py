"""A visitor's table as rows to rank. No column is a target, so each is read as what it shows."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.jobs import Progress, silent
from bagging_core.errors import InputError
from bagging_core.lessons.beyond_labels.anomalies import unlabelled
from bagging_core.tables import Table, TableSetup
from bagging_core.tables.columns.choices import Choices
from bagging_core.tables.columns.roles import reason_to_leave_out
from bagging_core.tables.schema import Input
from bagging_core.wording import counted, quoted

MIN_ROWS = 5


@dataclass(frozen=True, eq=False)
class File:
    table: Table
    setup: TableSetup

    @property
    def key(self) -> tuple[str, TableSetup]:
        return self.table.digest, self.setup


@dataclass(frozen=True, eq=False)
class FileRows:
    table: Table
    data: Dataset
    # For each column that has any, the rows whose cell is neither missing nor of its kind.
    unreadable: dict[str, Ints]


def read_rows(file: File, progress: Progress = silent) -> FileRows:
    table, choices = file.table, Choices(file.table, file.setup)
    if table.n_rows < MIN_ROWS:
        raise InputError(f"At least {MIN_ROWS} rows are needed to tell which of them are odd.")
    features, values, unreadable = [], [], dict[str, Ints]()
    for position, column in enumerate(choices.read_columns(progress)):
        name = column.name
        if name in choices.ignored or (name not in choices.used and reason_to_leave_out(column)):
            continue
        if column.doubt:
            raise column.doubt
        entry = Input.of(column, (), False)
        features += entry.features()
        values += entry.expand(column.values)
        if column.stray_share:
            cells = choices.reader(position)
            is_stray = np.isnan(column.values) & (
                cells.distinct.spread(cells.is_missing.astype(float)) == 0
            )
            # As a feature of its own, a slip makes its row the odder, the rarer such cells are.
            features.append(Feature(f"{name} (unreadable)", name))
            values.append(1.0 * is_stray)
            unreadable[name] = np.flatnonzero(is_stray)
    if not features:
        raise InputError("No column can be scored: all are identifiers, free text or constant.")
    return FileRows(
        table, unlabelled(table.name, np.column_stack(values), tuple(features)), unreadable
    )


def unreadable_warning(rows: FileRows) -> str:
    """Empty where every cell could be read."""
    if not rows.unreadable:
        return ""
    name, (first, *_) = next(iter(rows.unreadable.items()))
    cell = str(rows.table.take(np.array([first])).cells()[name].iloc[0])
    others = sum(map(len, rows.unreadable.values())) - 1
    rest = f", nor can {counted(others, 'other cell')}" if others else ""
    return f"{quoted(cell)} in row {first + 1:,} of {quoted(name)} cannot be read{rest}."
