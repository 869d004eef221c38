"""One row's prediction on the page."""

import numpy as np
import pyarrow as pa
import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.figures.scores import vote_figure
from bagging_core.errors import InputError
from bagging_core.evaluation.intervals import Estimate
from bagging_core.jobs import Progress
from bagging_core.lessons.your_data.view.predicting import companions
from bagging_core.predictor.predictor import RowPrediction
from bagging_core.ui import plots, text, work
from bagging_core.ui.upload.widgets import bound, select

MAX_FIELDS, FIELDS_ACROSS, MAX_OPTIONS = 12, 3, 200
_TYPED = "typed row"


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


def _predict_row(
    analysis: Analysis, cells: tuple[tuple[str, str], ...], progress: Progress
) -> RowPrediction:
    return analysis.predictor(progress).predict_row(cells)


def _form(analysis: Analysis) -> tuple[tuple[str, str], ...]:
    """Each used column with its cell: as typed, or else as in the table's first row."""
    typed = companions(analysis).setdefault(_TYPED, {})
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
