"""The verdict's scores and errors as titled panels. The page and the report show the same ones."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from bagging_core.analysis.anonymous import FEWEST_ROWS
from bagging_core.analysis.classes import Confusion, class_curves, confusion
from bagging_core.analysis.figures import errors as error_charts
from bagging_core.analysis.figures import scores
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.score_table import kinds_table, score_table
from bagging_core.charts.base import Figure
from bagging_core.evaluation.measures import MEASURES, measured
from bagging_core.predictor.threshold import Threshold
from bagging_core.wording import METRIC_NAMES, amount, quoted, score_text, sentence_case

MAX_BINS = 20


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
    return Panel(
        "scores", "From guessing to the ensemble", sentence, scores.scores_figure(analysis)
    )


def score_panels(analysis: Analysis) -> list[Panel]:
    kinds = [kinds_panel(analysis)] if analysis.kinds else []
    return [*kinds, members_panel(analysis), table_panel(analysis), measures_panel(analysis)]


def kinds_panel(analysis: Analysis) -> Panel:
    name = "AUC" if analysis.ranks_first else METRIC_NAMES[analysis.task]
    sentence = (
        f"Each kind's held-out {name} with one member and with all. Their out-of-bag "
        "predictions decide each kind's say in the vote."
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
    figure = scores.members_figure(analysis)
    return Panel(
        "members", f"How many {analysis.plan.recipe.kind.noun}s are enough?", sentence, figure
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
    scatter = error_charts.predicted_figure(errors, analysis.data.target, n_bins)
    residuals = error_charts.residual_figure(errors, n_bins)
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
        Panel("confusion", "What is taken for what?", right, error_charts.confusion_figure(counts)),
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
            error_charts.roc_figure(curves, (others[:, position].sum() / others.sum(), recall)),
        ),
        Panel(
            "precision",
            "Precision and recall",
            f"Over all thresholds, answering {label} is right {curves.average_precision:.1%} of "
            f"the time (the average precision). Guessing gives {curves.share:.1%}.",
            error_charts.precision_recall_figure(curves, (recall, precision)),
        ),
        Panel(
            "calibration",
            "Can the probabilities be trusted?",
            f"The probability given to {label} is on average "
            f"{100 * np.average(np.abs(given - happened), weights=rows):.1f} points away from how "
            "often it happened.",
            error_charts.calibration_figure(curves, fewest_rows * counts.passes),
        ),
    ]
