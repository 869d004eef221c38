"""A feature's cuts, the trees' first splits, what hiding features does, and the importances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    annotation,
    axis,
    bars,
    dots,
    draggable,
    figure,
    heatmap,
    hidden_axis,
    line,
    members_axis,
    named_axis,
    plain,
    plain_names,
)
from bagging_core.charts.plane import drawn_rows
from bagging_core.charts.whiskers import error_axis, error_bars
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.trees.nodes import LEAF
from bagging_core.lessons.forests.study import (
    Cuts,
    ForestScore,
    ImportanceStudy,
    Rows,
    cuts_of,
    impurity_name,
    uncut_impurity,
    usual_counts,
)
from bagging_core.wording import METRIC_NAMES, amount, counted, error_text

HEIGHT, CUT_HEIGHT = 330, 370
STOPS, SHOWN_FEATURES, MAX_LANES = 70, 12, 6

TILES_ACROSS, TILE_LETTERS = 10, 4
# From bagging to the fewest features.
_STYLES = (
    (palette.ENSEMBLE, "solid"),
    (palette.BIAS, "dash"),
    (palette.FOREST, "solid"),
    (palette.NOISE, "dot"),
)


def cut_figure(data: Dataset, feature: int, shows_best: bool = True) -> Figure:
    """The rows above, and below them the impurity that each cut leaves."""
    cuts = cuts_of(data, feature)
    spots = np.linspace(cuts.places[0], cuts.places[-1], STOPS)
    stops = np.union1d(np.abs(cuts.places - spots[:, None]).argmin(axis=1), [cuts.best])
    frames = [_frame(data, feature, cuts, stop) for stop in stops.tolist()]
    rest, uncut = int(np.searchsorted(stops, cuts.best)) if shows_best else 0, uncut_impurity(data)
    curve = line(cuts.places, cuts.impurities, "", palette.MEMBER, visible=shows_best)
    rows, lanes = _rows(data, feature)
    least = cuts.impurities.min()
    room = 0.2 * (uncut - least) or 0.1
    chart = figure(
        [*frames[rest]["data"], curve, *rows],
        axis(plain(data.features[feature].name), showgrid=False, showline=True),
        axis(impurity_name(data), domain=[0, 0.42], range=[least - room, uncut + room], nticks=4),
        CUT_HEIGHT,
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
    return figure([trace], axis("Impurity that its best cut removes"), names, CUT_HEIGHT + 36)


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
        summary = f"{counts.max() / len(y):.0%} {plain_names(data.classes, 12)[counts.argmax()]}"
    return f"{counted(len(y), 'row')}<br><b>{summary}</b>"


def _rows(data: Dataset, feature: int) -> tuple[list[Trace], dict[str, Any]]:
    """Classes get a lane each, and a number is the height itself."""
    rows = drawn_rows(data)
    x, y = data.X[rows, feature], data.y[rows]
    if data.classes is None:
        marker = {"color": palette.class_colour(0), "size": 5, "opacity": 0.6}
        return [dots(x, y, "", marker, yaxis="y2")], axis(plain(data.target, 20), showgrid=False)
    heights = y + np.random.default_rng(0).uniform(-0.35, 0.35, len(y))
    traces = []
    for label in np.unique(y).tolist():
        own, colour, symbol = y == label, palette.class_colour(label), palette.class_marker(label)
        marker = {"color": colour, "symbol": symbol, "size": 5}
        traces.append(dots(x[own], heights[own], "", marker, yaxis="y2"))
    names = list(data.classes) if len(data.classes) <= MAX_LANES else []
    return traces, named_axis(names, plain(data.target, 20))


def first_splits_figure(rows: Rows, forest: ForestScore, top_feature: int) -> Figure:
    """A tile for each tree, with the feature of its first split."""
    firsts = forest.first_features.reshape(-1, TILES_ACROSS)
    names = [feature.name for feature in rows.training.features]
    fits = all(len(name) <= TILE_LETTERS for name in names)
    texts = [["no split" if k == LEAF else plain(names[k]) for k in row] for row in firsts.tolist()]
    colours = palette.faded(palette.MEMBER, 0.18), palette.faded(palette.ENSEMBLE, 0.6)
    tiles = heatmap((firsts == top_feature).astype(int).tolist(), (0, 1), colours, text=texts) | {
        "texttemplate": "%{text}" if fits else "",
        "textfont": {"color": palette.INK, "size": 10},
        "hovertemplate": "%{text}<extra></extra>",
    }
    x, y = hidden_axis(-0.5, TILES_ACROSS - 0.5), hidden_axis(len(firsts) - 0.5, -0.5)
    return figure([tiles], x, y, 270)


def trade_figure(rows: Rows, forests: Sequence[ForestScore]) -> Figure:
    """A row for each forest, under three headings. The two errors share their scale."""
    task, names = rows.unseen.task, list(usual_counts(rows.n_features).values())
    trees, votes = [one.tree_error for one in forests], [one.error for one in forests]
    alike = np.nan_to_num([one.correlation for one in forests]).tolist()
    columns = (
        ("One tree's<br>error", trees, [error_text(x, task) for x in trees], max(trees + votes)),
        ("Correlation<br>of mistakes", alike, [f"{x:.2f}" for x in alike], max(alike)),
        ("Ensemble's<br>error", votes, [error_text(x, task) for x in votes], max(trees + votes)),
    )
    colours = [colour for colour, _ in _STYLES[: len(forests)]]
    traces, titles, axes = [], [], {}
    for place, (title, values, texts, most) in enumerate(columns):
        domain = [place / 3, (place + 0.94) / 3]
        axes[f"xaxis{place + 1}"] = hidden_axis(0, 1.9 * (most or 1), domain=domain)
        trace = bars(values, list(range(len(values))), colours, orientation="h", text=texts)
        # Inside a phone's short bars, the labels would shrink or be cut off.
        label = {"textposition": "outside", "cliponaxis": False}
        traces.append(trace | label | {"xaxis": f"x{place + 1}", "hoverinfo": "skip"})
        titles.append(
            annotation(title, domain[0], -0.9, xref="paper", xanchor="left", align="left")
        )
    y = named_axis(names, "Features at each split", range=[len(names) - 0.5, -1.3])
    return figure(
        traces, axes.pop("xaxis1"), y, HEIGHT, annotations=titles, showlegend=False, **axes
    )


def growth_figure(rows: Rows, forests: Sequence[ForestScore]) -> Figure:
    names = usual_counts(rows.n_features)
    traces = [
        line(forest.sizes, forest.result.curve, names[forest.per_split], *style)
        for forest, style in zip(forests, _STYLES, strict=False)
    ]
    x, y = members_axis(forests[0].sizes[-1]), error_axis(rows.unseen.task)
    return figure(traces, x, y, HEIGHT, hovermode="x unified")


def sweep_figure(
    plain_ones: Sequence[ForestScore], noisy: Sequence[ForestScore], n_useless: int
) -> Figure:
    def curve(forests: Sequence[ForestScore], name: str, colour: str) -> Trace:
        rows = forests[0].result.rows
        scale = 1.0 if rows.classes else rows.y.var()
        spans = error_bars(scale * np.nan_to_num([one.result.margin for one in forests]), colour)
        counts, errors = [one.per_split for one in forests], [one.error for one in forests]
        return line(counts, errors, name, colour, mode="lines+markers", error_y=spans)

    traces = [
        curve(plain_ones, "As it is", palette.MEMBER),
        curve(noisy, f"With {counted(n_useless, 'useless feature')}", palette.FOREST),
    ]
    x = axis("Features at each split", type="log", tickvals=[one.per_split for one in noisy])
    return figure(traces, x, error_axis(noisy[0].result.rows.task), HEIGHT)


def importance_figure(found: ImportanceStudy, measure: str) -> Figure:
    """`measure` is "impurity" or "permutation"."""
    original = plain_names(found.names, 24)[found.original]
    series = (
        (found.plain, "As it is", palette.FOREST),
        (found.copied, f"With copies of {original}", palette.NOISE),
    )
    is_share = measure == "impurity" or found.task == "classification"
    traces = [
        bars(getattr(one, measure), np.arange(len(found.names)), colour, orientation="h")
        | {"name": name, "hovertemplate": "%{x}"}
        for one, name, colour in series
    ]
    title = "Share of the fall in impurity"
    if measure == "permutation":
        title = f"Fall in {METRIC_NAMES[found.task]} when shuffled"
    formats = {"tickformat": ".1~%", "hoverformat": ".1%"} if is_share else {"hoverformat": ".3f"}
    y = named_axis(found.names, autorange="reversed")
    return figure(traces, axis(title, **formats), y, 130 + 40 * len(found.names))
