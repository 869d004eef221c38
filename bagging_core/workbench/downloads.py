"""What a visitor takes away."""

from collections.abc import Callable

import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.report import report
from bagging_core.analysis.script import script
from bagging_core.errors import InputError
from bagging_core.predictor.saved.privacy import rows_warning
from bagging_core.ui import text, work
from bagging_core.workbench.input_table import InputTable
from bagging_core.workbench.rows import predictor_of
from bagging_core.workbench.saved import LOAD_LABEL


def show_downloads(analysis: Analysis, given: InputTable) -> None:
    first, second, third, fourth = st.columns(4, gap="medium")
    with fourth:
        _download(
            "script",
            "analysis.py",
            "Python that repeats this analysis. Run it where the file and Bagging Lab are.",
            lambda: script(analysis, given.source),
        )
    with third:
        _download(
            "set-up",
            "setup.json",
            "The roles, missing codes, learner and threshold, for the next file of this kind. "
            f'"{LOAD_LABEL}" above takes it back, and so does --setup in the terminal.',
            lambda: analysis.setup.to_json().encode(),
        )
    with second:
        _show_model(analysis)
    with first:
        _download(
            "report",
            "report.html",
            "The verdict, errors and reasons in one page that opens offline. It quotes some rows.",
            lambda: work.compute("Writing the report", report, analysis),
        )


def _show_model(analysis: Analysis) -> None:
    warning = rows_warning(predictor_of(analysis))
    try:
        _download(
            "model",
            "predictor.model",
            "It predicts and explains new rows: here, with bagging-lab predict, or with load_model "
            f"in Python.{'' if warning else ' It holds no row of the table.'}",
            lambda: work.compute("Saving the model", Analysis.model_file, analysis),
        )
    except InputError as error:
        # A model that is too large must not take the other downloads with it.
        text.problem(str(error))
        return
    if warning:
        text.warning(warning)


def _download(noun: str, file_name: str, description: str, make: Callable[[], bytes]) -> None:
    st.subheader(f"The {noun}", anchor=False)
    text.download(f"Download the {noun}", make(), file_name)
    text.note(description)
