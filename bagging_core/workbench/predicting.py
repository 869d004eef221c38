"""Predictions on the page, for a file of new rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.engine.jobs import Progress, part
from bagging_core.errors import InputError
from bagging_core.predictor.predictor import Predictions
from bagging_core.predictor.reasons import REASONS, Reasons
from bagging_core.tables import Ambiguity, ReadOptions, Table
from bagging_core.tables.files.reading import AUTOMATIC
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.ui import text, upload, work
from bagging_core.ui.upload import state as upload_state
from bagging_core.ui.upload.widgets import select
from bagging_core.wording import counted
from bagging_core.workbench.panels import choose_reasons, download_rows, show_rows
from bagging_core.workbench.rows import HasPredictor, predictor_of

PREVIEW_ROWS = 50
# The latest file to predict, and the latest that worked.
_NEW_ROWS, _PREDICTED = "new rows", "predicted rows"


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


def show_file_predictions(
    model: HasPredictor, state: dict[str, Any], without_rule: HasPredictor, ranked_by: int
) -> None:
    """`state` keeps the file. No rule changes a reason, so those come from `without_rule`.

    `ranked_by` is the position of the class to find.
    """
    st.subheader("Predict a file of new rows", anchor=False)
    help = "It needs the columns that the model uses, in any order."
    if file := upload.take_file("new-rows", "New rows", help):
        state[_NEW_ROWS] = _NewRows(file.file_id, file.name, file.getvalue())
        st.rerun()
    if (new := state.get(_NEW_ROWS)) is None:
        return
    try:
        predictions = work.compute("Predicting", _predict, model, new)
    except InputError as error:
        text.problem(f"{new.name}: {error}")
        if isinstance(error, Ambiguity):
            _ask(new, error, state)
        if new.answers != AUTOMATIC:
            afresh = {_NEW_ROWS: replace(new, answers=AUTOMATIC)}
            st.button("Undo my choices for this file", on_click=state.update, args=(afresh,))
        if (earlier := state.get(_PREDICTED, new)) is new:
            return
        new, predictions = earlier, work.compute("Predicting", _predict, model, earlier)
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
    predictor = predictor_of(model)
    if choose_reasons():
        position = predictor.positive if len(predictor.classes or ()) == 2 else None
        reasons = work.compute("Finding reasons", _reasons, without_rule, new, position)
        predictions = predictions.with_reasons(reasons)
        text.note(reasons.note)
    show_rows(predictions, PREVIEW_ROWS)
    with st.container(horizontal=True):
        download_rows(
            "Download the predictions", "predictions", table, lambda: predictions, type="primary"
        )
        if predictor.classes:
            download_rows(
                "Download them ranked",
                "ranked",
                table,
                partial(predictions.ranked, ranked_by),
            )


def predicted_rows(model: HasPredictor, state: dict[str, Any]) -> Table | None:
    """The file that was last predicted, unless the model now needs more than it has."""
    if (new := state.get(_PREDICTED)) is None:
        return None
    try:
        return work.compute("Reading the new rows", _read, model, new)
    except InputError:
        return None


def companions(analysis: Analysis) -> dict[str, Any]:
    """The new rows and the rows to explain. They last until a table with other columns comes."""
    columns, held = upload_state.companions().get("to predict", (None, None))
    if columns != analysis.table.columns:
        held = {}
        upload_state.companions()["to predict"] = analysis.table.columns, held
    return held


def _read(model: HasPredictor, new: _NewRows, progress: Progress) -> Table:
    predictor = model.predictor(part(progress, 0, 0.7))
    schema, first, progress = predictor.schema, predictor.reading, part(progress, 0.7, 1)
    return read_new_rows(schema, new.content, first, new.name, new.answers, progress)


def _reasons(
    model: HasPredictor, new: _NewRows, position: int | None, progress: Progress
) -> Reasons:
    table = _read(model, new, part(progress, 0, 0.01))
    return model.predictor().reasons(table, REASONS, part(progress, 0.01, 1), position)


def _predict(model: HasPredictor, new: _NewRows, progress: Progress) -> Predictions:
    table = _read(model, new, part(progress, 0, 0.5))
    return model.predictor().predict_table(table, part(progress, 0.5, 1))


def _ask(new: _NewRows, doubt: Ambiguity, state: dict[str, Any]) -> None:
    for label, value in doubt.choices.items():
        st.button(text.literal(label), on_click=_answer, args=(new, state, doubt.option, value))


def _answer(new: _NewRows, state: dict[str, Any], option: str, value: object) -> None:
    changes: dict[str, Any] = {option: value}
    state[_NEW_ROWS] = replace(new, answers=replace(new.answers, **changes))
