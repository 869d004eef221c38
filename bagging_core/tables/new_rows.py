"""Reading a second file, to be predicted by the model of the first."""

from dataclasses import replace

from bagging_core.jobs import Progress, part, silent
from bagging_core.tables.files.reading import AUTOMATIC, Source, read_table, rereadable
from bagging_core.tables.files.request import FirstFile
from bagging_core.tables.options import Ambiguity, ReadOptions
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import Table


def read_new_rows(
    schema: Schema,
    source: Source,
    first: ReadOptions = AUTOMATIC,
    name: str = "",
    own: ReadOptions = AUTOMATIC,
    progress: Progress = silent,
) -> Table:
    """Rows that the model can use. What they and `own` leave open is settled as for the `first`."""
    headings = tuple(entry.heading or entry.name for entry in schema.inputs)
    known = FirstFile(headings, schema.header_rows, first.encoding)
    source = rereadable(source)
    while True:
        try:
            table = read_table(source, name, own, part(progress, 0, 0.7), first=known)
            schema.encode(table)
            break
        except Ambiguity as doubt:
            settled = getattr(first, doubt.option)
            if doubt.option == "sheet" or settled is None or getattr(own, doubt.option) is not None:
                raise
            own = replace(own, **{doubt.option: settled})
    if table.decimal is None and table.delimiter in (schema.delimiter, ""):
        # Whole numbers show no decimal mark, but their predictions need one.
        dialect = table.dialect and replace(table.dialect, delimiter=schema.delimiter)
        return replace(table, dialect=dialect, decimal=schema.decimal)
    return table
