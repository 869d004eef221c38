"""Gradient boosting round by round: the sum so far above, and its residuals below."""

from typing import Any

import numpy as np

from bagging_core.charts import palette
from bagging_core.charts.base import Figure, animated, annotation, axis, figure
from bagging_core.charts.plane import drawn_rows, plane_axes
from bagging_core.charts.traces import dots, line
from bagging_core.lessons.boosting.gradient import GradientBoosted
from bagging_core.lessons.boosting.study import animated_rounds
from bagging_core.models.maps import FULL
from bagging_core.models.plane import Plane, positions

HEIGHT = 430
FRAME_MS = 900
SUM, RESIDUALS = (0.52, 0.94), (0, 0.42)


def residuals_film(model: GradientBoosted, plane: Plane) -> Figure:
    training, rounds = model.rivals.bagged.training, len(model.trees)
    rows = drawn_rows(training)
    (x, y), xs = positions(training)[rows].T, plane.axes(FULL)[0]
    at_rows, curves = model.sums(training.X[rows]), model.sums(plane.grid_rows(FULL))
    marker = {"color": palette.class_colour(0), "size": 4.5, "opacity": 0.55}

    def frame(number: int) -> dict[str, Any]:
        before, after = curves[number - 1], curves[number]
        heights = y - at_rows[number - 1], (after - before) / model.rate, before, after
        titles = (
            (f"<b>Tree {number}</b> is fitted to what is still missed", RESIDUALS),
            (f"<b>The sum</b> takes {model.rate:.0%} of tree {number}", SUM),
        )
        edge = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        return {
            "name": f"Round {number} of {rounds}",
            "data": [{"y": values.astype(np.float32)} for values in heights],
            "traces": [1, 2, 3, 4],
            "layout": {
                "annotations": [annotation(text, 0, row[1], **edge) for text, row in titles]
            },
        }

    frames = list(map(frame, animated_rounds(rounds)))
    moving = [
        dots(x, None, "Residual", marker),
        line(xs, None, "This tree", palette.INK, width=2),
        line(xs, None, "Before", palette.MEMBER, width=1.5, yaxis="y2"),
        line(xs, None, "The sum", palette.GRADIENT, yaxis="y2"),
    ]
    traces = [trace | last for trace, last in zip(moving, frames[-1]["data"], strict=True)]
    across, up = plane_axes(plane)
    reach = 1.05 * float(np.abs(y - model.start).max()) or 1.0
    zero = {"zeroline": True, "zerolinecolor": palette.MEMBER, "showgrid": False}
    chart = figure(
        [dots(x, y, "Row", marker, yaxis="y2"), *traces],
        across | {"mirror": False},
        axis("Residual", domain=RESIDUALS, range=[-reach, reach], **zero),
        HEIGHT,
        yaxis2=up | {"domain": SUM, "showline": False},
        showlegend=False,
        hovermode=False,
        **frames[-1]["layout"],
    )
    return animated(chart, frames, FRAME_MS)
