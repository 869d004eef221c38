"""The ensemble as it grows, every member's answer at one place, and one member's tree."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    animated,
    annotation,
    axis,
    dots,
    figure,
    hidden_axis,
    line,
    members_axis,
    plain,
    plain_names,
    scatter,
)
from bagging_core.charts.plane import HEIGHT, plane_figure
from bagging_core.charts.whiskers import error_axis
from bagging_core.lessons.playground.study import LISTED_CLASSES, ModelScores, TreeNode, Votes
from bagging_core.models.plane import Plane
from bagging_core.wording import answer_text, counted

GROWTH_HEIGHT = 320
# The votes stand in a block that is about this many times as wide as it is high.
BLOCK_SHAPE = 6
MIN_COLUMNS = 30
ROW_PIXELS = 11
TIP_PIXELS = 27


def error_curves(bagged: ModelScores, single: ModelScores, single_name: str) -> Figure:
    sizes = bagged.sizes
    mode = "lines" if len(sizes) > 5 else "lines+markers"
    curves = [
        ("Test", bagged.test, "dot" if bagged.fresh else "solid", palette.ENSEMBLE),
        ("Out-of-bag", bagged.out_of_bag, "solid", palette.OUT_OF_BAG),
        ("Fresh", bagged.fresh, "solid", palette.ENSEMBLE),
    ]
    traces = [
        line(sizes, result.curve, name, colour, dash, mode=mode)
        for name, result, dash, colour in curves
        if result is not None and not np.isnan(result.curve).all()
    ]
    level = np.full(len(sizes), single.unseen.curve[0])
    traces.append(line(sizes, level, single_name, palette.SINGLE, "dash"))
    y = error_axis(bagged.test.rows.task)
    return figure(traces, members_axis(sizes[-1]), y, GROWTH_HEIGHT + 36, hovermode="x unified")


def growing_map(plane: Plane, sizes: list[int], maps: Iterable[Floats]) -> Figure:
    pictures = [plane_figure(plane, outputs, [], height=GROWTH_HEIGHT) for outputs in maps]
    frames = [
        {
            "name": counted(size, "member"),
            "data": picture["data"],
            "layout": {"images": picture["layout"]["images"]},
        }
        for size, picture in zip(sizes, pictures, strict=True)
    ]
    return animated(pictures[-1], frames, frame_ms=450)


def member_positions(votes: Votes, plane: Plane) -> Floats:
    """Members × 2: where each member is drawn."""
    members = np.arange(len(votes.answers))
    if plane.classes is None:
        return np.column_stack([members + 1, votes.answers])
    n_rows, left = math.ceil(math.sqrt(len(members) / BLOCK_SHAPE)), 0.0
    places = np.empty((len(members), 2))
    for group in (*votes.by_class().values(), () if votes.in_bag is None else votes.in_bag):
        columns, rows = np.divmod(np.arange(len(group)), n_rows)
        places[list(group)] = np.column_stack([left + columns, -rows])
        left += math.ceil(len(group) / n_rows) + 1
    return places


def votes_figure(votes: Votes, plane: Plane) -> Figure:
    """A mark for each member: in a block for each class, or at the height of its number."""
    places, voters = member_positions(votes, plane), votes.voters

    def marks(members: Ints, name: str, colour: str, symbol: str, size: int = 7) -> Trace:
        return dots(
            places[members, 0],
            places[members, 1],
            f"{name} ({len(members):,})",
            {"color": colour, "symbol": symbol, "size": size},
            customdata=members + 1,
            hovertemplate="Member %{customdata}",
            showlegend=True,
        )

    traces = []
    if votes.in_bag is not None:
        traces.append(marks(votes.in_bag, "Has the row in its bag", palette.MEMBER, "square", 5))
    if plane.classes is None:
        ends = [1, len(places)]
        traces.append(marks(voters, "Answers", palette.class_colour(0), "circle", 5))
        traces.append(line(ends, [votes.outcome] * 2, "Combined", palette.ENSEMBLE))
        if votes.actual is not None:
            traces.append(line(ends, [votes.actual] * 2, "Actual", palette.TRUTH, "dash"))
        return figure(traces, axis("Member"), axis(plain(plane.target)), 220)
    names = plain_names(plane.classes, 22)
    blocks = [
        marks(members, names[label], palette.class_colour(label), palette.class_marker(label))
        | {"name": f"<b>{len(members):,}</b> for {names[label]}"}
        for label, members in votes.by_class().items()
    ]
    right, bottom = places[:, 0].max(initial=MIN_COLUMNS), places[:, 1].min()
    across, up = hidden_axis(-0.6, right + 0.6), hidden_axis(bottom - 0.6, 0.6)
    chart = figure([*blocks, *traces], across, up, int(90 - ROW_PIXELS * bottom))
    chart["layout"]["legend"] |= {"font": {"size": 17}, "itemsizing": "constant"}
    return chart


def vote_label(votes: Votes, plane: Plane) -> dict[str, Any]:
    """The count beside the picked place, on the side that has more room."""
    lines = [f"Combined: <b>{answer_text(votes.outcome, None)}</b>"]
    if plane.classes is not None:
        names = plain_names(plane.classes, 16)
        lines = [f"<b>{len(own):,}</b> for {names[k]}" for k, own in votes.by_class().items()]
        lines[LISTED_CLASSES:] = ["and others"] * (len(lines) > LISTED_CLASSES)
    x, y = votes.point
    is_left, is_low = x < np.mean(plane.x_range), y < np.mean(plane.y_range)
    place = {
        "xanchor": "left" if is_left else "right",
        "yanchor": "bottom" if is_low else "top",
        "xshift": 12 if is_left else -12,
    }
    box = {"bgcolor": palette.PAPER, "bordercolor": palette.INK, "borderpad": 4, "align": "left"}
    return annotation("<br>".join(lines), x, y, font={"size": 15}, **place, **box)


def tree_figure(root: TreeNode, plane: Plane) -> Figure:
    """From left to right, with a feature at each fork and the answers on its branches."""
    tips: list[tuple[TreeNode, int]] = []
    edges: list[tuple[float, float]] = []
    # The text at each fork, and on its upper and its lower branch.
    texts: dict[str, list[tuple[str, int, float]]] = {"middle": [], "top": [], "bottom": []}

    def place(node: TreeNode, level: int) -> float:
        """Its height: tips take one row each, and a fork lies midway between its branches."""
        if not node.children:
            tips.append((node, level))
            return 1 - len(tips)
        top, bottom = (place(child, level + 1) for child in node.children)
        edges.extend([(level + 1, top), (level, top), (level, bottom), (level + 1, bottom)])
        edges.append((np.nan, np.nan))
        texts["middle"].append((node.question, level, (top + bottom) / 2))
        texts["top"].append((node.children[0].condition, level, top))
        texts["bottom"].append((node.children[1].condition, level, bottom))
        return (top + bottom) / 2

    place(root, 0)
    (x, y), (nodes, levels) = np.reshape(edges, (-1, 2)).T, zip(*tips, strict=True)
    ends = dots(
        levels,
        [-row for row in range(len(tips))],
        "",
        _tip_marker(nodes, plane),
        mode="markers+text",
        text=[_tip_text(node, plane) for node in nodes],
        textposition="middle right",
        textfont={"size": 11},
        hovertext=[counted(node.draws, "draw") for node in nodes],
        hoverinfo="text",
    )
    lines = line(x, y, "", palette.MEMBER, width=1, hoverinfo="skip")
    traces = [lines, *(_labels(entries, position) for position, entries in texts.items()), ends]
    across, up = hidden_axis(-0.1, max(levels) + 1), hidden_axis(0.2 - len(tips), 0.8)
    return figure(traces, across, up, max(HEIGHT, TIP_PIXELS * len(tips)), showlegend=False)


def _labels(entries: list[tuple[str, int, float]], position: str) -> Trace:
    is_fork = position == "middle"
    x, y = [level + 0.05 for _, level, _ in entries], [height for _, _, height in entries]
    return scatter(x, y, "", "text", hoverinfo="text", textposition=f"{position} right") | {
        "text": plain_names([text for text, _, _ in entries], 14 if is_fork else 11),
        "hovertext": [plain(text, 80) for text, _, _ in entries],
        "textfont": {"size": 11, "weight": "bold" if is_fork else "normal"},
    }


def _tip_text(branch: TreeNode, plane: Plane) -> str:
    if branch.answer is None:
        return f"{branch.n_leaves:,} leaves"
    if plane.classes is None:
        return answer_text(branch.answer, None)
    return plain_names(plane.classes, 10)[int(branch.answer)]


def _tip_marker(tips: Sequence[TreeNode], plane: Plane) -> dict[str, object]:
    draws = np.array([tip.draws for tip in tips])
    marker = {"size": 6 + 11 * np.sqrt(draws / draws.max()), "opacity": 1, "line": {"width": 0}}
    labels = [None if tip.answer is None or not plane.classes else int(tip.answer) for tip in tips]
    return {
        **marker,
        "color": [palette.MEMBER if k is None else palette.class_colour(k) for k in labels],
        "symbol": [
            "triangle-left" if tip.answer is None else palette.class_marker(label or 0)
            for tip, label in zip(tips, labels, strict=True)
        ],
    }
