"""Rows and a model's outputs in the plane of one or two features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, Trace, axis, dots, figure, line, plain, plain_names
from bagging_core.charts.images import map_image
from bagging_core.datasets.dataset import Dataset, Feature, Truth
from bagging_core.engine.sampling import at_most
from bagging_core.models.plane import Plane, Range, positions

# More points than this hide the map and slow the browser.
MAX_POINTS = 1000
MAX_LEGEND_CLASSES = 10
MAX_TICKS = 12
HEIGHT = 400


def plane_figure(
    plane: Plane,
    outputs: Floats | None,
    traces: Sequence[Trace],
    colour: str = palette.ENSEMBLE,
    name: str = "Ensemble",
    height: int = HEIGHT,
) -> Figure:
    """The traces, with a result of `maps.map_of` behind them or, as a named curve, on top."""
    traces, images = list(traces), []
    if outputs is not None and plane.is_curve:
        traces.append(line(plane.axes(len(outputs))[0], outputs[:, 0], name, colour, width=2))
    elif outputs is not None:
        images.append(backdrop(plane, map_image(outputs, plane)))
    chart = figure(traces, *plane_axes(plane), height, images=images, hovermode="closest")
    if not plane.is_curve:
        chart["layout"]["legend"]["itemsizing"] = "constant"
    return chart


def plane_axes(plane: Plane) -> tuple[dict[str, Any], dict[str, Any]]:
    x = _feature_axis(plane.features[0], plane.x_range)
    if len(plane.features) == 2:
        return x, _feature_axis(plane.features[1], plane.y_range)
    vertical = _feature_axis(Feature(plane.target, plane.target), plane.y_range)
    return x, {**vertical, "visible": plane.is_curve}


def backdrop(plane: Plane, image: str) -> dict[str, Any]:
    """A layout image that fills the plane."""
    return placed_image(image, plane.x_range, plane.y_range)


def placed_image(image: str, x_range: Range, y_range: Range) -> dict[str, Any]:
    return {
        "source": image,
        "xref": "x",
        "yref": "y",
        "x": x_range[0],
        "y": y_range[1],
        "sizex": x_range[1] - x_range[0],
        "sizey": y_range[1] - y_range[0],
        "sizing": "stretch",
        "layer": "below",
    }


def drawn_rows(data: Dataset) -> Ints:
    """A sample of the rows, with the last ones, which a visitor may have added."""
    spread = at_most(np.arange(data.n_rows), MAX_POINTS)
    return np.union1d(spread, np.arange(max(0, data.n_rows - MAX_POINTS // 20), data.n_rows))


def row_traces(
    plane: Plane,
    data: Dataset,
    rows: Ints | None = None,
    size: float | Array = 7,
    style: str = "",
    name: str = "row",
    legend: bool = True,
) -> list[Trace]:
    """A trace for each class. `style` is "" (filled), "ringed" or "hollow"."""
    rows = drawn_rows(data) if rows is None else rows
    points, y = positions(data)[rows], data.y[rows]
    labels = np.zeros(len(rows), int) if plane.classes is None else y
    is_listed = 0 < len(plane.classes or "") <= MAX_LEGEND_CLASSES
    hover = f"{name} %{{customdata}}: %{{x:.4g}}, %{{y:.4g}}"
    titles, traces = plain_names(plane.classes, 22) if plane.classes else [name], []
    for label in np.unique(labels).tolist():
        own = labels == label
        marker = _marker(plane, label, y[own], style)
        marker["size"] = size[own] if isinstance(size, np.ndarray) else size
        trace = dots(
            points[own, 0], points[own, 1], titles[label], marker, customdata=rows[own] + 1
        )
        traces.append(trace | {"hovertemplate": hover, "showlegend": legend and is_listed})
    return traces


def split_traces(plane: Plane, training: Dataset, test: Dataset) -> list[Trace]:
    """Training rows filled, and test rows ringed."""
    size = 7 if training.n_rows < 300 else 6 if training.n_rows < 600 else 4.5
    return [
        *row_traces(plane, training, size=size, name="Training row"),
        *row_traces(plane, test, size=size, style="ringed", name="Test row", legend=False),
    ]


def bag_traces(plane: Plane, training: Dataset, counts: Ints) -> list[Trace]:
    """Rows with an area that grows with the times they were drawn; hollow if they were not."""
    drawn = at_most(np.flatnonzero(counts), MAX_POINTS)
    left_out = np.intersect1d(drawn_rows(training), np.flatnonzero(counts == 0))
    sizes = 7.5 * np.sqrt(counts[drawn].clip(max=9))
    return [
        *row_traces(plane, training, left_out, 4.5, "hollow", "Out-of-bag row", legend=False),
        *row_traces(plane, training, drawn, sizes, name="Drawn row"),
    ]


def member_curves(plane: Plane, answers: Floats) -> Trace:
    """Members × pixels of answers, as one faint trace with gaps between the members."""
    gap = np.full((len(answers), 1), np.nan)
    xs = np.hstack([np.tile(plane.axes(answers.shape[1])[0], (len(answers), 1)), gap])
    ys, colour = np.hstack([answers, gap]), palette.faded(palette.MEMBER, 0.4)
    return line(xs.ravel(), ys.ravel(), "Members", colour, width=1, hoverinfo="skip")


def truth_curve(plane: Plane, truth: Truth) -> Trace:
    xs = plane.axes(300)[0]
    return line(xs, truth.expected(xs[:, None])[:, 0], "Truth", palette.TRUTH, "dash", 1.5)


def _marker(plane: Plane, label: int, y: Array, style: str) -> dict[str, Any]:
    symbol = palette.class_marker(label)
    marker: dict[str, Any] = {"symbol": f"{symbol}-open" if style == "hollow" else symbol}
    marker["line"] = {
        "color": palette.INK if style == "ringed" else palette.PAPER,
        "width": 1 if style else 0.5,
    }
    if plane.classes is not None or plane.is_curve:
        opacity = 0.6 if plane.is_curve else 1
        return {**marker, "color": palette.class_colour(label), "opacity": opacity}
    shading = colour_scale(y, palette.NUMBER_SCALE, plane.target_range, plain(plane.target))
    return {**marker, **shading, "showscale": not style}


def colour_scale(values: Array, colours: Any, ends: Range, title: str) -> dict[str, Any]:
    """Marker settings that colour numbers, with a bar to read them by."""
    bar = {"thickness": 10, "outlinewidth": 0, "xpad": 2, "title": {"text": title, "side": "right"}}
    low, high = ends
    return {"color": values, "colorscale": colours, "cmin": low, "cmax": high, "colorbar": bar}


def _feature_axis(feature: Feature, span: Range) -> dict[str, Any]:
    options: dict[str, Any] = {"range": list(span), "type": "linear", "showgrid": False}
    if feature.levels is not None:
        places = range(0, len(feature.levels), -(-len(feature.levels) // MAX_TICKS))
        options["tickvals"] = list(places)
        options["ticktext"] = plain_names([feature.levels[place] for place in places], 14)
    return axis(plain(feature.name), showline=True, mirror=True, **options)
