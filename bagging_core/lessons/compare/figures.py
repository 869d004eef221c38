"""The ranking of the methods, and bagging against pasting by the size of the bag."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    annotation,
    axis,
    dots,
    figure,
    line,
    row_label,
    rows_axis,
)
from bagging_core.charts.whiskers import gap_axis, gap_dots, score_axis, score_curve
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.lessons.compare.study import (
    BAG_SHARES,
    BagSizeSweep,
    Method,
    Ranking,
    duration_text,
    lead_text,
)

ROW_HEIGHT = 42
# Where the two columns of figures end, in pixels to the right of the plot.
_SCORES, _TIMES = 54, 110
_COLOURS = {
    "single": palette.SINGLE,
    "forest": palette.FOREST,
    "adaboost": palette.BOOSTING,
    "gradient": palette.GRADIENT,
    "mix": palette.BIAS,
}


def ranking_figure(ranking: Ranking, reference: Method, waiting: Sequence[Method]) -> Figure:
    """A row for each method: its gap to the reference on each fold and overall, score and time."""
    ranked, criterion = ranking.ranked, ranking.criterion
    traces, cells = [], [_cell(-0.7, _TIMES, "Fit time", 0.7), _cell(-0.7, _SCORES, "Score", 0.7)]
    for row, method in enumerate(ranked):
        traces += _gap_traces(ranking, method, reference, row)
        score = criterion.text(ranking.scores[method].mean)
        cells.append(_cell(row, _SCORES, score if row else f"<b>{score}</b>"))
        cells.append(_cell(row, _TIMES, duration_text(ranking.validations[method].seconds), 0.7))
    cells += [_cell(len(ranked) + row, _SCORES, "…", 0.7) for row in range(len(waiting))]
    methods = [*ranked, *waiting]
    cells += [row_label(method.name, method.summary, row) for row, method in enumerate(methods)]
    return figure(
        traces,
        gap_axis(f"Lead over {reference.noun}", criterion.is_share),
        rows_axis(len(methods), 0.95),
        60 + ROW_HEIGHT * len(methods),
        showlegend=False,
        annotations=cells,
        margin={"l": 8, "r": _TIMES + 2, "t": 0, "b": 8},
        hovermode="closest",
    )


def sweep_figure(
    sweep: BagSizeSweep, single: CrossValidation, single_name: str, task: Task
) -> Figure:
    level = [single.score.mean] * len(BAG_SHARES)
    traces = [
        *score_curve(BAG_SHARES, sweep.bagging, "Bagging", palette.ENSEMBLE),
        *score_curve(BAG_SHARES, sweep.pasting, "Pasting", palette.MEMBER),
        line(BAG_SHARES, level, single_name, palette.SINGLE, "dash"),
    ]
    traces[-2]["marker"] = {"symbol": "diamond", "size": 7}
    scores = [validation.score.mean for validation in (*sweep.bagging, *sweep.pasting, single)]
    shares = axis("Bag size, as a share of the training rows", tickformat=".0%", range=[0, 1.02])
    shares |= {"fixedrange": True, "showgrid": False}
    return figure(traces, shares, score_axis(task, scores), 420, hovermode="x unified")


def _gap_traces(ranking: Ranking, method: Method, reference: Method, row: int) -> list[Trace]:
    colour, criterion = _COLOURS.get(method.key, palette.ENSEMBLE), ranking.criterion
    if method == reference:
        marker = {"color": colour, "size": 14, "symbol": "diamond"}
        return [dots([0], [row], method.name, marker, hoverinfo="skip", cliponaxis=False)]
    ours, theirs = (criterion.by_fold(ranking.validations[one]) for one in (method, reference))
    by_fold = [
        criterion.sign * (first - second) for first, second in zip(ours, theirs, strict=False)
    ]
    spread = row + np.linspace(-0.12, 0.12, len(by_fold))
    hover = {"text": [lead_text(ranking, method, reference)], "hovertemplate": "%{text}"}
    return [
        dots(
            by_fold,
            spread,
            "Folds",
            {"color": colour, "size": 4, "opacity": 0.35},
            hoverinfo="skip",
        ),
        gap_dots([ranking.lead(method, reference)], [row], colour) | hover,
    ]


def _cell(row: float, end: int, text: str, opacity: float = 1) -> dict[str, Any]:
    return annotation(text, 1, row, xref="paper", xshift=end, xanchor="right", opacity=opacity)
