"""Picking the row to explain: one of the table, one of the new file, or one to type."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.explain.rows import (
    ALWAYS_TRAINED,
    LEFT_OUT,
    encoded,
    fold_predictor,
    folds_of,
)
from bagging_core.arrays import Floats, Ints
from bagging_core.engine.jobs import Progress, silent
from bagging_core.predictor.predictor import Predictor
from bagging_core.predictor.row import Row
from bagging_core.tables.schema import identifiers
from bagging_core.tables.table import Table, cell_text
from bagging_core.ui import controls, text, work
from bagging_core.ui.upload.widgets import bound, select
from bagging_core.wording import counted, joined, quoted

FIELD_PIXELS, LISTED_MATCHES = 190, 5
_BY_NUMBER = ""


class HasPredictor(Protocol):
    """An analysis, or a model without its table."""

    @property
    def key(self) -> Hashable: ...

    def predictor(self, progress: Progress = silent) -> Predictor: ...


@dataclass
class Choice:
    """What the visitor has picked and typed for one source of rows."""

    place: int = 0
    find_by: str | None = None
    # What was last searched for, if no row or several have it.
    remark: str = ""
    changes: dict[str, str] = field(default_factory=dict)
    more_columns: list[str] = field(default_factory=list)

    def go_to(self, place: int, remark: str = "") -> None:
        if place != self.place:
            self.changes.clear()
        self.place, self.remark = place, remark


@dataclass(frozen=True, eq=False)
class Picked:
    key: Hashable
    predictor: Predictor
    row: Row
    origin: str
    is_flattered: bool = False


@dataclass(frozen=True, eq=False)
class _NewFile:
    key: Hashable
    predictor: Predictor
    table: Table


def pick_row(
    model: HasPredictor, state: dict[str, Any], new: Table | None, analysis: Analysis | None
) -> tuple[Picked, Choice]:
    predictor = predictor_of(model)
    sources = {"table": "From your table"} if analysis else {}
    sources |= ({"new": "From the new file"} if new else {}) | {"typed": "Typed"}
    help = None if new else "To pick a row of another file, add that under Predict."
    source = controls.choice("row-from", "Row", sources, next(iter(sources)), help, "buttons")
    choices: dict[Hashable, Choice] = state.setdefault("rows to explain", {})
    if source == "table" and analysis:
        key = analysis.table.digest, analysis.data.target
        choice = choices.setdefault(key, Choice(_highest(analysis)))
        _choose_place(predictor, analysis.table, choice)
        return _table_row(analysis, predictor, choice.place), choice
    if source == "new" and new:
        _choose_place(predictor, new, choice := choices.setdefault(new.digest, Choice()))
        file, place = _NewFile((model.key, new.digest), predictor, new), choice.place
        X, chosen = work.remember(_routed, file)
        row = Row.of(predictor, new, place, X[[place]], int(chosen[place]))
        origin = f"Row {place + 1:,} of {new.name}.{_recorded(predictor, new, place)}"
        return Picked((file.key, place), predictor, row, origin), choice
    origin = "Each column has a typical value until you change it."
    picked = Picked(model.key, predictor, Row.typical(predictor), origin)
    return picked, choices.setdefault("typed", Choice())


def predictor_of(model: HasPredictor) -> Predictor:
    return work.compute("Training on every row", _predictor, model)


def _predictor(model: HasPredictor, progress: Progress) -> Predictor:
    return model.predictor(progress)


def _routed(file: _NewFile) -> tuple[Floats, Ints]:
    X = file.predictor.schema.encode(file.table)[0]
    return X, file.predictor.route(X)


def _highest(analysis: Analysis) -> int:
    held = analysis.validation.held_out
    outputs = held.outputs[:, analysis.positive]
    return int(analysis.table_rows[held.rows[outputs == outputs.max()].min()])


def _choose_place(predictor: Predictor, table: Table, choice: Choice) -> None:
    known_by = identifiers(predictor.schema, table)
    by = choice.find_by
    if by != _BY_NUMBER and by not in known_by:
        by = next((name for name, x in known_by.items() if x.is_unique), _BY_NUMBER)

    def find(wanted: str) -> None:
        rows = known_by[by].find(wanted)
        which = f"{quoted(wanted)} as {quoted(by)}"
        if not len(rows):
            choice.remark = f"No row has {which}. Row {choice.place + 1:,} is still shown."
        elif len(rows) == 1:
            choice.go_to(int(rows[0]))
        else:
            numbers = [f"{row + 1:,}" for row in rows[:LISTED_MATCHES]]
            numbers += ["more"] * (len(rows) > LISTED_MATCHES)
            remark = f"{counted(len(rows), 'row')} have {which}: {joined(numbers)}."
            choice.go_to(int(rows[0]), f"{remark} The first is shown.")

    if known_by:
        with st.container(width=FIELD_PIXELS):
            options = {**{name: name for name in known_by}, _BY_NUMBER: "Row number"}
            select("Find it by", options, by, lambda name: setattr(choice, "find_by", name))
    if by == _BY_NUMBER:
        number = bound("row-number", choice.place + 1, lambda x: choice.go_to((x or 1) - 1))
        st.number_input("Row number", 1, table.n_rows, width=FIELD_PIXELS, **number)
    else:
        cell = bound("row-name", cell_text(known_by[by].cells, choice.place), find)
        st.text_input(text.literal(by), width=FIELD_PIXELS, **cell)


def _table_row(analysis: Analysis, predictor: Predictor, place: int) -> Picked:
    fold, name = int(work.remember(folds_of, analysis)[place]), f"Row {place + 1:,}"
    if fold == LEFT_OUT:
        origin = f"{name} was left out of the analysis, so no member trained on it."
    elif fold == ALWAYS_TRAINED:
        origin = (
            f"{name} is among the earliest, on which every member trained. Its answer is closer "
            "to what happened than a new row's would be."
        )
    else:
        origin = f"{name} is answered by members that did not train on it."
        predictor = work.compute("Training without this row", _fold_predictor, analysis, fold)
    row = Row.of(predictor, analysis.table, place, encoded(analysis, np.array([place])))
    origin += _recorded(predictor, analysis.table, place)
    return Picked((analysis.key, place), predictor, row, origin, fold == ALWAYS_TRAINED)


def _fold_predictor(analysis: Analysis, fold: int, progress: Progress) -> Predictor:
    return fold_predictor(analysis, analysis.predictor(), [fold], progress)


def _recorded(predictor: Predictor, table: Table, place: int) -> str:
    target, position = predictor.schema.target, predictor.schema.target_position(table)
    cell = "" if position is None else cell_text(table.contents[position], place)
    return cell and f" Its recorded {quoted(target.name)} is {quoted(cell)}."
