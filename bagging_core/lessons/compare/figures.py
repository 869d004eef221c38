"""The ranking of the methods, and bagging against pasting by the size of the bag."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.charts import palette
from bagging_core.charts.base import Figure, annotation, axis, figure, hidden_axis
from bagging_core.charts.traces import Trace, dots, line
from bagging_core.charts.whiskers import score_axis, score_curve, whiskers
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.lessons.compare.readings import duration_text, lead_text
from bagging_core.lessons.compare.study import BAG_SHARES, BagSizeSweep, Method, Ranking
from bagging_core.wording import METRIC_NAMES, score_text, sentence_case

ROW_HEIGHT = 42
# Where the two columns of figures end, in pixels to the right of the plot.
_SCORES, _TIMES = 58, 118


def ranking_figure(
    ranking: Ranking, reference: Method, waiting: Sequence[Method], task: Task
) -> Figure:
    """A row for each method: its gap to the reference on each fold and overall, score and time."""
    ranked, metric = ranking.ranked, sentence_case(METRIC_NAMES[task])
    traces, cells = [], [_cell(-0.85, _TIMES, "Fit time", 0.7)]
    cells.append(_cell(-0.85, _SCORES, metric, 0.7))
    for row, method in enumerate(ranked):
        validation = ranking.validations[method]
        traces += _gap_traces(ranking, method, reference, row, task)
        score = score_text(validation.score.mean, task)
        cells.append(_cell(row, _SCORES, score if row else f"<b>{score}</b>"))
        cells.append(_cell(row, _TIMES, duration_text(validation.seconds), 0.7))
    cells += [_cell(len(ranked) + row, _SCORES, "…", 0.7) for row in range(len(waiting))]
    names = [method.name.replace(" boosting", "<br>boosting") for method in (*ranked, *waiting)]
    gaps = axis(
        f"{metric}: gap to {reference.noun}",
        zeroline=True,
        zerolinecolor=palette.MEMBER,
        zerolinewidth=1.5,
        tickformat=".3~%" if task == "classification" else ".3~f",
        showgrid=False,
        fixedrange=True,
        tickangle=0,
        nticks=5,
    )
    rows = hidden_axis(len(names) - 0.5, -1.2, tickvals=list(range(len(names))), ticktext=names)
    return figure(
        traces,
        gaps,
        {**rows, "visible": True, "ticklabelstandoff": 6},
        90 + ROW_HEIGHT * len(names),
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


def _gap_traces(
    ranking: Ranking, method: Method, reference: Method, row: int, task: Task
) -> list[Trace]:
    colour = palette.ENSEMBLE if method.is_bagged else palette.BOOSTING
    colour = palette.SINGLE if method.key == "single" else colour
    if method == reference:
        marker = {"color": colour, "size": 14, "symbol": "diamond"}
        return [dots([0], [row], method.name, marker, hoverinfo="skip", cliponaxis=False)]
    lead = ranking.lead(method, reference)
    by_fold = ranking.validations[method].scores - ranking.validations[reference].scores
    spread = row + np.linspace(-0.2, 0.2, len(by_fold))
    fill = colour if lead.beyond_chance else palette.PAPER
    faint = {"color": colour, "size": 4, "opacity": 0.35}
    return [
        dots(by_fold, spread, "Folds", faint, hoverinfo="skip"),
        dots(
            [lead.mean],
            [row],
            method.name,
            {"color": fill, "size": 12, "line": {"color": colour, "width": 2.5}},
            error_x=whiskers([lead], colour, 2.5),
            text=[lead_text(lead, task)],
            hovertemplate="%{text}<extra></extra>",
        ),
    ]


def _cell(row: float, end: int, text: str, opacity: float = 1) -> dict[str, Any]:
    return annotation(text, 1, row, xref="paper", xshift=end, xanchor="right", opacity=opacity)
