"""Charts of one row: its waterfall and its votes, and the rows that the report explains."""

from collections.abc import Iterator

import numpy as np

from bagging_core.analysis.explain.rows import encoded, fold_predictor, is_kept
from bagging_core.analysis.figures.panels import MARGIN, SHOWN_COLUMNS, Panel
from bagging_core.analysis.result import Analysis
from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    axis,
    bars,
    dots,
    figure,
    line,
    named_axis,
    plain,
    plain_names,
    scatter,
)
from bagging_core.engine.jobs import Progress, part, silent, steps
from bagging_core.predictor.row import Row, RowPrediction, predict_row
from bagging_core.tables.schema import identifiers
from bagging_core.tables.table import cell_text
from bagging_core.wording import counted, quoted, sentence_case, shorten

SHOWN_STEPS, REPORTED_ROWS = 8, 4
LOWERS, _, RAISES = palette.NUMBERS
# For labels, as a share of the waterfall's span.
ROOM_LEFT, ROOM_RIGHT = 0.1, 0.22


def waterfall_figure(row: RowPrediction) -> Figure:
    """From the baseline, through the largest contributions and then the rest, to the prediction."""
    found = row.explanation
    contributions = found.contributions[0]
    # One column left over would be shown anyway, only without its name.
    n_shown = SHOWN_STEPS + (len(contributions) == SHOWN_STEPS + 1)
    places = np.argsort(-np.abs(contributions), kind="stable")[:n_shown]
    columns = plain_names(found.columns, 22)
    names = [f"{columns[k]} = {plain(row.values[k], 14)}" for k in places]
    changes = contributions[places]
    if n_others := len(contributions) - len(places):
        names.append(counted(n_others, "other column"))
        changes = np.append(changes, np.delete(contributions, places).sum())
    levels = found.baselines[0] + np.append(0, changes.cumsum())
    span, last = np.ptp(levels) or abs(levels[0]) or 1, len(changes) + 1
    labels = [f" {'+−'[int(x < 0)]}{found.size_text(x).split()[0]}" for x in changes]
    rows = np.arange(1, last)
    # From each bar's end to the next one's start, with a break after each.
    links = (np.arange(last)[:, None] + [0, 1, np.nan]).ravel()
    traces = [
        line(levels.repeat(3), links, "", palette.MEMBER, width=1),
        bars(
            changes,
            rows,
            [RAISES if change > 0 else LOWERS for change in changes],
            base=levels[:-1],
            orientation="h",
        ),
        scatter(
            np.maximum(levels[:-1], levels[1:]),
            rows,
            "",
            "text",
            text=labels,
            textposition="middle right",
        ),
        dots(
            levels[[0, -1]],
            [0, last],
            "",
            {"color": [palette.MEMBER, palette.ENSEMBLE], "size": 12},
            mode="markers+text",
            text=[f"<b>{row.write(level)}</b>" for level in levels[[0, -1]]],
            textposition=["top center", "bottom center"],
        ),
    ]
    across = _output_axis(row)
    across["range"] = [levels.min() - ROOM_LEFT * span, levels.max() + ROOM_RIGHT * span]
    down = named_axis([""] * (last + 1), range=[last + 1, -1])
    down["ticktext"] = ["Baseline: average row", *names, "<b>This row</b>"]
    traces = [trace | {"hoverinfo": "skip", "cliponaxis": False} for trace in traces]
    return figure(
        traces, across, down, 110 + 27 * last, showlegend=False, margin=MARGIN, bargap=0.3
    )


