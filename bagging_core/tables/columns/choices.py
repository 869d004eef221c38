"""A set-up applied to one table: its names resolved to columns, and those read as it says."""

import difflib
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.tables.columns.codes import clear_codes
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.columns.kinds import ColumnReader
from bagging_core.tables.setup import TableSetup
from bagging_core.tables.table import Table
from bagging_core.wording import counted, listed, quoted

Choice = TypeVar("Choice")
_REPORTS = 20


class Choices:
    def __init__(self, table: Table, setup: TableSetup) -> None:
        self.table, self.setup = table, setup
        self._absent: dict[str, None] = {}
        self.target = None if setup.target is None else self._position(setup.target)
        self.group = setup.group if isinstance(setup.group, bool) else self._position(setup.group)
        self.time = setup.time if isinstance(setup.time, bool) else self._position(setup.time)
        roles = self._by_position(setup.roles)
        roles.update(dict.fromkeys(map(self._position, setup.ignored), "ignored"))
        self.ignored = {table.columns[x] for x, role in roles.items() if role == "ignored"}
        self.used = {table.columns[x] for x, role in roles.items() if role == "feature"}
        self.give_aways = {table.columns[x] for x, role in roles.items() if role == "give-away"}
        self.kinds = self._by_position(setup.kinds)
        self.stems = {table.columns[x]: stem for x, stem in self._by_position(setup.stems).items()}
        self.verbatim = {
            table.columns[x] for x in self._by_position((x, True) for x in setup.verbatim)
        }
        codes = self._by_position(setup.codes_by_column().items())
        self._codes = {table.columns[position]: found for position, found in codes.items()}
        # Those among the codes that the values showed, once the columns are read.
        self.found_codes: dict[str, tuple[str, ...]] = {}
        named = {x for x in (self.group, self.time) if not isinstance(x, bool)}
        self.not_the_target = named | {x for x, role in roles.items() if role == "ignored"}

    @property
    def notes(self) -> list[str]:
        absent = list(self._absent)
        return (
            [f"The set-up names columns that this table lacks: {listed(absent)}."] if absent else []
        )

    def codes_of(self, name: str) -> tuple[str, ...]:
        return self._codes.get(name, ()) + self.found_codes.get(name, ())

    def reader(self, position: int) -> ColumnReader:
        name = self.table.columns[position]
        return ColumnReader(self.table, position, self.codes_of(name), name in self.verbatim)

    def read_columns(self, progress: Progress) -> list[Column]:
        columns, n_columns = [], len(self.table.columns)
        for position in range(n_columns):
            columns.append(self._read(position))
            if position % (n_columns // _REPORTS + 1) == 0:
                progress(position / n_columns)
        self.found_codes = {} if self.setup.keep_codes else clear_codes(columns)
        for position in map(self.table.columns.index, self.found_codes):
            columns[position] = self._read(position)
        self._settle_doubts(columns)
        return columns

    def _read(self, position: int) -> Column:
        column = self.reader(position).read(self.kinds.get(position))
        if column.kind == "text" and column.name in self.used:
            column = self.reader(position).read("category")
        if codes := self._codes.get(column.name):
            column.notes += (f"{listed(codes)} is declared as missing",)
        return column

    def _settle_doubts(self, columns: list[Column]) -> None:
        """What one column leaves open, the others may show."""
        orders = {column.spelling.order for column in columns if not column.doubt} - {None}
        if len(orders) != 1:
            return
        hint = Spelling(order=orders.pop())
        for position, column in enumerate(columns):
            if column.doubt and column.kind == "date":
                columns[position] = replace(self.reader(position), hint=hint).read("date")

    def _position(self, wanted: str | int) -> int:
        """By name, or else by position from 1."""
        names, wanted = self.table.columns, str(wanted)
        if (position := self.table.find(wanted)) is not None:
            return position
        if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        close = difflib.get_close_matches(wanted[:200], [x[:200] for x in names[:2000]], n=1)
        advice = (
            f"Did you mean {quoted(close[0])}?"
            if close
            else f"The table has {counted(len(names), 'column')}: {listed(names, 10)}."
        )
        raise InputError(f"There is no column {quoted(wanted)}. {advice}")

    def _by_position(self, pairs: Iterable[tuple[str, Choice]]) -> dict[int, Choice]:
        found = {}
        for name, choice in pairs:
            if (position := self.table.find(name)) is None:
                self._absent[name] = None
            else:
                found[position] = choice
        return found
