"""A small panel for each learner, with its fits on several training sets laid over each other."""

from typing import Any

import numpy as np

from bagging_core.arrays import Array
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, animated, annotation, figure, hidden_axis, plain
from bagging_core.charts.images import borders, palette_image
from bagging_core.charts.plane import placed_image
from bagging_core.charts.traces import Trace, line
from bagging_core.lessons.learners.refits import Refits

HEIGHT = 354
# Every panel is a unit square on one pair of axes, with these gaps beside and above it.
GAP, TITLE = 0.06, 0.2

Corner = tuple[float, float]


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
        height=HEIGHT,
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
    rgba = [(*palette.channels(colour), opacity) for opacity in opacities]
    return palette_image(borders(maps).sum(axis=0), rgba)


def _placed(image: str, corner: Corner) -> dict[str, Any]:
    return placed_image(image, (corner[0], corner[0] + 1), (corner[1], corner[1] + 1))
