"""A table and a set-up become a data set, with an account of every choice."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.audit.numbering import are_codes
from bagging_core.audit.questions import likely_question
from bagging_core.audit.structure import (
    Structure,
    copies_among,
    distinct_rows,
    find_structure,
)
from bagging_core.audit.texts import find_texts
from bagging_core.datasets.dataset import Dataset, Split, Task
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.errors import InputError
from bagging_core.tables.columns.choices import Choices
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.display import ColumnReport, Role, column_notes, role_notes
from bagging_core.tables.columns.number_columns import likely_code
from bagging_core.tables.columns.roles import (
    FEWEST_ROWS,
    check_target,
    infer_task,
    is_axis,
    last_usable,
    reason_to_leave_out,
)
from bagging_core.tables.schema import Input, Schema
from bagging_core.tables.setup import TableSetup, subject_name
from bagging_core.tables.table import Cells, Table
from bagging_core.wording import counted, listed, quoted

AUTOMATIC = TableSetup()
_BY_CHOICE, _WEIGHS = "as you chose", "it weighs the rows"


@dataclass(frozen=True, eq=False)
class Prepared:
    # With the groups and the time that the table has, and without the group column.
    whole: Dataset
    # The question that the headline answers.
    question: Split
    # The table row, from 0, behind each row of the data set.
    rows: Ints
    columns: tuple[ColumnReport, ...]
    group_column: str | None
    time_column: str | None
    # The table's notes and those on its columns, as plain sentences.
    notes: tuple[str, ...]
    # Every choice as it was resolved, so that a later file is treated alike.
    setup: TableSetup
    schema: Schema
    # What it was prepared from.
    table: Table
    asked: TableSetup
    # The columns that set the folds.
    structural: frozenset[str]
    # The columns that the user asked for, and those that a set-up names as leaks.
    chosen_features: frozenset[str] = frozenset()
    named_leaks: frozenset[str] = frozenset()
    # The group column as a category, where it may serve as a feature for known groups. It is then
    # the schema's last input, and no part of `whole`.
    group_codes: Floats | None = None
    weight: Input | None = None
    # Whether the rows form long, regular series.
    is_series: bool = False

    @cached_property
    def dataset(self) -> Dataset:
        return self._posed(self.question)

    @property
    def questions(self) -> tuple[Split, ...]:
        """Those that the table allows, the headline's first."""
        return tuple(dict.fromkeys([self.question, *_questions(self.whole)]))

    def posed(self, question: Split) -> Dataset:
        """The data set whose split tests this question. Known subjects are a feature."""
        return self.dataset if question == self.question else self._posed(question)

    def _posed(self, question: Split) -> Dataset:
        data = self.whole
        if question == "groups":
            return replace(data, series_columns=())
        if self.group_codes is not None:
            features = (*data.features, self.schema.features[-1])
            data = replace(data, X=self.matrix(slice(None)), features=features)
        if data.split == question:
            return data
        return replace(data, groups=None, time=data.time if question == "time" else None)

    @property
    def subject(self) -> str:
        """What a sentence calls one of the groups."""
        name = self.group_column or "group"
        return subject_name(name, dict(self.setup.stems).get(name))

    @property
    def key(self) -> Hashable:
        """What stands for it in a cache."""
        return self.dataset.key, self.setup, self.chosen_features, self.named_leaks

    def matrix(self, rows: Ints | slice) -> Floats:
        """These rows of the data set, with every feature of the schema."""
        X = self.whole.X[rows]
        return X if self.group_codes is None else np.column_stack([X, self.group_codes[rows]])


