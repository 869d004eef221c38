"""Estimates in a chart: their error bars, their bands and the axis of a score."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.charts.base import Trace, axis, band, dots, line
from bagging_core.charts.palette import MEMBER, PAPER
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate
from bagging_core.wording import ERROR_NAMES, METRIC_NAMES, sentence_case


def error_bars(margins: Any, colour: str, thickness: float = 1.5) -> dict[str, Any]:
    return {"array": margins, "color": colour, "thickness": thickness, "width": 0}


def whiskers(values: Sequence[Estimate], colour: str, thickness: float = 1.5) -> dict[str, Any]:
    """Plotly's error bars. An estimate without an interval gets none."""
    reaches = np.array([(value.high - value.mean, value.mean - value.low) for value in values])
    up, down = np.nan_to_num(reaches, posinf=0).T.tolist()
    return error_bars(up, colour, thickness) | {"arrayminus": down}


def gap_dots(gaps: Sequence[Estimate], places: Any, colour: str, is_upright: bool = False) -> Trace:
    """Differences with their intervals. A dot is filled where its interval leaves out zero."""
    fills = [colour if gap.beyond_chance else PAPER for gap in gaps]
    marker = {"color": fills, "size": 12, "line": {"color": colour, "width": 2.5}}
    along, across = "yx" if is_upright else "xy"
    return dots(None, None, "", marker, hovertemplate=f"%{{{along}}}") | {
        along: [gap.mean for gap in gaps],
        across: places,
        f"error_{along}": whiskers(gaps, colour, 2.5),
    }


def gap_axis(title: str, is_share: bool) -> dict[str, Any]:
    zero = {"zeroline": True, "zerolinecolor": MEMBER, "zerolinewidth": 1.5, "rangemode": "tozero"}
    formats = {"tickformat": ".1~%", "hoverformat": "+.1%"} if is_share else {"hoverformat": ".3g"}
    return axis(title, showgrid=False, tickangle=0, nticks=6, **zero, **formats)


def score_curve(
    x: Sequence[float], validations: Sequence[CrossValidation], name: str, colour: str
) -> list[Trace]:
    scores = [validation.score for validation in validations]
    curve = line(list(x), [score.mean for score in scores], name, colour, mode="lines+markers")
    if not np.isfinite([score.margin for score in scores]).all():
        return [curve]
    return [band(x, [s.low for s in scores], [s.high for s in scores], colour), curve]


def score_axis(task: Task, scores: Sequence[float], **options: Any) -> dict[str, Any]:
    """Ranged by the scores themselves, since a band can be far wider than the curves' course."""
    low, high = min(scores), max(scores)
    room = 0.15 * (high - low) or 0.05
    formats = {"tickformat": ".1~%", "hoverformat": ".1%"}
    return axis(
        sentence_case(METRIC_NAMES[task]),
        range=[low - room, min(high + room, 1 + room / 4)],
        fixedrange=True,
        **(formats if task == "classification" else {"hoverformat": ".3f"}),
        **options,
    )


def error_axis(task: Task) -> dict[str, Any]:
    rate = {"tickformat": ".0%", "hoverformat": ".1%"}
    formats = rate if task == "classification" else {"hoverformat": ".4g"}
    return axis(ERROR_NAMES[task], rangemode="tozero", **formats)
