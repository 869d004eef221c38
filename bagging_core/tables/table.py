"""A table as found in a file: named columns of text, before any of it is given a meaning."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from bagging_core.tables.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    # Of the whole file and the options it was read with, for caches.
    digest: str
    columns: tuple[str, ...]
    texts: tuple[pa.ChunkedArray, ...]
    options: ReadOptions
    # All that was skipped or renamed, as plain sentences.
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()

    @property
    def n_rows(self) -> int:
        return len(self.texts[0])

    @property
    def nbytes(self) -> int:
        return sum(text.nbytes for text in self.texts)

    def cells(self) -> pd.DataFrame:
        """Every row's own text."""
        return pa.table(list(self.texts), names=list(self.columns)).to_pandas()
