"""The page's first view: the summary, and a change to try."""

from html import escape

import numpy as np
import streamlit as st

from bagging_core.analysis.result import Analysis
from bagging_core.analysis.summary.content import Summary, typical_value
from bagging_core.analysis.summary.markup import STYLE, summary_html
from bagging_core.analysis.summary.segments import Segment
from bagging_core.analysis.summary.what_if import NOT_CAUSE, WhatIf, changeable_columns, what_if
from bagging_core.datasets.dataset import is_level
from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.models.memory import summary_bytes
from bagging_core.models.preparation import commonest_levels
from bagging_core.tables.columns.display import is_date, value_text
from bagging_core.ui import text, work
from bagging_core.workbench.inputs import final_bytes

MAX_OPTIONS = 200


def show_summary(analysis: Analysis) -> None:
    nbytes = summary_bytes(analysis.data)
    summary = work.compute("Finding what drives it", _summary, analysis, nbytes=nbytes)
    st.html(f"<style>{STYLE}</style>{summary_html(summary)}")
    if analysis.is_final and summary.drivers and changeable_columns(analysis):
        _show_what_if(analysis, summary)
    if summary.drivers or summary.segments:
        text.note(NOT_CAUSE)


def _summary(analysis: Analysis, progress: Progress) -> Summary:
    return analysis.summarise(progress)


def _show_what_if(analysis: Analysis, summary: Summary) -> None:
    """The controls hold the visitor's names and values, so they stay out of the link."""
    st.html('<div class="summary"><h2>What if?</h2></div>')
    first = [name for name, _ in filter(None, [summary.change])]
    first += [name for driver in summary.drivers for name in driver.columns]
    changeable = changeable_columns(analysis)
    columns = [name for name in dict.fromkeys([*first, *changeable]) if name in changeable]
    whom = {"Everyone": None} | {x.rule: x for x in summary.segments}
    left, middle, right = st.columns([2, 2, 3])
    column = left.selectbox("Change", columns[:MAX_OPTIONS])
    with middle:
        value = _choose_value(analysis, summary, column)
    segment = whom[right.selectbox("For", list(whom))]
    try:
        asked = analysis, column, value, segment
        found = work.compute("Trying the change", _try, *asked, nbytes=final_bytes(analysis))
    except InputError as error:
        text.problem(str(error))
    else:
        st.html(f'<div class="summary"><p role="status">{escape(found.sentence)}</p></div>')


def _choose_value(analysis: Analysis, summary: Summary, column: str) -> str | float | None:
    place = analysis.data.positions[column][0]
    feature, cells = analysis.data.features[place], analysis.data.X[:, place]
    suggested = summary.change[1] if summary.change and summary.change[0] == column else None
    key = f"what-if {analysis.table.digest} {column} {suggested}"
    if feature.levels is not None:
        common = np.sort(commonest_levels(cells[is_level(cells)], MAX_OPTIONS))
        labels = [feature.levels[int(code)] for code in common]
        start = labels.index(str(suggested)) if suggested in labels else 0
        return st.selectbox("To", labels, start, key=key)
    typed: str | float | None
    if is_date(feature):
        usual: str | float = value_text(feature, np.nanmedian(cells))
        typed = st.text_input("To", str(usual), key=key)
    else:
        usual = typical_value(cells, cells) if suggested is None else suggested
        typed = st.number_input("To", value=float(usual), step=1.0, format="%g", key=key)
    if typed != usual:
        work.keep_private()
    return typed


def _try(
    analysis: Analysis, column: str, value: object, segment: Segment | None, progress: Progress
) -> WhatIf:
    return what_if(analysis, {column: value}, segment, progress)
