"""How each column of a visitor's file is used, with a control to overrule every choice."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import streamlit as st

from bagging_core.audit.preparing import Prepared
from bagging_core.errors import InputError
from bagging_core.tables import ColumnReport, Kind, TableSetup
from bagging_core.ui import text
from bagging_core.ui.controls import bound, select
from bagging_core.ui.data_controls import screening_of
from bagging_core.ui.server.internals import DeltaGenerator
from bagging_core.ui.upload import Upload, change_setup, working
from bagging_core.wording import counted, sentence_case, shorten

_TASKS = {"classification": "Classes", "regression": "Numbers"}
_ROLES = {
    "feature": "Feature",
    "ignored": "Left out",
    "target": "Target",
    "group": "Group",
    "weight": "Weight",
}
_VERBATIM = "verbatim"
_KINDS = {kind: kind.capitalize() for kind in get_args(Kind)} | {_VERBATIM: "Exact labels"}
# The remarks take the width that is left.
_PIXELS = {"Column": 200, "Role": 120, "Kind": 140, "Also missing": 130, "Remarks": None}
_EXAMPLES, MAX_ROWS = 3, 40
TITLE = "The columns, and what was done to them"


def offer_columns() -> None:
    """Folded, and drawn only while it is open."""
    with (fold := st.expander(TITLE, key="fold-columns", on_change="rerun")):
        if fold.open:
            column_editor()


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
    _show_columns(upload, prepared)
    text.note(
        "Cells that are not of their column's kind count as missing, as do the values that you "
        'type under "Also missing". Text is read word by word. Among exact labels, "NA" is a '
        'label, and "Yes" another one than "yes".'
    )
    _change_table(upload.setup, prepared)
    with st.container(gap="xsmall"):
        for note in prepared.notes:
            text.note(note)
    offer_codes(prepared, "columns")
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


def _show_columns(upload: Upload, prepared: Prepared) -> None:
    assert upload.table
    shown = list(enumerate(prepared.columns))
    if len(shown) > MAX_ROWS:
        wanted = st.text_input("Find a column", placeholder="Part of its name", width=320)
        shown = [pair for pair in shown if wanted.strip().casefold() in pair[1].name.casefold()]
        text.note(f"{min(len(shown), MAX_ROWS)} of {len(prepared.columns):,} columns are shown.")
    first_rows = upload.table.cells(_EXAMPLES).to_numpy().T
    with st.container(key="column-table", gap=None):
        for cell, heading in zip(_row("headings"), _PIXELS, strict=True):
            with cell:
                text.note(heading)
        for place, column in shown[:MAX_ROWS]:
            name, role, kind, codes, remarks = _row(place)
            with name:
                text.heading(shorten(column.name, 60))
                text.note(" · ".join(shorten(cell, 18) for cell in first_rows[place]))
            with role:
                _choose_role(place, column, prepared)
            with kind:
                _choose_kind(place, column, upload.setup)
            with codes:
                _choose_codes(place, column, prepared)
            with remarks:
                text.note(_remarks(column, prepared))


def _row(key: object) -> list[DeltaGenerator]:
    row = st.container(horizontal=True, vertical_alignment="center", key=f"column-row-{key}")
    return [row.container(width=width or "stretch", gap=None) for width in _PIXELS.values()]


def _remarks(column: ColumnReport, prepared: Prepared) -> str:
    remarks = (
        column.reason,
        "it orders the rows in time" * (column.name == prepared.time_column),
        "it makes the groups in any role" * (column.role == "group"),
        f"{column.n_missing:,} missing" * bool(column.n_missing),
        *column.notes,
    )
    return sentence_case("; ".join(filter(None, remarks)))


def _choose_role(place: int, column: ColumnReport, prepared: Prepared) -> None:
    own = dict(prepared.setup.roles).get(column.name, "group")
    select(
        f"Role of {text.spoken(column.name)}",
        {role: _ROLES[role] for role in dict.fromkeys(("feature", "ignored", column.role))},
        own if column.role == "group" else column.role,
        lambda role: change_setup(
            lambda setup: setup.with_role(column.name, None if role == "group" else role)
        ),
        disabled=column.role in ("target", "weight"),
        bare_key=f"role-{place}",
    )


def _choose_kind(place: int, column: ColumnReport, setup: TableSetup) -> None:
    name, is_target = column.name, column.role == "target"

    def with_kind(setup: TableSetup, kind: Any) -> TableSetup:
        verbatim = [x for x in setup.verbatim if x != name] + [name] * (kind == _VERBATIM)
        setup = replace(setup, verbatim=tuple(verbatim))
        return (
            setup if is_target else setup.with_kind(name, "category" if kind == _VERBATIM else kind)
        )

    is_category = column.kind == "category"
    kinds = (column.kind, *[_VERBATIM] * is_category) if is_target else _KINDS
    select(
        f"Kind of {text.spoken(name)}",
        {kind: _KINDS[kind] for kind in kinds},
        _VERBATIM if is_category and name in setup.verbatim else column.kind,
        lambda kind: change_setup(lambda setup: with_kind(setup, kind)),
        disabled=len(kinds) == 1,
        bare_key=f"kind-{place}",
    )


def _choose_codes(place: int, column: ColumnReport, prepared: Prepared) -> None:
    codes = list(prepared.setup.codes_by_column().get(column.name, ()))

    def change(new: list[str]) -> None:
        _switch_codes(prepared, {(column.name, code.strip()) for code in {*new} ^ {*codes}})

    st.multiselect(
        f"Also missing in {text.spoken(column.name)}",
        sorted({*codes, column.suggested_code or ""} - {""}),
        accept_new_options=True,
        placeholder="Missing if…",
        label_visibility="collapsed",
        **bound(f"codes-{place}", codes, change),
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
