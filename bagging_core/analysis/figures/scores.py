"""Charts of a verdict: the scores, and what they rest on."""

from collections.abc import Mapping

import numpy as np

from bagging_core.analysis.explain.dependence import Dependence
from bagging_core.analysis.explain.importance import IMPORTANCE_NAMES
from bagging_core.analysis.result import Analysis
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, figure, named_axis, plain
from bagging_core.charts.traces import band, bars, dots, line
from bagging_core.charts.whiskers import whiskers
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.evaluation.intervals import Estimate
from bagging_core.tables.columns.display import feature_name, is_date, value_text
from bagging_core.wording import METRIC_NAMES, sentence_case

SHOWN_COLUMNS = 15
# With room for a tick label at the very end of the horizontal axis.
MARGIN = {"l": 8, "r": 24, "t": 8, "b": 8}


def scores_figure(analysis: Analysis) -> Figure:
    """The climb from guessing to the model that predicts, in the measure that leads."""
    tested, recipe = analysis.tested[0], analysis.plan.recipe
    names = ("Guessing", "Last known value")
    rows = [
        (name, guess, palette.MEMBER) for name, guess in zip(names, tested.guesses, strict=False)
    ]
    rows.append((recipe.single_name, tested.single, palette.SINGLE))
    rows.append((f"Bagged {recipe.kind.noun}s", tested.ensemble, palette.ENSEMBLE))
    if analysis.kinds:
        rows.append(("The mix", tested.validation, palette.OUT_OF_BAG))
    traces = []
    for place, (name, validation, colour) in enumerate(rows):
        value, text = analysis.leading(validation)
        traces.append(
            dots(
                [value.mean],
                [place],
                name,
                {"color": colour, "size": 12},
                mode="markers+text",
                text=[text],
                textposition="top center",
                error_x=whiskers([value], colour) if place >= len(tested.guesses) else None,
                cliponaxis=False,
                hoverinfo="skip",
            )
        )
    across = axis("Held-out AUC") if analysis.ranks_first else _score_axis(analysis.task)
    down = named_axis([row[0] for row in rows], range=[len(rows) - 0.6, -0.8])
    return figure(traces, across, down, 60 + 42 * len(rows), showlegend=False, margin=MARGIN)


def members_figure(analysis: Analysis) -> Figure:
    curve = analysis.curve
    ends, single_name = [curve.sizes[0], curve.sizes[-1]], analysis.plan.recipe.single_name
    enough = curve.scores[curve.sizes.index(curve.enough)]
    traces = [
        line(
            curve.sizes, curve.scores, f"Bagged {analysis.plan.recipe.kind.noun}s", palette.ENSEMBLE
        ),
        line(ends, [analysis.headline.single] * 2, single_name, palette.SINGLE, "dash"),
        dots([curve.enough], [enough], "Enough", {"color": palette.ENSEMBLE, "size": 12}),
    ]
    ticks = [size for size in (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000) if size <= ends[1]]
    members = axis("Members", type="log", tickvals=ticks)
    return figure(traces, members, _score_axis(analysis.task), 300, margin=MARGIN)


def importance_figure(importance: Mapping[str, Estimate], task: Task) -> Figure:
    names = list(importance)[:SHOWN_COLUMNS]
    values = [importance[name] for name in names]
    colours = [palette.ENSEMBLE if value.low > 0 else palette.NOISE for value in values]
    trace = bars(
        [value.mean for value in values], list(range(len(names))), colours, orientation="h"
    )
    trace |= {"error_x": whiskers(values, palette.INK), "hovertemplate": "%{x}<extra></extra>"}
    lost = axis(sentence_case(IMPORTANCE_NAMES[task]), zeroline=True, hoverformat=".3f")
    if task == "classification":
        lost |= {"tickformat": ".2~%", "hoverformat": ".1%"}
    height = max(220, 70 + 26 * len(names))
    return figure([trace], lost, named_axis(names, autorange="reversed"), height)


def dependence_figure(dependence: Dependence, data: Dataset, output: int) -> Figure:
    """`output` is the class whose probability is shown, or 0 for a number."""
    feature = dependence.feature
    mean, low, high = (v[:, output] for v in (dependence.mean, dependence.low, dependence.high))
    name = plain(feature_name(feature))
    if data.classes is None:
        y = axis(f"Predicted {plain(data.target, 30)}")
    else:
        y = axis(f"Probability of {plain(data.classes[output], 24)}", tickformat=".2~%")
    members = {"name": dependence.band_name, "showlegend": True}
    if feature.levels is not None or len(dependence.grid) < 3:
        places = np.arange(len(dependence.grid))
        pale = palette.faded(palette.MEMBER, 0.4)
        spread = bars(places, high - low, pale, base=low, width=0.5, hoverinfo="skip")
        traces = [
            spread | members,
            dots(places, mean, "Ensemble", {"color": palette.ENSEMBLE, "size": 11}, hoverinfo="y"),
        ]
        levels = [value_text(feature, value) for value in dependence.grid]
        return figure(traces, named_axis(levels, name), y)
    x, kind = dependence.grid, "linear"
    if is_date(feature):
        x, kind = x * 86_400_000, "date"
    traces = [
        band(x, low, high, palette.MEMBER) | members,
        line(x, mean, "Ensemble", palette.ENSEMBLE),
    ]
    return figure(traces, axis(name, type=kind), y)


def _score_axis(task: Task) -> dict[str, object]:
    title = f"Held-out {METRIC_NAMES[task]}"
    return axis(title, tickformat=".1~%") if task == "classification" else axis(title)
