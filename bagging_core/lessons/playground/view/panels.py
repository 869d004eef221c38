"""One model beside the ensemble, with their scores."""

from collections.abc import Callable

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts import plane as charts
from bagging_core.charts.base import Figure
from bagging_core.charts.images import highlight_image
from bagging_core.evaluation.holdout import HoldoutScore
from bagging_core.lessons.playground.view.models import View
from bagging_core.modelling.maps import MEDIUM
from bagging_core.ui import plots, text, work
from bagging_core.wording import counted, score_text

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
        traces.append(charts.pointer(picked))
    if changes is not None and not plane.is_curve:
        images.append(charts.backdrop(plane, highlight_image(changes)))
    figure = {"data": traces, "layout": {**figure["layout"], "images": images}}
    description = f"The {key} model's predictions, with the training and test rows"
    plots.show(figure, key, description, on_click, zoom_key(view))


def zoom_key(view: View) -> str:
    """Zoom lasts for as long as the picture is of the same features of the same source."""
    return repr(
        (
            view.projection.training.name,
            [feature.name for feature in view.projection.plane.features],
        )
    )


def show_scores(view: View, out_of_bag: bool) -> None:
    scores = view.scores
    kind = "R²" if view.projection.plane.classes is None else "Accuracy"

    def figure(
        label: str, result: HoldoutScore, rows: str, with_margin: bool = False
    ) -> text.Metric:
        task = result.rows.task
        n_scored = int(np.count_nonzero(~np.isnan(result.errors)))
        help = f"{kind} on {counted(n_scored, 'row')} {rows}."
        margin = score_text(result.margin, task).rstrip("%") if with_margin else "–"
        if not n_scored:
            help = "Every bag holds every row, or most of a class: there is no out-of-bag score."
        if margin == "–" or not result.margin:
            return text.Metric(label, score_text(result.score, task), "", help)
        return text.Metric(
            label, score_text(result.score, task), f"±{margin}", f"{help} ± is a 95% margin."
        )

    shown = [figure("Training", scores.training, "that it was trained on")]
    if out_of_bag:
        rows = "of the training set, each judged by the members that never saw it"
        shown.append(figure("Out-of-bag", scores.out_of_bag, rows))
    shown.append(figure("Test", scores.test, "held out from training", with_margin=True))
    if scores.fresh is not None:
        shown.append(figure("Fresh", scores.fresh, "newly generated", with_margin=True))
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
        answers = model.answers(plane.rows_at(plane.axes(MEDIUM)[0][:, None]), members)
        traces.insert(0, charts.member_curves(plane, answers))
    if plane.is_curve and projection.training.truth is not None:
        traces.append(charts.truth_curve(plane, projection.training.truth))
    if is_single:
        return charts.plane_figure(plane, view.map, traces, palette.SINGLE, "Model")
    return charts.plane_figure(plane, view.map, traces)
