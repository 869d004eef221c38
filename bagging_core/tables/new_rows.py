"""Reading a second file, to be predicted by the model of the first."""

from dataclasses import replace

from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.tables.files.reading import AUTOMATIC, Source, read_table, rereadable
from bagging_core.tables.options import Ambiguity, FirstFile, ReadOptions
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import Encoded, Table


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
    known = FirstFile(headings, schema.has_header, schema.subheadings, first.encoding)
    source = rereadable(source)
    while True:
        try:
            table = read_table(source, name, own, part(progress, 0, 0.7), first=known)
            table = _like_first(table, schema)
            return replace(table, encoded=Encoded(schema, *schema.encode(table)))
        except Ambiguity as doubt:
            settled = getattr(first, doubt.option)
            if doubt.option == "sheet" or settled is None or getattr(own, doubt.option) is not None:
                raise
            own = replace(own, **{doubt.option: settled})


def _like_first(table: Table, schema: Schema) -> Table:
    """With what the output needs to know, and a few rows may not show."""
    if table.dialect is None or table.original is None:
        return table
    found = zip(schema.inputs, schema.positions(table), strict=True)
    numeric = frozenset(place for x, place in found if x.kind == "number" and place is not None)
    dialect = table.dialect
    if table.delimiter in (schema.delimiter, ""):
        # One column shows no delimiter, and whole numbers no decimal mark.
        dialect = replace(dialect, delimiter=schema.delimiter, likely_decimal=schema.decimal)
    return replace(table, dialect=dialect, original=replace(table.original, numeric=numeric))
