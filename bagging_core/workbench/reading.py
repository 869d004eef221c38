"""The verdict and its explanations on the page."""

import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.classes import is_lopsided
from bagging_core.analysis.explain.dependence import Dependence, partial_dependence
from bagging_core.analysis.figures import panels, reasons
from bagging_core.engine.jobs import Progress, part
from bagging_core.tables.columns.display import feature_name
from bagging_core.ui import controls, settings, text, work
from bagging_core.ui.upload.columns import offer_codes
from bagging_core.workbench.choices import try_balanced_bags
from bagging_core.workbench.input_table import InputTable, offer_other_choices
from bagging_core.workbench.panels import show_content, show_panel, show_panels

MAX_LISTED_COLUMNS = 200
_AUTOMATIC = -1


def show_verdict(analysis: Analysis, given: InputTable) -> None:
    """One sentence and one picture, with the warnings in sight and the rest folded."""
    words, picture = st.columns([6, 5], gap="medium")
    with words.container(gap="xsmall"):
        text.finding(next(x.text for x in analysis.findings if x.is_headline))
        if analysis.setup.effort and not analysis.kinds:
            text.note("This is the bagged trees' verdict, until the mix of learners is in.")
        if cautions := [x.text for x in analysis.findings if x.caution]:
            text.warning(" ".join(cautions))
        if given.is_file:
            offer_other_choices(analysis.screening)
            offer_codes(given.prepared, "verdict")
        with st.expander("Did bagging help, and what was done?"), st.container(gap="xsmall"):
            for finding in analysis.findings:
                if not (finding.caution or finding.is_headline):
                    text.finding(finding.text)
            for note in analysis.method_notes:
                text.note(note)
    with picture:
        show_content(work.remember(panels.scores_panel, analysis))


def show_scores(analysis: Analysis) -> None:
    found = work.remember(panels.score_panels, analysis)
    show_panels(found[:2])
    show_panels(found[2:])


def show_errors(analysis: Analysis) -> None:
    if is_lopsided(analysis.data) and not analysis.plan.recipe.balanced:
        help = "Each member then learns from equally many rows of every class."
        st.button("Try balanced bags", help=help, on_click=try_balanced_bags)
    position = _choose_class(analysis, "Class for the curves", "The rarest")
    found = work.remember(panels.error_panels, analysis, position)
    show_panels(found[:2])
    if found[2:]:
        show_panels(found[2:])


def show_reasons(analysis: Analysis) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show_panel(work.compute("Measuring importance", reasons.importance_panel, analysis))
    with right:
        _show_dependence(analysis)
    left, right = st.columns(2, gap="medium")
    with left:
        show_panel(work.remember(reasons.surrogate_panel, analysis))
    with right:
        show_panel(work.compute("Drawing the boundary", reasons.boundary_panel, analysis))
    show_panel(work.remember(reasons.suspects_panel, analysis))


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
        show_panel(reasons.dependence_panel(analysis, dependence, output))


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
