"""The marks in a chart, as Plotly's traces."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.charts.palette import faded

Trace = dict[str, Any]

# For bars that carry their own labels.
TEXT_INSIDE = {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0}


def scatter(x: Any, y: Any, name: str, mode: str, **options: Any) -> Trace:
    return {"type": "scatter", "mode": mode, "x": x, "y": y, "name": name, **options}


def line(
    x: Any, y: Any, name: str, colour: str, dash: str = "solid", width: float = 2.5, **options: Any
) -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return scatter(x, y, name, "lines", line=style) | options


def dots(x: Any, y: Any, name: str, marker: dict[str, Any], **options: Any) -> Trace:
    return scatter(x, y, name, "markers", marker=marker) | options


def ring(x: float, y: float, colour: str, size: int) -> Trace:
    """Around what the visitor has picked."""
    marker = {"symbol": "circle-open", "size": size, "color": colour, "line": {"width": 2.5}}
    return dots([x], [y], "Picked", marker, showlegend=False, hoverinfo="skip")


def bars(x: Any, y: Any, colour: Any, **options: Any) -> Trace:
    """`colour` is one for all the bars, or one for each."""
    return {"type": "bar", "x": x, "y": y, "marker": {"color": colour}, **options}


def heatmap(z: Any, ends: tuple[float, float], colours: Sequence[str], **options: Any) -> Trace:
    """Tiles whose colours are spread evenly between the two `ends` of `z`."""
    scale = [(place / (len(colours) - 1), colour) for place, colour in enumerate(colours)]
    shading = {"zmin": ends[0], "zmax": ends[1], "colorscale": scale, "showscale": False}
    return {"type": "heatmap", "z": z, "xgap": 2, "ygap": 2, **shading, **options}


def band(x: Any, low: Any, high: Any, colour: str) -> Trace:
    """The uncertainty around a line."""
    outline = np.concatenate([x, np.flip(x)]), np.concatenate([low, np.flip(high)])
    fill = {"fill": "toself", "fillcolor": faded(colour, 0.16)}
    return scatter(*outline, "", "none", **fill, hoverinfo="skip", showlegend=False)