def prepare(
    table: Table,
    setup: TableSetup = AUTOMATIC,
    progress: Progress = silent,
    leaks: Collection[str] = (),
) -> Prepared:
    """`leaks` are columns that may not set the folds."""
    _check_size(table)
    choices = Choices(table, setup)
    choices.never_structural |= set(leaks)
    columns = choices.read_columns(part(progress, 0, 0.7))
    notes = choices.notes

    position = choices.target
    if position is None:
        position = last_usable(columns, choices.not_the_target)
        notes.append(f"The target is {quoted(table.columns[position])}, the last usable column.")
    columns[position], task = _as_target(columns, position, choices)
    rows = np.flatnonzero(~np.isnan(columns[position].values))
    whole_columns = columns
    if n_dropped := table.n_rows - len(rows):
        notes.append(f"Left out {counted(n_dropped, 'row')} with no value for the target.")
    weights = weight = None
    if choices.weight is not None:
        weight = _as_weights(choices, position, rows)
        notes.append(f"Each row counts by its {quoted(weight.name)}, in training and in scores.")
        if n_weightless := int(np.sum(weight.values[rows] == 0)):
            notes.append(f"Left out {counted(n_weightless, 'row')} with a weight of 0.")
        rows = rows[weight.values[rows] > 0]
        weights = weight.values[rows] / weight.values[rows].max()
        weights /= weights.mean()
        check_target(columns[position].take(rows), task)
    if len(rows) < table.n_rows:
        columns = [column.take(rows) for column in columns]
    target = columns[position]

    texts = find_texts(columns, rows, target, choices)
    reasons, structure = _roles_and_structure(columns, whole_columns, rows, target, texts, choices)
    progress(0.9)
    as_read = [x for x in columns if x is not target and x.name not in reasons]
    time, parts = (structure.time.column, structure.time.parts) if structure.time else (None, ())
    time_name = time.name if time else None
    if time:
        # Numbers that turned out to be dates, or a date with its finer parts.
        columns = [time if column.name == time.name else column for column in columns]
    for place, column in enumerate(columns):
        if column is not target and column.name not in reasons:
            if column.name in texts:
                columns[place] = choices.reader(place).text_column().take(rows)
            elif column.kind == "text":
                # It was asked for, and has no words.
                columns[place] = choices.reader(place).read("category").take(rows)
    features = [x for x in columns if x is not target and x.name not in reasons]
    _check_features(features, reasons, time)
    grouping = structure.grouping
    group_name, stem = (grouping.column.name, grouping.stem) if grouping else (None, None)

    def as_input(column: Column) -> Input:
        entry = Input.of(column, choices.codes_of(column.name), column.name in choices.verbatim)
        return entry.joined_from(parts) if column is time else entry

    inputs, group_codes = tuple(map(as_input, features)), None
    if grouping and group_name not in choices.used | choices.ignored:
        labels = grouping.column
        if labels.kind != "category":
            labels = choices.reader(table.columns.index(labels.name)).read("category").take(rows)
        inputs += (replace(as_input(labels), optional=True, stem=stem),)
        group_codes = labels.values
    schema = Schema.of(table, inputs, as_input(target))
    dataset = Dataset(
        name=table.name,
        X=schema.matrix(features),
        y=target.values + 0.0 if task == "regression" else target.values.astype(np.intp),
        features=tuple(
            replace(feature, texts=column.texts) if column.texts else feature
            for entry, column in zip(inputs, features, strict=False)
            for feature in entry.features()
        ),
        target=target.name,
        classes=target.levels,
        copies=structure.copies,
        groups=structure.groups,
        time=structure.moments,
        weights=weights,
        time_column=time_name if time_name not in reasons else None,
        series_columns=structure.series or (),
    )
    question = _question(dataset, setup, structure.series is not None)
    reports = tuple(_report(x, target, group_name, reasons, choices) for x in columns)
    # What bears on the score comes before what was merely converted.
    notes += [*role_notes(reports), *structure.notes, *table.notes]
    notes += column_notes([target, *features])
    # Finding no groups or drift in this file must not switch off the search in the next.
    is_plain = question == "rows" and not setup.question
    resolved = replace(
        setup,
        target=target.name,
        task=task,
        ignored=(),
        roles=tuple(
            (x.name, "ignored" if x.name in reasons else "feature")
            for x in columns
            if x is not target and (x.name != group_name or group_codes is None)
            if not (weight and x.name == weight.name)
        ),
        kinds=(*setup.kinds, *((x.name, x.kind) for x in as_read)),
        missing_codes=(
            *setup.missing_codes,
            *((x.name, code) for x in reports for code in x.found_codes),
        ),
        group=setup.group if is_plain else group_name or False,
        time=setup.time if is_plain else time_name or False,
        question=None if is_plain or question == dataset.split else question,
        weight=weight.name if weight else None,
        stems=((group_name, stem),) if group_name and stem else (),
    )
    return Prepared(
        dataset,
        question,
        rows,
        reports,
        group_name,
        time_name,
        tuple(notes),
        resolved,
        schema,
        table,
        setup,
        frozenset(structure.columns),
        frozenset(choices.used),
        frozenset(choices.leaks),
        group_codes,
        as_input(weight) if weight else None,
        structure.series is not None,
    )


