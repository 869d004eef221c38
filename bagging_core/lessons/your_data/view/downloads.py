"""What a visitor takes away."""

from collections.abc import Callable

import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.report import report
from bagging_core.analysis.script import script
from bagging_core.lessons.your_data.view.input_table import InputTable
from bagging_core.ui import text, work


def show_downloads(analysis: Analysis, given: InputTable) -> None:
    first, second, third = st.columns(3, gap="medium")
    with second:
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
            "The roles, missing codes, model and threshold, for the next file of this kind. "
            '"Saved set-up" above takes it back, and so does --setup in the terminal.',
            lambda: analysis.setup.to_json().encode(),
        )
    with first:
        _download(
            "report",
            "report.html",
            "The verdict, errors and reasons in one page that opens offline. It quotes some rows.",
            lambda: work.compute("Writing the report", report, analysis),
        )


def _download(noun: str, file_name: str, description: str, make: Callable[[], bytes]) -> None:
    st.subheader(f"The {noun}", anchor=False)
    text.download(f"Download the {noun}", make(), file_name)
    text.note(description)
