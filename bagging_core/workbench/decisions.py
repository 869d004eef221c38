"""Whom to call: the rule that turns probabilities into answers, and what it is worth."""

import numpy as np
import streamlit as st

from bagging_core.analysis.decisions import Stakes
from bagging_core.analysis.figures.panels import calls_panel
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import class_shares
from bagging_core.models.memory import (
    scoring_bytes,
)
from bagging_core.predictor.predictor import Predictions
from bagging_core.predictor.reasons import REASONS, Reasons
from bagging_core.predictor.threshold import Threshold, even_threshold
from bagging_core.ui import controls, settings, text, work
from bagging_core.wording import counted, quoted
from bagging_core.workbench.inputs import RULE_SETTINGS, RULE_SUBJECT, final_bytes, saved_setup
from bagging_core.workbench.predicting import choose_reasons, rows_file, show_rows
from bagging_core.workbench.verdict import show_content

_WAYS = {"probability": "A probability", "costs": "Costs", "budget": "A budget"}
_EVEN, _MOST = 0.5, 1e15
PREVIEW_ROWS, EXPLAINED_ROWS = 10, 100


def show_calls(analysis: Analysis) -> None:
    form, picture = st.columns([2, 3], gap="large")
    with form:
        st.subheader("Where to draw the line", anchor=False)
        analysis, position, problem = _choose_rule(analysis)
        if problem:
            text.problem(problem)
    nbytes, threshold = scoring_bytes(analysis.data), None
    if len(analysis.classes or ()) == 2:
        threshold = analysis.threshold.value if analysis.threshold else _usual(analysis, position)
    with picture:
        panel = work.remember(calls_panel, analysis, position, threshold, nbytes=nbytes)
        text.finding(panel.sentence)
        show_content(panel)
    st.subheader("The ranked list", anchor=False)
    label = quoted((analysis.classes or ())[position])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "Those that already have it can no longer be won or kept. Off lists every row."
        not_yet = controls.toggle("not-yet", f"Only rows not yet {text.literal(label)}", True, help)
        ranked = work.remember(_ranked, analysis, position, not_yet, nbytes=nbytes)
        n_rows = _choose_explained(ranked.table.n_rows)
    text.note(
        f"{counted(ranked.table.n_rows, 'row')} of your table, each ranked by members that did not "
        f"train on it. {' '.join([*ranked.notes, 'To rank other rows, add them under Predict.'])}"
    )
    if n_rows:
        # No rule changes a reason, so moving one computes none again.
        plain = analysis.with_threshold(None)
        reasons = work.compute(
            "Finding reasons", _reasons, plain, position, n_rows, not_yet, nbytes=final_bytes(plain)
        )
        ranked = ranked.with_reasons(reasons)
        text.note(reasons.note)
    show_rows(ranked, PREVIEW_ROWS, analysis.screening.schema, position)
    file = rows_file("ranked", (analysis.key, position, n_rows, not_yet), ranked)
    work.download("Download the ranked list", file)


def _usual(analysis: Analysis, position: int) -> float:
    """The threshold without a rule. Balanced bags answer a class from about its share up."""
    share = round(float(np.clip(class_shares(analysis.data)[position], 0.01, 0.99)), 2)
    return share if analysis.plan.recipe.balanced else _EVEN


def _reasons(
    analysis: Analysis, position: int, n_rows: int, not_yet: bool, progress: Progress
) -> Reasons:
    return analysis.ranked_reasons(position, REASONS, n_rows, progress, not_yet)


def _choose_explained(n_rows: int) -> int:
    if not choose_reasons():
        return 0
    with st.container(width="content"):
        return controls.number("reason-rows", "Rows, from the top", 1, n_rows, EXPLAINED_ROWS)


def _ranked(analysis: Analysis, position: int, not_yet: bool) -> Predictions:
    return analysis.held_out_rows(position if not_yet else None).ranked(position)


def with_rule(analysis: Analysis) -> Analysis:
    return with_rule_and_class(analysis)[0]


def with_rule_and_class(analysis: Analysis) -> tuple[Analysis, int]:
    """The visitor's rule and the class to find, with their controls folded away."""
    if analysis.classes is None:
        return analysis, 0
    with controls.folded("Where to draw the line"):
        analysis, position, problem = _choose_rule(analysis)
    if problem:
        text.problem(f"No rows are picked. {problem}")
    return analysis, position


def _choose_rule(analysis: Analysis) -> tuple[Analysis, int, str]:
    """Also the position of the class to find, and why the rule cannot be used, if so."""
    data, classes = analysis.data, analysis.classes or ()
    settings.forget_on_change(RULE_SUBJECT, (data.target, classes), *RULE_SETTINGS)
    saved = saved_setup(data) or Setup()
    rule = saved.stakes or saved.threshold
    position = classes.index(rule.label) if rule and rule.label in classes else analysis.positive
    position = controls.choice("find", "Class to find", dict(enumerate(classes)), position)
    label, start = classes[position], saved.stakes
    ways = _WAYS if len(classes) == 2 else _WAYS | {"probability": "Nothing"}
    way = "probability" if start is None else "budget" if start.budget else "costs"
    way = controls.choice("decide-by", "Decide by", ways, way, style="buttons")
    try:
        if way != "probability":
            choose = _choose_costs if way == "costs" else _choose_budget
            decided = analysis.with_stakes(choose(label, data, start))
            return work.remember(_decided, decided), position, ""
    except InputError as error:
        return analysis, position, str(error)
    if len(classes) > 2:
        return analysis, position, ""
    usual = _usual(analysis, position)
    value = controls.percent(
        "threshold",
        f"Answer {text.literal(label)} from a probability of",
        float(saved.threshold.value) if saved.threshold else usual,
        "A lower threshold finds more rows of this class, and raises more false alarms.",
    )
    threshold = Threshold(label, value)
    is_usual = threshold == even_threshold(data) if usual == _EVEN else value == usual
    is_plain = is_usual and saved.threshold is None
    return analysis.with_threshold(None if is_plain else threshold), position, ""


def _decided(analysis: Analysis) -> Analysis:
    """With its decision worked out, so that one which cannot be made is said here."""
    assert analysis.decision
    return analysis


def _choose_costs(label: str, data: Dataset, start: Stakes | None) -> Stakes:
    # To begin with, picking every row about breaks even.
    share = np.mean(data.y == (data.classes or ()).index(label))
    start = (
        start if start and not start.budget else Stakes(label, max(1.0, round(1 / share - 1)), 1.0)
    )
    amounts = (
        ("hit", "A hit is worth", start.hit, "What a picked row of this class brings in."),
        ("false-alarm", "A false alarm costs", start.false_alarm, "A picked row of another class."),
        ("miss", "A miss costs", start.miss, "A row of this class that is not picked."),
    )
    hit, false_alarm, miss = (
        controls.number(name, title, 0.0, _MOST, float(value), help)
        for name, title, value, help in amounts
    )
    return Stakes(label, hit, false_alarm, miss)


def _choose_budget(label: str, data: Dataset, start: Stakes | None) -> Stakes:
    rows = (start and start.budget) or max(1, data.n_rows // 10)
    help = "The likeliest so many are picked, of this table and of any file that you predict."
    return Stakes(label, budget=controls.number("budget", "Rows to pick", 1, 2**31, rows, help))
