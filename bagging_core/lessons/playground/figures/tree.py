"""A tree drawn from left to right, with a feature at each fork and the answers on its branches."""

import numpy as np

from bagging_core.charts import palette
from bagging_core.charts.base import Figure, Trace, dots, figure, hidden_axis, line, plain
from bagging_core.charts.plane import HEIGHT
from bagging_core.lessons.playground.tree_outline import TreeNode
from bagging_core.modelling.plane import Plane
from bagging_core.wording import answer_text, counted

TIP_PIXELS = 27


def tree_figure(root: TreeNode, plane: Plane) -> Figure:
    placed: list[tuple[TreeNode, int, float]] = []
    edges: list[tuple[float, float]] = []

    def place(branch: TreeNode, level: int) -> float:
        heights = [place(child, level + 1) for child in branch.children]
        if heights:
            edges.extend([(level + 1, heights[0]), (level, heights[0]), (level, heights[1])])
            edges.extend([(level + 1, heights[1]), (np.nan, np.nan)])
        n_tips = sum(not other.children for other, _, _ in placed)
        placed.append((branch, level, float(np.mean(heights)) if heights else -n_tips))
        return placed[-1][2]

    place(root, 0)
    tips = [entry for entry in placed if not entry[0].children]
    x, y = np.reshape(edges, (-1, 2)).T
    lines = line(x, y, "", palette.MEMBER, hoverinfo="skip")
    lines["line"]["width"] = 1
    forks = [entry for entry in placed if entry[0].children]
    height_of = {id(branch): height for branch, _, height in placed}
    labels = [
        _labels([(fork.question, level, height) for fork, level, height in forks], "middle", 14),
        *(
            _labels(
                [
                    (fork.children[k].condition, level, height_of[id(fork.children[k])])
                    for fork, level, _ in forks
                ],
                position,
                11,
            )
            for k, position in enumerate(("top", "bottom"))
        ),
    ]
    labels[0]["textfont"]["weight"] = "bold"
    ends = dots(
        [level for _, level, _ in tips],
        [height for _, _, height in tips],
        "",
        _tip_marker([branch for branch, _, _ in tips], plane),
        mode="markers+text",
        text=[_tip_text(branch, plane) for branch, _, _ in tips],
        textposition="middle right",
        textfont={"size": 11},
        hovertext=[counted(branch.draws, "draw") for branch, _, _ in tips],
        hoverinfo="text",
    )
    across = hidden_axis(-0.1, max(level for _, level, _ in tips) + 1)
    height = max(HEIGHT, TIP_PIXELS * len(tips))
    return figure(
        [lines, *labels, ends], across, hidden_axis(0.2 - len(tips), 0.8), height, showlegend=False
    )


def _labels(entries: list[tuple[str, int, float]], position: str, limit: int) -> Trace:
    return {
        "type": "scatter",
        "mode": "text",
        "x": [level + 0.05 for _, level, _ in entries],
        "y": [height for _, _, height in entries],
        "text": [plain(text, limit) for text, _, _ in entries],
        "hovertext": [plain(text, 80) for text, _, _ in entries],
        "hoverinfo": "text",
        "textposition": f"{position} right",
        "textfont": {"size": 11},
    }


def _tip_text(branch: TreeNode, plane: Plane) -> str:
    if branch.answer is None:
        return f"{branch.n_leaves:,} leaves"
    return plain(answer_text(branch.answer, plane.classes), 10)


def _tip_marker(tips: list[TreeNode], plane: Plane) -> dict[str, object]:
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
