"""Finding a row by what a user calls it."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from bagging_core.arrays import Ints
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import Cells, Table, as_text

SAMPLED_ROWS, MAX_OFFERED = 2_000, 30
NEARLY_ALL = 0.9


class Identifier(NamedTuple):
    cells: Cells
    # Whether it tells nearly all rows apart, which the name of a group does not.
    is_unique: bool

    def find(self, wanted: str) -> Ints:
        """The rows with this cell, in any letter case if none has it exactly."""
        cells, wanted = pc.utf8_trim_whitespace(as_text(self.cells)), wanted.strip()
        rows = np.flatnonzero(pc.equal(cells, wanted).fill_null(False))
        if len(rows):
            return rows
        return np.flatnonzero(
            pc.equal(pc.utf8_lower(cells), pc.utf8_lower(wanted)).fill_null(False)
        )


def identifiers(schema: Schema, table: Table) -> dict[str, Identifier]:
    """The columns that vary and that the model can do without, the most varied first."""
    taken = {schema.target_position(table)} | {
        place
        for x, place in zip(schema.inputs, schema.positions(table), strict=True)
        if not x.optional
    }
    spare = {x: table.contents[k] for k, x in enumerate(table.columns) if k not in taken}
    counts = {
        name: pc.count_distinct(cells[:SAMPLED_ROWS]).as_py() for name, cells in spare.items()
    }
    n_rows = min(table.n_rows, SAMPLED_ROWS)
    return {
        name: Identifier(spare[name], counts[name] > NEARLY_ALL * n_rows)
        for name in sorted(counts, key=lambda name: -counts[name])[:MAX_OFFERED]
        if counts[name] >= min(2, n_rows)
    }
