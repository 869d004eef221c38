"""A column with a kind and a number for each row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.tables.columns.compounds import Pair
from bagging_core.tables.columns.dates import Order
from bagging_core.tables.columns.numbers import number_label
from bagging_core.tables.options import Ambiguity, Decimal
from bagging_core.tables.setup import Kind


@dataclass(frozen=True)
class Spelling:
    """How a column is written: what a later file may be too short to show."""

    decimal: Decimal | None = None
    # The unit that the values are in, and all that stood beside numbers, with "" for nothing.
    unit: str = ""
    units: tuple[str, ...] = ()
    currency: str = ""
    # Letters after the numbers are flags, such as p for provisional.
    has_flags: bool = False
    # The unit of the 2 in 2:50, if the numbers have such cells.
    pair: Pair | None = None
    order: Order | None = None
    # Hours ahead of UTC.
    offsets: tuple[float, ...] = ()
    has_short_years: bool = False
    # The categories are numbers, so that 1.0 is 1.
    numbered: bool = False

    @property
    def is_bare(self) -> bool:
        return not (any(self.units) or self.currency or self.has_flags)


@dataclass(eq=False)
class Column:
    name: str
    kind: Kind
    # Numbers, days since 1970, hours, or a code for each distinct label or text. NaN is missing.
    values: Floats
    spelling: Spelling = Spelling()
    levels: tuple[str, ...] | None = None
    # What was converted, as clauses that follow "In this column,".
    notes: tuple[str, ...] = ()
    # Raised only if the column turns out to be needed.
    doubt: Ambiguity | None = None
    # Whether the cells of a text column are sentences.
    wordy: bool = False
    # Labels or text such as $3 and €4.
    mixed_units: bool = False
    # The share of the filled cells that could not be read as this kind.
    stray_share: float = 0.0

    @cached_property
    def known(self) -> Floats:
        is_missing = np.isnan(self.values)
        return self.values[~is_missing] if np.count_nonzero(is_missing) else self.values

    @property
    def n_missing(self) -> int:
        return len(self.values) - len(self.known)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        known = self.known
        if not len(known):
            return np.nan, np.nan
        return float(known[known.argmin()]), float(known[known.argmax()])

    @cached_property
    def is_whole(self) -> bool:
        low, high = self.extremes
        if not (low.is_integer() and high.is_integer()):
            return False
        return bool((self.known == np.rint(self.known)).all())

    def take(self, rows: Ints) -> "Column":
        """Only these rows, and only the levels that they have."""
        taken = replace(self, values=self.values[rows])
        if self.levels is None:
            return taken
        present, codes = _coded(taken.values)
        return replace(self, values=codes, levels=tuple(self.levels[int(x)] for x in present))

    def as_category(self) -> "Column":
        """A number column with each of its values as a level."""
        present, codes = _coded(self.values)
        levels = tuple(map(number_label, present.tolist()))
        spelling = replace(self.spelling, numbered=True)
        return replace(self, kind="category", values=codes, levels=levels, spelling=spelling)


def _coded(values: Floats) -> tuple[Floats, Floats]:
    present = np.unique(values[~np.isnan(values)])
    return present, np.where(np.isnan(values), np.nan, np.searchsorted(present, values))
