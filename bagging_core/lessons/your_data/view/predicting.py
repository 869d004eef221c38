"""Predictions on the page: for a second file, and for one row typed into a form."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.figures.scores import vote_figure
from bagging_core.errors import InputError
from bagging_core.evaluation.intervals import Estimate
from bagging_core.jobs import Progress, part
from bagging_core.lessons.your_data.view.panels import download_rows, show_rows
from bagging_core.predictor.predictor import Predictions, RowPrediction
from bagging_core.tables import Ambiguity, ReadOptions
from bagging_core.tables.files.reading import AUTOMATIC
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.ui import plots, text, upload, work
from bagging_core.ui.upload import state as upload_state
from bagging_core.ui.upload.widgets import bound, select
from bagging_core.wording import counted

PREVIEW_ROWS = 50
MAX_FIELDS, FIELDS_ACROSS, MAX_OPTIONS = 12, 3, 200
# The latest file to predict, the latest that worked, and the typed row.
_NEW_ROWS, _PREDICTED, _TYPED = "new rows", "predicted rows", "typed row"


@dataclass(frozen=True, eq=False)
class _NewRows:
    file_id: str
    name: str
    content: bytes = field(repr=False)
    # Its sheet, and what settles the doubts that it leaves.
    answers: ReadOptions = AUTOMATIC

    @property
    def key(self) -> Hashable:
        return self.file_id, self.answers


def show_file_predictions(analysis: Analysis) -> None:
    st.subheader("Predict a second file", anchor=False)
    state = _held(analysis)
    help = "It needs the columns that the model uses, in any order."
    if file := upload.take_file("new-rows", "New rows", help):
        state[_NEW_ROWS] = _NewRows(file.file_id, file.name, file.getvalue())
        st.rerun()
    if (new := state.get(_NEW_ROWS)) is None:
        return
    try:
        predictions = work.compute("Predicting", _predict, analysis, new)
    except InputError as error:
        text.problem(f"{new.name}: {error}")
        if isinstance(error, Ambiguity):
            _ask(new, error, state)
        if new.answers != AUTOMATIC:
            afresh = {_NEW_ROWS: replace(new, answers=AUTOMATIC)}
            st.button("Undo my choices for this file", on_click=state.update, args=(afresh,))
        if (earlier := state.get(_PREDICTED, new)) is new:
            return
        new, predictions = earlier, work.compute("Predicting", _predict, analysis, earlier)
    state[_PREDICTED], table = new, predictions.table
    if len(table.sheets) > 1:
        sheets = dict(zip(table.sheets, table.sheets, strict=True))
        select("Sheet of the new rows", sheets, table.sheet, partial(_answer, new, state, "sheet"))
    shown = "" if table.n_rows <= PREVIEW_ROWS else f" The first {PREVIEW_ROWS} are shown."
    text.finding(f"Predicted {counted(table.n_rows, 'row')} of {new.name}.{shown}")
    with st.container(gap="xsmall"):
        for warning in predictions.warnings:
            text.warning(warning.message)
        if predictions.score:
            text.finding(predictions.score.sentence)
        for note in predictions.notes:
            text.note(note)
    show_rows(predictions, PREVIEW_ROWS)
    with st.container(horizontal=True):
        download_rows(
            "Download the predictions", "predictions", table, lambda: predictions, type="primary"
        )
        if analysis.classes:
            download_rows(
                "Download them ranked",
                "ranked",
                table,
                partial(predictions.ranked, analysis.positive),
            )


def show_row_prediction(analysis: Analysis) -> None:
    st.subheader("Predict one row", anchor=False)
    form, answer = st.columns([6, 5], gap="medium")
    with form:
        cells = _form(analysis)
    with answer:
        try:
            vote = work.compute("Training on every row", _predict_row, analysis, cells)
        except InputError as error:
            text.problem(str(error))
            return
        text.finding(vote.sentence)
        for note in vote.notes:
            text.note(note)
        plots.show(
            vote_figure(vote, analysis.data), "vote", f"Each member's answer. {vote.sentence}"
        )


def _held(analysis: Analysis) -> dict[str, Any]:
    """The new rows and the typed row. They last until a table with other columns comes."""
    columns, held = upload_state.companions().get("to predict", (None, None))
    if columns != analysis.table.columns:
        held = {}
        upload_state.companions()["to predict"] = analysis.table.columns, held
    return held


def _predict(analysis: Analysis, new: _NewRows, progress: Progress) -> Predictions:
    schema, first = analysis.screening.schema, analysis.setup.reading
    table = read_new_rows(schema, new.content, first, new.name, new.answers, part(progress, 0, 0.2))
    return analysis.predictor(part(progress, 0.2, 0.8)).predict_table(table, part(progress, 0.8, 1))


def _predict_row(
    analysis: Analysis, cells: tuple[tuple[str, str], ...], progress: Progress
) -> RowPrediction:
    return analysis.predictor(progress).predict_row(cells)


def _ask(new: _NewRows, doubt: Ambiguity, state: dict[str, Any]) -> None:
    for label, value in doubt.choices.items():
        st.button(text.literal(label), on_click=_answer, args=(new, state, doubt.option, value))


def _answer(new: _NewRows, state: dict[str, Any], option: str, value: object) -> None:
    changes: dict[str, Any] = {option: value}
    state[_NEW_ROWS] = replace(new, answers=replace(new.answers, **changes))


def _form(analysis: Analysis) -> tuple[tuple[str, str], ...]:
    """Each used column with its cell: as typed, or else as in the table's first row."""
    typed = _held(analysis).setdefault(_TYPED, {})
    cells = {**work.remember(_first_row, analysis), **typed}
    names = list(analysis.used)
    if len(names) > MAX_FIELDS:
        importance = work.compute("Measuring importance", _importance, analysis)
        names = list(importance)[:MAX_FIELDS]
        label = f"Columns to show beside the {MAX_FIELDS} most important"
        names += st.multiselect(label, list(importance)[MAX_FIELDS:], placeholder="None")
    text.note(
        "Each column has its value in the table's first row until you change it. "
        "An empty field is a missing value."
    )
    features = analysis.data.positions
    for place, name in enumerate(names):
        if place % FIELDS_ACROSS == 0:
            across = st.columns(FIELDS_ACROSS, vertical_alignment="bottom")
        with across[place % FIELDS_ACROSS]:
            _field(name, cells[name], analysis.data.features[features[name][0]].levels, typed)
    return tuple((name, cells[name]) for name in analysis.used)


def _importance(analysis: Analysis, progress: Progress) -> dict[str, Estimate]:
    return analysis.measure_importance(progress)


def _field(name: str, cell: str, levels: tuple[str, ...] | None, typed: dict[str, str]) -> None:
    def keep(value: str) -> None:
        typed[name] = value

    if levels is not None and len(levels) <= MAX_OPTIONS:
        select(text.literal(name), {**{x: x for x in levels}, "": "(missing)"}, cell, keep)
    else:
        st.text_input(text.literal(name), **bound(f"field-{name}", cell, keep))


def _first_row(analysis: Analysis) -> dict[str, str]:
    data, table, row = analysis.data, analysis.table, analysis.table_rows[0]
    cells = {}
    for name, (position, *_) in data.positions.items():
        value, levels = data.X[0, position], data.features[position].levels
        cell = table.contents[table.columns.index(name)][row]
        if np.isnan(value):
            cells[name] = ""
        elif levels is not None:
            cells[name] = levels[int(value)]
        else:
            cells[name] = f"{value:.10g}" if pa.types.is_floating(cell.type) else str(cell).strip()
    return cells
