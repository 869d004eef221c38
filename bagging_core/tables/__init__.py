"""From a file's bytes to cells, typed columns and the schema that encodes new rows alike."""

from bagging_core.tables.columns.display import ColumnReport
from bagging_core.tables.files.reading import Source, read_table
from bagging_core.tables.options import Ambiguity, ReadOptions
from bagging_core.tables.schema import Schema
from bagging_core.tables.setup import Kind, TableSetup
from bagging_core.tables.table import Table

__all__ = [
    "Ambiguity",
    "ColumnReport",
    "Kind",
    "ReadOptions",
    "Schema",
    "Source",
    "Table",
    "TableSetup",
    "read_table",
]
