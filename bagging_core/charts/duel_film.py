"""Bagging beside boosting, round by round, in one figure so that one player drives both."""

from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, Trace, animated, dots, figure, hidden_axis, line
from bagging_core.charts.duel import SIDES
from bagging_core.charts.images import map_image
from bagging_core.charts.plane import backdrop, drawn_rows, plane_axes, row_traces
from bagging_core.datasets.dataset import Dataset
from bagging_core.modelling.plane import Plane
from bagging_core.studies.duel import FIRST_ROUNDS, Rivals, Turn, filmed_rounds, turns
from bagging_core.studies.wording import counted

HEIGHT = 680
FRAME_MS = 900
# From left to right, and from top to bottom, as shares of the figure.
COLUMNS = ((0, 0.485), (0.515, 1))
ROWS = PLAN, MEMBER, ENSEMBLE = ((0.82, 0.96), (0.41, 0.765), (0, 0.355))
MARK, MAX_MARK = 6.0, 24.0

Domain = tuple[float, float]


def duel_film(rivals: Rivals, plane: Plane) -> Figure:
    rounds = rivals.bagged.recipe.members
    numbers = filmed_rounds(rounds)
    scenes = [
        _scene(rivals, plane, number, pair)
        for number, pair in zip(numbers, turns(rivals, plane, numbers), strict=True)
    ]
    frames = [
        {"name": f"Round {number} of {rounds}", "data": traces, "layout": layout}
        for number, (traces, layout) in zip(numbers, scenes, strict=True)
    ]
    traces, layout = scenes[-1]
    axes = _axes(plane)
    last = figure(traces, axes.pop("xaxis1"), axes.pop("yaxis1"), HEIGHT, **axes, **layout)
    last["layout"].update(showlegend=False, hovermode="closest")
    return animated(last, frames, FRAME_MS)


def _scene(
    rivals: Rivals, plane: Plane, number: int, pair: tuple[Turn, Turn]
) -> tuple[list[Trace], dict[str, Any]]:
    """Every scene has the same traces in the same order, as Plotly's frames need."""
    training, rounds = rivals.bagged.training, rivals.bagged.recipe.members
    rows = drawn_rows(training)
    traces, images, titles = [], [], []
    for side, (turn, (name, colour)) in enumerate(zip(pair, SIDES, strict=True)):
        n_members = len(rivals.boosted.trees) if side else rounds
        current = min(number, n_members)
        traces += _on(side, PLAN, _plan(current, n_members, colour, in_chain=side == 1))
        faint = row_traces(plane, training, rows, 3.5)
        for row, outputs, marks, tint in (
            (MEMBER, turn.member, _weighted_rows(plane, training, rows, turn), palette.INK),
            (ENSEMBLE, turn.ensemble, faint, colour),
        ):
            if plane.is_curve:
                marks.append(line(plane.axes(len(outputs))[0], outputs[:, 0], name, tint))
            else:
                x, y = _references(side, row)
                images.append({**backdrop(plane, map_image(outputs, plane)), "xref": x, "yref": y})
            traces += _on(side, row, marks)
        manner, given, vote = (
            ("in parallel", "its bag", "equal say"),
            ("in sequence", "its weights", "weighted"),
        )[side]
        titles += [
            _title(side, PLAN, f"<b>{name}</b>, {manner}", size=16, color=colour),
            _title(side, MEMBER, f"<b>Tree {current}</b> and {given}"),
            _title(side, ENSEMBLE, f"<b>{counted(current, 'tree')}</b>, {vote}"),
        ]
    return traces, {"images": images, "annotations": titles}


def _weighted_rows(plane: Plane, training: Dataset, rows: Ints, turn: Turn) -> list[Trace]:
    """A mark's area follows the row's draws or weight, and a ring means that it will grow."""
    sizes = (MARK * np.sqrt(turn.emphasis[rows])).clip(2, MAX_MARK).round(1)
    traces = row_traces(plane, training, rows, sizes, "ringed")
    for trace in traces:
        trace["marker"]["line"]["width"] = 1.3 * turn.growing[trace["customdata"] - 1]
    return traces


