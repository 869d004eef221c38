"""Bagging against boosting: errors by round, each tree's weight, and label noise."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, figure, members_axis
from bagging_core.charts.traces import Trace, band, line
from bagging_core.charts.whiskers import error_axis
from bagging_core.evaluation.holdout import HoldoutScore
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.boosting.figures.residuals import HEIGHT as FILM_HEIGHT
from bagging_core.lessons.boosting.gradient import ResidualCurves
from bagging_core.lessons.boosting.study import NOISE_LEVELS, Curves, NoiseStudy

HEIGHT = 320
SIDES = BAGGING, BOOSTING = (("Bagging", palette.ENSEMBLE), ("Boosting", palette.BOOSTING))


def rounds_figure(curves: Curves) -> Figure:
    return _by_round(curves.sizes, zip(SIDES, curves.training, curves.unseen, strict=True), 280)


def residual_rounds_figure(curves: ResidualCurves) -> Figure:
    rivals, names = curves.rivals, (BAGGING, ("AdaBoost", palette.BOOSTING))
    sides = [*zip(names, rivals.training, rivals.unseen, strict=True)]
    sides.append((("Gradient boosting", palette.GRADIENT), curves.training, curves.unseen))
    return _by_round(rivals.sizes, sides, FILM_HEIGHT)


def _by_round(
    sizes: list[int],
    sides: Iterable[tuple[tuple[str, str], HoldoutScore, HoldoutScore]],
    height: int,
) -> Figure:
    mode = "lines" if len(sizes) > 5 else "lines+markers"
    traces = []
    for (name, colour), training, unseen in sides:
        traces.append(line(sizes, unseen.curve, name, colour, mode=mode))
        own = line(sizes, training.curve, f"{name}, training", colour, "dot", 1.5, mode=mode)
        traces.append({**own, "showlegend": False})
    traces.append(line([None], [None], "On training rows", palette.MEMBER, "dot", 1.5))
    x = {**members_axis(sizes[-1]), **axis("Rounds")}
    return figure(traces, x, error_axis(unseen.rows.task), height, hovermode="x unified")


def noise_figure(noisy: NoiseStudy) -> Figure:
    return _by_noise(noisy.errors, error_axis(noisy.task))


def attention_figure(noisy: NoiseStudy) -> Figure:
    title = "Attention to spoiled rows"
    y = axis(title, rangemode="nonnegative", tickformat=".0%", hoverformat=".0%")
    return _by_noise(noisy.attention, y)


def _by_noise(values: Floats, y: dict[str, Any]) -> Figure:
    levels = np.array(NOISE_LEVELS)
    traces: list[Trace] = []
    for (name, colour), repeats in zip(SIDES, values, strict=True):
        mean, margin = repeats.mean(axis=1), margin_of_mean(repeats)
        traces.append(band(levels, (mean - margin).clip(0), mean + margin, colour))
        traces.append(line(levels, mean, name, colour, mode="lines+markers"))
    x = axis("Training targets spoiled", tickvals=levels, tickformat=".0%")
    return figure(traces, x, y, HEIGHT, hovermode="x unified")
