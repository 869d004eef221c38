"""How a table's columns became a matrix, kept so that new rows are encoded alike."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Feature
from bagging_core.errors import InputError
from bagging_core.tables.reading import Source, read_table
from bagging_core.tables.table import Table


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]

    def read(self, source: Source, name: str = "") -> Table:
        """A file of new rows. Knowing the columns settles what a short file cannot show."""
        return read_table(source, name)

    def row(self, cells: Mapping[str, object]) -> Table:
        """One typed row, as a table."""
        return read_table(pd.DataFrame([cells]))

    def encode(self, table: Table) -> tuple[Floats, tuple[str, ...]]:
        """The matrix of every row of `table`, and notes. An unseen category is NaN."""
        cells = table.cells()
        absent = [feature.column for feature in self.features if feature.column not in cells]
        if absent:
            raise InputError(f"The new rows lack these columns: {', '.join(absent)}.")
        X = np.empty((table.n_rows, len(self.features)))
        for position, feature in enumerate(self.features):
            text = cells[feature.column].str.strip()
            if feature.levels is None:
                X[:, position] = pd.to_numeric(text, errors="coerce")
            else:
                X[:, position] = text.map({name: code for code, name in enumerate(feature.levels)})
        return X, ()