def _questions(data: Dataset) -> list[Split]:
    labels: dict[Split, object] = {"groups": data.groups, "time": data.time, "rows": data.y}
    return [question for question, own in labels.items() if own is not None]


def _question(data: Dataset, setup: TableSetup, is_series: bool) -> Split:
    """To name a group or a time column is to ask for new subjects or for later rows."""
    if setup.question and setup.question not in _questions(data):
        wanted = (
            "later dates, name a time" if setup.question == "time" else "new groups, name a group"
        )
        raise InputError(f"To predict {wanted} column: the table shows none.")
    if setup.question:
        return setup.question
    if isinstance(setup.group, str):
        return "groups"
    return likely_question(data, is_series or isinstance(setup.time, str))


def _check_size(table: Table) -> None:
    if len(table.columns) < 2:
        raise InputError(
            f"The table has only one column, {quoted(table.columns[0])}. It needs a target and a "
            "column to learn from, separated by commas, semicolons, tabs or bars."
        )
    if table.n_rows < FEWEST_ROWS:
        amount = "one row" if table.n_rows == 1 else counted(table.n_rows, "row")
        raise InputError(
            f"The table has only {amount} of data. At least {FEWEST_ROWS} rows are needed."
        )


def _as_target(columns: list[Column], position: int, choices: Choices) -> tuple[Column, Task]:
    column = columns[position]
    if column.doubt and column.kind == "number":
        raise column.doubt
    task = choices.setup.task or infer_task(column)
    if task == "regression" and not choices.setup.task and are_codes(column, columns):
        task = "classification"
        choices.notes.append(
            f"The numbers in {quoted(column.name)} are taken for classes, since rows with "
            "neighbouring values are no more alike than any others. If they are amounts, set the "
            "task to regression (--task regression)."
        )
    if column.kind == "date" and choices.setup.task != "classification":
        raise InputError(
            f"The target {quoted(column.name)} holds dates. Choose a column of numbers or classes."
        )
    if task == "regression" and column.kind in ("category", "text"):
        labels, column = column, choices.reader(position).read("number")
        if len(column.known) < len(labels.known) / 2:
            examples = listed(choices.reader(position).distinct.sample, 3)
            raise InputError(
                f"The target {quoted(column.name)} holds labels such as {examples}, "
                f"so it cannot be predicted as a number."
            )
    elif task == "classification" and column.kind != "category":
        column = choices.reader(position).read("category")
    check_target(column, task)
    return column, task


