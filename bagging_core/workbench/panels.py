"""Panels and tables on the page."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from bagging_core.analysis.figures.panels import Panel
from bagging_core.exports.markup import TABLE_STYLE, html_table
from bagging_core.exports.spreadsheet import rows_as_bytes, suffix_for
from bagging_core.predictor.predictor import Predictions
from bagging_core.predictor.reasons import REASONS
from bagging_core.tables.table import Table
from bagging_core.ui import controls, plots, text

PREVIEW_COLUMNS = 40


def show_panels(own: Sequence[Panel]) -> None:
    for column, panel in zip(st.columns(len(own), gap="medium"), own, strict=True):
        with column:
            show_panel(panel)


def show_panel(panel: Panel) -> None:
    st.subheader(panel.title, anchor=False)
    text.note(panel.sentence)
    show_content(panel)


def show_content(panel: Panel) -> None:
    if isinstance(panel.content, pd.DataFrame):
        show_table(panel.content)
    elif isinstance(panel.content, str):
        st.code(panel.content, language=None)
    elif panel.content is not None:
        plots.show(panel.content, panel.key, f"{panel.title} {panel.sentence}")


def show_table(frame: pd.DataFrame) -> None:
    """Not `st.dataframe`, whose own download would leave a formula unescaped."""
    st.html(f"<style>{TABLE_STYLE}</style>{html_table(frame)}")


_MIME = {
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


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


def download_rows(
    label: str, name: str, table: Table, make: Callable[[], Predictions], **options: Any
) -> None:
    """In the format that `table` came in."""

    def content() -> bytes:
        found = make()
        return rows_as_bytes(found.table, found.added)

    suffix = suffix_for(table)
    text.download(label, content, name + suffix, mime=_MIME[suffix], **options)
