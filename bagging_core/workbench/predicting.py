"""Predictions on the page, for a file of new rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import streamlit as st

from bagging_core.analysis.result import Analysis
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.errors import InputError
from bagging_core.exports.spreadsheet import rows_as_bytes, suffix_for, writing_bytes
from bagging_core.models.memory import phrase_bytes
from bagging_core.predictor.predictor import Predictions, Predictor
from bagging_core.predictor.reasons import REASONS, Reasons
from bagging_core.tables import Ambiguity, ReadOptions, Table
from bagging_core.tables.files.reading import AUTOMATIC
from bagging_core.tables.memory import reading_bytes
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.ui import controls, text, upload, work
from bagging_core.ui.controls import select
from bagging_core.wording import counted
from bagging_core.workbench.inputs import final_bytes
from bagging_core.workbench.verdict import show_table

PREVIEW_ROWS, PREVIEW_COLUMNS = 50, 40
# The latest file to predict, and the latest that worked.
_NEW_ROWS, _PREDICTED = "new rows", "predicted rows"


class HasPredictor(Protocol):
    """An analysis, or a model without its table."""

    @property
    def key(self) -> Hashable: ...

    def predictor(self, progress: Progress = silent) -> Predictor: ...


def predictor_of(model: HasPredictor) -> Predictor:
    nbytes = final_bytes(model) if isinstance(model, Analysis) else 0
    return work.compute("Training on every row", _predictor, model, nbytes=nbytes)


def _predictor(model: HasPredictor, progress: Progress) -> Predictor:
    return model.predictor(progress)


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

    def bytes_for(self, predictor: Predictor) -> int:
        """The memory to read and encode the cells, and for each row's outputs."""
        outputs = len(predictor.classes or ()) / len(predictor.schema.places)
        has_text = any(feature.is_text for feature in predictor.schema.features)
        texts = phrase_bytes(len(self.content) // 2) * has_text
        return reading_bytes(self.content, cell_bytes=44 + 16 * outputs) + texts


def show_file_predictions(
    model: HasPredictor, state: dict[str, Any], without_rule: HasPredictor, ranked_by: int
) -> None:
    """`state` keeps the file. No rule changes a reason, so those come from `without_rule`.

    `ranked_by` is the position of the class to find.
    """
    st.subheader("Predict a file of new rows", anchor=False)
    help = "It needs the columns that the model uses, in any order."
    if taken := upload.take_file("new-rows", "New rows", help):
        state[_NEW_ROWS] = _NewRows(taken.file_id, taken.name, taken.getvalue())
        st.rerun()
    if (new := state.get(_NEW_ROWS)) is None:
        return
    predictor = predictor_of(model)
    try:
        predictions = _predictions(model, new)
    except InputError as error:
        text.problem(f"{new.name}: {error}")
        if isinstance(error, Ambiguity):
            _ask(new, error, state)
        if new.answers != AUTOMATIC:
            afresh = {_NEW_ROWS: replace(new, answers=AUTOMATIC)}
            st.button("Undo my choices for this file", on_click=state.update, args=(afresh,))
        if (earlier := state.get(_PREDICTED, new)) is new:
            return
        new, predictions = earlier, _predictions(model, earlier)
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
    if has_reasons := choose_reasons():
        position = predictor.positive if len(predictor.classes or ()) == 2 else None
        reasons = work.compute(
            "Finding reasons",
            _reasons,
            without_rule,
            new,
            position,
            nbytes=new.bytes_for(predictor),
        )
        predictions = predictions.with_reasons(reasons)
        text.note(reasons.note)
    show_rows(predictions, PREVIEW_ROWS)
    key = model.key, new.key, has_reasons
    with st.container(horizontal=True):
        file = rows_file("predictions", key, predictions)
        work.download("Download the predictions", file, type="primary")
        if predictor.classes:
            work.download("Download them ranked", rows_file("ranked", key, predictions, ranked_by))


def predicted_rows(model: HasPredictor, state: dict[str, Any]) -> Table | None:
    """The file that was last predicted, unless the model now needs more than it has."""
    if (new := state.get(_PREDICTED)) is None:
        return None
    try:
        return work.compute(
            "Reading the new rows", _read, model, new, nbytes=new.bytes_for(predictor_of(model))
        )
    except InputError:
        return None


def companions(analysis: Analysis) -> dict[str, Any]:
    """The new rows and the rows to explain. They last until a table with other columns comes."""
    columns, held = upload.companions().get("to predict", (None, None))
    if columns != analysis.table.columns:
        held = {}
        upload.companions()["to predict"] = analysis.table.columns, held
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


def _predictions(model: HasPredictor, new: _NewRows) -> Predictions:
    nbytes = new.bytes_for(predictor_of(model))
    return work.compute("Predicting", _predict, model, new, nbytes=nbytes)


def _predict(model: HasPredictor, new: _NewRows, progress: Progress) -> Predictions:
    table = _read(model, new, part(progress, 0, 0.5))
    return model.predictor().predict_table(table, part(progress, 0.5, 1))


def _ask(new: _NewRows, doubt: Ambiguity, state: dict[str, Any]) -> None:
    for label, value in doubt.choices.items():
        st.button(text.literal(label), on_click=_answer, args=(new, state, doubt.option, value))


def _answer(new: _NewRows, state: dict[str, Any], option: str, value: object) -> None:
    changes: dict[str, Any] = {option: value}
    state[_NEW_ROWS] = replace(new, answers=replace(new.answers, **changes))


def show_rows(predictions: Predictions, n_rows: int) -> None:
    """The first rows, with our columns in front, but the long reasons after the row's name."""
    own = predictions.table.cells(n_rows).iloc[:, :PREVIEW_COLUMNS]
    ours = predictions.added.head(n_rows)
    ours = ours.round(dict.fromkeys(ours.filter(regex="^probability_"), 4))
    reasons = ours.filter(regex="^reason_")
    show_table(ours.drop(columns=reasons.columns).join([own.iloc[:, :1], reasons, own.iloc[:, 1:]]))


def choose_reasons() -> bool:
    help = "The columns that move each row's prediction most, in words. It takes far longer."
    return controls.toggle("reasons", f"Add each row's top {REASONS} reasons", False, help)


def rows_file(
    name: str, key: Hashable, predictions: Predictions, ranked_by: int | None = None
) -> work.LazyFile:
    """In the format that the rows came in. `key` stands for the predictions."""

    def write(progress: Progress) -> bytes:
        rows = predictions if ranked_by is None else predictions.ranked(ranked_by)
        return rows_as_bytes(rows.table, rows.added, progress)

    table = predictions.table
    nbytes = writing_bytes(table, predictions.added, is_sorted=ranked_by is not None)
    return work.LazyFile(name + suffix_for(table), (name, key, ranked_by), write, nbytes)
