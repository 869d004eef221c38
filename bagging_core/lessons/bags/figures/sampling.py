"""Facts about drawing: the share of rows in a bag, and the covariance of two draws."""

from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, figure
from bagging_core.charts.traces import Trace, dots, heatmap, line
from bagging_core.lessons.bags.balls import LIMIT_SHARE, Coverage
from bagging_core.lessons.bags.potatoes import Fading, Pairs


def coverage_by_size_figure(coverage: Coverage) -> Figure:
    pasted = np.arange(1, coverage.n_rows[0] + 1)
    pasting = line(pasted, pasted / pasted[-1], "Without replacement", palette.MEMBER)
    x = axis(f"Draws from {pasted[-1]} rows")
    return _coverage_figure(coverage, coverage.sizes, x, pasting)


def coverage_by_rows_figure(coverage: Coverage) -> Figure:
    x = axis("Rows, with as many draws", type="log", tickvals=[1, 3, 10, 30, 100, 300, 1000])
    return _coverage_figure(coverage, coverage.n_rows, x)


def pairs_figure(result: Pairs) -> Figure:
    """A grid of the ordered pairs, each showing what it adds to the covariance."""
    largest = np.abs(result.products).max()
    low, _, high = (palette.faded(colour, 0.75) for colour in palette.NUMBERS)
    cells = heatmap(result.products + 0.0, (-largest, largest), (low, palette.GRID, high)) | {
        "x": result.pairs[:, 0],
        "y": result.pairs[:, 1],
        "texttemplate": "%{z:.3~g}",
        "textfont": {"color": palette.INK, "size": 11},
        "hoverongaps": False,
        "hovertemplate": "%{x} then %{y} potatoes<extra></extra>",
    }
    x, y = (
        axis(f"Potatoes in the {turn} sack", dtick=1, showgrid=False)
        for turn in ("first", "second")
    )
    return figure([cells], x, y, 320)


def fading_figure(bagging: Fading, pasting: Fading) -> Figure:
    traces = []
    for result, name, colour, shift in (
        (bagging, "With replacement", palette.ENSEMBLE, 0.98),
        (pasting, "Without replacement", palette.MEMBER, 1.02),
    ):
        traces.append(line(result.populations, result.exact, name, colour))
        simulated = _simulated(result.populations * shift, result.simulated, result.margins, colour)
        traces.append({**simulated, "showlegend": False, "hovertemplate": "%{y:.3f}"})
    x = axis("Sacks in the population", type="log", tickvals=bagging.populations)
    return figure(traces, x, axis("Covariance of the two draws"), 300)


def _coverage_figure(coverage: Coverage, x: Any, x_axis: dict[str, Any], *more: Trace) -> Figure:
    limit = line(x[[0, -1]], [LIMIT_SHARE] * 2, f"{LIMIT_SHARE:.1%}", palette.INK, "dot", 1.5)
    traces = [
        line(x, coverage.theory, "Theory", palette.ENSEMBLE),
        _simulated(x, coverage.mean, coverage.deviation, palette.ENSEMBLE),
        limit,
        *more,
    ]
    y = axis("Share of the rows in a bag", range=[0, 1.04], tickformat=".0%", hoverformat=".1%")
    return figure(traces, x_axis, y, 320)


def _simulated(x: Any, y: Floats, whiskers: Floats, colour: str) -> Trace:
    error_y = {
        "array": whiskers,
        "color": palette.faded(colour, 0.55),
        "thickness": 1.5,
        "width": 0,
    }
    return dots(x, y, "Drawn", {"color": colour, "size": 7}, error_y=error_y)
