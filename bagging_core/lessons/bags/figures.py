"""Balls drawn into bags and their models' vote; the coverage of a bag; pairs of draws."""

from collections.abc import Sequence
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
    dots,
    figure,
    heatmap,
    hidden_axis,
    line,
    plain_names,
    scatter,
)
from bagging_core.charts.plane import placed_image
from bagging_core.charts.whiskers import error_bars
from bagging_core.lessons.bags.study import LIMIT_SHARE, Covariances, Coverage, Drawing, Pairs
from bagging_core.wording import answer_text

# Past any of these, bags are shown as a matrix of counts.
MAX_BALLS, MAX_DRAWS, MAX_BAGS = 12, 10, 8
# Pale, so that they are not taken for the classes' colours, and dark numbers show on them.
BALL_COLOURS = np.array(
    [f"hsl({hue},72%,74%)" for hue in (0, 30, 55, 110, 180, 220, 275, 320, 80, 150, 200, 245)]
)
NUMBER_COLOUR = "#22252e"
# Across, in percent of the width; down, in rows of this many pixels.
TRAY_LEFT, TRAY_RIGHT, MODEL_LEFT, MODEL_RIGHT, VOTE = 1, 62, 66, 81, 87
MODEL = (MODEL_LEFT + MODEL_RIGHT) / 2
ROW_PIXELS = 52


def fits_as_balls(drawing: Drawing) -> bool:
    n_bags, size = drawing.draws.shape
    return drawing.counts.shape[1] <= MAX_BALLS and size <= MAX_DRAWS and n_bags <= MAX_BAGS


def balls_figure(drawing: Drawing, pictures: Sequence[str]) -> Figure:
    """`pictures` shows each bag's model."""
    marks = _Marks(drawing)
    n_bags, size = drawing.draws.shape
    total = n_bags * size
    steps = [("The rows", 0, 0, False)]
    steps += [(f"Bag {k // size + 1}, draw {k % size + 1}", k + 1, 0, False) for k in range(total)]
    steps += [(f"Model {bag + 1} votes", total, bag + 1, False) for bag in range(n_bags)]
    steps += [("Votes combined", total, n_bags, True)]
    frames = [{"name": step[0], "data": marks.traces(*step[1:])} for step in steps]
    images = [
        placed_image(picture, (MODEL_LEFT, MODEL_RIGHT), (y - 0.4, y + 0.4))
        | {"sizing": "contain", "x": MODEL, "y": y, "xanchor": "center", "yanchor": "middle"}
        for picture, y in zip(pictures, marks.heights, strict=True)
    ]
    tray = {"type": "rect", "layer": "below", "line": {"width": 0}, "fillcolor": palette.GRID}
    trays = [
        {**tray, "x0": TRAY_LEFT, "x1": TRAY_RIGHT, "y0": y - 0.13, "y1": y + 0.4}
        for y in marks.heights
    ]
    headings = [
        annotation(title, x, -0.82, opacity=0.7, xanchor=anchor)
        for title, x, anchor in (
            ("Bag, and balls left out", TRAY_LEFT, "left"),
            ("Model", MODEL, "center"),
            ("Vote", VOTE + 2, "center"),
        )
    ]
    bottom = marks.result_height - 0.35
    last = figure(
        marks.traces(total, n_bags, True),
        hidden_axis(0, 100),
        hidden_axis(bottom, 0.3),
        int(ROW_PIXELS * (0.3 - bottom)),
        showlegend=False,
        hovermode=False,
        images=images,
        shapes=trays,
        annotations=headings,
    )
    return animated(last, frames, frame_ms=420, glides=True)


def counts_figure(drawing: Drawing) -> Figure:
    colours = ["rgba(0,0,0,0)", *(palette.faded(palette.ENSEMBLE, a) for a in (0.35, 0.7, 1))]
    tiles = heatmap(drawing.counts, (-0.5, 3.5), colours, x0=1, y0=1, showscale=True) | {
        "xgap": int(drawing.counts.shape[1] <= 60),
        "ygap": int(len(drawing.counts) <= 60),
        # In steps, since counts are whole.
        "colorscale": [((k + end) / 4, tint) for k, tint in enumerate(colours) for end in (0, 1)],
        "colorbar": {
            "thickness": 10,
            "tickvals": [0, 1, 2, 3],
            "ticktext": ["0", "1", "2", "3+"],
            "title": {"text": "Times drawn", "side": "right"},
        },
        "hovertemplate": "Bag %{y} drew row %{x}: %{z} times<extra></extra>",
    }
    frame = {"showgrid": False, "showline": True, "mirror": True, "tickformat": ",d"}
    step = {"dtick": 1} if len(drawing.counts) < 10 else {}
    return figure(
        [tiles], axis("Row", **frame), axis("Bag", autorange="reversed", **frame, **step), 360
    )


