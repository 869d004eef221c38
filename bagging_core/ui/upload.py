"""A visitor's own file. It stays in their session's memory, through page switches."""

import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.errors import InputError
from bagging_core.tables import Prepared, TableSetup, prepare, read_table
from bagging_core.ui import text


def current() -> Prepared | None:
    """The visitor's file as it is set up now, if they have one that can be used."""
    return st.session_state.get("prepared")


def choose_file() -> Dataset | None:
    """The controls for the file and its target."""
    state = st.session_state
    file = st.file_uploader("File")
    try:
        if file is not None and file.file_id != state.get("file id"):
            table = read_table(file.getvalue(), file.name)
            state.update({"prepared": prepare(table), "table": table, "file id": file.file_id})
        if "table" in state:
            columns = state.table.columns
            target = st.selectbox("Target", columns, columns.index(state.prepared.dataset.target))
            if target != state.prepared.dataset.target:
                state.prepared = prepare(state.table, TableSetup(target))
    except InputError as error:
        text.problem(str(error))
    return state.prepared.dataset if "prepared" in state else None
