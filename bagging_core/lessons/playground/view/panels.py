"""One model beside the ensemble, with their scores."""

from collections.abc import Callable

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts import plane as charts
from bagging_core.charts.base import Figure
from bagging_core.charts.images import highlight_image
from bagging_core.charts.traces import ring
from bagging_core.evaluation.holdout import HoldoutScore
from bagging_core.lessons.playground.view.models import View
from bagging_core.modelling.maps import MEDIUM
from bagging_core.ui import plots, text, work
from bagging_core.wording import METRIC_NAMES, counted, score_text, sentence_case

MEMBER_CURVES = 25


def show_model(
    view: View,
    key: str,
    on_click: Callable[[plots.Click], None],
    picked: Floats | None,
    changes: Floats | None,
) -> None:
    """`key` is "single" or "ensemble". `changes` are those of the last edit."""
    figure = work.remember(_figure, view, key == "single")
    traces, images, plane = [*figure["data"]], [*figure["layout"]["images"]], view.projection.plane
    if picked is not None:
        traces.append(ring(picked[0], picked[1], palette.INK, 20))
    if changes is not None and not plane.is_curve:
        images.append(charts.backdrop(plane, highlight_image(changes)))
    figure = {"data": traces, "layout": {**figure["layout"], "images": images}}
    description = f"The {key} model's predictions, with the training and test rows"
    plots.show(figure, key, description, on_click, plots.zoom_key(view.projection.training))


def show_scores(view: View, out_of_bag: bool) -> None:
    scores, task = view.scores, view.projection.training.task

    def metric(label: str, result: HoldoutScore, rows: str, margin: float = 0) -> text.Metric:
        n_scored = int(np.count_nonzero(~np.isnan(result.errors)))
        help = f"{sentence_case(METRIC_NAMES[task])} on {counted(n_scored, 'row')} {rows}."
        if not n_scored:
            help = "Every bag holds every row, or most of a class: there is no out-of-bag score."
        detail = ""
        if margin > 0:
            detail, help = f"±{score_text(margin, task).rstrip('%')}", f"{help} ± is a 95% margin."
        return text.Metric(label, score_text(result.score, task), detail, help)

    shown = [metric("Training", scores.training, "that it was trained on")]
    if out_of_bag:
        rows = "of the training set, each judged by the members that never saw it"
        shown.append(metric("Out-of-bag", scores.out_of_bag, rows))
    shown.append(metric("Test", scores.test, "held out from training", scores.test.margin))
    if scores.fresh is not None:
        shown.append(metric("Fresh", scores.fresh, "newly generated", scores.fresh.margin))
    text.metrics(shown)


def legend_text(view: View) -> str:
    plane, training = view.projection.plane, view.projection.training
    sentences = ["Scores are R²." if plane.classes is None else "Scores are accuracy."]
    if plane.classes:
        sentences.append("A stronger colour is a stronger vote.")
    sentences.append("Test rows are ringed. Drag to zoom.")
    if training.n_rows > charts.MAX_POINTS:
        sentences.append("Only a sample of the rows is drawn.")
    n_hidden = int(np.isnan(training.X).any(axis=1).sum())
    if n_hidden:
        sentences.append(
            f"Used but not drawn, for lack of a value: {counted(n_hidden, 'training row')}."
        )
    return " ".join(sentences)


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
        return charts.plane_figure(plane, view.map, traces, palette.SINGLE, "Model")
    return charts.plane_figure(plane, view.map, traces)
