"""What a split must respect: copies, subjects and time, as found or as named by the user."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bagging_core.arrays import Floats, Ints
from bagging_core.audit import drift
from bagging_core.audit.clustering import outcomes
from bagging_core.audit.copies import (
    find_copies,
    first_rows,
    pair_labels,
    repeat_the_outcome,
    repeated_records,
)
from bagging_core.audit.groups import Grouping, GroupSearch
from bagging_core.errors import InputError
from bagging_core.tables.columns.column import Column
from bagging_core.tables.setup import Stem
from bagging_core.tables.table import Cells
from bagging_core.wording import counted, quoted


@dataclass
class Structure:
    copies: Ints | None = None
    grouping: Grouping | None = None
    groups: Ints | None = None
    time_column: Column | None = None
    time: Floats | None = None
    notes: list[str] = field(default_factory=list)


def copies_among(features: Sequence[Column], target: Column) -> Ints | None:
    values = [column.values for column in features]
    return find_copies(values, target.values, target.levels is None) if values else None


def distinct_rows(copies: Ints | None, y: Floats) -> Ints:
    """One of each set of copies. Copies would pass for subjects, and for persistence in time."""
    return (
        np.arange(len(y)) if copies is None else first_rows(pair_labels(copies, pd.factorize(y)[0]))
    )


def find_structure(
    columns: Sequence[Column],
    features: Sequence[Column],
    target: Column,
    copies: Ints | None,
    group: Column | bool,
    time: Column | bool,
    stems: Mapping[str, Stem],
    cells_of: Callable[[str], Cells],
) -> Structure:
    """`group` and `time` are a column, True to look for one among `columns`, or False."""
    y, is_regression = target.values, target.levels is None
    found = Structure(copies)
    search = GroupSearch(columns, features, target, distinct_rows(copies, y), cells_of)
    if isinstance(group, Column):
        found.grouping = search.named(group, stems.get(group.name))
    elif group and not isinstance(time, Column):
        # Whoever names a time column asks for a score on later rows, which groups would displace.
        found.grouping = search.find()
    group_name = found.grouping.column.name if found.grouping else None
    if isinstance(time, Column):
        found.time_column = _checked_time(time)
    elif time:
        dated = [column for column in columns if column.name != group_name]
        found.time_column = drift.find_time(dated, features, y, is_regression, search.rows)

    if found.grouping:
        found.groups = found.grouping.labels
    if found.time_column:
        found.time = drift.moments_of(found.time_column, columns)
    if group is True and time is True:
        _keep_the_cause(found, outcomes(y, is_regression) if found.groups is not None else y)
    if found.grouping:
        if len(rest := [x for x in features if x.name != group_name]) < len(features):
            # The same record may stand under two subjects.
            found.copies = copies_among(rest, target)
        _join_copies(found, y)
    else:
        _find_copies_on_other_dates(found, features, target)
    _date_copies_alike(found, y)
    found.notes = _notes(found)
    return found


def _checked_time(column: Column) -> Column:
    low, high = column.extremes
    if column.kind in ("category", "text"):
        raise InputError(f"The time column {quoted(column.name)} must hold dates or numbers.")
    if not low < high:
        raise InputError(
            f"The time column {quoted(column.name)} needs at least two different values."
        )
    return column


def _keep_the_cause(found: Structure, target: Floats) -> None:
    """Groups that follow each other in time pass both tests. Only drift links one to the next."""
    if found.groups is None or found.time is None:
        return
    middles = (np.bincount(found.groups, found.time) / np.bincount(found.groups))[found.groups]
    if np.var(found.time - middles) > 0.02 * np.var(found.time):
        return
    if drift.persistence(middles, [target]):
        found.grouping = found.groups = None
    else:
        found.time_column = found.time = None


def _join_copies(found: Structure, y: Floats) -> None:
    """Subjects that share a copied row become one group."""
    assert found.groups is not None and found.grouping
    n_groups = int(found.groups.max()) + 1
    if n_groups < 2:
        name = quoted(found.grouping.column.name)
        raise InputError(f"The group column {name} has only one group.")
    if found.copies is None:
        return
    within = pair_labels(found.copies, found.groups)
    firsts = first_rows(within)
    first_groups = found.groups[first_rows(found.copies)][found.copies]
    links = coo_array(
        (np.ones(len(first_groups)), (found.groups, first_groups)), (n_groups, n_groups)
    )
    joined = connected_components(links, directed=False)[1]
    are_few = np.bincount(joined).max() <= max(n_groups / 4, min(2, n_groups - 2), 1)
    if are_few and repeat_the_outcome(found.copies[firsts], y[firsts]):
        found.groups = pd.factorize(joined[found.groups])[0]
    else:
        # Rows that many subjects share are equal by chance, and shops share their town's weather.
        found.copies = within if len(firsts) < len(within) else None


def _find_copies_on_other_dates(
    found: Structure, features: Sequence[Column], target: Column
) -> None:
    """A record that was entered again differs in nothing but its date."""
    time = found.time_column.name if found.time_column else None
    rest = [x for x in features if x.kind not in ("date", "time of day") and x.name != time]
    copies = copies_among(rest, target) if len(rest) < len(features) else None
    if (records := repeated_records(copies, target.values)) is not None:
        found.copies = records


def _date_copies_alike(found: Structure, y: Floats) -> None:
    """Each copy counts from the first one's time, so that none is tested after it was learned."""
    if found.time is not None and (records := repeated_records(found.copies, y)) is not None:
        earliest = pd.Series(found.time).groupby(records).transform("min").to_numpy()
        # Where the first date has every record, only the rows can be split.
        found.time = earliest if np.ptp(earliest) else None
        found.time_column = found.time_column if np.ptp(earliest) else None


def _notes(found: Structure) -> list[str]:
    notes = []
    if found.copies is not None:
        n_copies = len(found.copies) - int(found.copies.max()) - 1
        notes.append(
            f"{counted(n_copies, 'row')} {'repeats' if n_copies == 1 else 'repeat'} an earlier "
            "one. Copies stay on one side of every split."
        )
    if found.grouping and found.groups is not None:
        column = found.grouping.column
        source = quoted(column.name)
        if found.grouping.stem and column.levels:
            source = f"the part of {source} such as {quoted(column.levels[0])}"
        notes.append(
            f"The rows fall into {counted(int(found.groups.max()) + 1, 'group')} by {source}, "
            "which are held out whole."
        )
    if found.time_column:
        notes.append(f"The time of each row is taken from {quoted(found.time_column.name)}.")
        if found.groups is not None:
            notes[-1] += " The score is for new groups, and does not test later dates."
        if n_undated := found.time_column.n_missing:
            place = "the row above" if drift.is_sorted(found.time_column.known) else "the earliest"
            notes.append(f"Rows without a time ({n_undated:,}) are placed with {place}.")
    return notes
