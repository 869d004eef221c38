"""The ensemble as it grows, every member's answer at one place, and one member's tree."""

from collections.abc import Iterable, Sequence

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    animated,
    axis,
    dots,
    figure,
    hidden_axis,
    line,
    members_axis,
    plain,
    scatter,
)
from bagging_core.charts.plane import HEIGHT, plane_figure
from bagging_core.charts.whiskers import error_axis
from bagging_core.lessons.playground.study import ModelScores, TreeNode, Votes
from bagging_core.models.plane import Plane
from bagging_core.wording import answer_text, counted

GROWTH_HEIGHT = 320
COLUMNS = 40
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
    return np.column_stack([members % COLUMNS, -(members // COLUMNS)]).astype(np.float64)


def votes_figure(votes: Votes, plane: Plane) -> Figure:
    """A mark for each member: in rows and coloured by class, or at the height of its number."""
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
    for label in np.unique(votes.answers[voters]).astype(int).tolist():
        name = f"Votes for {plain(plane.classes[label], 22)}"
        members = voters[votes.answers[voters] == label]
        traces.append(
            marks(members, name, palette.class_colour(label), palette.class_marker(label))
        )
    n_rows = int(1 - places[-1, 1])
    height = 70 + ROW_PIXELS * n_rows
    return figure(traces, hidden_axis(-1, COLUMNS), hidden_axis(0.4 - n_rows, 0.6), height)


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
        "text": [plain(text, 14 if is_fork else 11) for text, _, _ in entries],
        "hovertext": [plain(text, 80) for text, _, _ in entries],
        "textfont": {"size": 11, "weight": "bold" if is_fork else "normal"},
    }


def _tip_text(branch: TreeNode, plane: Plane) -> str:
    if branch.answer is None:
        return f"{branch.n_leaves:,} leaves"
    return plain(answer_text(branch.answer, plane.classes), 10)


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
