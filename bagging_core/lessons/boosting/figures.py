"""Bagging beside boosting: the animated rounds, the residuals, and the errors' curves."""

from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    animated,
    axis,
    band,
    dots,
    figure,
    hidden_axis,
    line,
    members_axis,
    panel_title,
)
from bagging_core.charts.images import map_image
from bagging_core.charts.plane import backdrop, drawn_rows, plane_axes, row_traces
from bagging_core.charts.whiskers import error_axis
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.boosting.study import (
    FIRST_ROUNDS,
    NOISE_LEVELS,
    BaggedAndBoosted,
    Curves,
    GradientBoosted,
    NoiseStudy,
    Round,
    animated_rounds,
    rounds_shown,
)
from bagging_core.models.maps import FULL
from bagging_core.models.plane import Plane, positions
from bagging_core.wording import counted

HEIGHT, RESIDUALS_HEIGHT = 520, 430
FRAME_MS = 900
# From left to right, and from top to bottom, as shares of the figure.
COLUMNS = ((0, 0.485), (0.515, 1))
ROWS = DIAGRAM, MEMBER, ENSEMBLE = ((0.78, 0.95), (0.39, 0.72), (0, 0.33))
SUM, RESIDUALS = (0.52, 0.94), (0, 0.42)
# In pixels.
MARK, MAX_MARK, NODE = 5.5, 20.0, 15

SIDES = (("Bagging", palette.ENSEMBLE), ("Boosting", palette.BOOSTING))
WITH_GRADIENT = (SIDES[0], ("AdaBoost", palette.BOOSTING), ("Gradient boosting", palette.GRADIENT))
_LEGEND = {
    "y": 0,
    "yref": "container",
    "itemsizing": "constant",
    "itemclick": False,
    "itemdoubleclick": False,
}

Domain = tuple[float, float]


def animation(pair: BaggedAndBoosted, plane: Plane) -> Figure:
    rounds = pair.bagged.recipe.members
    numbers = animated_rounds(rounds)
    pictures = [
        _picture(pair, plane, number, sides)
        for number, sides in zip(numbers, rounds_shown(pair, plane, numbers), strict=True)
    ]
    frames = [
        {"name": f"Round {number} of {rounds}", "data": list(map(_changes, data)), "layout": layout}
        for number, (data, layout) in zip(numbers, pictures, strict=True)
    ]
    traces, layout = pictures[-1]
    axes = _axes(plane)
    last = figure(traces, axes.pop("xaxis1"), axes.pop("yaxis1"), HEIGHT, **axes, **layout)
    last["layout"]["hovermode"] = "closest"
    last["layout"]["legend"] |= _LEGEND
    return animated(last, frames, FRAME_MS)


def _changes(trace: Trace) -> Trace:
    """Rows stay where they are, so a frame need not carry them."""
    if "customdata" not in trace:
        return trace
    return {"marker": {key: trace["marker"][key] for key in ("size", "line", "opacity")}}


def _picture(
    pair: BaggedAndBoosted, plane: Plane, number: int, sides: tuple[Round, Round]
) -> tuple[list[Trace], dict[str, Any]]:
    """Every picture has the same traces in the same order, as Plotly's frames need."""
    training, rounds = pair.bagged.training, pair.bagged.recipe.members
    rows = drawn_rows(training)
    traces, images, titles = [], [], []
    for side, (shown, (name, colour)) in enumerate(zip(sides, SIDES, strict=True)):
        tree_weights = pair.boosted.tree_weights if side else np.ones(rounds)
        current = min(number, len(tree_weights))
        traces += _on(side, DIAGRAM, _diagram(current, tree_weights, colour, in_chain=side == 1))
        faint = _plain_rows(plane, training, rows, with_key=side == 1)
        for row, outputs, marks, tint in (
            (MEMBER, shown.member, _weighted_rows(plane, training, rows, shown), palette.INK),
            (ENSEMBLE, shown.ensemble, faint, colour),
        ):
            if plane.is_curve:
                marks.append(
                    line(plane.axes(len(outputs))[0], outputs[:, 0], name, tint, showlegend=False)
                )
            else:
                x, y = _references(side, row)
                images.append({**backdrop(plane, map_image(outputs, plane)), "xref": x, "yref": y})
            traces += _on(side, row, marks)
        manner, given, vote = (
            ("in parallel", "its bag", "plain average"),
            ("in sequence", "its weights", "weighted sum" if plane.classes else "weighted median"),
        )[side]
        left, large = COLUMNS[side][0], {"size": 16, "color": colour}
        titles += [
            panel_title(f"<b>{name}</b>, {manner}", left, DIAGRAM[1], font=large),
            panel_title(f"<b>Tree {current}</b> and {given}", left, MEMBER[1]),
            panel_title(f"<b>{counted(current, 'tree')}</b>, {vote}", left, ENSEMBLE[1]),
        ]
    return traces, {"images": images, "annotations": titles}


