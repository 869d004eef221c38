"""An ensemble as it grows: its error against its size, and its map frame by frame."""

from collections.abc import Iterable

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, animated, axis, figure, line, members_axis
from bagging_core.charts.plane import plane_figure
from bagging_core.lessons.playground.scores import ModelScores
from bagging_core.modelling.plane import Plane
from bagging_core.wording import counted

HEIGHT = 320


def error_curves(bagged: ModelScores, single: ModelScores, single_name: str) -> Figure:
    sizes = bagged.sizes
    mode = "lines" if len(sizes) > 5 else "lines+markers"
    curves = [
        ("Test", bagged.test, "dot" if bagged.fresh else "solid", palette.ENSEMBLE),
        ("Out-of-bag", bagged.out_of_bag, "solid", palette.OUT_OF_BAG),
        ("Fresh", bagged.fresh, "solid", palette.ENSEMBLE),
    ]
    traces = [
        line(sizes, result.curve, name, colour, dash, mode=mode)
        for name, result, dash, colour in curves
        if result is not None and not np.isnan(result.curve).all()
    ]
    level = np.full(len(sizes), single.unseen.curve[0])
    traces.append(line(sizes, level, single_name, palette.SINGLE, "dash"))
    if bagged.test.rows.classes is None:
        y = axis("Mean squared error", rangemode="tozero", hoverformat=".4g")
    else:
        y = axis("Error rate", rangemode="tozero", tickformat=".0%", hoverformat=".1%")
    return figure(traces, members_axis(sizes[-1]), y, HEIGHT + 36, hovermode="x unified")


def growing_map(plane: Plane, sizes: list[int], maps: Iterable[Floats]) -> Figure:
    pictures = [plane_figure(plane, outputs, [], height=HEIGHT) for outputs in maps]
    frames = [
        {
            "name": counted(size, "member"),
            "data": picture["data"],
            "layout": {"images": picture["layout"]["images"]},
        }
        for size, picture in zip(sizes, pictures, strict=True)
    ]
    return animated(pictures[-1], frames, frame_ms=450)
