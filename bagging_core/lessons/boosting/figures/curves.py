"""Bagging against boosting: errors by round, each tree's weight, and label noise."""

from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, figure, members_axis
from bagging_core.charts.traces import Trace, band, bars, line
from bagging_core.charts.whiskers import error_axis
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.boosting.study import NOISE_LEVELS, BaggedAndBoosted, Curves, NoiseStudy

HEIGHT = 320
SIDES = BAGGING, BOOSTING = (("Bagging", palette.ENSEMBLE), ("Boosting", palette.BOOSTING))


def rounds_figure(curves: Curves) -> Figure:
    mode = "lines" if len(curves.sizes) > 5 else "lines+markers"
    traces = []
    for (name, colour), training, unseen in zip(SIDES, curves.training, curves.unseen, strict=True):
        traces.append(line(curves.sizes, unseen.curve, name, colour, mode=mode))
        own = line(curves.sizes, training.curve, f"{name}, training", colour, "dot", mode=mode)
        traces.append({**own, "showlegend": False})
    traces.append(line([None], [None], "On training rows", palette.MEMBER, "dot"))
    x = {**members_axis(curves.sizes[-1]), **axis("Rounds")}
    y = error_axis(curves.training[0].rows.task)
    return figure(traces, x, y, HEIGHT, hovermode="x unified")


def tree_weights_figure(pair: BaggedAndBoosted) -> Figure:
    rounds, weights = pair.bagged.recipe.members, pair.boosted.tree_weights
    (name, colour), shares = BOOSTING, weights / weights.sum()
    traces = [
        line([0.5, rounds + 0.5], [1 / rounds] * 2, *BAGGING, hoverinfo="skip"),
        bars(np.arange(len(weights)) + 1, shares, palette.faded(colour, 0.75), name=name),
    ]
    x = axis("Tree", showgrid=False, **({"dtick": 1} if rounds < 10 else {}))
    y = axis("Share of the vote", tickformat=".1~%", hoverformat=".1%")
    return figure(traces, x, y, HEIGHT, bargap=0.15)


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
