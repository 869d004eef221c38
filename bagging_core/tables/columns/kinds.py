"""Which kind of column some cells are, and their values as that kind."""

import numpy as np

from bagging_core.tables.columns import date_columns, number_columns
from bagging_core.tables.columns.cells import ColumnCells, mark_notes
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.labels import read_labels
from bagging_core.tables.columns.one_unit import mixed_units
from bagging_core.tables.setup import Kind
from bagging_core.tables.table import UNCALCULATED
from bagging_core.wording import listed, quoted

_SENTENCE_WORDS = 5
_FEWEST_TEXTS = 8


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
            return date_columns.date_column(self)
        if kind == "time of day":
            return date_columns.clock_column(self)[0]
        if kind == "text":
            return self._texts()
        if kind == "category":
            column = number_columns.numbers_if_shown(self, strict=True)
            return column.as_category() if column and column.spelling.is_bare else self._labels()
        if column := number_columns.numbers_if_shown(self):
            return date_columns.dates_in(self, column)
        if column := date_columns.dates_if_shown(self):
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
        words = [len(text.split()) for text in self.distinct.sample]
        wordy = sum(words) >= _SENTENCE_WORDS * max(len(words), 1)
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
