"""Why this row? Picking or typing one, its waterfall, and a form that changes its values."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from bagging_core.analysis.explain.rows import (
    ALWAYS_TRAINED,
    LEFT_OUT,
    encoded,
    fold_predictor,
    folds_of,
)
from bagging_core.analysis.figures.rows import SHOWN_STEPS, vote_figure, waterfall_figure
from bagging_core.analysis.result import Analysis
from bagging_core.arrays import Floats, Ints
from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.predictor.predictor import Predictor
from bagging_core.predictor.row import Row, RowPrediction, predict_row
from bagging_core.tables.memory import typing_bytes
from bagging_core.tables.schema import identifiers
from bagging_core.tables.table import Table, cell_text
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.controls import bound, select
from bagging_core.wording import counted, joined, quoted
from bagging_core.workbench.inputs import final_bytes
from bagging_core.workbench.predicting import HasPredictor, predictor_of

FIELD_PIXELS, LISTED_MATCHES = 190, 5
MAX_FIELDS, FIELDS_ACROSS, MAX_OPTIONS = 10, 2, 200
_BY_NUMBER, _PREDICTED = "", -1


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
        X, chosen = work.remember(_routed, file, nbytes=typing_bytes(new))
        row = Row.of(predictor, new, place, X[[place]], int(chosen[place]))
        origin = f"Row {place + 1:,} of {new.name}.{_recorded(predictor, new, place)}"
        return Picked((file.key, place), predictor, row, origin), choice
    origin = "Each column has a typical value until you change it."
    picked = Picked(model.key, predictor, Row.typical(predictor), origin)
    return picked, choices.setdefault("typed", Choice())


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
        with st.container(width=FIELD_PIXELS, gap="xxsmall"):
            text.field_label(by)
            st.text_input(text.spoken(by), label_visibility="collapsed", **cell)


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
        predictor = work.compute(
            "Training without this row",
            _fold_predictor,
            analysis,
            fold,
            nbytes=final_bytes(analysis),
        )
    X = encoded(analysis, np.array([place]))
    row = Row.of(predictor, analysis.table, place, X, int(predictor.route(X)[0]))
    origin += _recorded(predictor, analysis.table, place)
    return Picked((analysis.key, place), predictor, row, origin, fold == ALWAYS_TRAINED)


def _fold_predictor(analysis: Analysis, fold: int, progress: Progress) -> Predictor:
    return fold_predictor(analysis, analysis.predictor(), [fold], progress)


def _recorded(predictor: Predictor, table: Table, place: int) -> str:
    target, position = predictor.schema.target, predictor.schema.target_position(table)
    cell = "" if position is None else cell_text(table.contents[position], place)
    return cell and f" Its recorded {quoted(target.name)} is {quoted(cell)}."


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
    for marked in found.texts:
        with st.container(gap="xxsmall"):
            text.heading(marked.column)
            text.marked(marked.pieces)
    with st.container(gap="xsmall"):
        if found.texts:
            text.note(
                f"Words in orange raise {found.explanation.subject(0)}, and those in dotted blue "
                "lower it, by their weight in the model's score of the text."
            )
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
    optional = [x for x in optional if predictor.uses_leaks or x not in predictor.leaks]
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
    shown_names, schema = [*names, *more, *optional], predictor.schema
    texts = [name for name in shown_names if schema.features[schema.places[name][1]].is_text]
    for name in texts:
        with st.container(gap="xxsmall"):
            _field(picked, name, changes, choice, name in optional)
    for place, name in enumerate(name for name in shown_names if name not in texts):
        if place % FIELDS_ACROSS == 0:
            across = st.columns(FIELDS_ACROSS, vertical_alignment="bottom")
        with across[place % FIELDS_ACROSS].container(gap="xxsmall"):
            _field(picked, name, changes, choice, name in optional)
    if others:
        shown = bound("more-columns", more, partial(setattr, choice, "more_columns"))
        st.multiselect("More columns", others, placeholder="None", **shown)
    return tuple(sorted(changes.items()))


def _field(
    picked: Picked, name: str, changes: dict[str, str], choice: Choice, is_optional: bool
) -> None:
    entry, first = picked.predictor.schema.places[name]
    ending, cell = " (optional)" * is_optional, picked.row.cells[name]
    text.field_label(name + ending)
    label, key = text.spoken(name) + ending, f"field-{name}"
    keep, shown = partial(choice.changes.__setitem__, name), changes.get(name, cell)
    if picked.predictor.schema.features[first].is_text:
        st.text_area(label, label_visibility="collapsed", **bound(key, shown, keep))
        return
    is_listed = not entry.stem and name not in picked.predictor.schema.hashed
    if entry.levels is None or not is_listed or len(entry.levels) > MAX_OPTIONS:
        st.text_input(label, label_visibility="collapsed", **bound(key, shown, keep))
        return
    # The row's own cell may be another spelling of its label, or one that training never saw.
    code = picked.row.X[0, first]
    is_unknown = np.isnan(code) or code == entry.unseen
    own = cell if is_unknown else entry.levels[int(code)]
    options = {cell if level == own else level: level for level in entry.levels}
    options = {cell: f"{cell} (unknown)"} | options if is_unknown and cell else options
    select(label, options | {"": "(missing)"}, shown, keep, bare_key=key)
