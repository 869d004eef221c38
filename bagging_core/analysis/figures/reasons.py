"""Panels that explain what the ensemble has learned, and that show one column."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bagging_core.analysis.columns import look_at
from bagging_core.analysis.explain.dependence import Dependence
from bagging_core.analysis.explain.importance import IMPORTANCE_NAMES
from bagging_core.analysis.explain.suspects import suspects
from bagging_core.analysis.explain.words import WordEffects
from bagging_core.analysis.figures.panels import SHOWN_COLUMNS, Panel
from bagging_core.analysis.result import Analysis
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    axis,
    band,
    bars,
    dots,
    figure,
    line,
    named_axis,
    plain,
    plain_names,
)
from bagging_core.charts.plane import MAX_POINTS, plane_figure, row_traces
from bagging_core.charts.whiskers import whiskers
from bagging_core.datasets.dataset import Dataset, Feature, Task
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.intervals import Estimate
from bagging_core.models.maps import map_of
from bagging_core.models.plane import Range, plane_of
from bagging_core.models.word_flags import with_text_scores
from bagging_core.tables.columns.display import feature_name, is_date, value_text
from bagging_core.wording import (
    amount,
    counted,
    gap_text,
    listed,
    quoted,
    sentence_case,
)

BOUNDARY_ROWS = 10_000
MAX_TICKS = 6
# Each way.
SHOWN_WORDS = 8


def importance_panel(analysis: Analysis, progress: Progress = silent) -> Panel:
    importance = analysis.measure_importance(progress)
    name, top = next(iter(importance.items()))
    n_clear = sum(value.low > 0 for value in importance.values())
    fall = gap_text(top.mean, analysis.task)
    if n_clear:
        sentence = (
            f"Shuffling {quoted(name)} in held-out rows costs the most: {fall}. Of "
            f"{counted(len(importance), 'column')}, {n_clear:,} "
            f"{'matters' if n_clear == 1 else 'matter'} beyond chance. Columns that stand in for "
            "each other share the credit."
        )
    else:
        sentence = "For no one column is the cost of shuffling it in held-out rows clear of chance."
    chart = _importance_figure(importance, analysis.task)
    return Panel("importance", "Which columns matter?", sentence, chart)


def dependence_panel(
    analysis: Analysis, dependence: Dependence | WordEffects, output: int | None = None
) -> Panel:
    """`output` is the class whose probability is shown; by default, the one that moves most."""
    if len(analysis.classes or ()) == 2:
        output = analysis.positive
    if isinstance(dependence, WordEffects):
        return _words_panel(analysis.data, dependence, output)
    if output is None:
        output = int(np.ptp(dependence.mean, axis=0).argmax())
    data, feature, mean = analysis.data, dependence.feature, dependence.mean[:, output]
    ends = [int(mean.argmin()), int(mean.argmax())]
    at_low, at_high = (
        value_text(feature, dependence.grid[end], np.ptp(dependence.grid)) for end in ends
    )
    if feature.levels is not None:
        at_low, at_high = quoted(at_low), quoted(at_high)
    if data.classes is None:
        subject = "the mean prediction"
        low, high = (amount(mean[end], data.y.std()) for end in ends)
    else:
        subject = f"the mean probability of {quoted(data.classes[output])}"
        low, high = (f"{mean[end]:.0%}" for end in ends)
    change = (
        f"stays at {low}" if low == high else f"runs from {low} at {at_low} to {high} at {at_high}"
    )
    sentence = f"With {quoted(feature_name(feature))} set alike in every row, {subject} {change}."
    chart = _dependence_figure(dependence, data, output)
    return Panel("dependence", "What does one column do?", sentence, chart)


def _words_panel(data: Dataset, found: WordEffects, output: int | None) -> Panel:
    title, column = "Which words push the answer?", quoted(found.feature.column)
    output = int(np.abs(found.effects).sum(axis=0).argmax()) if output is None else output
    effects = found.effects[:, output].round(12) * (100 if data.classes else 1)
    order = np.argsort(-effects, kind="stable")
    up, down = order[effects[order] > 0][:SHOWN_WORDS], order[effects[order] < 0][-SHOWN_WORDS:]
    if not len(shown := np.append(up, down)):
        return Panel("words", title, f"No common word in {column} moves the prediction.", None)
    subject = f"the chance of {quoted(data.classes[output])}" if data.classes else "the prediction"
    ways = [
        f"{quoted(found.words[k])} {verb} {'it' if len(up) and verb == 'lowers' else subject} by "
        f"{amount(float(f'{abs(effects[k]):.2g}'))}{' points' * bool(data.classes)}"
        for verb, ends in (("raises", up[:1]), ("lowers", down[-1:]))
        for k in ends
    ]
    sentence = f"In {column}, {' and '.join(ways)}, against the same texts without that word."
    lowers, _, raises = palette.NUMBERS
    trace = bars(
        effects[shown],
        list(range(len(shown))),
        [raises] * len(up) + [lowers] * len(down),
        orientation="h",
        customdata=found.shares[shown],
        hovertemplate="%{x:+.3~r}, in %{customdata:.1%} of the rows<extra></extra>",
    )
    change = (
        f"Change in the chance of {plain(data.classes[output], 24)}, in points"
        if data.classes
        else f"Change in the predicted {plain(data.target, 30)}"
    )
    words = named_axis([found.words[k] for k in shown], autorange="reversed")
    chart = figure([trace], axis(change, zeroline=True), words, max(220, 70 + 20 * len(shown)))
    return Panel("words", title, sentence, chart)


def boundary_panel(analysis: Analysis, progress: Progress = silent) -> Panel | None:
    """The ensemble refitted on its two most important columns. Labels alone make no picture."""
    places = [analysis.data.positions[name][0] for name in list(analysis.importance)[:2]]
    if all(analysis.data.features[place].levels for place in places):
        return None
    data = with_text_scores(analysis.data.select(places).thinned(BOUNDARY_ROWS))
    plan = replace(analysis.plan, recipe=replace(analysis.plan.recipe, feature_share=1.0))
    model, plane = plan.fit(data, part(progress, 0, 0.5)), plane_of(data)
    outputs = map_of(model, plane, progress=part(progress, 0.5, 1))
    names = listed(data.columns)
    if analysis.kinds:
        sentence = f"Bagged trees fitted on {names} alone, with the rows on top."
    elif len(data.features) == len(analysis.data.features):
        sentence = f"The ensemble's answers over {names}, with the rows on top."
    else:
        sentence = f"The ensemble refitted on {names} alone, with the rows on top."
    rows = at_most(np.arange(data.n_rows), MAX_POINTS)
    chart = plane_figure(plane, outputs, row_traces(plane, data, rows, 6))
    for side, feature in zip(("xaxis", "yaxis"), plane.features, strict=False):
        if is_date(feature):
            chart["layout"][side] |= _date_axis(feature, chart["layout"][side]["range"])
    return Panel("boundary", "The picture on the top columns", sentence, chart)


def suspects_panel(analysis: Analysis) -> Panel:
    rows = suspects(analysis)
    title = "Which rows may be mislabelled?"
    if rows.empty:
        return Panel(
            "suspects",
            title,
            "No row strongly contradicts the ensemble, in a class that it usually finds."
            if analysis.classes
            else "No row strongly contradicts the ensemble.",
            None,
        )
    sentence = (
        "These rows most contradict a model that never saw them: check them at their source. "
        "Row 1 is the first row of data."
    )
    if analysis.headline.lead.low <= 0 and not analysis.ranks_first:
        sentence += " As the model does not clearly beat guessing, it may well be the one at fault."
    if analysis.classes is None:
        rows["Predicted"] = [amount(value, analysis.data.y.std()) for value in rows["Predicted"]]
    else:
        rows["Probability"] = [f"{value:.0%}" for value in rows["Probability"]]
    return Panel("suspects", title, sentence, rows)


def _date_axis(feature: Feature, ends: Range) -> dict[str, Any]:
    """The picture is laid out in days since 1970, which nobody can read."""
    days = np.unique(np.linspace(*ends, 9)[1::2].round())
    ticks = {"tickvals": days.tolist(), "ticktext": [value_text(feature, day) for day in days]}
    return {"title": axis(plain(feature.column))["title"], **ticks}


def _importance_figure(importance: Mapping[str, Estimate], task: Task) -> Figure:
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


def _dependence_figure(dependence: Dependence, data: Dataset, output: int) -> Figure:
    """`output` is the class whose probability is shown, or 0 for a number."""
    feature = dependence.feature
    mean, low, high = (v[:, output] for v in (dependence.mean, dependence.low, dependence.high))
    name = plain(feature_name(feature))
    if data.classes is None:
        y = axis(f"Predicted {plain(data.target, 30)}")
    else:
        y = axis(f"Probability of {plain_names(data.classes, 24)[output]}", tickformat=".2~%")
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


def column_panel(data: Dataset, column: str, position: int, key: str) -> Panel:
    look, is_target = look_at(data, column, position), column == data.target
    places, names = list(range(len(look.names))), plain_names(look.names)
    pale = palette.faded(palette.MEMBER, 0.45)
    traces = [
        bars(
            places,
            look.counts,
            pale,
            hovertext=names,
            hovertemplate="%{hovertext}: %{y:,} rows<extra></extra>",
        )
    ]
    across = named_axis([name.removesuffix("–") for name in look.names])
    if look.feature.levels is None and len(places) > MAX_TICKS:
        # The last tick may be that of the blanks.
        kept = slice((len(places) - 1) % (step := -(-len(places) // MAX_TICKS)), None, step)
        across |= {"tickvals": across["tickvals"][kept], "ticktext": across["ticktext"][kept]}
    show = amount if data.classes is None else "{:.0%}".format
    sentence = f"Blank in {look.blank:.1%} of the rows." if look.blank else "No gaps."
    layout: dict[str, Any] = {"showlegend": False, "bargap": 0.08}
    if not is_target and not np.isnan(look.means).all():
        mode = "markers" if look.feature.levels or look.blank else "lines+markers"
        formats = {} if data.classes is None else {"tickformat": ".0%", "rangemode": "tozero"}
        traces.append(
            line(
                places, look.means, "Target", palette.ENSEMBLE, mode=mode, yaxis="y2", hoverinfo="y"
            )
        )
        layout["yaxis2"] = axis(
            overlaying="y",
            side="right",
            showgrid=False,
            automargin=True,
            tickmode="auto",
            tickfont={"color": palette.ENSEMBLE},
            **formats,
        )
        what = (
            "The mean target"
            if data.classes is None
            else f"The share of {quoted(data.classes[position])}"
        )
        sentence += (
            f" {what} runs from {show(np.nanmin(look.means))} to {show(np.nanmax(look.means))}."
        )
    title = f"{column} (the target)" if is_target else column
    title += " (length in characters)" * look.feature.is_text
    return Panel(key, title, sentence, figure(traces, across, axis(showgrid=False), 190, **layout))
