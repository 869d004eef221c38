"""Why this row? Its waterfall, and a form in which to change its values."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.figures.rows import SHOWN_STEPS, vote_figure, waterfall_figure
from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.predictor.row import RowPrediction, predict_row
from bagging_core.tables.table import Table
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.upload.widgets import bound, select
from bagging_core.wording import counted
from bagging_core.workbench.rows import (
    FIELD_PIXELS,
    Choice,
    HasPredictor,
    Picked,
    pick_row,
)

MAX_FIELDS, FIELDS_ACROSS, MAX_OPTIONS = 10, 2, 200
_PREDICTED = -1


def show_why(
    model: HasPredictor,
    state: dict[str, Any],
    new: Table | None = None,
    analysis: Analysis | None = None,
) -> None:
    """`state` keeps the visitor's choices. Rows can be picked from `new` and `analysis`."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked, choice = pick_row(model, state, new, analysis)
        position = _choose_class(picked.predictor.classes or ())
    if choice.remark:
        text.warning(choice.remark)
    answer, form = st.columns([3, 2], gap="large")
    before = work.compute("Finding reasons", _predict, picked, (), position)
    with form:
        changes = _form(picked, choice, before)
    with answer:
        (text.warning if picked.is_flattered else text.note)(picked.origin)
        try:
            found = work.compute("Finding reasons", _predict, picked, changes, position)
        except InputError as error:
            text.problem(str(error))
            return
        _show_answer(found, _moved(before, found, len(changes)), len(picked.predictor.background))


def _predict(
    picked: Picked, changes: tuple[tuple[str, str], ...], position: int | None, progress: Progress
) -> RowPrediction:
    row = picked.row.changed(picked.predictor, dict(changes))
    return predict_row(picked.predictor, row, progress, position)


def _choose_class(classes: tuple[str, ...]) -> int | None:
    if len(classes) <= 2:
        return None
    options = {_PREDICTED: "The predicted one", **dict(enumerate(classes))}
    with st.container(width=FIELD_PIXELS):
        position = controls.choice("why-class", "Class to explain", options, _PREDICTED)
    return None if position == _PREDICTED else position


def _moved(before: RowPrediction, after: RowPrediction, n_changes: int) -> str:
    if not n_changes:
        return ""
    was, now = (x.output[after.explanation.shown[0]] for x in (before, after))
    changes = "Your change" if n_changes == 1 else f"Your {n_changes:,} changes"
    if after.write(was) == after.write(now):
        return f" {changes} left it at {after.write(now)}."
    subject = after.explanation.subject(0)
    return f" {changes} {'raised' if now > was else 'lowered'} {subject} from {after.write(was)}."


def _show_answer(found: RowPrediction, moved: str, n_background: int) -> None:
    text.finding(found.sentence + moved)
    plots.show(waterfall_figure(found), "waterfall", f"{found.sentence} {found.reasons}")
    with st.container(gap="xsmall"):
        for note in found.notes:
            text.note(note)
        text.note(
            f"The baseline is the mean prediction for {counted(n_background, 'made-up row')} like "
            "those of training. The bars show what moves the model, which need not be a cause. "
            + found.explanation.error_sentence
        )
    with st.expander("The votes"):
        plots.show(vote_figure(found), "vote", f"Each member's answer. {found.sentence}")


def _form(picked: Picked, choice: Choice, before: RowPrediction) -> tuple[tuple[str, str], ...]:
    """The cells that the visitor has changed."""
    predictor, explanation = picked.predictor, before.explanation
    optional = list(dict.fromkeys(name for x in predictor.variants for name in x.needs))
    names = [name for name in explanation.columns if name not in optional]
    changes = {
        name: cell
        for name, cell in choice.changes.items()
        if name in (*names, *optional) and cell != picked.row.cells[name]
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("What if?", anchor=False, help="An empty field is a missing value.")
        st.button("Undo changes", on_click=choice.changes.clear, disabled=not changes)
    others = []
    if len(names) > MAX_FIELDS:
        # By the unchanged row, so that no field moves while it is being tried.
        order = np.argsort(-np.abs(explanation.contributions[0]), kind="stable")
        names = [name for k in order if (name := explanation.columns[k]) not in optional]
        names, others = names[:SHOWN_STEPS], names[SHOWN_STEPS:]
    more = [name for name in dict.fromkeys([*choice.more_columns, *changes]) if name in others]
    for place, name in enumerate([*names, *more, *optional]):
        if place % FIELDS_ACROSS == 0:
            across = st.columns(FIELDS_ACROSS, vertical_alignment="bottom")
        with across[place % FIELDS_ACROSS]:
            _field(picked, name, changes, choice, name in optional)
    if others:
        shown = bound("more-columns", more, partial(setattr, choice, "more_columns"))
        st.multiselect("More columns", others, placeholder="None", **shown)
    return tuple(sorted(changes.items()))


def _field(
    picked: Picked, name: str, changes: dict[str, str], choice: Choice, is_optional: bool
) -> None:
    entry, first = picked.predictor.schema.places[name]
    label, cell = text.literal(name) + " (optional)" * is_optional, picked.row.cells[name]
    keep = partial(choice.changes.__setitem__, name)
    is_listed = not entry.stem and name not in picked.predictor.schema.hashed
    if entry.levels is None or not is_listed or len(entry.levels) > MAX_OPTIONS:
        st.text_input(label, **bound(f"field-{name}", changes.get(name, cell), keep))
        return
    # The row's own cell may be another spelling of its label, or one that training never saw.
    code = picked.row.X[0, first]
    own = cell if np.isnan(code) else entry.levels[int(code)]
    options = {cell if level == own else level: level for level in entry.levels}
    options = {cell: f"{cell} (unknown)"} | options if np.isnan(code) and cell else options
    select(label, options | {"": "(missing)"}, changes.get(name, cell), keep)
