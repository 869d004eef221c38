"""Each column read as the kind that it shows, or as a set-up says."""

import difflib
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bagging_core.datasets.texts import count_words
from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.tables.columns import dates, number_columns
from bagging_core.tables.columns.column import Column, ColumnCells, Spelling, mark_notes
from bagging_core.tables.columns.labels import read_labels
from bagging_core.tables.columns.number_columns import clear_codes, mixed_units
from bagging_core.tables.setup import Kind, TableSetup
from bagging_core.tables.table import UNCALCULATED, Table
from bagging_core.wording import counted, listed, quoted

SENTENCE_WORDS = 5
_FEWEST_TEXTS = 8

Choice = TypeVar("Choice")
_REPORTS = 20


class ColumnReader(ColumnCells):
    def read(self, kind: Kind | None = None) -> Column:
        """As `kind`, with other cells missing; by default as the kind that they show."""
        column = self._read(kind)
        if self.name in self.table.uncalculated:
            column.notes += (UNCALCULATED,)
        return column

    def _read(self, kind: Kind | None) -> Column:
        if kind == "number":
            return number_columns.plain_column(self) or number_columns.written_column(self)[0]
        if kind == "date":
            return dates.date_column(self)
        if kind == "time of day":
            return dates.clock_column(self)[0]
        if kind == "text":
            return self._texts()
        if kind == "category":
            column = number_columns.numbers_if_shown(self, strict=True)
            return column.as_category() if column and column.spelling.is_bare else self._labels()
        if column := number_columns.numbers_if_shown(self):
            return dates.dates_in(self, column)
        if column := dates.dates_if_shown(self):
            return column
        column = self._texts_if_shown() or self._labels()
        if units := mixed_units(self.distinct.sample):
            column.mixed_units = True
            column.notes += (
                f"numbers come in units that cannot be converted ({listed(units)}), so they count "
                "as labels until they are written in one",
            )
        return column

    def _texts_if_shown(self) -> Column | None:
        """Names, codes or sentences that hardly ever recur."""
        n_texts = len(self.distinct.texts)
        if n_texts < _FEWEST_TEXTS:
            return None
        column = self._texts()
        n_filled = len(column.known)
        return column if n_texts > n_filled * (0.5 if column.wordy else 0.9) else None

    def _texts(self) -> Column:
        codes = np.where(self.is_missing, np.nan, np.arange(len(self.distinct.texts)))
        words = [max(len(x.split()), count_words(x)) for x in self.distinct.sample]
        wordy = sum(words) >= SENTENCE_WORDS * max(len(words), 1)
        return Column(self.name, "text", self.distinct.spread(codes), wordy=wordy)

    def _labels(self) -> Column:
        texts, counts = self.distinct.texts.to_pylist(), self.distinct.counts.tolist()
        found = read_labels(texts, counts, self.codes, self.verbatim)
        notes = mark_notes(found.marks)
        if found.merged:
            level = min(found.merged)
            example = f"{listed(found.merged[level])} as {quoted(level)}"
            notes += (f"spellings of one label count as one, such as {example}",)
        values = self.distinct.spread(found.codes)
        return Column(self.name, "category", values, levels=found.levels, notes=notes)


class Choices:
    def __init__(self, table: Table, setup: TableSetup) -> None:
        self.table, self.setup = table, setup
        self._absent: dict[str, None] = {}
        self.target = None if setup.target is None else self._position(setup.target)
        self.group = setup.group if isinstance(setup.group, bool) else self._position(setup.group)
        self.time = setup.time if isinstance(setup.time, bool) else self._position(setup.time)
        self.weight = None if setup.weight is None else self._position(setup.weight)
        roles = self._by_position(setup.roles)
        if self.weight is not None:
            roles[self.weight] = "ignored"
        roles.update(dict.fromkeys(map(self._position, setup.ignored), "ignored"))
        self.ignored = {table.columns[x] for x, role in roles.items() if role == "ignored"}
        self.used = {table.columns[x] for x, role in roles.items() if role == "feature"}
        self.leaks = {table.columns[x] for x, role in roles.items() if role == "give-away"}
        self.never_structural = set(self.leaks)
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
        is_code = column.kind == "text" and not column.wordy and position not in self.kinds
        if is_code and column.name in self.used:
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