def _plan(current: int, n_members: int, colour: str, in_chain: bool) -> list[Trace]:
    """What each tree waits for: only the data, or the tree before it."""
    numbers = list(range(1, min(n_members, FIRST_ROUNDS) + 1))
    places = np.arange(len(numbers), dtype=np.float64)
    has_gap = n_members > FIRST_ROUNDS
    if has_gap:
        numbers.append(current if current > FIRST_ROUNDS else n_members)
        places = np.append(places, FIRST_ROUNDS + 0.6)
    source = 0 if in_chain else places[-1] / 2
    is_ready = np.array(numbers) <= (current if in_chain else n_members)
    heads = np.column_stack([places, np.zeros(len(places))])
    tails = np.tile([source, 0.9], (len(places), 1))
    if in_chain:
        tails[1:] = heads[:-1]
    nodes = {
        "size": [23 if number == current else 16 for number in numbers],
        "color": [colour if ready else palette.NOISE for ready in is_ready],
        "line": {"width": 0},
        "opacity": 1,
    }
    return [
        _links(tails[~is_ready], heads[~is_ready], palette.NOISE, "dot"),
        _links(tails[is_ready], heads[is_ready], colour, "solid"),
        _words(places, 0, list(map(str, numbers)), nodes, {"color": "white", "size": 10}),
        _words([source], 0.9, ["Data"], {"color": palette.PAPER, "size": 30}, {"size": 13}),
    ]


def _links(tails: Floats, heads: Floats, colour: str, dash: str) -> Trace:
    x, y = np.hstack([tails, heads, np.full_like(tails, np.nan)]).reshape(-1, 2).T.tolist()
    trace = line(x, y, "", colour, dash, hoverinfo="skip")
    trace["line"]["width"] = 1.5
    return trace


def _words(
    x: Any, y: float, words: list[str], marker: dict[str, Any], font: dict[str, Any]
) -> Trace:
    options = {"mode": "markers+text", "text": words, "textfont": font, "hoverinfo": "skip"}
    return dots(x, [y] * len(words), "", marker, cliponaxis=False, **options)


def _references(side: int, row: Domain) -> tuple[str, str]:
    number = 2 * ROWS.index(row) + side + 1
    return (f"x{number}", f"y{number}") if number > 1 else ("x", "y")


def _on(side: int, row: Domain, traces: list[Trace]) -> list[Trace]:
    x, y = _references(side, row)
    for trace in traces:
        trace.get("marker", {})["showscale"] = False
    return [{**trace, "xaxis": x, "yaxis": y} for trace in traces]


def _title(side: int, row: Domain, words: str, **font: Any) -> dict[str, Any]:
    place = {"x": COLUMNS[side][0], "y": row[1], "xref": "paper", "yref": "paper"}
    anchors = {"xanchor": "left", "yanchor": "bottom"}
    return {"text": words, "showarrow": False, "font": font, **place, **anchors}


def _axes(plane: Plane) -> dict[str, dict[str, Any]]:
    axes = {}
    unnamed = {"title": {"text": ""}, "showticklabels": False}
    for number, (row, side) in enumerate(((r, s) for r in ROWS for s in (0, 1)), start=1):
        x, y = plane_axes(plane)
        if row is PLAN:
            x, y = hidden_axis(-0.6, FIRST_ROUNDS + 1.3), hidden_axis(-0.2, 1.15)
        x_name, y_name = _references(side, row)
        x |= {"domain": COLUMNS[side], "anchor": y_name} | ({} if row is ENSEMBLE else unnamed)
        y |= {"domain": row, "anchor": x_name} | (unnamed if side else {})
        axes |= {f"xaxis{number}": x, f"yaxis{number}": y}
    return axes
