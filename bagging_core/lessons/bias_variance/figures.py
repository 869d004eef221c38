"""Error as stacks of noise, bias² and variance, and where in the input each lies."""

from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import TEXT_INSIDE, Figure, Trace, axis, bars, dots, figure, line
from bagging_core.charts.plane import colour_scale, plane_axes
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.bias_variance.decomposition import Decomposition
from bagging_core.lessons.bias_variance.study import Experiment, Sweep
from bagging_core.models.plane import Plane
from bagging_core.wording import amount

_STACKED: dict[str, Any] = {"barmode": "relative", "uniformtext": {"mode": "hide", "minsize": 11}}


def pair_figure(experiment: Experiment, results: dict[str, Decomposition]) -> Figure:
    names, parts = [name.replace(" of ", " of<br>") for name in results], list(results.values())
    traces = [
        {**bar, "x": bar["y"], "y": names, "orientation": "h"}
        for bar in _stack(experiment, parts, 0.14 * max(part.error for part in parts))
    ]
    errors = _errors(parts)
    errors["error_x"] = errors.pop("error_y")
    traces.append({**errors, "x": errors["y"], "y": names})
    y = axis(type="category", autorange="reversed", ticklabelstandoff=8)
    return figure(traces, axis(experiment.loss_name), y, 240, **_STACKED)


def sweep_figure(experiment: Experiment, sweep: Sweep, single_name: str) -> Figure:
    traces = [
        {**trace, "x": sweep.labels}
        for trace in (*_stack(experiment, sweep.bagged), _errors(sweep.bagged))
    ]
    single = np.resize([result.error for result in sweep.single], len(sweep.labels))
    traces.append(
        line(sweep.labels, single, single_name, palette.SINGLE, "dash", mode="lines+markers")
    )
    if sweep.floor is not None:
        level = [experiment.noise + sweep.bagged[-1].bias + sweep.floor] * len(sweep.labels)
        traces.append(line(sweep.labels, level, "Floor", palette.INK, "dot", 1.5))
    x, y = axis(sweep.setting, type="category"), axis(experiment.loss_name, rangemode="tozero")
    return figure(traces, x, y, 380, **_STACKED)


def places_figure(
    plane: Plane, points: Floats, amounts: dict[str, Floats], name: str, top: float
) -> Figure:
    """Along a curve, a line for each of the amounts. In a plane, one amount as colour and size."""
    x, y = plane_axes(plane)
    if len(plane.features) == 1:
        order = np.argsort(points[:, 0])
        colours = (palette.SINGLE, palette.ENSEMBLE)
        traces = [
            line(points[order, 0], values[order].clip(0), label, colour, width=1.5)
            for (label, values), colour in zip(amounts.items(), colours, strict=True)
        ]
        return figure(traces, x, axis(name, range=[0, 1.3 * top]), 300)
    (values,) = amounts.values()
    order = np.argsort(values)
    sizes = 4 + 7 * np.sqrt((values[order] / top).clip(0, 1))
    marker = colour_scale(values[order], palette.AMOUNT, (0, top), name)
    marker |= {"size": sizes, "opacity": 1, "line": {"width": 0}}
    trace = dots(
        points[order, 0], points[order, 1], name, marker, hovertemplate="%{marker.color:.3g}"
    )
    return figure([trace], x, y, 280)


def _stack(
    experiment: Experiment, results: list[Decomposition], smallest_labelled: float = np.inf
) -> list[Trace]:
    parts = [
        ("Noise", palette.NOISE, [result.noise for result in results]),
        (experiment.bias_name, palette.BIAS, [result.bias for result in results]),
        ("Variance", palette.VARIANCE, [result.variance for result in results]),
    ]
    return [
        bars(None, values, colour, name=name, hovertemplate="%{value:.3g}", **TEXT_INSIDE)
        | {"text": [amount(value) if value > smallest_labelled else "" for value in values]}
        for name, colour, values in parts[experiment.training.truth is None :]
    ]


def _errors(results: list[Decomposition]) -> Trace:
    margins = [margin_of_mean(result.round_errors) for result in results]
    return dots(
        None,
        [result.error for result in results],
        "Measured error",
        {"color": palette.INK, "symbol": "diamond", "size": 8},
        error_y={"array": margins, "thickness": 1.2, "width": 4, "color": palette.INK},
        text=[amount(result.error) for result in results],
        hovertemplate="%{text}",
    )
