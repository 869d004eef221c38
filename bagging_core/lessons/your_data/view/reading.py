"""The verdict and its explanations on the page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from bagging_core.analysis.classes import is_lopsided
from bagging_core.analysis.explain.dependence import Dependence, partial_dependence
from bagging_core.analysis.figures import panels, reasons
from bagging_core.analysis.figures.panels import Panel
from bagging_core.analysis.result import Analysis
from bagging_core.exports.markup import TABLE_STYLE, html_table
from bagging_core.jobs import Progress, part
from bagging_core.lessons.your_data.view.input_table import InputTable, offer_other_choices
from bagging_core.tables.columns.display import feature_name
from bagging_core.ui import controls, plots, settings, text, work
from bagging_core.ui.upload.columns import offer_codes
from bagging_core.wording import counted

MAX_LISTED_COLUMNS = 200
SHOWN_NOTES = 5
_AUTOMATIC = -1


def show_verdict(analysis: Analysis, given: InputTable) -> None:
    words, picture = st.columns([6, 5], gap="medium")
    with words.container(gap="xsmall"):
        for finding in analysis.findings:
            (text.warning if finding.caution else text.finding)(finding.text)
        if given.is_file:
            offer_other_choices(analysis.screening)
            offer_codes(given.prepared, "verdict")
        notes = analysis.method_notes
        for note in notes[:SHOWN_NOTES]:
            text.note(note)
        if n_more := len(notes[SHOWN_NOTES:]):
            text.note(f'"The columns" above has {counted(n_more, "more note")}.')
    with picture:
        panel = panels.scores_panel(analysis)
        _show_content(panel)
        text.note(panel.sentence)


def show_scores(analysis: Analysis) -> None:
    _side_by_side([panels.members_panel(analysis), panels.table_panel(analysis)])


def show_errors(analysis: Analysis) -> None:
    if is_lopsided(analysis.data) and not analysis.plan.recipe.balanced:
        help = "Each member then learns from equally many rows of every class."
        st.button("Try balanced bags", help=help, on_click=settings.choose, args=("balanced", True))
    position = _choose_class(analysis, "Class for the curves", "The rarest")
    found = work.remember(panels.error_panels, analysis, position)
    _side_by_side(found[:2])
    if found[2:]:
        _side_by_side(found[2:])


def show_reasons(analysis: Analysis) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        _show(work.compute("Measuring importance", reasons.importance_panel, analysis))
    with right:
        _show_dependence(analysis)
    left, right = st.columns(2, gap="medium")
    with left:
        _show(work.remember(reasons.surrogate_panel, analysis))
    with right:
        _show(work.compute("Drawing the boundary", reasons.boundary_panel, analysis))
    _show(work.remember(reasons.suspects_panel, analysis))


def show_table(frame: pd.DataFrame) -> None:
    """Not `st.dataframe`, whose own download would leave a formula unescaped."""
    st.html(f"<style>{TABLE_STYLE}</style>{html_table(frame)}")


def _show_dependence(analysis: Analysis) -> None:
    data, place = analysis.data, st.container()
    features = data.positions
    names = {
        position: feature_name(data.features[position])
        for column in list(analysis.importance)[:MAX_LISTED_COLUMNS]
        for position in features[column]
    }
    settings.forget_on_change("explained features", data.features, "explain")
    with st.container(horizontal=True):
        position = controls.choice("explain", "Column", names, next(iter(names)))
        output = _choose_class(analysis, "Class", "The one that moves most")
    dependence = work.compute("Training on every row", _dependence, analysis, position)
    with place:
        _show(reasons.dependence_panel(analysis, dependence, output))


def _dependence(analysis: Analysis, position: int, progress: Progress) -> Dependence:
    model = analysis.final_model(part(progress, 0, 0.8))
    return partial_dependence(model, analysis.data, position, part(progress, 0.8, 1))


def _choose_class(analysis: Analysis, label: str, automatic: str) -> int | None:
    """None leaves it to the panel. Of two classes, either one tells the whole story."""
    if analysis.classes is None or len(analysis.classes) == 2:
        return None
    options = {_AUTOMATIC: automatic, **dict(enumerate(analysis.classes))}
    position = controls.choice("class", label, options, _AUTOMATIC)
    return None if position == _AUTOMATIC else position


def _side_by_side(own: Sequence[Panel]) -> None:
    for column, panel in zip(st.columns(len(own), gap="medium"), own, strict=True):
        with column:
            _show(panel)


def _show(panel: Panel) -> None:
    st.subheader(panel.title, anchor=False)
    text.note(panel.sentence)
    _show_content(panel)


def _show_content(panel: Panel) -> None:
    if isinstance(panel.content, pd.DataFrame):
        show_table(panel.content)
    elif isinstance(panel.content, str):
        st.code(panel.content, language=None)
    elif panel.content is not None:
        plots.show(panel.content, panel.key, f"{panel.title} {panel.sentence}")