def _plain_rows(plane: Plane, training: Dataset, rows: Ints, with_key: bool) -> list[Trace]:
    traces = row_traces(plane, training, rows, 4.5, legend=with_key and not plane.is_curve)
    for marker in (trace["marker"] for trace in traces):
        marker.setdefault("opacity", 1)
        if "colorbar" in marker:
            marker["showscale"] = with_key
            marker["colorbar"] |= {"y": 0, "yanchor": "bottom", "len": MEMBER[1]}
    return traces


def _weighted_rows(plane: Plane, training: Dataset, rows: Ints, shown: Round) -> list[Trace]:
    """A mark's area follows the row's draws or weight, and a ring means that it will grow."""
    sizes = (MARK * np.sqrt(shown.row_weights[rows])).clip(2, MAX_MARK).round(1)
    traces = row_traces(plane, training, rows, sizes, "ringed", legend=False)
    for trace in traces:
        marker, is_growing = trace["marker"], shown.growing[trace["customdata"] - 1]
        marker["opacity"] = 0.8
        marker["line"]["width"] = (is_growing * (marker["size"] / 5).clip(max=1.5)).round(1)
    return traces


def _diagram(current: int, tree_weights: Floats, colour: str, in_chain: bool) -> list[Trace]:
    """What each tree waits for, only the data or the tree before it, and under it its weight."""
    numbers = np.arange(1, min(len(tree_weights), FIRST_ROUNDS + 1) + 1)
    places = numbers - 1.0
    has_gap = len(tree_weights) > FIRST_ROUNDS + 1
    if has_gap:
        numbers[-1] = current if current > FIRST_ROUNDS else len(tree_weights)
        places[-1] += 0.4
    is_ready = numbers <= (current if in_chain else len(tree_weights))
    heads = np.column_stack([places, np.zeros(len(places))])
    source = 0 if in_chain else places[-1] / 2
    tails = np.tile([source, 0.75], (len(places), 1))
    if in_chain:
        tails[1:] = heads[:-1]
    nodes = {
        "size": np.where(numbers == current, NODE + 7, NODE),
        "color": np.where(is_ready, colour, palette.NOISE).tolist(),
        "line": {"width": 0},
        "opacity": 1,
    }
    unseen = {"opacity": 0}
    told = [
        f"{tree_weight:.1f}" if in_chain else "1"
        for tree_weight in tree_weights[numbers[is_ready] - 1]
    ]
    return [
        _arrows(tails[~is_ready], heads[~is_ready], palette.NOISE, "dot"),
        _arrows(tails[is_ready], heads[is_ready], colour, "solid"),
        _words(places, 0, list(map(str, numbers)), nodes, {"color": "white", "size": 10}),
        _words(places[is_ready], -0.42, told, unseen, {"size": 10}),
        _words([places[-1] - 0.7], -0.36, ["…" * has_gap], unseen, {"size": 13}),
        _words([source], 0.95, ["Data"], unseen, {"size": 13}),
    ]


def _arrows(tails: Floats, heads: Floats, colour: str, dash: str) -> Trace:
    x, y = np.hstack([tails, heads, np.full_like(tails, np.nan)]).reshape(-1, 2).T.tolist()
    tips = {
        "symbol": "arrow",
        "angleref": "previous",
        "standoff": NODE / 2,
        "size": [0, 8, 0] * len(tails),
        "color": colour,
        "opacity": 1,
        "line": {"width": 0},
    }
    return line(x, y, "", colour, dash, 1.3, mode="lines+markers", marker=tips, hoverinfo="skip")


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
    return [{"showlegend": False, **trace, "xaxis": x, "yaxis": y} for trace in traces]


