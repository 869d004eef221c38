"""Predictions on the page, for a file of new rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import pandas as pd
import streamlit as st

from bagging_core.analysis.result import Analysis
from bagging_core.datasets.examples import example_file
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.errors import InputError
from bagging_core.exports.spreadsheet import rows_as_bytes, suffix_for, writing_bytes
from bagging_core.models.memory import phrase_bytes
from bagging_core.predictor.predictor import Predictions, Predictor
from bagging_core.predictor.reasons import REASONS, Reasons
from bagging_core.predictor.totals import Totals, categories
from bagging_core.tables import Ambiguity, ReadOptions, Table
from bagging_core.tables.files.reading import AUTOMATIC
from bagging_core.tables.memory import reading_bytes
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.tables.schema import Schema, identifiers
from bagging_core.ui import controls, text, upload, work
from bagging_core.ui.controls import select
from bagging_core.wording import counted, within
from bagging_core.workbench.inputs import final_bytes
from bagging_core.workbench.verdict import show_table

PREVIEW_ROWS, PREVIEW_COLUMNS, CHOICE_PIXELS = 50, 40, 220
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_TOTAL_BY = "total by"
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
    model: HasPredictor,
    state: dict[str, Any],
    without_rule: HasPredictor,
    ranked_by: int,
    example: str | None = None,
) -> None:
    """`state` keeps the file. No rule changes a reason, so those come from `without_rule`.

    `ranked_by` is the position of the class to find. An `example` has new rows of its own.
    """
    st.subheader("Predict a file of new rows", anchor=False)
    help = "It needs the columns that the model uses, in any order."
    if taken := upload.take_file("new-rows", "New rows", help):
        state[_NEW_ROWS] = _NewRows(taken.file_id, taken.name, taken.getvalue())
        st.rerun()
    if (new := state.get(_NEW_ROWS)) is None:
        if example:
            st.button("Try it on made-up rows", on_click=_take_example, args=(example, state))
        return
    predictor = predictor_of(model)
    choices = st.container(horizontal=True, vertical_alignment="bottom")
    with choices:
        level = _choose_level(predictor)
    try:
        predictions = _predictions(model, new, level, ranked_by)
    except InputError as error:
        text.problem(f"{new.name}: {error}")
        if isinstance(error, Ambiguity):
            _ask(new, error, state)
        if new.answers != AUTOMATIC:
            afresh = {_NEW_ROWS: replace(new, answers=AUTOMATIC)}
            st.button("Undo my choices for this file", on_click=state.update, args=(afresh,))
        if (earlier := state.get(_PREDICTED, new)) is new:
            return
        new, predictions = earlier, _predictions(model, earlier, level, ranked_by)
    state[_PREDICTED], table = new, predictions.table
    if len(table.sheets) > 1:
        sheets = dict(zip(table.sheets, table.sheets, strict=True))
        with choices, st.container(width=CHOICE_PIXELS):
            select(
                "Sheet of the new rows", sheets, table.sheet, partial(_answer, new, state, "sheet")
            )
    with choices:
        column = _choose_category(predictions, state)
    with st.container(gap="xsmall"):
        text.reading(f"Predicted {counted(table.n_rows, 'row')} of {new.name}.")
        if predictions.totals:
            text.finding(predictions.totals.sentence)
        if predictions.totals and column:
            show_table(_totals_by(predictions.totals, table, column))
        for warning in predictions.warnings:
            text.warning(warning.message)
        if predictions.score:
            text.reading(predictions.score.sentence)
        for note in filter(None, [*predictions.notes, predictor.rule]):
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
    show_rows(predictions, PREVIEW_ROWS, predictor.schema, ranked_by)
    key = model.key, new.key, level, has_reasons
    with st.container(horizontal=True):
        file = rows_file("predictions", key, predictions)
        work.download("Download the predictions", file, type="primary")
        if predictor.classes:
            work.download("Download them ranked", rows_file("ranked", key, predictions, ranked_by))


def _take_example(key: str, state: dict[str, Any]) -> None:
    state[_NEW_ROWS] = _NewRows(key, f"new {key}.csv", example_file(key, is_new=True))


def _choose_level(predictor: Predictor) -> float:
    if (widths := predictor.variants[0].widths) is None:
        return predictor.level
    held = [level for level in LEVELS if widths.levels[0] <= level <= widths.levels[-1]]
    help = "The share of the true values that the intervals aim to hold."
    options = {level: f"{level:.0%}" for level in held}
    return controls.choice("level", "Intervals", options, predictor.level, help, "buttons")


def _choose_category(predictions: Predictions, state: dict[str, Any]) -> str | None:
    if not (names := categories(predictions.table)):
        return None
    column = state[_TOTAL_BY] if state.get(_TOTAL_BY) in names else None
    options = {name: name or "All rows together" for name in (None, *names)}
    with st.container(width=CHOICE_PIXELS):
        select("Total by", options, column, partial(state.__setitem__, _TOTAL_BY))
    return column


def _totals_by(totals: Totals, table: Table, column: str) -> pd.DataFrame:
    found = totals.by(table, column)
    rows = [(value or "(blank)", *totals.figures(total)) for value, total in found.items()]
    expected = f"Expected {totals.label}" if totals.label else "Expected total"
    return pd.DataFrame(rows, columns=[column, "Rows", expected, f"{totals.level:.0%} range"])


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


def _predictions(model: HasPredictor, new: _NewRows, level: float, position: int) -> Predictions:
    nbytes = new.bytes_for(predictor_of(model))
    return work.compute("Predicting", _predict, model, new, level, position, nbytes=nbytes)


def _predict(
    model: HasPredictor, new: _NewRows, level: float, position: int, progress: Progress
) -> Predictions:
    """The total counts the class at `position`."""
    table = _read(model, new, part(progress, 0, 0.5))
    predictor = replace(model.predictor().at_level(level), positive=position)
    return predictor.predict_table(table, part(progress, 0.5, 1))


def _ask(new: _NewRows, doubt: Ambiguity, state: dict[str, Any]) -> None:
    for label, value in doubt.choices.items():
        st.button(text.literal(label), on_click=_answer, args=(new, state, doubt.option, value))


def _answer(new: _NewRows, state: dict[str, Any], option: str, value: object) -> None:
    changes: dict[str, Any] = {option: value}
    state[_NEW_ROWS] = replace(new, answers=replace(new.answers, **changes))


def show_rows(predictions: Predictions, n_rows: int, schema: Schema, position: int) -> None:
    """The first rows: what names each, then our columns, rounded, and then its other cells.

    Of two classes, only the probability of the one at `position` is shown.
    """
    table = predictions.table
    own, ours = table.cells(n_rows), _rounded(predictions.added.head(n_rows), schema, position)
    features = {entry.name for entry in schema.inputs}
    names = {name for name, found in identifiers(schema, table).items() if found.is_unique}
    dates = [x.name for x in schema.inputs if x.kind == "date" and x.name in table.columns]
    first = [*(name for name in table.columns if name in names - features), *dates][:1]
    rest = own.drop(columns=first).iloc[:, :PREVIEW_COLUMNS]
    show_table(pd.concat([own[first], ours, rest], axis=1))
    if table.n_rows > n_rows:
        text.note(f"These are the first {n_rows} rows, rounded. The download has all, in full.")


def _rounded(added: pd.DataFrame, schema: Schema, position: int) -> pd.DataFrame:
    """Probabilities to whole percent, and numbers to what their interval supports."""
    shown, n_classes = (
        added.astype(object).where(added.notna(), ""),
        len(schema.target.levels or ()),
    )
    if not n_classes:
        margins = (added.iloc[:, 2] - added.iloc[:, 1]) / 2
        return shown.assign(**{x: list(map(within, added[x], margins)) for x in added.columns[:3]})
    chances = added.columns[1 : 1 + n_classes]
    shown = shown.assign(**{name: added[name].map(_percent) for name in chances})
    return shown.drop(columns=chances[1 - position]) if n_classes == 2 else shown


def _percent(chance: float) -> str:
    if pd.isna(chance):
        return ""
    return "under 1%" if chance < 0.005 else "over 99%" if chance >= 0.995 else f"{chance:.0%}"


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
