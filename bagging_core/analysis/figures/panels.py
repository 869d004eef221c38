"""The verdict's scores and errors as titled panels. The page and the report show the same ones."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from bagging_core.analysis.anonymous import FEWEST_ROWS
from bagging_core.analysis.classes import ClassCurves, Confusion, class_curves, confusion
from bagging_core.analysis.decisions import (
    Ranked,
    Top,
    decision_sentence,
    picked_sentence,
    ranked_list,
    top_text,
)
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.score_table import kinds_table, score_table
from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    axis,
    band,
    dots,
    figure,
    heatmap,
    line,
    named_axis,
    plain,
)
from bagging_core.charts.whiskers import whiskers
from bagging_core.datasets.dataset import Task
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.measures import MEASURES, measured
from bagging_core.evaluation.residuals import Residuals
from bagging_core.predictor.threshold import Threshold
from bagging_core.wording import METRIC_NAMES, amount, counted, quoted, score_text, sentence_case

MAX_BINS = 20
SHOWN_COLUMNS = 15
# With room for a tick label at the very end of the horizontal axis.
MARGIN = {"l": 8, "r": 24, "t": 8, "b": 8}
MAX_POINTS = 2_000
MAX_WRITTEN_CLASSES = 12
CURVE_HEIGHT = 300


@dataclass(frozen=True, eq=False)
class Panel:
    key: str
    title: str
    # Plain text that reads the content out. It may hold the user's names and labels.
    sentence: str
    # A chart, a table, or text whose layout matters; None where the sentence is all there is.
    content: Figure | pd.DataFrame | str | None


def scores_panel(analysis: Analysis) -> Panel:
    sentence = "Scores on rows that each model did not train on, with 95% intervals."
    return Panel("scores", "From guessing to the ensemble", sentence, scores_figure(analysis))


def score_panels(analysis: Analysis) -> list[Panel]:
    kinds = [kinds_panel(analysis)] if analysis.kinds else []
    # With one line, the table would only repeat the climb.
    table = [table_panel(analysis)] if analysis.tested[1:] else []
    return [
        scores_panel(analysis),
        members_panel(analysis),
        *kinds,
        *table,
        measures_panel(analysis),
    ]


def kinds_panel(analysis: Analysis) -> Panel:
    name = "AUC" if analysis.ranks_first else METRIC_NAMES[analysis.task]
    sentence = (
        f"Each kind's held-out {name} with one member and with all. Their out-of-bag "
        "predictions decide each kind's weight in the vote."
    )
    return Panel("kinds", "What is in the mix?", sentence, kinds_table(analysis))


def measures_panel(analysis: Analysis) -> Panel:
    rows = [
        {
            "Measure": sentence_case(MEASURES[key].name),
            "Value": MEASURES[key].text(value.mean),
            "95% interval": " to ".join(map(MEASURES[key].text, (value.low, value.high)))
            if np.isfinite(value.margin)
            else "",
            "Guessing": MEASURES[key].text(measured(analysis.tested[0].guesses[0], key).mean),
        }
        for key, value in analysis.tested[0].measures.items()
        if not np.isnan(value.mean)
    ]
    sentence = "For the headline's model, on the same held-out rows."
    return Panel("measures", "Other measures", sentence, pd.DataFrame(rows))


def members_panel(analysis: Analysis) -> Panel:
    curve = analysis.curve
    first, last = (score_text(value, analysis.task) for value in curve.scores[[0, -1]])
    sentence = (
        f"Held-out {METRIC_NAMES[analysis.task]} goes from {first} with one member to {last} with "
        f"{curve.sizes[-1]:,}."
    )
    chart = members_figure(analysis)
    return Panel(
        "members", f"How many {analysis.plan.recipe.kind.noun}s are enough?", sentence, chart
    )


def table_panel(analysis: Analysis) -> Panel:
    sentence = (
        f"Held-out {METRIC_NAMES[analysis.task]}. Each line's figures come from the same rows."
    )
    return Panel("table", "All the scores", sentence, score_table(analysis))


def error_panels(analysis: Analysis, position: int | None = None, rows: bool = True) -> list[Panel]:
    """`position` is the class whose curves are shown; by default, that of the threshold.

    Without `rows`, no mark stands for a single row.
    """
    if analysis.classes is None:
        return _number_panels(analysis, rows)
    counts = confusion(analysis.validation, analysis.threshold)
    position = analysis.positive if position is None else position
    by_class = _class_panels(counts, analysis.threshold)
    return by_class + _curve_panels(analysis, counts, position, 1 if rows else FEWEST_ROWS)


def _number_panels(analysis: Analysis, rows: bool) -> list[Panel]:
    errors = analysis.residuals
    misses = errors.misses
    worst = f", and the worst by {amount(misses.max())}" * rows
    n_bins = None if rows else np.clip(analysis.validation.n_cases // FEWEST_ROWS, 1, MAX_BINS)
    sizes = (
        f"Half of the predictions miss by {amount(errors.median_miss)} or less{worst}. "
        f"The mean miss is {amount(errors.mean_miss)}, and the root mean "
        f"square {amount(errors.root_mean_square)}."
    )
    scatter = predicted_figure(errors, analysis.data.target, n_bins)
    residuals = residual_figure(errors, n_bins)
    return [
        Panel("predicted", "Predicted against actual", sizes, scatter),
        Panel("residuals", "Residuals and intervals", errors.widths.sentence(), residuals),
    ]


def _class_panels(counts: Confusion, threshold: Threshold | None) -> list[Panel]:
    percent = partial(score_text, task="classification")
    table = pd.DataFrame(
        {
            "Class": counts.classes,
            "Rows": counts.counts.sum(axis=1) // counts.passes,
            "Recall": map(percent, counts.recall),
            "Precision": map(percent, counts.precision),
            "F1": map(percent, counts.f1),
        }
    )
    passes = f", with every row tested {counts.passes} times" * (counts.passes > 1)
    right = (
        f"{counts.counts.trace():,} of {counts.counts.sum():,} held-out predictions are right "
        f"({percent(counts.accuracy)}){passes}. "
        f"With each class counting equally, the balanced accuracy is "
        f"{percent(counts.balanced_accuracy)}."
    )
    if threshold:
        right = f"Answering {quoted(threshold.label)} from {threshold.value:.0%} up, {right}"
    meaning = (
        "Recall is the share of a class that is found, and precision how often that answer is "
        "right. F1 blends the two."
    )
    return [
        Panel("confusion", "What is taken for what?", right, confusion_figure(counts)),
        Panel("classes", "Class by class", meaning, table),
    ]


def _curve_panels(
    analysis: Analysis, counts: Confusion, position: int, fewest_rows: int
) -> list[Panel]:
    curves, label = class_curves(analysis.validation, position), quoted(counts.classes[position])
    if curves is None:
        sentence = f"The held-out rows do not include both {label} and another class."
        return [Panel("roc", "No curves", sentence, None)]
    others = np.delete(counts.counts, position, axis=0)
    recall, precision = counts.recall[position], counts.precision[position]
    given, happened, rows = curves.calibration.T
    return [
        Panel(
            "roc",
            "ROC curve",
            f"A row of {label} is ranked above another row {curves.roc_area:.1%} of the time (the "
            "area under the curve). Guessing gives 50%.",
            roc_figure(curves, (others[:, position].sum() / others.sum(), recall)),
        ),
        Panel(
            "precision",
            "Precision and recall",
            f"Over all thresholds, answering {label} is right {curves.average_precision:.1%} of "
            f"the time (the average precision). Guessing gives {curves.share:.1%}.",
            precision_recall_figure(curves, (recall, precision)),
        ),
        Panel(
            "calibration",
            "Can the probabilities be trusted?",
            f"The probability given to {label} is on average "
            f"{100 * np.average(np.abs(given - happened), weights=rows):.1f} points away from how "
            "often it happened.",
            calibration_figure(curves, fewest_rows * counts.passes),
        ),
    ]


def climb(analysis: Analysis) -> list[tuple[str, CrossValidation, str]]:
    """From guessing to the model that predicts, each with its name and its colour."""
    tested, recipe = analysis.tested[0], analysis.plan.recipe
    names = ("Guessing", "Last known value")
    rows = [
        (name, guess, palette.MEMBER) for name, guess in zip(names, tested.guesses, strict=False)
    ]
    rows.append((recipe.single_name, tested.single, palette.SINGLE))
    rows.append((f"Bagged {recipe.kind.noun}s", tested.ensemble, palette.ENSEMBLE))
    if analysis.kinds:
        rows.append(("The mix", tested.validation, palette.OUT_OF_BAG))
    return rows


def scores_figure(analysis: Analysis) -> Figure:
    """In the measure that leads."""
    tested, rows, traces = analysis.tested[0], climb(analysis), []
    for place, (name, validation, colour) in enumerate(rows):
        value, text = analysis.leading(validation)
        traces.append(
            dots(
                [value.mean],
                [place],
                name,
                {"color": colour, "size": 12},
                mode="markers+text",
                text=[text],
                textposition="top center",
                error_x=whiskers([value], colour) if place >= len(tested.guesses) else None,
                cliponaxis=False,
                hoverinfo="skip",
            )
        )
    across = axis("Held-out AUC") if analysis.ranks_first else _score_axis(analysis.task)
    down = named_axis([row[0] for row in rows], range=[len(rows) - 0.6, -0.8])
    return figure(traces, across, down, 60 + 42 * len(rows), showlegend=False, margin=MARGIN)


def members_figure(analysis: Analysis) -> Figure:
    curve = analysis.curve
    ends, single_name = [curve.sizes[0], curve.sizes[-1]], analysis.plan.recipe.single_name
    enough = curve.scores[curve.sizes.index(curve.enough)]
    traces = [
        line(
            curve.sizes, curve.scores, f"Bagged {analysis.plan.recipe.kind.noun}s", palette.ENSEMBLE
        ),
        line(ends, [analysis.headline.single] * 2, single_name, palette.SINGLE, "dash"),
        dots([curve.enough], [enough], "Enough", {"color": palette.ENSEMBLE, "size": 12}),
    ]
    ticks = [size for size in (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000) if size <= ends[1]]
    members = axis("Members", type="log", tickvals=ticks)
    return figure(traces, members, _score_axis(analysis.task), 300, margin=MARGIN)


def _score_axis(task: Task) -> dict[str, object]:
    title = f"Held-out {METRIC_NAMES[task]}"
    return axis(title, tickformat=".1~%") if task == "classification" else axis(title)


def confusion_figure(confusion: Confusion) -> Figure:
    counts, names = confusion.counts, list(confusion.classes)
    # Shaded by the share of each actual class, so that a rare one still shows.
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    colours = [palette.faded(palette.ENSEMBLE, opacity) for opacity in (0.06, 0.7)]
    cells = heatmap(shares.tolist(), (0, 1), colours, text=counts.tolist()) | {
        "texttemplate": "%{text:,}" if len(names) <= MAX_WRITTEN_CLASSES else "",
        "textfont": {"color": palette.INK, "size": 14},
        "hovertemplate": "%{x} for %{y}: %{text:,}<extra></extra>",
    }
    actual = named_axis(names, "Actual", autorange="reversed")
    height = int(np.clip(140 + 36 * len(names), 280, 640))
    return figure([cells], named_axis(names, "Predicted"), actual, height)


def roc_figure(curves: ClassCurves, chosen: tuple[float, float] | None) -> Figure:
    traces = [
        _guide([0, 1], [0, 1], "Guessing"),
        line(curves.roc[:, 0], curves.roc[:, 1], "Ensemble", palette.ENSEMBLE, showlegend=False),
    ]
    return _unit_square(traces, chosen, "Other rows flagged by mistake", "Found (recall)")


def precision_recall_figure(curves: ClassCurves, chosen: tuple[float, float] | None) -> Figure:
    recall, precision = curves.precision_recall.T
    curve = line(recall, precision, "Ensemble", palette.ENSEMBLE, showlegend=False)
    curve["line"]["shape"] = "hv"
    traces = [_guide([0, 1], [curves.share] * 2, "Guessing"), curve]
    return _unit_square(traces, chosen, "Found (recall)", "Right when flagged (precision)")


def calibration_figure(curves: ClassCurves, fewest_rows: int) -> Figure:
    given, happened, rows = curves.calibration[curves.calibration[:, 2] >= fewest_rows].T
    marker = {"color": palette.ENSEMBLE, "size": 6 + 14 * np.sqrt(rows / rows.max(initial=1))}
    hover = "%{text:,} rows: %{x:.0%} given, %{y:.0%} happened<extra></extra>"
    points = dots(given, happened, "Ensemble", marker, text=rows.tolist(), hovertemplate=hover)
    traces = [_guide([0, 1], [0, 1], "Perfect"), points | {"cliponaxis": False}]
    return _unit_square(traces, None, "Probability given", "How often it happened")


def predicted_figure(errors: Residuals, target: str, n_bins: int | None) -> Figure:
    points = _points(errors.predicted, errors.actual, n_bins)
    ends = np.quantile([points["x"], points["y"]], (0, 1))
    traces = [points, _guide(ends, ends, "Perfect")]
    return figure(traces, axis("Predicted"), axis(f"Actual {plain(target, 30)}"))


def residual_figure(errors: Residuals, n_bins: int | None) -> Figure:
    points = _points(errors.predicted, errors.actual - errors.predicted, n_bins)
    grid = np.linspace(points["x"].min(), points["x"].max(), 200)
    low, high = errors.widths.interval(grid)
    interval = band(grid, low - grid, high - grid, palette.OUT_OF_BAG)
    traces = [
        interval | {"name": "90% interval", "showlegend": True},
        points,
        _guide(grid[[0, -1]], [0, 0], "Perfect"),
    ]
    return figure(traces, axis("Predicted"), axis("Actual less predicted"))


def _points(x: Floats, y: Floats, n_bins: int | None) -> Trace:
    """A dot for each row, or for each of `n_bins` equally full bins along x."""
    pale = palette.faded(palette.ENSEMBLE, 0.5)
    if n_bins is None:
        rows = at_most(np.arange(len(x)), MAX_POINTS)
        marker = {"color": pale, "size": 6 if len(x) < 600 else 4}
        return dots(x[rows], y[rows], "Held-out rows", marker, hoverinfo="x+y")
    bins = np.array_split(np.argsort(x, kind="stable"), n_bins)
    across, up, spreads = np.array([(x[own].mean(), y[own].mean(), y[own].std()) for own in bins]).T
    name = f"Mean ± SD in {counted(n_bins, 'bin')}"
    marker = {"color": palette.ENSEMBLE, "size": 9}
    error_bars = {"array": spreads, "color": pale, "width": 0}
    return dots(across, up, name, marker, error_y=error_bars, hoverinfo="x+y")


def _guide(x: object, y: object, name: str) -> Trace:
    return line(x, y, name, palette.MEMBER, "dash", hoverinfo="skip")


def _unit_square(traces: list[Trace], chosen: tuple[float, float] | None, x: str, y: str) -> Figure:
    if chosen is not None:
        marker = {"color": palette.INK, "size": 10}
        traces.append(dots(chosen[:1], chosen[1:], "As predicted", marker, cliponaxis=False))
    shares = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.25}
    return figure(traces, axis(x, **shares), axis(y, **shares), CURVE_HEIGHT, margin=MARGIN)


def calls_panel(
    analysis: Analysis, position: int | None = None, threshold: float | None = None
) -> Panel:
    """Where there are no stakes, `position` is the class to find and `threshold` cuts the list."""
    position = analysis.positive if position is None else position
    listed, title = ranked_list(analysis.validation, position), "Whom to call first?"
    if not listed.is_hit.any():
        return Panel("gains", title, "No held-out row has this class.", None)
    label, decision = (analysis.classes or ())[position], analysis.decision
    if decision is None and threshold is not None:
        top, name = listed.cut(threshold), "Picked"
        sentence = picked_sentence(top, label, threshold)
    elif decision is None:
        top, name = listed.top(), "Top 10%"
        sentence = f"Of {top_text(top, analysis.data.target, label)}."
    else:
        top, name, sentence = decision.top, "Picked", decision_sentence(decision)
    return Panel("gains", title, sentence, _gains_figure(listed, label, top, name))


def _gains_figure(listed: Ranked, label: str, top: Top, name: str) -> Figure:
    hover = "The top %{x:.1%} holds %{y:.0%}<extra></extra>"
    traces = [
        line(*listed.gains(), "Ensemble", palette.ENSEMBLE, hovertemplate=hover),
        line([0, 1], [0, 1], "At random", palette.MEMBER, "dash", hoverinfo="skip"),
        line([0, top.share, 1], [0, 1, 1], "Perfect", palette.MEMBER, "dot", 1.5, hoverinfo="skip"),
        dots(
            [top.picked],
            [top.found],
            name,
            {"color": palette.INK, "size": 11},
            hovertemplate=hover,
            cliponaxis=False,
        ),
    ]
    shares = {"range": [-0.01, 1.02], "tickformat": ".0%"}
    across = axis("Rows picked, the likeliest first", **shares)
    return figure(
        traces,
        across,
        axis(f"Rows of {plain(label, 20)} found", **shares),
        340,
        margin=MARGIN,
    )
