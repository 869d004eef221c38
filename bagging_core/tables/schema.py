"""How a table's columns became a matrix, kept so that new rows are encoded alike."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.dataset import Feature
from bagging_core.datasets.texts import Texts
from bagging_core.errors import InputError
from bagging_core.tables.columns.column import UNKNOWN, Column, ColumnCells, Spelling, Usual
from bagging_core.tables.columns.dates import DATE_PARTS
from bagging_core.tables.columns.display import column_notes
from bagging_core.tables.columns.labels import HIDDEN, HashedLabels
from bagging_core.tables.columns.time_parts import TimePart, as_timestamps, join, take_apart
from bagging_core.tables.files.reading import read_table
from bagging_core.tables.matching import (
    match_categories,
    match_clocks,
    match_dates,
    match_numbers,
    match_plainly,
)
from bagging_core.tables.options import Decimal, ReadOptions
from bagging_core.tables.setup import Kind, Stem
from bagging_core.tables.table import FEW_ROWS, UNCALCULATED, Cells, Dialect, Table, as_text
from bagging_core.wording import counted, listed, quoted

_BLOCK_CELLS = 2**17
_MATCHES = {"number": match_numbers, "date": match_dates, "time of day": match_clocks}

SAMPLED_ROWS, MAX_OFFERED = 2_000, 30
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Input:
    """One column that the model reads."""

    name: str
    kind: Kind
    spelling: Spelling
    levels: tuple[str, ...] | None
    missing_codes: tuple[str, ...]
    verbatim: bool
    # The parts of a date that vary.
    parts: tuple[str, ...] = ()
    # What was converted in the first table.
    notes: tuple[str, ...] = ()
    # New rows may lack it: the group column, or a leak.
    optional: bool = False
    # Its second name, such as "Q1" for a survey's question.
    heading: str = ""
    # The part of each cell that is the label, if not all of it.
    stem: Stem | None = None
    usual: Usual = UNKNOWN
    # The code of a label that training never saw, which is no level's. None counts it as missing.
    unseen: float | None = None
    # Of a date: the columns that together give each row's moment, which its features then hold.
    joined: tuple[TimePart, ...] = ()

    @classmethod
    def of(cls, column: Column, missing_codes: tuple[str, ...], verbatim: bool) -> "Input":
        parts: tuple[str, ...] = ()
        if column.kind == "date":
            days = pd.unique(column.known)
            varying = (
                name for name, part in DATE_PARTS.items() if len(days) and np.ptp(part(days))
            )
            parts = tuple(varying) or tuple(DATE_PARTS)[:1]
        return cls(
            column.name,
            column.kind,
            column.spelling,
            column.levels,
            missing_codes,
            verbatim,
            parts,
            column.notes,
            usual=UNKNOWN if column.kind == "text" else Usual.of(column),
            unseen=_unseen_code(column),
        )

    def joined_from(self, parts: tuple[TimePart, ...]) -> "Input":
        """Without the features that these columns are themselves, or that are finer than they."""
        if not parts:
            return self
        units = {part.unit for part in parts}
        kept = ["days since 1970"]
        if "year" not in units:
            kept += ["month", "day of month", "weekday"]
        elif units & {"day", "day of year"}:
            kept += ["weekday"]
        return replace(self, joined=parts, parts=tuple(x for x in self.parts if x in kept))

    def position_in(self, table: Table) -> int | None:
        position = table.find(self.name)
        return table.find(self.heading) if position is None and self.heading else position

    def features(self) -> list[Feature]:
        if self.parts:
            return [Feature(f"{self.name} ({part})", self.name) for part in self.parts]
        return [Feature(self.name, self.name, self.levels, self.kind == "text" and not self.levels)]

    def expand(self, values: Floats) -> list[Floats]:
        """The values of each of its features."""
        if not self.parts:
            return [values]
        if len(values) <= FEW_ROWS:
            return [DATE_PARTS[part](values) for part in self.parts]
        index, days = pd.factorize(values, use_na_sentinel=False)
        return [DATE_PARTS[part](days)[index] for part in self.parts]


def _unseen_code(column: Column) -> float | None:
    """Two levels reach the learners as 0 and 1, so an average label lies between them."""
    if column.kind != "category":
        return None
    return (
        float(np.sum(column.values == 1) + 0.5) / (len(column.known) + 1)
        if len(column.levels or ()) <= 2
        else -1.0
    )


@dataclass(frozen=True, eq=False)
class Schema:
    inputs: tuple[Input, ...]
    # Of the table that it was made from.
    table_columns: tuple[str, ...]
    target: Input
    has_header: bool
    delimiter: str
    decimal: Decimal | None
    # The cells of its header's lower rows, such as units.
    subheadings: tuple[str, ...] = ()
    # Of a loaded model: by column, the levels that are HIDDEN.
    hashed: Mapping[str, HashedLabels] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, inputs: Sequence[Input], target: Input) -> "Schema":
        *inputs, target = (
            replace(x, heading=table.headings[x.name]) if x.name in table.headings else x
            for x in (*inputs, target)
        )
        below = {cell.strip() for row in table.header[1:] for cell in row}
        return cls(
            tuple(inputs),
            table.columns,
            target,
            table.has_header,
            table.delimiter,
            table.decimal,
            tuple(sorted(below - {""})),
        )

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return tuple(feature for entry in self.inputs for feature in entry.features())

    @cached_property
    def places(self) -> dict[str, tuple[Input, int]]:
        """By name, each input and the position of its first feature."""
        firsts = accumulate((len(entry.features()) for entry in self.inputs), initial=0)
        return {x.name: (x, first) for x, first in zip(self.inputs, firsts, strict=False)}

    def cells(self, table: Table) -> dict[str, Cells]:
        """Those of each input that the table has."""
        found = zip(self.inputs, self.positions(table), strict=True)
        return {x.name: table.contents[place] for x, place in found if place is not None}

    def row(self, cells: Mapping[str, object]) -> Table:
        """One typed row, as a table. Its text is read the way the first file was written."""
        table = read_table(cells, options=ReadOptions(same_unit=True))
        return replace(table, dialect=Dialect(self.delimiter), decimal=None)

    def encode(self, table: Table, repeat_notes: bool = True) -> tuple[Floats, tuple[str, ...]]:
        """The matrix of every row of `table`, and notes."""
        if (known := table.encoded) and known.schema is self and repeat_notes:
            return known.X, known.notes
        columns = [
            self._column(entry, table, position)
            for entry, position in zip(self.inputs, self.positions(table), strict=True)
        ]
        for entry, column in zip(self.inputs, columns, strict=True):
            if column.is_unseen is not None and entry.unseen is not None and not entry.optional:
                column.values = np.where(column.is_unseen, entry.unseen, column.values)
            if not column.notes:
                continue
            is_news = (repeat_notes or note not in entry.notes for note in column.notes)
            # A new group is no cause for a note.
            is_quiet = entry.optional and entry.levels is not None
            column.notes = () if is_quiet else tuple(compress(column.notes, is_news))
        return self.matrix(columns), (*table.notes, *column_notes(columns))

    def texts(self, table: Table) -> dict[int, Texts]:
        """Those of each text feature, by its position. A model must read them before it answers."""
        if not any(feature.is_text for feature in self.features):
            return {}
        pairs = zip(self.places.values(), self.positions(table), strict=True)
        return {
            first: texts
            for (entry, first), position in pairs
            if self.features[first].is_text
            and (texts := self._column(entry, table, position).texts)
        }

    def targets(self, table: Table) -> Floats | None:
        """Class positions or numbers, if the new rows have the target. NaN where it is unknown."""
        position = self.target_position(table)
        return None if position is None else self._column(self.target, table, position).values

    def target_position(self, table: Table) -> int | None:
        if not table.has_header and len(table.columns) < len(self.table_columns):
            return None
        return self.target.position_in(table)

    def named_by(self, table: Table) -> "Schema":
        """For messages about `table`: with each hidden label that it has, as it spells it."""
        if not self.hashed:
            return self
        inputs, X = list(self.inputs), self.encode(table)[0]
        for place, position in enumerate(self.positions(table)):
            if (entry := inputs[place]).name in self.hashed and position is not None:
                codes, rows = np.unique(X[:, self.places[entry.name][1]], return_index=True)
                cells = as_text(table.contents[position].take(rows)).to_pylist()
                found = dict(zip(codes.tolist(), cells, strict=True))
                levels = (x or found.get(k, HIDDEN) for k, x in enumerate(entry.levels or ()))
                inputs[place] = replace(entry, levels=tuple(levels))
        return replace(self, inputs=tuple(inputs))

    def with_optional(self, names: Collection[str]) -> "Schema":
        inputs = (replace(x, optional=True) if x.name in names else x for x in self.inputs)
        return replace(self, inputs=tuple(inputs))

    def matrix(self, columns: Sequence[Column]) -> Floats:
        """Of the first inputs, one for each column."""
        pairs = zip(self.inputs, columns, strict=False)
        features = [values for entry, column in pairs for values in entry.expand(column.values)]
        X = np.empty((len(features[0]), len(features)))
        # Block by block, which keeps the transposition in the cache.
        step = max(_BLOCK_CELLS // len(features), 256)
        for start in range(0, len(X), step):
            X[start : start + step] = np.array([x[start : start + step] for x in features]).T
        # -0.0 becomes 0.0, so that equal tables have equal bytes.
        X += 0.0
        return self.with_moments(X)

    def with_moments(self, X: Floats) -> Floats:
        """Sets the features of a date that several columns give from those columns, in place."""
        for entry, first in self.places.values():
            if entry.joined:
                values = [X[:, self.places[part.column][1]] for part in entry.joined]
                features = entry.expand(join(X[:, first], entry.joined, values))
                X[:, first : first + len(features)] = np.column_stack(features)
        return X

    def time_cells(self, column: str, moments: Floats) -> dict[str, Array]:
        """What the columns that give the time hold at these values of `column`'s first feature."""
        entry = self.places[column][0]
        if entry.kind != "date":
            return {column: moments}
        cells = {column: as_timestamps(np.floor(moments) if entry.joined else moments).to_numpy()}
        for part in entry.joined:
            own, numbers = self.places[part.column][0], take_apart(moments, part)
            if own.kind == "time of day":
                numbers = take_apart(moments, replace(part, unit="clock"))
            elif part.numbers:
                labels = dict(zip(part.numbers, own.levels or (), strict=True))
                numbers = np.array([labels.get(x, "") for x in numbers.tolist()], object)
            cells[part.column] = numbers
        return cells

    def positions(self, table: Table) -> Sequence[int | None]:
        """Where the table has each input. Only an optional one may be absent."""
        positions = [entry.position_in(table) for entry in self.inputs]
        if not self.has_header and not table.has_header:
            names = list(self.table_columns)
            if len(table.columns) == len(names) - 1:
                names.remove(self.target.name)
            if len(table.columns) < len(names) or any(
                x.null_count < len(x) for x in table.contents[len(names) :]
            ):
                raise InputError(
                    f"The new rows have {counted(len(table.columns), 'column')} and no header. "
                    f"They need the first file's {len(names):,}, in the same order, "
                    "with or without the target."
                )
            order = {name: position for position, name in enumerate(names)}
            return [order[entry.name] for entry in self.inputs]
        if absent := [
            x.name
            for x, found in zip(self.inputs, positions, strict=True)
            if found is None and not x.optional
        ]:
            hint = "" if table.has_header else " The file seems to have no header."
            raise InputError(
                f"The new rows lack {counted(len(absent), 'column')} that the model needs: "
                f"{listed(absent, 20)}.{hint}"
            )
        return positions

    def _column(self, entry: Input, table: Table, position: int | None) -> Column:
        if position is None:
            return Column(entry.name, entry.kind, np.full(table.n_rows, np.nan))
        if table.columns[position] in table.uncalculated and not entry.optional:
            raise InputError(f"In column {quoted(entry.name)}, {UNCALCULATED}.")
        if table.n_rows <= FEW_ROWS and not entry.stem:
            cells = table.contents[position].to_pylist()
            plain = (entry.kind, entry.spelling, entry.usual, entry.levels, entry.missing_codes)
            if (values := match_plainly(cells, *plain)) is not None:
                return Column(entry.name, entry.kind, values, levels=entry.levels)
        # The first file's decimal mark holds for a file that was saved in the same way.
        is_alike = (
            table.dialect is not None
            and table.delimiter == self.delimiter
            and table.decimal in (None, self.decimal)
        )
        hint = entry.spelling if is_alike else replace(entry.spelling, decimal=None)
        source = ColumnCells(table, position, entry.missing_codes, entry.verbatim, hint)
        if entry.levels is not None:
            hashed = self.hashed.get(entry.name)
            column = match_categories(
                source, entry.spelling, entry.usual, entry.levels, entry.stem, hashed
            )
        elif entry.kind == "text":
            column = source.text_column()
        else:
            column = _MATCHES[entry.kind](source, entry.spelling, entry.usual)
        if column.doubt:
            raise column.doubt
        if column.stray_share > 0.5 + entry.usual.stray_share and not entry.optional:
            examples = listed(source.unread(column)[:3])
            held = [level for level in entry.levels or () if level != HIDDEN]
            known = f"such as {listed(held, 3)}" if held else f"of the kind {quoted(entry.kind)}"
            raise InputError(
                f"Column {quoted(entry.name)} holds {examples} where the first file has values "
                f"{known}. Write them as it does, or leave the cells empty."
            )
        column.name = entry.name
        return column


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
