"""One feature's cuts, to be dragged, and every feature's best cut."""

from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, annotation, axis, draggable, figure, named_axis, plain
from bagging_core.charts.plane import drawn_rows
from bagging_core.charts.traces import Trace, bars, dots, line
from bagging_core.datasets.dataset import Dataset
from bagging_core.lessons.forests.splits import Cuts, cuts_of, impurity_name, uncut_impurity
from bagging_core.wording import amount, counted

HEIGHT = 370
STOPS, SHOWN_FEATURES, MAX_LANES = 70, 12, 6


def cut_figure(data: Dataset, feature: int) -> Figure:
    """The rows above, and below them the impurity that each cut leaves. It rests on the best."""
    cuts = cuts_of(data, feature)
    spots = np.linspace(cuts.places[0], cuts.places[-1], STOPS)
    stops = np.union1d(np.abs(cuts.places - spots[:, None]).argmin(axis=1), [cuts.best])
    frames = [_frame(data, feature, cuts, stop) for stop in stops.tolist()]
    rest, uncut = int(np.searchsorted(stops, cuts.best)), uncut_impurity(data)
    curve = line(cuts.places, cuts.impurities, "", palette.MEMBER, hoverinfo="skip")
    rows, lanes = _rows(data, feature)
    least = cuts.impurities.min()
    room = 0.2 * (uncut - least) or 0.1
    chart = figure(
        [*frames[rest]["data"], curve, *rows],
        axis(plain(data.features[feature].name), showgrid=False, showline=True),
        axis(impurity_name(data), domain=[0, 0.42], range=[least - room, uncut + room], nticks=4),
        HEIGHT,
        yaxis2={**lanes, "domain": [0.48, 0.87]},
        showlegend=False,
        hovermode=False,
        **frames[rest]["layout"],
    )
    return draggable(chart, frames, cuts.places[stops].tolist(), rest)


def ranked_features(least: Floats, picked: int) -> Ints:
    """The best ones, and the picked one in any case."""
    order = np.argsort(least, kind="stable")
    return order[(np.arange(len(order)) < SHOWN_FEATURES) | (order == picked)]


def features_figure(data: Dataset, least: Floats, picked: int) -> Figure:
    shown = ranked_features(least, picked)
    colours = np.where(shown == picked, palette.ENSEMBLE, palette.MEMBER).tolist()
    falls = uncut_impurity(data) - least[shown]
    trace = bars(
        falls, np.arange(len(shown)), colours, orientation="h", hovertemplate="%{x:.3g}", name=""
    )
    names = named_axis([data.features[place].name for place in shown], autorange="reversed")
    return figure([trace], axis("Impurity that its best cut removes"), names, HEIGHT + 36)


def _frame(data: Dataset, feature: int, cuts: Cuts, stop: int) -> dict[str, Any]:
    place, impurity = float(cuts.places[stop]), float(cuts.impurities[stop])
    values = data.X[:, feature]
    handle = dots([place], [impurity], "", {"color": palette.ENSEMBLE, "size": 15}, zorder=1)
    cut = {"type": "line", "x0": place, "x1": place, "yref": "paper", "y0": 0, "y1": 0.89}
    edge = {"xref": "paper", "yref": "paper", "yanchor": "top"}
    sides = [
        annotation(_side_text(data, data.y[is_here]), end, 1, xanchor=side, align=side, **edge)
        for is_here, end, side in ((values <= place, 0, "left"), (values > place, 1, "right"))
    ]
    return {
        "name": f"Cut at {amount(place)}: impurity {amount(impurity)}",
        "data": [handle],
        "traces": [0],
        "layout": {
            "shapes": [cut | {"line": {"color": palette.ENSEMBLE, "width": 3}}],
            "annotations": sides,
        },
    }


def _side_text(data: Dataset, y: Any) -> str:
    if data.classes is None:
        summary = f"mean {amount(y.mean())}"
    else:
        counts = np.bincount(y)
        summary = f"{counts.max() / len(y):.0%} {plain(data.classes[counts.argmax()], 12)}"
    return f"{counted(len(y), 'row')}<br><b>{summary}</b>"


def _rows(data: Dataset, feature: int) -> tuple[list[Trace], dict[str, Any]]:
    """Classes get a lane each, and a number is the height itself."""
    rows = drawn_rows(data)
    x, y = data.X[rows, feature], data.y[rows]
    if data.classes is None:
        marker = {"color": palette.class_colour(0), "size": 5, "opacity": 0.6}
        return [dots(x, y, "", marker, yaxis="y2")], axis(plain(data.target, 20), showgrid=False)
    heights = y + np.random.default_rng(0).uniform(-0.35, 0.35, len(y))
    traces = [
        dots(x[y == label], heights[y == label], "", {}, yaxis="y2")
        | {
            "marker": {
                "color": palette.class_colour(label),
                "symbol": palette.class_marker(label),
                "size": 5,
            }
        }
        for label in np.unique(y).tolist()
    ]
    names = list(data.classes) if len(data.classes) <= MAX_LANES else []
    return traces, named_axis(names, plain(data.target, 20))
