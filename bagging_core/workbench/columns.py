"""How each column of a visitor's file is used, with a control to overrule every choice."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import pandas as pd
import streamlit as st

from bagging_core.audit.preparing import Prepared
from bagging_core.errors import InputError
from bagging_core.tables import ColumnReport, Kind, TableSetup
from bagging_core.ui import text
from bagging_core.ui.controls import bound, select
from bagging_core.ui.data_controls import screening_of
from bagging_core.ui.upload import Upload, change_setup, working
from bagging_core.wording import counted, shorten

_TASKS = {"classification": "Classes", "regression": "Numbers"}
_ROLES = {
    "feature": "Feature",
    "ignored": "Left out",
    "target": "Target",
    "group": "Group",
    "weight": "Weight",
}
_KINDS = {kind: kind.capitalize() for kind in get_args(Kind)}
_EXAMPLES = 3


def column_editor() -> None:
    """Draws nothing without a file. `choose_file` must have run, as it applies the changes."""
    upload = working()
    if upload is None or upload.prepared is None:
        return
    prepared = upload.prepared
    # The verdict reports the error, and a change made here may mend it.
    with suppress(InputError):
        screening = screening_of(prepared)
        prepared = replace(screening.prepared, columns=screening.columns)
    with st.container(gap="xsmall"):
        for note in prepared.notes:
            text.note(note)
    offer_codes(prepared, "columns")
    st.dataframe(_overview(upload, prepared), hide_index=True, key="upload-columns")
    _change_column(upload, prepared)
    _change_table(upload.setup, prepared)
    st.button(
        "Undo my choices",
        help="Find the task and every column's role and kind from the data again.",
        disabled=upload.setup == TableSetup(upload.setup.target),
        on_click=change_setup,
        args=(lambda setup: TableSetup(setup.target),),
    )


def _set(**choices: Any) -> None:
    change_setup(lambda setup: replace(setup, **choices))


def offer_codes(prepared: Prepared, place: str) -> None:
    """A button to overrule each code for a missing value. `place` tells two such rows apart."""
    pairs = defaultdict(list)
    for column in prepared.columns:
        for code in column.found_codes:
            pairs[code, "a number"].append((column.name, code))
        if column.suggested_code:
            pairs[column.suggested_code, "missing"].append((column.name, column.suggested_code))
    if not pairs:
        return
    row = st.container(horizontal=True)
    for (code, meaning), cells in pairs.items():
        row.button(
            f"Treat {code} as {meaning} in {counted(len(cells), 'column')}",
            key=f"code-{place}-{code}-{meaning}",
            type="primary" if meaning == "missing" else "secondary",
            on_click=_switch_codes,
            args=(prepared, set(cells)),
        )


def _switch_codes(prepared: Prepared, pairs: set[tuple[str, str]]) -> None:
    """Each pair of a column and a value becomes a code for missing, or ceases to be one."""
    before = set(prepared.setup.missing_codes)
    if pairs & before:
        # The search would find it again, so the codes that remain are named instead.
        _set(missing_codes=tuple(before ^ pairs), keep_codes=True)
    else:
        change_setup(lambda setup: replace(setup, missing_codes=(*setup.missing_codes, *pairs)))


def _overview(upload: Upload, prepared: Prepared) -> pd.DataFrame:
    assert upload.table
    columns, time = prepared.columns, prepared.time_column
    first_rows = upload.table.cells(_EXAMPLES).to_numpy().T
    return pd.DataFrame(
        {
            "Column": [x.name for x in columns],
            "Kind": [_KINDS[x.kind] for x in columns],
            "Role": [_ROLES[x.role] + (", time" if x.name == time else "") for x in columns],
            "Missing": [x.n_missing for x in columns],
            "Remarks": ["; ".join(filter(None, (x.reason, *x.notes))) for x in columns],
            "First cells": ["  |  ".join(shorten(cell, 18) for cell in row) for row in first_rows],
        }
    )


def _change_column(upload: Upload, prepared: Prepared) -> None:
    state, reports = st.session_state, {column.name: column for column in prepared.columns}
    column = reports.get(state.get("column in hand", ""), prepared.columns[0])
    name, is_target = column.name, column.role == "target"
    first, second, third, fourth = st.columns(4)
    with first:
        names = dict(zip(reports, reports, strict=True))
        select("Change a column", names, name, lambda x: state.update({"column in hand": x}))
    with second:
        roles = {role: _ROLES[role] for role in dict.fromkeys(("feature", "ignored", column.role))}
        is_group, own = column.role == "group", dict(prepared.setup.roles).get(name, "group")
        select(
            "Role",
            roles,
            own if is_group else column.role,
            lambda role: change_setup(
                lambda setup: setup.with_role(name, None if role == "group" else role)
            ),
            'It makes the groups in any role, until "Group column" changes.' if is_group else None,
            disabled=column.role in ("target", "weight"),
        )
    with third:
        select(
            "Kind",
            _KINDS,
            column.kind,
            lambda kind: change_setup(lambda setup: setup.with_kind(name, kind)),
            "Cells that are not of this kind count as missing. Text is read word by word.",
            disabled=is_target,
        )
    with fourth:
        codes = list(prepared.setup.codes_by_column().get(name, ()))
        st.multiselect(
            "Also missing",
            sorted({*codes, column.suggested_code or ""} - {""}),
            accept_new_options=True,
            placeholder="Type a value",
            help="Values that stand for a missing one in this column, such as -999.",
            **bound(
                "codes",
                codes,
                lambda new: _switch_codes(prepared, {(name, x.strip()) for x in {*new} ^ {*codes}}),
            ),
        )
    if column.kind == "category":
        others = tuple(x for x in upload.setup.verbatim if x != name)
        st.toggle(
            "Take its labels exactly as written",
            help='"NA" is then a label, and "Yes" another one than "yes".',
            **bound(
                "verbatim",
                name in upload.setup.verbatim,
                lambda on: _set(verbatim=(*others, name) if on else others),
            ),
        )


def _change_table(setup: TableSetup, prepared: Prepared) -> None:
    others = [column for column in prepared.columns if column.role != "target"]
    first, second, third, fourth = st.columns(4)
    with first:
        select(
            "Predict the target as",
            _TASKS,
            prepared.dataset.task,
            lambda task: _set(task=task),
            "Whole numbers with few values can be either.",
        )
    with second:
        select(
            "Group column",
            _structure_options(others, setup.group, prepared.group_column),
            setup.group,
            lambda group: _set(group=group, question=None),
            "Rows of one subject are held out together, so the score is for new subjects.",
        )
    with third:
        ordered = [column for column in others if column.kind not in ("category", "text")]
        select(
            "Time column",
            _structure_options(ordered, setup.time, prepared.time_column),
            setup.time,
            lambda time: _set(time=time, question=None),
            "The model is tested on rows that come after those it learned from.",
        )
    with fourth:
        numbers = (x.name for x in others if x.kind == "number" or x.role == "weight")
        select(
            "Weight column",
            {False: "Every row counts alike", **{name: name for name in numbers}},
            prepared.setup.weight or False,
            lambda weight: _set(weight=weight or None),
            "How much each row counts, such as the number of people that it stands for.",
        )


def _structure_options(
    columns: list[ColumnReport], chosen: str | bool, found: str | None
) -> dict[str | bool, str]:
    automatic = "Automatic" + (f" ({found or 'none found'})" if chosen is True else "")
    return {True: automatic, False: "No such column", **{x.name: x.name for x in columns}}
