"""The frame of every chart, and the marks in it.

Figures are plain dictionaries in Plotly's schema: building `go.Figure` objects would take longer
than training the ensemble does.
"""

import html
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.charts.palette import GRID, INK, PAPER, faded

Figure = dict[str, Any]
Trace = dict[str, Any]

# For bars that carry their own labels.
TEXT_INSIDE = {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0}

_AXIS = {
    "gridcolor": GRID,
    "linecolor": GRID,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 10, "font": {"size": 13}},
}
_TEMPLATE = {"layout": {"xaxis": _AXIS, "yaxis": _AXIS}}


def plain(user_text: str, limit: int = 40) -> str:
    """A user's text for a chart, where Plotly would read tags, templates and TeX in it."""
    short = _cut(" ".join(user_text.split()), limit)
    return html.escape(short, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def plain_names(names: Sequence[str], limit: int = 40) -> list[str]:
    """`plain` for names that must be told apart. Those that begin alike lose their first words."""
    wholes = [" ".join(name.split()) for name in names]
    alike = defaultdict(set)
    for name in wholes:
        # The last few letters before a cut are too little to go by.
        alike[name if len(name) <= limit else name[: max(4, limit - 4)]].add(name)
    ends = dict[str, str]()
    for group in alike.values():
        first, last = min(group), max(group)
        spaces = (k for k, letter in enumerate(first) if letter == " " and first != last)
        start = max((k + 1 for k in spaces if last.startswith(first[: k + 1])), default=0)
        ends |= {name: "…" * (start > 0) + name[start:] for name in group}
    # What still reads the same gets more room.
    while len({_cut(end, limit) for end in ends.values()}) < len(set(ends.values())):
        limit += 1
    counts = Counter(ends.values())
    return [plain(ends[x], limit) if counts[ends[x]] == 1 else plain(x, len(x)) for x in wholes]


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **options}


def hidden_axis(low: float, high: float, **options: Any) -> dict[str, Any]:
    return {"visible": False, "range": [low, high], "fixedrange": True, **options}


def figure(
    traces: Sequence[Trace],
    x: dict[str, Any],
    y: dict[str, Any],
    height: int = 340,
    **layout: Any,
) -> Figure:
    """Traces on a transparent background, with the legend in a row on top."""
    return {
        "data": list(traces),
        "layout": {
            "template": _TEMPLATE,
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "font": {"color": INK, "size": 13},
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1.01,
                "yanchor": "bottom",
                "traceorder": "normal",
            },
            "hoverlabel": {"bgcolor": PAPER, "font": {"color": INK}},
            "xaxis": x,
            "yaxis": y,
            **layout,
        },
    }


def animated(
    last: Figure, frames: Sequence[dict[str, Any]], frame_ms: int = 400, glides: bool = False
) -> Figure:
    """`last` with frames that lead up to it. A frame's `name` is its caption.

    With `glides`, scatter points move smoothly, and frames may change nothing else.
    """
    meta = {"frame_ms": frame_ms, "glides": glides}
    return {**last, "layout": {**last["layout"], "meta": meta}, "frames": list(frames)}


def draggable(
    resting: Figure, frames: Sequence[dict[str, Any]], places: Sequence[float], rest: int
) -> Figure:
    """Dragging picks the frame whose place on the x axis is nearest. `resting` is frame `rest`."""
    chart = animated(resting, frames, frame_ms=60)
    chart["layout"]["meta"] |= {"places": list(places), "rest": rest}
    return chart


def annotation(text: str, x: float, y: float, **options: Any) -> dict[str, Any]:
    return {"text": text, "x": x, "y": y, "showarrow": False, **options}


def panel_title(text: str, x: float, y: float, **options: Any) -> dict[str, Any]:
    """Above the panel whose top left corner is at these shares of the figure."""
    corner = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return annotation(text, x, y, **corner | options)


def row_label(name: str, detail: str, row: float) -> dict[str, Any]:
    """Above a row's marks. On an axis, it would leave a phone no room for them."""
    text = f'<b>{name}</b> <span style="font-size: 12px">{detail}</span>'
    place = {"xref": "paper", "xanchor": "left", "yanchor": "bottom", "yshift": 7}
    return annotation(text, 0, row, bgcolor=PAPER, borderpad=0, **place)


def rows_axis(n_rows: int, room_above: float = 0.7) -> dict[str, Any]:
    """From the top down, with a faint line that leads from each row's label to its marks."""
    span = [n_rows - 0.6, -room_above]
    return axis(range=span, fixedrange=True, tickvals=list(range(n_rows)), showticklabels=False)


def members_axis(n_members: int) -> dict[str, Any]:
    ticks = [tick for tick in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if tick <= n_members]
    return axis("Members", type="log", tickvals=ticks, range=[-0.03, np.log10(n_members) + 0.05])


def named_axis(names: list[str], title: str = "", **options: Any) -> dict[str, Any]:
    """Names at 0, 1, 2 and so on. As categories, two names that are cut short alike would merge."""
    ticks = plain_names(names, 24)
    named = {"tickvals": list(range(len(names))), "ticktext": ticks, "ticklabelstandoff": 6}
    return axis(title, showgrid=False, **named, **options)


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
