"""The trees' first splits, what hiding features costs and earns, and the features' importances."""

from collections.abc import Sequence

import numpy as np

from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    annotation,
    axis,
    figure,
    hidden_axis,
    members_axis,
    named_axis,
    plain,
)
from bagging_core.charts.traces import Trace, bars, heatmap, line
from bagging_core.charts.whiskers import error_axis, whiskers
from bagging_core.engine.learners.trees.nodes import LEAF
from bagging_core.evaluation.intervals import Estimate
from bagging_core.lessons.forests.importance import Probes
from bagging_core.lessons.forests.study import Forest, Rows, usual_counts
from bagging_core.wording import METRIC_NAMES, counted, error_text

HEIGHT = 330
TILES_ACROSS, TILE_LETTERS = 10, 4
# From bagging to the fewest features.
_STYLES = (
    (palette.ENSEMBLE, "solid"),
    (palette.BIAS, "dash"),
    (palette.FOREST, "solid"),
    (palette.NOISE, "dot"),
)


def first_splits_figure(rows: Rows, forest: Forest, favourite: int) -> Figure:
    """A tile for each tree, with the feature of its first split."""
    firsts = forest.first_features.reshape(-1, TILES_ACROSS)
    names = [feature.name for feature in rows.training.features]
    fits = all(len(name) <= TILE_LETTERS for name in names)
    texts = [["no split" if k == LEAF else plain(names[k]) for k in row] for row in firsts.tolist()]
    colours = palette.faded(palette.MEMBER, 0.18), palette.faded(palette.ENSEMBLE, 0.6)
    tiles = heatmap((firsts == favourite).astype(int).tolist(), (0, 1), colours, text=texts) | {
        "texttemplate": "%{text}" if fits else "",
        "textfont": {"color": palette.INK, "size": 10},
        "hovertemplate": "%{text}<extra></extra>",
    }
    x, y = hidden_axis(-0.5, TILES_ACROSS - 0.5), hidden_axis(len(firsts) - 0.5, -0.5)
    return figure([tiles], x, y, 270)


def trade_figure(rows: Rows, forests: Sequence[Forest]) -> Figure:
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


def growth_figure(rows: Rows, forests: Sequence[Forest]) -> Figure:
    names = usual_counts(rows.n_features)
    traces = [
        line(forest.sizes, forest.result.curve, names[forest.per_split], *style)
        for forest, style in zip(forests, _STYLES, strict=False)
    ]
    x, y = members_axis(forests[0].sizes[-1]), error_axis(rows.unseen.task)
    return figure(traces, x, y, HEIGHT, hovermode="x unified")


def sweep_figure(plain_ones: Sequence[Forest], noisy: Sequence[Forest], n_useless: int) -> Figure:
    def curve(forests: Sequence[Forest], name: str, colour: str) -> Trace:
        errors = [one.error for one in forests]
        rows = forests[0].result.rows
        scale = 1.0 if rows.classes else rows.y.var()
        spans = [
            Estimate(one.error, *(one.error + side * scale * one.result.margin for side in (-1, 1)))
            for one in forests
        ]
        counts = [one.per_split for one in forests]
        return line(
            counts, errors, name, colour, mode="lines+markers", error_y=whiskers(spans, colour)
        )

    traces = [
        curve(plain_ones, "As it is", palette.MEMBER),
        curve(noisy, f"With {counted(n_useless, 'useless feature')}", palette.FOREST),
    ]
    x = axis("Features at each split", type="log", tickvals=[one.per_split for one in noisy])
    return figure(traces, x, error_axis(noisy[0].result.rows.task), HEIGHT)


def importance_figure(probes: Probes, measure: str) -> Figure:
    """`measure` is "impurity" or "permutation"."""
    original = plain(probes.names[probes.original], 14)
    series = (
        (probes.plain, "As it is", palette.FOREST),
        (probes.copied, f"With copies of {original}", palette.NOISE),
    )
    is_share = measure == "impurity" or probes.task == "classification"
    traces = [
        bars(getattr(one, measure), np.arange(len(probes.names)), colour, orientation="h")
        | {"name": name, "hovertemplate": "%{x}"}
        for one, name, colour in series
    ]
    title = "Share of the fall in impurity"
    if measure == "permutation":
        title = f"Fall in {METRIC_NAMES[probes.task]} when shuffled"
    formats = {"tickformat": ".1~%", "hoverformat": ".1%"} if is_share else {"hoverformat": ".3f"}
    y = named_axis(probes.names, autorange="reversed")
    return figure(traces, axis(title, **formats), y, 130 + 40 * len(probes.names))
