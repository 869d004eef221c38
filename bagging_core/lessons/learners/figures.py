"""Each learner's gain against its instability, its fits, and Breiman's figures beside ours."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    animated,
    annotation,
    axis,
    bars,
    dots,
    figure,
    hidden_axis,
    line,
    named_axis,
    plain,
)
from bagging_core.charts.images import borders, palette_image, tinted_image
from bagging_core.charts.plane import placed_image
from bagging_core.charts.whiskers import whiskers
from bagging_core.evaluation.intervals import Estimate
from bagging_core.lessons.learners.breiman import ErrorPair, Rerun, rounded_error
from bagging_core.lessons.learners.gains import Gains, Refits

# Labels are placed so as not to collide in a plot of this many pixels, which is a phone's.
_ROOM = np.array([290, 325])
_LETTER, _LINE = 7.0, 17.0
_INSTABILITY = {
    "classification": "Instability: disagreement of two fits",
    "regression": "Instability: gap between two fits",
}

# Every panel is a unit square on one pair of axes, with these gaps beside and above it.
GAP, TITLE = 0.06, 0.2

Corner = tuple[float, float]


def gains_figure(gains: Gains) -> Figure:
    learners, task = gains.learners, gains.training.task
    across, up = [one.instability for one in learners], [one.gain for one in learners]
    points = np.array([(x.mean, y.mean) for x, y in zip(across, up, strict=True)])
    x_range, y_range = _span(across, 0.0), _span(up, 0.12)
    low, size = np.array([x_range[0], y_range[0]]), np.ptp([x_range, y_range], axis=1)
    names = [one.name for one in learners]
    colours = [palette.ENSEMBLE if gain.low > 0 else palette.MEMBER for gain in up]
    faint = palette.faded(palette.MEMBER, 0.6)
    marks = dots(
        points[:, 0].tolist(),
        points[:, 1].tolist(),
        "Learners",
        {"color": colours, "size": 13, "line": {"color": palette.PAPER, "width": 1.5}},
        error_x=whiskers(across, faint),
        error_y=whiskers(up, faint),
        text=names,
        customdata=[
            [rounded_error(error, task) for error in (one.single_error, one.bagged_error)]
            for one in learners
        ],
        hovertemplate="<b>%{text}</b><br>Error %{customdata[0]} alone, %{customdata[1]} bagged"
        "<extra></extra>",
    )
    reaches = np.array([(x.margin, y.margin) for x, y in zip(across, up, strict=True)])
    shifts = _label_shifts((points - low) / size * _ROOM, reaches / size * _ROOM, names)
    labels = [
        {"x": x, "y": y, "ax": dx, "ay": -dy, "text": name, "borderpad": 0, "standoff": 6}
        # Only a label that had to move away from its dot needs a line to it.
        | {
            "arrowhead": 0,
            "arrowwidth": 1,
            "arrowcolor": palette.faded(palette.MEMBER, 0.7 * (abs(dy) > _LINE)),
        }
        for (x, y), (dx, dy), name in zip(points.tolist(), shifts, names, strict=True)
    ]
    shared = {
        "tickformat": ".1~%",
        "fixedrange": True,
        "nticks": 8,
        "showgrid": False,
        "showline": True,
        "ticks": "outside",
        "tickcolor": palette.GRID,
    }
    zero = {"zeroline": True, "zerolinecolor": palette.MEMBER}
    return figure(
        [marks],
        axis(_INSTABILITY[task], range=x_range, **shared),
        axis("Gain: error that bagging removes", range=y_range, **zero, **shared),
        390,
        showlegend=False,
        annotations=labels,
    )


def rerun_figure(published: ErrorPair, ours: Rerun) -> Figure:
    """Filled bars for our errors, beside outlined ones for the published errors."""
    found, colours, task = [ours.single, ours.bagged], [palette.SINGLE, palette.ENSEMBLE], ours.task
    bar = partial(bars, width=0.36, offset=-0.18, hoverinfo="skip")
    filled = bar([-0.2, 0.8], [one.mean for one in found], colours, name="Ours")
    pale = [palette.faded(colour, 0.14) for colour in colours]
    outlined = bar([0.2, 1.2], list(published), pale, name="Published")
    outlined["marker"]["line"] = {"color": colours, "width": 1.5}
    traces = [filled | {"error_y": whiskers(found, palette.INK)}, outlined]
    figures = [(place + 0.2, value, value) for place, value in enumerate(published)]
    figures += [(place - 0.2, one.high, one.mean) for place, one in enumerate(found)]
    label = partial(annotation, font={"size": 12})
    labels = [
        label(rounded_error(value, task), x, y, yanchor="bottom") for x, y, value in figures
    ] + [
        label(word, place + side, 0, yanchor="top", opacity=0.7)
        for place, (side, word) in product((0, 1), ((-0.2, "ours"), (0.2, "paper")))
    ]
    names = named_axis(["One pruned tree", "Bagged"], range=[-0.45, 1.45], tickangle=0)
    names["fixedrange"] = True
    ceiling = 1.1 * max(1.15 * published.single, *(one.high for one in found))
    y = hidden_axis(-0.08 * ceiling, ceiling)
    return figure(traces, names, y, 290, showlegend=False, annotations=labels)


def _span(values: Sequence[Estimate], room_below: float) -> list[float]:
    """From zero or below. Very long whiskers run off the plot rather than squeeze the points."""
    means = [0.0, *(value.mean for value in values)]
    reach = np.ptp(means) or 0.05
    low = max(min(0.0, *(value.low for value in values)), min(means) - reach)
    high = min(max(reach / 2, *(value.high for value in values)), max(means) + reach)
    return [float(min(low, min(means) - room_below * (high - low))), float(high + 0.1 * reach)]


def _label_shifts(points: Floats, reaches: Floats, names: Sequence[str]) -> list[list[float]]:
    """For each label in turn, the place in pixels that covers least of the marks and labels."""
    whisker_halves = [*(reaches * (1, 0) + (0, 0.3)), *(reaches * (0, 1) + (0.3, 0))]
    centres, halves = [*points] * 3, [*np.full_like(points, 8.5), *whisker_halves]
    shifts = []
    for point, name in zip(points, names, strict=True):
        half = np.array([_LETTER * len(name), _LINE]) / 2
        places = [
            np.array([side * (half[0] + 5), way * (half[1] + 7 - 3 * abs(side) + _LINE * step)])
            for step, way, side in product(range(4), (1, -1), (1, -1, 0))
        ]
        costs = []
        for place in places:
            centre = point + place
            highs = np.minimum(centre + half, np.add(centres, halves))
            lows = np.maximum(centre - half, np.subtract(centres, halves))
            outside = (np.abs(centre - _ROOM / 2) + half - _ROOM / 2).clip(0).sum()
            costs.append((highs - lows).clip(0).prod(axis=1).sum() + 100 * outside + abs(place[1]))
        shifts.append(places[int(np.argmin(costs))])
        centres.append(point + shifts[-1])
        halves.append(half)
    return np.array(shifts).tolist()


def refits_figure(refits: Refits, colour: str) -> Figure:
    """Each frame picks out the fits of one training set."""
    plane, columns = refits.plane, -(-len(refits.fits) // 2)
    corners = [
        (place % columns * (1 + GAP), -(place // columns) * (1 + TITLE))
        for place in range(len(refits.fits))
    ]
    panels = list(zip(corners, refits.fits.values(), strict=True))
    n_sets = len(panels[0][1])
    if plane.is_curve:
        all_fits = np.array(list(refits.fits.values()))
        low, high = all_fits.min(), all_fits.max()
        heights = [(at, 0.05 + 0.9 * (fits - low) / (high - low or 1)) for at, fits in panels]
        behind = _curves(heights, slice(None), palette.faded(colour, 0.35), 1)
        picked = [_curves(heights, slice(turn, turn + 1), colour, 2.2) for turn in range(n_sets)]
        frames: list[dict[str, Any]] = [{"data": [trace], "traces": [1]} for trace in picked]
        last: dict[str, Any] = {"traces": [behind, picked[-1]]}
    else:
        edges = [_placed(_edges(fits, colour), corner) for corner, fits in panels]
        layers = [
            [_placed(_regions(fits[turn]), corner) for corner, fits in panels] + edges
            for turn in range(n_sets)
        ]
        frames = [{"data": [], "layout": {"images": images}} for images in layers]
        last = {"traces": [], "images": layers[-1]}
    titles = [
        annotation(name, x + 0.5, y + 1, yanchor="bottom")
        for (x, y), name in zip(corners, refits.fits, strict=True)
    ]
    outlines = [
        {"type": "rect", "x0": x, "x1": x + 1, "y0": y, "y1": y + 1, "layer": "below"}
        | {"line": {"color": palette.GRID, "width": 1}}
        for x, y in corners
    ]
    across, *others = (plain(feature.name) for feature in plane.features)
    up = f"Predicted {plain(plane.target)}" if plane.is_curve else "".join(others)
    chart = figure(
        x=_named(hidden_axis(-0.01, columns * (1 + GAP) - GAP + 0.01), across),
        y=_named(hidden_axis(-1.01 - TITLE, 1 + TITLE * 0.75), up),
        height=354,
        showlegend=False,
        annotations=titles,
        shapes=outlines,
        **last,
    )
    named = [{**frame, "name": f"Training set {turn + 1}"} for turn, frame in enumerate(frames)]
    return animated(chart, named, frame_ms=450)


def _named(hidden: dict[str, Any], title: str) -> dict[str, Any]:
    shown = {"visible": True, "showgrid": False, "showticklabels": False, "showline": False}
    return {**hidden, **shown, "title": {"text": title}}


def _curves(panels: list[tuple[Corner, Array]], turns: slice, colour: str, width: float) -> Trace:
    """One trace for all panels, with a gap after each fit."""
    along = np.append(np.linspace(0, 1, panels[0][1].shape[1]), np.nan)
    xs, ys = np.hstack(
        [(x + along, y + np.append(fit, np.nan)) for (x, y), fits in panels for fit in fits[turns]]
    ).round(3)
    return line(xs, ys, "Fits", colour, width=width, hoverinfo="skip")


def _regions(classes: Array) -> str:
    rgba = [(*palette.channels(colour), 60) for colour in palette.CLASSES]
    return palette_image(classes % len(palette.CLASSES), rgba)


def _edges(maps: Array, colour: str) -> str:
    """The boundaries of all the maps: the stronger, the more of them pass through a pixel."""
    opacities = 255 * (1 - 0.4 ** np.arange(len(maps) + 1))
    return tinted_image(borders(maps).sum(axis=0), colour, opacities)


def _placed(image: str, corner: Corner) -> dict[str, Any]:
    return placed_image(image, (corner[0], corner[0] + 1), (corner[1], corner[1] + 1))
