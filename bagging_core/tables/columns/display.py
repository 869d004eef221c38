"""Columns in the user's words: their values, a report on each, and sentences that sum up."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bagging_core.datasets.dataset import Feature
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.dates import DATE_PARTS
from bagging_core.tables.setup import Kind
from bagging_core.wording import amount, counted, listed

_WHOLE_DATE = next(iter(DATE_PARTS))

Role = Literal["target", "feature", "group", "weight", "ignored"]
_MOST_SENTENCES = 20


def is_date(feature: Feature) -> bool:
    return feature.name == f"{feature.column} ({_WHOLE_DATE})"


def feature_name(feature: Feature) -> str:
    return feature.column if is_date(feature) else feature.name


def value_text(feature: Feature, value: float, scale: float = np.inf) -> str:
    """A value of the matrix as the user would write it."""
    if is_date(feature):
        return str(np.datetime64(int(np.floor(value)), "D"))
    return amount(value, scale) if feature.levels is None else feature.levels[int(value)]


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: Kind
    role: Role
    # Why it is left out: "a running number".
    reason: str = ""
    # Among the rows that are used.
    n_missing: int = 0
    # A value such as -999 that probably stands for "missing".
    suggested_code: str | None = None
    # What was converted, as clauses.
    notes: tuple[str, ...] = ()
    # Values that so clearly stand for "missing" that they count as that.
    found_codes: tuple[str, ...] = ()


def column_notes(columns: Sequence[Column]) -> list[str]:
    """One sentence for each thing that was converted, however many columns it concerns."""
    names = _names_by((note, column.name) for column in columns for note in column.notes)
    notes = [f"In {listed(names[note])}, {note}." for note in list(names)[:_MOST_SENTENCES]]
    if (n_more := len(names) - len(notes)) > 0:
        notes.append(f"Other columns have {counted(n_more, 'more note')} of these kinds.")
    return notes


def role_notes(reports: Sequence[ColumnReport]) -> list[str]:
    left_out = _names_by((x.reason, x.name) for x in reports if x.role == "ignored")
    codes = _names_by((x.suggested_code, x.name) for x in reports if x.suggested_code)
    found = _names_by((code, x.name) for x in reports for code in x.found_codes)
    return [
        *(
            f"In {listed(names)}, {code} stands apart from the other values and counts as missing."
            for code, names in found.items()
        ),
        *(f"Left out {listed(names)}: {reason}." for reason, names in left_out.items()),
        *(
            f"In {listed(names)}, {code} looks like a code for a missing value. "
            "It counts as a number until it is declared missing."
            for code, names in codes.items()
        ),
    ]


def _names_by(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for key, name in pairs:
        names[key].append(name)
    return names
