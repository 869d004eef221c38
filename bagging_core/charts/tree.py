"""A tree drawn from left to right, with each condition on its branch."""

import numpy as np

from bagging_core.charts import palette
from bagging_core.charts.base import Figure, dots, figure, hidden_axis, line, plain
from bagging_core.charts.plane import HEIGHT
from bagging_core.modelling.plane import Plane
from bagging_core.studies.tree_outline import Branch
from bagging_core.studies.wording import answer_text, counted

TIP_PIXELS = 19


def tree_figure(root: Branch, plane: Plane) -> Figure:
    placed: list[tuple[Branch, int, float]] = []
    edges: list[tuple[float, float]] = []

    def place(branch: Branch, level: int) -> float:
        heights = [place(child, level + 1) for child in branch.children]
        if heights:
            edges.extend([(level + 1, heights[0]), (level, heights[0]), (level, heights[1])])
            edges.extend([(level + 1, heights[1]), (np.nan, np.nan)])
        n_tips = sum(not other.children for other, _, _ in placed)
        placed.append((branch, level, float(np.mean(heights)) if heights else -n_tips))
        return placed[-1][2]

    place(root, 0)
    tips = [entry for entry in placed if not entry[0].children]
    lines = line(*np.reshape(edges, (-1, 2)).T, "", palette.MEMBER, hoverinfo="skip")
    lines["line"]["width"] = 1
    conditions = {
        "type": "scatter",
        "mode": "text",
        "x": [level - 0.96 for _, level, _ in placed],
        "y": [height for _, _, height in placed],
        "text": [_shortened(branch.condition) for branch, _, _ in placed],
        "hovertext": [plain(branch.condition, 80) for branch, _, _ in placed],
        "hoverinfo": "text",
        "textposition": "top right",
        "textfont": {"size": 11},
    }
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
    x = hidden_axis(-0.1, max(level for _, level, _ in tips) + 1)
    height = max(HEIGHT, TIP_PIXELS * len(tips))
    return figure(
        [lines, conditions, ends], x, hidden_axis(0.4 - len(tips), 0.9), height, showlegend=False
    )


def _shortened(condition: str) -> str:
    """Keeps the end, where the threshold is."""
    return plain(condition if len(condition) <= 16 else f"{condition[:6]}…{condition[-9:]}")


def _tip_text(branch: Branch, plane: Plane) -> str:
    if branch.answer is None:
        return f"{branch.n_leaves:,} leaves"
    return plain(answer_text(branch.answer, plane.classes), 10)


def _tip_marker(tips: list[Branch], plane: Plane) -> dict[str, object]:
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