class _Marks:
    """Every frame has the same marks, so that they can glide from one to the next."""

    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.classes = drawing.model.training.classes
        (n_bags, size), n_balls = drawing.draws.shape, drawing.counts.shape[1]
        self.homes = (np.arange(n_balls) + 0.5) * 100 / n_balls
        self.slots = TRAY_LEFT + (np.arange(size) + 0.5) * (TRAY_RIGHT - TRAY_LEFT) / size
        self.heights = -1.5 - np.arange(n_bags)
        self.result_height = self.heights[-1] - 0.9
        self.diameter = 26 if size <= 7 else 20

    def traces(self, n_drawn: int, n_voted: int, is_combined: bool) -> list[Trace]:
        return [*self._votes(n_voted, is_combined), *self._table(n_drawn), *self._bags(n_drawn)]

    def _table(self, n_drawn: int) -> list[Trace]:
        drawing, everyone = self.drawing, np.arange(len(self.homes))
        size = drawing.draws.shape[1]
        is_away = np.zeros(len(everyone), bool)
        if not drawing.model.recipe.replace and 0 < n_drawn < drawing.draws.size:
            is_away[drawing.draws.ravel()[(n_drawn - 1) // size * size : n_drawn]] = True
        balls = _balls(self.homes, np.zeros(len(everyone)), everyone, 28, 1 - 0.85 * is_away)
        targets = [self._short(value, 60 // len(everyone)) for value in drawing.model.training.y]
        below = np.full(len(everyone), -0.38)
        return [balls, scatter(self.homes, below, "", "text", text=targets, textfont={"size": 11})]

    def _bags(self, n_drawn: int) -> list[Trace]:
        draws, counts = self.drawing.draws, self.drawing.counts
        bag, turn = np.divmod(np.arange(draws.size), draws.shape[1])
        balls, is_in = draws.ravel(), np.arange(draws.size) < n_drawn
        x = np.where(is_in, self.slots[turn], self.homes[balls])
        drawn = _balls(x, is_in * (self.heights[bag] + 0.135), balls, self.diameter, 1.0 * is_in)
        is_repeat = [ball in draws[b, :t] for ball, b, t in zip(balls, bag, turn, strict=True)]
        drawn["marker"]["line"] = {"color": palette.INK, "width": 2.5 * np.array(is_repeat)}
        bag, balls = np.nonzero(counts == 0)
        place = np.arange(len(bag)) - np.searchsorted(bag, bag)
        is_full = (bag + 1) * draws.shape[1] <= n_drawn
        x = TRAY_LEFT + 2.5 + 5.2 * place
        left_out = _balls(x, self.heights[bag] - 0.31, balls, 15, 1.0 * is_full)
        left_out["marker"] |= {"symbol": "circle-open", "line": {"width": 2}}
        left_out["textfont"] = {"size": 10, "color": palette.INK}
        return [drawn, left_out]

    def _votes(self, n_voted: int, is_combined: bool) -> list[Trace]:
        answers, heights = self.drawing.answers, self.heights
        has_voted = np.arange(len(answers)) < n_voted
        middle = np.full(len(answers), MODEL)
        opacity = 1.0 * ~has_voted
        cover = {"symbol": "square", "size": 45, "color": palette.PAPER, "opacity": opacity}
        path = line([VOTE, VOTE], [heights[0], self.result_height], "", palette.GRID)
        x = np.where(has_voted, VOTE, middle)
        votes = self._chips(x, heights, answers, 14, has_voted)
        votes["text"] = [
            self._short(answer, 5) if shown else ""
            for answer, shown in zip(answers, has_voted, strict=True)
        ]
        votes["textposition"] = "middle right"
        arrived = np.full(len(answers), self.result_height) if is_combined else heights
        flowing = self._chips(x, arrived, answers, 12, has_voted)
        outcome = np.array([self.drawing.outcome])
        result = self._chips([VOTE], [self.result_height], outcome, 30, np.array([is_combined]))
        result["text"] = [f"<b>Ensemble: {self._short(outcome[0], 26)}</b> " if is_combined else ""]
        result["textposition"] = "middle left"
        return [dots(middle, heights, "", cover), path, flowing, votes, result]

    def _chips(self, x: Any, y: Any, answers: Array, size: int, is_shown: Array) -> Trace:
        marker = {"size": size, "opacity": 1.0 * is_shown, "color": palette.ENSEMBLE}
        if self.classes is not None:
            marker["color"] = [palette.class_colour(int(answer)) for answer in answers]
            marker["symbol"] = [palette.class_marker(int(answer)) for answer in answers]
        return dots(x, y, "", marker, mode="markers+text", cliponaxis=False)

    def _short(self, answer: float, limit: int) -> str:
        if self.classes is None:
            return answer_text(answer, None)
        return plain_names(self.classes, limit)[int(answer)]


def _balls(x: Array, y: Array, balls: Array, size: int, opacity: Array) -> Trace:
    marker = {"size": size, "color": BALL_COLOURS[balls].tolist(), "opacity": opacity}
    numbers = np.where(opacity == 1, (balls + 1).astype(str), "").tolist()
    font = {"size": 13, "color": NUMBER_COLOUR}
    return dots(x, y, "", marker, mode="markers+text", text=numbers, textfont=font)


def coverage_by_size_figure(coverage: Coverage) -> Figure:
    pasted = np.arange(1, coverage.n_rows[0] + 1)
    pasting = line(pasted, pasted / pasted[-1], "Without replacement", palette.MEMBER)
    x = axis(f"Draws from {pasted[-1]} rows")
    return _coverage_figure(coverage, coverage.sizes, x, pasting)


def coverage_by_rows_figure(coverage: Coverage) -> Figure:
    x = axis("Rows, with as many draws", type="log", tickvals=[1, 3, 10, 30, 100, 300, 1000])
    return _coverage_figure(coverage, coverage.n_rows, x)


def pairs_figure(result: Pairs) -> Figure:
    """A grid of the ordered pairs, each showing what it adds to the covariance."""
    largest = np.abs(result.products).max()
    low, _, high = (palette.faded(colour, 0.75) for colour in palette.NUMBERS)
    cells = heatmap(result.products + 0.0, (-largest, largest), (low, palette.GRID, high)) | {
        "x": result.pairs[:, 0],
        "y": result.pairs[:, 1],
        "texttemplate": "%{z:.3~g}",
        "textfont": {"color": palette.INK, "size": 11},
        "hoverongaps": False,
        "hovertemplate": "%{x} then %{y} potatoes<extra></extra>",
    }
    x, y = (
        axis(f"Potatoes in the {turn} sack", dtick=1, showgrid=False)
        for turn in ("first", "second")
    )
    return figure([cells], x, y, 320)


def covariances_figure(bagging: Covariances, pasting: Covariances) -> Figure:
    traces = []
    for result, name, colour, shift in (
        (bagging, "With replacement", palette.ENSEMBLE, 0.98),
        (pasting, "Without replacement", palette.MEMBER, 1.02),
    ):
        traces.append(line(result.populations, result.exact, name, colour))
        simulated = _simulated(result.populations * shift, result.simulated, result.margins, colour)
        traces.append({**simulated, "showlegend": False, "hovertemplate": "%{y:.3f}"})
    x = axis("Sacks in the population", type="log", tickvals=bagging.populations)
    return figure(traces, x, axis("Covariance of the two draws"), 300)


def _coverage_figure(coverage: Coverage, x: Any, x_axis: dict[str, Any], *more: Trace) -> Figure:
    limit = line(x[[0, -1]], [LIMIT_SHARE] * 2, f"{LIMIT_SHARE:.1%}", palette.INK, "dot", 1.5)
    traces = [
        line(x, coverage.theory, "Theory", palette.ENSEMBLE),
        _simulated(x, coverage.mean, coverage.deviation, palette.ENSEMBLE),
        limit,
        *more,
    ]
    y = axis("Share of the rows in a bag", range=[0, 1.04], tickformat=".0%", hoverformat=".1%")
    return figure(traces, x_axis, y, 320)


def _simulated(x: Any, y: Floats, whiskers: Floats, colour: str) -> Trace:
    error_y = error_bars(whiskers, palette.faded(colour, 0.55))
    return dots(x, y, "Drawn", {"color": colour, "size": 7}, error_y=error_y)
