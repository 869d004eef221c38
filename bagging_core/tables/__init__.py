"""From a file's bytes to a data set: `read_table` finds the cells, `prepare` gives them meaning."""

from bagging_core.tables.columns.notes import ColumnReport
from bagging_core.tables.files.reading import Source, read_table
from bagging_core.tables.options import Ambiguity, ReadOptions
from bagging_core.tables.preparing import Prepared, prepare
from bagging_core.tables.schema import Schema
from bagging_core.tables.setup import Kind, TableSetup
from bagging_core.tables.table import Table

__all__ = [
    "Ambiguity",
    "ColumnReport",
    "Kind",
    "Prepared",
    "ReadOptions",
    "Schema",
    "Source",
    "Table",
    "TableSetup",
    "prepare",
    "read_table",
]
