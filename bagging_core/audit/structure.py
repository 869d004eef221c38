"""What a split must respect: copies, subjects and time, as found or as named by the user."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bagging_core.arrays import Floats, Ints
from bagging_core.audit.clustering import outcomes
from bagging_core.audit.copies import (
    find_copies,
    first_rows,
    pair_labels,
    repeat_the_outcome,
    repeated_records,
)
from bagging_core.audit.groups import Grouping, GroupSearch, is_identifier
from bagging_core.audit.subjects import is_smooth_in
from bagging_core.audit.times import (
    Time,
    could_label,
    find_series,
    find_time,
    follow_on,
    is_sorted,
    time_from,
)
from bagging_core.errors import InputError
from bagging_core.tables.columns.column import Column
from bagging_core.tables.setup import Stem
from bagging_core.tables.table import Cells
from bagging_core.wording import counted, listed, quoted


@dataclass
class Structure:
    copies: Ints | None = None
    grouping: Grouping | None = None
    groups: Ints | None = None
    time: Time | None = None
    moments: Floats | None = None
    # The columns that tell long, regular series apart. None where the rows form no such series.
    series: tuple[str, ...] | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> tuple[str, ...]:
        group = [self.grouping.column.name] if self.grouping else []
        return (*group, *(self.time.names if self.time else ()), *(self.series or ()))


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
    ignored: Collection[str],
) -> Structure:
    """`group` and `time` are a column, True to look for one among `columns`, or False."""
    y, rows, found = target.values, distinct_rows(copies, target.values), Structure(copies)
    parts = [x for x in columns if x is not group and x.name not in ignored]
    if isinstance(time, Column):
        found.time = _checked(time_from(time, parts))
    elif time:
        found.time = find_time([x for x in columns if x is not group], parts, target, rows)
    times = found.time.names if found.time else ()
    found.moments = found.time.moments if found.time else None
    search = GroupSearch(columns, features, target, rows, cells_of)
    if isinstance(group, Column):
        found.grouping = search.named(group, stems.get(group.name))
    elif group:
        found.grouping = search.find(times)
        if found.grouping and _are_stretches(found.grouping.labels, found.moments, target):
            found.grouping = None
    group_name = found.grouping.column.name if found.grouping else None
    found.groups = found.grouping.labels if found.grouping else None
    if found.grouping:
        if len(rest := [x for x in features if x.name != group_name]) < len(features):
            # The same record may stand under two subjects.
            found.copies = copies_among(rest, target)
        _join_copies(found, y)
    else:
        _find_copies_on_other_dates(found, features, target)
    _date_copies_alike(found, y)
    if found.moments is not None:
        keys = [found.grouping.column] if found.grouping and group_name not in ignored else []
        others = [x for x in features if x.name not in (*times, group_name)]
        others.sort(key=lambda column: not (could_label(column) and is_identifier(column)))
        found.series = _series(found.moments, [*keys, *others], target, rows, bool(found.grouping))
    found.notes = _notes(found)
    return found


def _checked(time: Time) -> Time:
    column = time.column
    low, high = column.extremes
    if column.kind in ("category", "text"):
        raise InputError(f"The time column {quoted(column.name)} must hold dates or numbers.")
    if not low < high:
        raise InputError(
            f"The time column {quoted(column.name)} needs at least two different values."
        )
    return time


def _series(
    moments: Floats, columns: Sequence[Column], target: Column, rows: Ints, has_groups: bool
) -> tuple[str, ...] | None:
    keys = find_series(moments, columns, rows)
    if keys != ():
        return keys
    # Subjects in turn make no single series, nor do unrelated records that each have another date.
    is_single = not has_groups and (not columns or follow_on([target, *columns], moments, rows))
    return () if is_single else None


def _are_stretches(groups: Ints, moments: Floats | None, target: Column) -> bool:
    """Groups that follow each other in time are no subjects, if each resembles the next."""
    if moments is None:
        return False
    middles = (np.bincount(groups, moments) / np.bincount(groups))[groups]
    in_turn = np.unique(middles, return_inverse=True)[1]
    is_in_turn = np.var(moments - middles) <= 0.02 * np.var(moments)
    return bool(is_in_turn) and is_smooth_in(in_turn, outcomes(target.values, not target.levels))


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
    times = found.time.names if found.time else ()
    rest = [x for x in features if x.kind not in ("date", "time of day") and x.name not in times]
    copies = copies_among(rest, target) if len(rest) < len(features) else None
    if (records := repeated_records(copies, target.values)) is not None:
        found.copies = records


def _date_copies_alike(found: Structure, y: Floats) -> None:
    """Each copy counts from the first one's time, so that none is tested after it was learned."""
    if found.moments is not None and (records := repeated_records(found.copies, y)) is not None:
        earliest = pd.Series(found.moments).groupby(records).transform("min").to_numpy()
        # Where the first date has every record, only the rows can be split.
        found.time, found.moments = (found.time, earliest) if np.ptp(earliest) else (None, None)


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
            f"The rows fall into {counted(int(found.groups.max()) + 1, 'group')} by {source}. "
            "To test new ones, they are held out whole."
        )
    if found.time:
        column = found.time.column
        notes.append(f"The time of each row is taken from {listed(found.time.names, 6)}.")
        if found.series:
            notes[-1] += f" There is one series for each {listed(found.series)}."
        if column.n_missing:
            place = "the row above" if is_sorted(column.known) else "the earliest"
            notes.append(f"Rows without a time ({column.n_missing:,}) are placed with {place}.")
    return notes
