"""The top of the page: which table it shows, and the question that a new file must answer first."""

import numpy as np
import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.examples import EXAMPLES
from bagging_core.tables import TableSetup
from bagging_core.ui import settings, text, upload, work
from bagging_core.ui.controls import bound
from bagging_core.ui.upload import EarlierChoices, Upload
from bagging_core.wording import amount, counted, joined, listed, quoted
from bagging_core.workbench import inputs, saved
from bagging_core.workbench.columns import offer_columns
from bagging_core.workbench.inputs import InputTable
from bagging_core.workbench.predicting import PREVIEW_COLUMNS
from bagging_core.workbench.verdict import show_table

QUESTION, START = "Which column do you want to predict?", "Train and test"
FIRST_ROWS, LISTED_CLASSES, _PIXELS, _UPLOAD_PIXELS = 5, 4, 640, 220


def introduce(given: InputTable) -> None:
    """For a new file, the page ends here until the visitor has said what to predict."""
    file = upload.working() if given.is_file else None
    if file and (trouble := upload.trouble()):
        text.warning(trouble)
    if file and not file.is_answered:
        _ask(file, given)
        raise work.PageEnded
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(key="about-table"):
            if file:
                upload.choose_target(file, f"Column to predict, from {_size(given)}")
            else:
                _offer_examples(given)
        if not file:
            with st.container(key="own-table", width=_UPLOAD_PIXELS):
                upload.offer_upload()
        saved.show_saved_upload()
    # Before the long work, so that a column can be changed while it runs or after it fails.
    with st.container():
        if file:
            offer_columns()


def _size(given: InputTable) -> str:
    data = given.prepared.dataset
    return f"{counted(len(data.columns), 'column')} and {counted(data.n_rows, 'row')}"


def _offer_examples(given: InputTable) -> None:
    st.segmented_control(
        f"An example, not your data: predicting {quoted(given.prepared.dataset.target)} from "
        f"{_size(given)}",
        list(EXAMPLES),
        format_func=lambda key: EXAMPLES[key].label,
        wrap=True,
        **bound(
            "example", given.example, lambda key: settings.choose("data", key) if key else None
        ),
    )


def _ask(file: Upload, given: InputTable) -> None:
    with st.container(width=_PIXELS):
        upload.choose_target(file, QUESTION)
        text.reading(
            f"{_target_sentence(given.prepared.dataset)} It will be predicted from {_size(given)}."
        )
        if file.offered and (choices := _choices(file, file.offered)):
            text.note(f"Your choices for {file.offered.name} do not apply to this file: {choices}.")
            st.button("Use them here too", on_click=upload.take_earlier_choices)
        with st.container(horizontal=True):
            st.button(START, type="primary", on_click=_answer, args=(file,))
            saved.show_saved_upload()
    text.heading(f"The first rows of {file.name}")
    show_table(given.table.cells(FIRST_ROWS).iloc[:, :PREVIEW_COLUMNS])
    offer_columns()


def _target_sentence(data: Dataset) -> str:
    target = quoted(data.target)
    if data.classes is None:
        return f"{target} is a number, from {amount(data.y.min())} to {amount(data.y.max())}."
    counts = np.bincount(data.y, minlength=len(data.classes))
    order = np.argsort(-counts, kind="stable")[:LISTED_CLASSES]
    parts = [f"{quoted(data.classes[k])} in {counted(int(counts[k]), 'row')}" for k in order]
    if n_more := len(counts) - len(order):
        parts.append(f"one of {counted(n_more, 'other class', 'other classes')} in the rest")
    return f"{target} is {joined(parts)}."


def _choices(file: Upload, earlier: EarlierChoices) -> str:
    """What the visitor chose for the file before, if this one has its columns."""
    assert file.table
    if not earlier.columns <= set(file.table.columns):
        return ""
    if earlier.saved:
        return "the set-up that you loaded"
    setup = earlier.setup
    pairs = (*setup.roles, *setup.kinds, *setup.missing_codes)
    named = (*(name for name, _ in pairs), *setup.verbatim, setup.group, setup.time, setup.weight)
    columns = [name for name in dict.fromkeys(named) if isinstance(name, str)]
    parts = []
    if setup != TableSetup(setup.target):
        parts.append(f"how to use {listed(columns, 3) or 'the table'}")
    if settings.chosen().keys() & inputs.RULE_SETTINGS:
        parts.append("where to draw the line")
    return joined(parts)


def _answer(file: Upload) -> None:
    if file.offered:
        inputs.forget_choices(with_model=file.offered.saved is not None)
    upload.accept_target()