def _as_weights(choices: Choices, target: int, rows: Ints) -> Column:
    """`rows` are those with a target."""
    assert choices.weight is not None
    column = choices.reader(choices.weight).read("number")
    name, weights = quoted(column.name), column.values[rows]
    others = (x for x in (target, choices.group, choices.time) if not isinstance(x, bool))
    if choices.weight in others:
        raise InputError(f"The weights {name} cannot also be the target, group or time column.")
    if column.doubt:
        raise column.doubt
    for is_bad, fault in ((np.isnan(weights), "blank or no number"), (weights < 0, "negative")):
        if is_bad.any():
            raise InputError(
                f"The weight {name} is {fault} in {counted(int(is_bad.sum()), 'row')}, first in "
                f"row {rows[is_bad][0] + 1:,}. Every row needs a weight of 0 or more."
            )
    if not weights.any():
        raise InputError(f"The weight {name} is 0 in every row.")
    return column


def _roles_and_structure(
    columns: list[Column],
    whole_columns: list[Column],
    rows: Ints,
    target: Column,
    texts: set[str],
    choices: Choices,
) -> tuple[dict[str, str], Structure]:
    """Why each column that is not a feature is left out, and how the rows hang together."""
    group, time = (x if isinstance(x, bool) else columns[x] for x in (choices.group, choices.time))
    if group is target or time is target:
        raise InputError(
            f"The target {quoted(target.name)} cannot also be the group or time column."
        )
    weight = None if choices.weight is None else columns[choices.weight]
    others = [column for column in columns if column is not target and column is not weight]
    reasons = dict.fromkeys(choices.ignored - {target.name}, _BY_CHOICE)
    if weight:
        reasons[weight.name] = _WEIGHS

    kept = (
        choices.used
        | texts
        | choices.leaks
        | {target.name}
        | {x.name for x in others if is_axis(x, others, target)}
    )

    def leave_out(judged: list[Column], rows: Ints | None = None) -> list[Column]:
        y = next((x for x in judged if x.name == target.name), target)
        for column in judged:
            is_open = column.name not in reasons and column.name not in kept
            if is_open and (reason := reason_to_leave_out(column, rows, [y])):
                reasons[column.name] = reason
        return [column for column in others if column.name not in reasons]

    features = leave_out(others)
    if columns is not whole_columns:
        # A running number is plainest with no row taken out.
        features = leave_out(whole_columns)
    copies = copies_among(features, target)
    if copies is not None:
        # An identifier that was copied with its row shows only now.
        fewer = leave_out(others, distinct_rows(copies, target.values))
        if len(fewer) < len(features):
            features, copies = fewer, copies_among(fewer, target)

    def cells_of(name: str) -> Cells:
        cells = choices.table.contents[choices.table.columns.index(name)]
        return cells if columns is whole_columns else cells.take(rows)

    others = [column for column in others if column.name not in choices.never_structural]
    features = [column for column in features if column.name not in choices.never_structural]
    structure = find_structure(
        others, features, target, copies, group, time, choices.stems, cells_of, choices.ignored
    )
    if structure.grouping and structure.grouping.column.name not in choices.used:
        reasons[structure.grouping.column.name] = "it names the groups"
    if structure.time and structure.time.column.kind == "date":
        # A table may lie within one year or month, and later rows need not.
        for name in set(structure.time.names) - choices.ignored:
            reasons.pop(name, None)
    return reasons, structure


def _check_features(
    features: Sequence[Column], reasons: dict[str, str], time: Column | None
) -> None:
    if not features:
        causes = [f"{quoted(name)} ({reason})" for name, reason in list(reasons.items())[:5]]
        raise InputError(f"No column is left to learn from. Left out: {', '.join(causes)}.")
    for column in (*features, time):
        if column and column.doubt:
            raise column.doubt


def _report(
    column: Column, target: Column, group: str | None, reasons: dict[str, str], choices: Choices
) -> ColumnReport:
    role: Role = "ignored" if column.name in reasons else "feature"
    role = "weight" if reasons.get(column.name) == _WEIGHS else role
    role = "target" if column is target else "group" if column.name == group else role
    return ColumnReport(
        column.name,
        column.kind,
        role,
        reasons.get(column.name, ""),
        column.n_missing,
        likely_code(column) if role in ("feature", "target") else None,
        column.notes,
        choices.found_codes.get(column.name, ()),
    )