def vote_figure(row: RowPrediction) -> Figure:
    if isinstance(row.answers, dict):
        return _kinds_figure({**row.answers, "the mix": row.output}, row)
    if classes := row.explanation.schema.target.levels:
        votes = np.bincount(row.answers.astype(np.intp), minlength=len(classes))
        shown = np.sort(np.argsort(-votes, kind="stable")[:SHOWN_COLUMNS]).tolist()
        colours = [palette.class_colour(label) for label in shown]
        trace = bars(votes[shown], list(range(len(shown))), colours, orientation="h")
        trace |= {"texttemplate": "%{x}", "hoverinfo": "skip"}
        names = named_axis([classes[label] for label in shown], autorange="reversed")
        return figure([trace], axis("Members' votes"), names, 70 + 26 * len(shown))
    counts, edges = np.histogram(row.answers, bins=20)
    traces = [
        bars((edges[1:] + edges[:-1]) / 2, counts, palette.MEMBER, name="Members"),
        line([row.output[0]] * 2, [0, counts.max()], "Ensemble", palette.ENSEMBLE, mode="lines"),
        line(row.interval, [0, 0], "90% interval", palette.OUT_OF_BAG, mode="lines+markers"),
    ]
    return figure(traces, _output_axis(row), axis("Members"), 190, bargap=0.05)


def _kinds_figure(outputs: dict[str, Floats], row: RowPrediction) -> Figure:
    values = [float(output[row.explanation.shown[0]]) for output in outputs.values()]
    colours = [palette.MEMBER] * (len(values) - 1) + [palette.OUT_OF_BAG]
    places = list(range(len(values)))
    traces = [dots(values, places, "Kinds", {"color": colours, "size": 11}, hoverinfo="x")]
    across = _output_axis(row)
    if row.interval:
        traces.insert(0, line(row.interval, places[-1:] * 2, "90% interval", palette.OUT_OF_BAG))
    else:
        across["rangemode"] = "tozero"
    names = named_axis(list(map(sentence_case, outputs)), range=[len(values) - 0.5, -0.5])
    return figure(traces, across, names, 64 + 22 * len(values), showlegend=False, margin=MARGIN)


def _output_axis(row: RowPrediction) -> dict[str, object]:
    target = row.explanation.schema.target
    if target.levels is None:
        return axis(f"Predicted {plain(target.name, 30)}")
    label = plain_names(target.levels, 24)[row.explanation.shown[0]]
    return axis(f"Chance of {label}", tickformat=".2~%")


def row_panels(analysis: Analysis, progress: Progress = silent) -> Iterator[Panel]:
    """The likeliest rows of the class to find, or those with the highest and lowest numbers."""
    held, table, predictor = analysis.validation.held_out, analysis.table, analysis.predictor()
    position = analysis.positive
    order = np.argsort(-held.outputs[:, position], kind="stable")
    if not is_kept(analysis, 0):
        # So that only one fold is fitted again.
        order = order[held.fold[order] == held.fold.max()]
    if analysis.classes:
        title = f"one of the likeliest for {quoted(analysis.classes[position])}"
        titles = dict.fromkeys(order[:REPORTED_ROWS], title)
    else:
        half = min(REPORTED_ROWS, len(order) + 1) // 2
        titles = dict.fromkeys(order[:half], "one of the highest predictions")
        titles |= dict.fromkeys(order[::-1][:half], "one of the lowest predictions")
    known_by = [x.cells for x in identifiers(predictor.schema, table).values() if x.is_unique]
    places = list(titles)
    folds, chosen = np.unique(held.fold[places], return_inverse=True)
    held_out = fold_predictor(analysis, predictor, folds.tolist(), part(progress, 0, 0.5))
    for index, step in steps(range(len(places)), part(progress, 0.5, 1)):
        rows, title = analysis.table_rows[held.rows[[places[index]]]], titles[places[index]]
        row = Row.of(held_out, table, rows[0], encoded(analysis, rows), chosen[index])
        found = predict_row(held_out, row, step, position)
        name = "".join(f" ({shorten(cell_text(x, rows[0]), 24)})" for x in known_by[:1])
        yield Panel(
            f"row-{rows[0]}",
            f"Row {rows[0] + 1:,}{name}, {title}",
            f"{found.sentence} {found.reasons} {found.explanation.error_sentence}",
            waterfall_figure(found),
        )
