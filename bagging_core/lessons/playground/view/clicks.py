"""What a click in the plane does: look at the vote, add a row, or flip a label."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from bagging_core.charts.plane import drawn_rows
from bagging_core.lessons.playground.edits import (
    MAX_EDITS,
    Added,
    Edit,
    Flipped,
    read_edits,
    write_edits,
)
from bagging_core.lessons.playground.votes import row_under
from bagging_core.lessons.projection import Projection
from bagging_core.models.plane import positions
from bagging_core.ui import controls, settings, text
from bagging_core.ui.plots import Click

_HINTS = {
    "look": "Click anywhere, or on a training row, to see the members vote.",
    "add": "Click to add a training row.",
    "flip": "Click a training row to change its class.",
}


def edits() -> tuple[Edit, ...]:
    return read_edits(settings.chosen().get("edits", ""))


def is_looking() -> bool:
    return settings.chosen().get("tool", "look") == "look"


def picked_place(projection: Projection) -> tuple[float, float] | int | None:
    """The position or the training row that the visitor is looking at."""
    try:
        match settings.chosen().get("look", "").split("_"):
            case ["row", row] if 0 < int(row) <= projection.training.n_rows:
                return int(row) - 1
            case [x, y] if np.isfinite([float(x), float(y)]).all():
                (left, right), (bottom, top) = projection.plane.x_range, projection.plane.y_range
                return min(max(float(x), left), right), min(max(float(y), bottom), top)
    except ValueError:
        pass
    return None


def toolbar(projection: Projection) -> Callable[[Click], None]:
    """Shows the tools, and returns what a click does now."""
    plane = projection.plane
    tools = {"look": "See the vote"}
    if plane.classes or plane.is_curve:
        tools["add"] = "Add a point"
    if plane.classes:
        tools["flip"] = "Flip a label"
    label = 0
    with st.container(key="tools", horizontal=True, vertical_alignment="center"):
        tool = "look"
        if len(tools) > 1:
            tool = controls.choice("tool", "What a click does", tools, tool, style="bare buttons")
        if tool == "add" and plane.classes:
            classes = {place: f"Class {name}" for place, name in enumerate(plane.classes)}
            with st.container(width=130):
                label = controls.choice("new-class", "Class", classes, 0, style="bare list")
        if edits():
            st.button("Undo", icon=":material/undo:", on_click=_keep_edits, args=(edits()[:-1],))
        text.note(_HINTS[tool] if len(edits()) < MAX_EDITS else "Undo an edit to make another.")
        _typed_click(projection, tool, label)
    return partial(_clicked, projection, tool, label)


def _typed_click(projection: Projection, tool: str, label: int) -> None:
    """The same as a click, for the keyboard."""
    popover = st.popover(
        "Type it", icon=":material/keyboard:", type="tertiary", key="typed", on_change="rerun"
    )
    if not popover.open:
        return
    # In a form, the button takes what is in the fields, whether or not Enter was pressed.
    with popover:
        if tool != "flip":
            with st.form("typed position", border=False):
                plane = projection.plane
                for way, span in (("across", plane.x_range), ("up", plane.y_range)):
                    st.number_input(f"Position {way}", value=sum(span) / 2, key=f"typed-{way}")
                st.form_submit_button(
                    "Use this position", on_click=_use_position, args=(tool, label)
                )
        if tool != "add":
            with st.form("typed row", border=False):
                st.number_input("Training row", 1, projection.training.n_rows, key="typed-row")
                st.form_submit_button("Use this row", on_click=_use_row, args=(tool,))


def _use_position(tool: str, label: int) -> None:
    _act(tool, label, st.session_state["typed-across"], st.session_state["typed-up"], None)


def _use_row(tool: str) -> None:
    _act(tool, 0, 0, 0, st.session_state["typed-row"] - 1)


def _clicked(projection: Projection, tool: str, label: int, click: Click) -> None:
    rows = drawn_rows(projection.training)
    hit = row_under(positions(projection.training)[rows], click[:2], click[2:])
    _act(tool, label, click.x, click.y, None if hit is None else int(rows[hit]))


def _act(tool: str, label: int, x: float, y: float, row: int | None) -> None:
    if tool == "look":
        settings.choose("look", f"{x:.6g}_{y:.6g}" if row is None else f"row_{row + 1}")
    elif tool == "add":
        _keep_edits((*edits(), Added(x, y, label)))
    elif row is not None:
        _keep_edits((*edits(), Flipped(row)))


def _keep_edits(kept: tuple[Edit, ...]) -> None:
    settings.forget("edits")
    if kept:
        settings.choose("edits", write_edits(kept[:MAX_EDITS]))
