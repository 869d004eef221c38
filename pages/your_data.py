"""The verdict on a visitor's table, what lies behind it, and what they can take away."""

import streamlit as st

from bagging_core.lessons.your_data.view import choices, downloads, predicting, reading
from bagging_core.lessons.your_data.view.input_table import (
    analysis_of,
    describe,
    input_table,
    show_table_upload,
)
from bagging_core.ui import controls, upload
from bagging_core.ui.data_controls import choose_data

VIEWS = {
    "scores": "Scores",
    "errors": "Errors",
    "reasons": "Reasons",
    "predict": "Predict",
    "save": "Save",
}

st.title("How well can your data be predicted?")
with upload.target_on_page():
    data = choose_data("breast-cancer")
setup = choices.choose_setup(data)
given = input_table(data)

with st.container():
    if not given.is_file:
        show_table_upload()
with st.container(horizontal=True, vertical_alignment="bottom"):
    with st.container():
        describe(given)
    choices.show_setup_upload()
# Before the long work, so that a column can be changed while it runs or after it fails.
with st.container():
    if given.is_file:
        with st.expander("The columns, and what was done to them"):
            upload.column_editor()

analysis = analysis_of(given, setup)
reading.show_verdict(analysis, given)

view = controls.choice("view", "Look further", VIEWS, "scores", style="bare buttons")
with st.container(key=f"view-{view}"):
    if view == "scores":
        reading.show_scores(analysis)
    elif view == "errors":
        reading.show_errors(choices.choose_threshold(analysis))
    elif view == "reasons":
        reading.show_reasons(analysis)
    elif view == "predict":
        analysis = choices.choose_threshold(analysis)
        predicting.show_file_predictions(analysis)
        predicting.show_row_prediction(analysis)
    else:
        downloads.show_downloads(choices.choose_threshold(analysis), given)
