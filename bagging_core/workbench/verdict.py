"""The verdict on the page, and the panels behind it: the table, scores, errors and reasons."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from bagging_core.analysis.classes import is_lopsided
from bagging_core.analysis.explain.dependence import Dependence, partial_dependence
from bagging_core.analysis.explain.words import WordEffects, word_effects
from bagging_core.analysis.figures import panels, reasons
from bagging_core.analysis.figures.panels import Panel
from bagging_core.analysis.figures.reasons import column_panel
from bagging_core.analysis.questions import question_labels
from bagging_core.analysis.result import Analysis
from bagging_core.datasets.dataset import Split
from bagging_core.engine.jobs import Progress, part
from bagging_core.exports.markup import TABLE_STYLE, html_table
from bagging_core.models.memory import (
    copy_bytes,
    map_bytes,
    scoring_bytes,
    text_fit_bytes,
)
from bagging_core.tables.columns.display import feature_name
from bagging_core.ui import controls, plots, settings, text, upload, work
from bagging_core.wording import listed, quoted, shorten
from bagging_core.workbench.columns import offer_codes
from bagging_core.workbench.inputs import (
    InputTable,
    final_bytes,
    offer_other_choices,
    try_balanced_bags,
)

MAX_LISTED_COLUMNS = 200
PANELS, ACROSS = 9, 3
_AUTOMATIC = -1


def show_panels(own: Sequence[Panel]) -> None:
    """Two to a line."""
    for first in range(0, len(own), 2):
        for column, panel in zip(st.columns(2, gap="medium"), own[first:], strict=False):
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


def show_verdict(analysis: Analysis, given: InputTable) -> None:
    """One sentence, with the warnings and the choices that bear on it."""
    with st.container(gap="xsmall"):
        text.finding(next(x.text for x in analysis.findings if x.is_headline))
        if not analysis.is_final:
            text.note("This is the bagged trees' verdict, until the mix of learners is in.")
        if cautions := [x.text for x in analysis.findings if x.caution]:
            text.warning(" ".join(cautions))
        if given.is_file:
            _ask_question(analysis)
            offer_other_choices(analysis)
            offer_codes(given.prepared, "verdict")
        _show_method(analysis)


def _show_method(analysis: Analysis) -> None:
    with st.expander("Did bagging help, and what was done?"), st.container(gap="xsmall"):
        for finding in analysis.findings:
            if not (finding.caution or finding.is_headline):
                text.finding(finding.text)
        for note in analysis.method_notes:
            text.note(note)


def _ask_question(analysis: Analysis) -> None:
    if len(labels := question_labels(analysis)) > 1:
        st.radio(
            "What will you predict?",
            list(labels),
            format_func=lambda question: text.literal(labels[question]),
            help="This chooses the verdict. Each new row gets the model that fits it in any case.",
            **controls.bound("question", analysis.headline.split, _set_question),
        )


def _set_question(question: Split) -> None:
    upload.change_setup(lambda setup: replace(setup, question=question))


def show_scores(analysis: Analysis) -> None:
    show_panels(work.remember(panels.score_panels, analysis, nbytes=scoring_bytes(analysis.data)))


def show_errors(analysis: Analysis) -> None:
    if is_lopsided(analysis.data) and not analysis.plan.recipe.balanced:
        help = "Each member then learns from equally many rows of every class."
        st.button("Try balanced bags", help=help, on_click=try_balanced_bags)
    position = _choose_class(analysis, "Class for the curves", "The rarest")
    found = work.remember(
        panels.error_panels, analysis, position, nbytes=scoring_bytes(analysis.data)
    )
    show_panels(found)


def show_reasons(analysis: Analysis) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show_panel(
            work.compute(
                "Measuring importance",
                reasons.importance_panel,
                analysis,
                nbytes=scoring_bytes(analysis.data),
            )
        )
    with right:
        _show_dependence(analysis)
    nbytes = sum(x(analysis.data) for x in (map_bytes, copy_bytes, text_fit_bytes))
    if boundary := work.compute(
        "Drawing the boundary", reasons.boundary_panel, analysis, nbytes=nbytes
    ):
        show_panels([boundary])
    show_panel(work.remember(reasons.suspects_panel, analysis, nbytes=scoring_bytes(analysis.data)))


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
    found = work.compute(
        "Training on every row", _dependence, analysis, position, nbytes=final_bytes(analysis)
    )
    with place:
        show_panel(reasons.dependence_panel(analysis, found, output))


def _dependence(analysis: Analysis, position: int, progress: Progress) -> Dependence | WordEffects:
    model = analysis.final_model(part(progress, 0, 0.8))
    if analysis.data.features[position].is_text:
        return word_effects(model, analysis.data, position)
    return partial_dependence(model, analysis.data, position, part(progress, 0.8, 1))


def _choose_class(analysis: Analysis, label: str, automatic: str) -> int | None:
    """None leaves it to the panel. Of two classes, either one tells the whole story."""
    if analysis.classes is None or len(analysis.classes) == 2:
        return None
    options = {_AUTOMATIC: automatic, **dict(enumerate(analysis.classes))}
    position = controls.choice("class", label, options, _AUTOMATIC)
    return None if position == _AUTOMATIC else position


def show_columns(analysis: Analysis) -> None:
    data = analysis.prepared.dataset
    names = (data.target, *data.columns)
    settings.forget_on_change("columns looked at", names, "from-column")
    starts = {
        first: f"From {first + 1:,}: {listed(names[first : first + PANELS], 2)}"
        for first in range(0, len(names), PANELS)
    }
    target = (
        "mean target"
        if data.classes is None
        else f"share of {quoted(data.classes[analysis.positive])}"
    )
    text.note(f"Bars count the rows. Violet, on the right-hand axis, is their {target}.")
    first = controls.choice("from-column", "Columns", starts, 0) if len(starts) > 1 else 0
    grid = st.grid(ACROSS, min_column_width=240, gap="medium")
    for place, name in enumerate(names[first : first + PANELS]):
        panel = work.remember(column_panel, data, name, analysis.positive, f"column-{place}")
        with grid, st.container(gap="xxsmall"):
            text.heading(shorten(panel.title, 60))
            show_content(panel)
            text.note(panel.sentence)