def _axes(plane: Plane) -> dict[str, dict[str, Any]]:
    axes: dict[str, dict[str, Any]] = {}
    unnamed = {"title": {"text": ""}, "showticklabels": False}
    for number, (row, side) in enumerate(((r, s) for r in ROWS for s in (0, 1)), start=1):
        x, y = plane_axes(plane)
        if row is DIAGRAM:
            x, y = hidden_axis(-0.5, FIRST_ROUNDS + 0.9), hidden_axis(-0.6, 1.15)
        x_name, y_name = _references(side, row)
        x |= {"domain": COLUMNS[side], "anchor": y_name} | ({} if row is ENSEMBLE else unnamed)
        y |= {"domain": row, "anchor": x_name} | (unnamed if side else {})
        axes |= {f"xaxis{number}": x, f"yaxis{number}": y}
    return axes


def residuals_animation(model: GradientBoosted, plane: Plane) -> Figure:
    training, rounds = model.pair.bagged.training, len(model.trees)
    rows = drawn_rows(training)
    (x, y), xs = positions(training)[rows].T, plane.axes(FULL)[0]
    at_rows, curves = model.sums(training.X[rows]), model.sums(plane.grid_rows(FULL))
    marker = {"color": palette.class_colour(0), "size": 4.5, "opacity": 0.55}

    def frame(number: int) -> dict[str, Any]:
        before, after = curves[number - 1], curves[number]
        heights = y - at_rows[number - 1], (after - before) / model.rate, before, after
        titles = [
            panel_title(f"<b>Tree {number}</b> is fitted to what is still missed", 0, RESIDUALS[1]),
            panel_title(f"<b>The sum</b> takes {model.rate:.0%} of tree {number}", 0, SUM[1]),
        ]
        return {
            "name": f"Round {number} of {rounds}",
            "data": [{"y": values.astype(np.float32)} for values in heights],
            "traces": [1, 2, 3, 4],
            "layout": {"annotations": titles},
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
        RESIDUALS_HEIGHT,
        yaxis2=up | {"domain": SUM, "showline": False},
        showlegend=False,
        hovermode=False,
        **frames[-1]["layout"],
    )
    return animated(chart, frames, FRAME_MS)


def rounds_figure(curves: Curves) -> Figure:
    sizes, has_gradient = curves.sizes, len(curves.unseen) > len(SIDES)
    methods, height = (WITH_GRADIENT, RESIDUALS_HEIGHT) if has_gradient else (SIDES, 280)
    sides = zip(methods, curves.training, curves.unseen, strict=True)
    mode = "lines" if len(sizes) > 5 else "lines+markers"
    traces = []
    for (name, colour), training, unseen in sides:
        traces.append(line(sizes, unseen.curve, name, colour, mode=mode))
        own = line(sizes, training.curve, f"{name}, training", colour, "dot", 1.5, mode=mode)
        traces.append({**own, "showlegend": False})
    traces.append(line([None], [None], "On training rows", palette.MEMBER, "dot", 1.5))
    x = {**members_axis(sizes[-1]), **axis("Rounds")}
    return figure(traces, x, error_axis(unseen.rows.task), height, hovermode="x unified")


def noise_figure(noisy: NoiseStudy) -> Figure:
    return _by_noise(noisy.errors, error_axis(noisy.task))


def attention_figure(noisy: NoiseStudy) -> Figure:
    title = "Attention to spoiled rows"
    y = axis(title, rangemode="nonnegative", tickformat=".0%", hoverformat=".0%")
    return _by_noise(noisy.attention, y)


def _by_noise(values: Floats, y: dict[str, Any]) -> Figure:
    levels = np.array(NOISE_LEVELS)
    traces: list[Trace] = []
    for (name, colour), repeats in zip(SIDES, values, strict=True):
        mean, margin = repeats.mean(axis=1), margin_of_mean(repeats)
        traces.append(band(levels, (mean - margin).clip(0), mean + margin, colour))
        traces.append(line(levels, mean, name, colour, mode="lines+markers"))
    x = axis("Training targets spoiled", tickvals=levels, tickformat=".0%")
    return figure(traces, x, y, 320, hovermode="x unified")
