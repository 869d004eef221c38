"""One model beside the ensemble, with their scores."""

from collections.abc import Callable, Iterator

import numpy as np
import streamlit as st

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts import plane as charts
from bagging_core.charts.base import Figure
from bagging_core.charts.images import highlight_image
from bagging_core.charts.traces import ring
from bagging_core.lessons.playground.scores import ModelScores
from bagging_core.lessons.playground.view.models import View
from bagging_core.lessons.playground.votes import Votes
from bagging_core.models.maps import MEDIUM
from bagging_core.models.plane import positions
from bagging_core.ui import plots, text, work
from bagging_core.wording import METRIC_NAMES, counted, score_text, sentence_case

MEMBER_CURVES = 25
# With this, a 1280 × 720 screen shows the question, the pictures and the answer to a click.
HEIGHT = 370
_KINDS_OF_SCORE = """
**Training** rows flatter a model, which has seen them. **Test** rows were held out. **Fresh** rows
are newly generated, and so many that their score is the most exact. The **out-of-bag** score needs
no held-out rows: each training row is judged only by the members whose bags left it out.
± is a 95% margin.
"""


def show_model(
    view: View,
    key: str,
    on_click: Callable[[plots.Click], None],
    votes: Votes | None,
    changes: Floats,
) -> None:
    """`key` is "single" or "ensemble". `changes` are those of the last edit."""
    figure = work.remember(_figure, view, key == "single")
    traces, images, plane = [*figure["data"]], [*figure["layout"]["images"]], view.projection.plane
    if votes is not None:
        traces.append(ring(votes.point[0], votes.point[1], palette.INK, 20))
    if view.edits:
        row = view.edits[-1][0]
        x, y = positions(view.projection.training)[-1 if isinstance(row, tuple) else row]
        traces.append(ring(x, y, palette.ENSEMBLE, 20))
        if not plane.is_curve:
            images.append(charts.backdrop(plane, highlight_image(changes)))
    figure = {"data": traces, "layout": {**figure["layout"], "images": images}}
    whose = "One model" if key == "single" else "The ensemble"
    description = f"{whose}'s predictions, with the training and test rows"
    plots.show(figure, key, description, on_click, plots.zoom_key(view.projection.training))


def show_heading(name: str, view: View) -> None:
    """With the one score that counts: that on the most rows that the model has not seen."""
    result = view.scores.unseen
    task = result.rows.task
    text.scored_heading(name, score_text(result.score, task), METRIC_NAMES[task])


def show_scores(single: View, bagged: View) -> None:
    with st.expander("Training, test and out-of-bag scores"):
        for column, view in zip(st.columns(2), (single, bagged), strict=True):
            with column:
                text.metrics(_metrics(view.scores, view is bagged))
        st.markdown(_KINDS_OF_SCORE)
        if np.isnan(bagged.scores.out_of_bag.errors).all():
            text.note(
                "Every bag holds every row, or most of a class: there is no out-of-bag score."
            )


def legend_text(view: View) -> str:
    plane, training = view.projection.plane, view.projection.training
    sentences = ["A stronger colour is a stronger vote."] if plane.classes else []
    sentences.append("Test rows are outlined. Drag with a mouse to zoom.")
    if training.n_rows > charts.MAX_POINTS:
        sentences.append("Only a sample of the rows is drawn.")
    n_hidden = int(np.isnan(training.X).any(axis=1).sum())
    if n_hidden:
        sentences.append(
            f"Used but not drawn, for lack of a value: {counted(n_hidden, 'training row')}."
        )
    return " ".join(sentences)


def _metrics(scores: ModelScores, has_bags: bool) -> Iterator[text.Metric]:
    seen = {"Training": scores.training, "Out-of-bag": scores.out_of_bag if has_bags else None}
    for label, result in (seen | {"Test": scores.test, "Fresh": scores.fresh}).items():
        if result is not None:
            task, n_scored = result.rows.task, int(np.count_nonzero(~np.isnan(result.errors)))
            margin = 0 if label in seen else result.margin
            detail = f"±{score_text(margin, task).rstrip('%')}" if margin > 0 else ""
            help = f"{sentence_case(METRIC_NAMES[task])} on {counted(n_scored, 'row')}."
            yield text.Metric(label, score_text(result.score, task), detail, help)


def _figure(view: View, is_single: bool) -> Figure:
    projection, model, plane = view.projection, view.model, view.projection.plane
    traces = charts.split_traces(plane, projection.training, projection.test)
    if plane.is_curve and not is_single:
        members = range(min(MEMBER_CURVES, model.recipe.members))
        answers = model.answers(plane.grid_rows(MEDIUM), members)
        traces.insert(0, charts.member_curves(plane, answers))
    if plane.is_curve and projection.training.truth is not None:
        traces.append(charts.truth_curve(plane, projection.training.truth))
    if is_single:
        return charts.plane_figure(plane, view.map, traces, palette.SINGLE, "Model", HEIGHT)
    return charts.plane_figure(plane, view.map, traces, height=HEIGHT)
