"""What the model expects when a column is set to one value, in all rows or in a segment."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bagging_core.analysis.result import Analysis
from bagging_core.analysis.summary.conditions import Outcome
from bagging_core.analysis.summary.segments import Segment
from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import is_level
from bagging_core.engine.jobs import Progress, part, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.errors import InputError
from bagging_core.wording import amount, counted, joined, listed, quoted

NOT_CAUSE = "All of this is association in the table, not proven cause."
MAX_CELLS = 4_000_000


@dataclass(frozen=True)
class WhatIf:
    # The mean prediction, or the mean probability of the positive class, in the changed rows.
    before: float
    after: float
    sentence: str


def what_if(
    analysis: Analysis,
    changes: Mapping[str, object],
    segment: Segment | None = None,
    progress: Progress = silent,
) -> WhatIf:
    """By the headline's model on every row. Of very many rows, a sample is predicted."""
    data, values = analysis.data, _encoded(analysis, changes)
    model = analysis.final_model(part(progress, 0, 0.8))
    changed = np.arange(data.n_rows) if segment is None else segment.rows
    rows = at_most(changed, min(2 * model.affordable_rows, MAX_CELLS // len(data.features)))
    X, means = data.X[rows], []
    for own, _ in steps([{}, values], part(progress, 0.8, 1)):
        X[:, list(own)] = list(own.values())
        outputs = model.outputs(X)[:, analysis.positive]
        means.append(float(np.average(outputs, weights=data.weights_of(rows))))
    if not np.isfinite(means).all():
        raise InputError("That value lies so far out that the model's answer overflows.")
    setting = joined([f"{quoted(name)} set to {_shown(x)}" for name, x in changes.items()])
    where = f"all {counted(len(changed), 'row')}"
    where = f"the {counted(len(changed), 'row')} where {segment.rule}" if segment else where
    moved = _movement(Outcome(data, analysis.positive), means, data.weights_of(changed).sum())
    sentence = f"With {setting} in {where}, {moved}."
    if len(rows) < len(changed):
        sentence += f" That is estimated from {len(rows):,} of those rows."
    lows, highs = (end.reduce(data.X[:, list(values)]) for end in (np.fmin, np.fmax))
    if np.any((lows > list(values.values())) | (highs < list(values.values()))):
        sentence += " No row of the table has such a value, so this is a guess."
    return WhatIf(means[0], means[1], sentence)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return "blank" if value is None else quoted(value) if isinstance(value, str) else str(value)


def _movement(outcome: Outcome, means: list[float], size: float) -> str:
    data, (before, after) = outcome.data, map(outcome.text, means)
    if data.classes is None:
        totals = [amount(float(f"{mean * size:.3g}")) for mean in means]
        name, detail = f"mean of {quoted(data.target)}", f"in total, {totals[0]} to {totals[1]}"
    else:
        name = f"{'weighted ' * (data.weights is not None)}number"
        name += f" with {quoted(data.target)} = {quoted(data.classes[outcome.position])}"
        detail = f"{before} to {after}"
        before, after = (f"{mean * size:,.0f}" for mean in means)
    if before == after:
        return f"the expected {name} stays at {before}"
    return f"the expected {name} goes from {before} to {after} ({detail})"


def _encoded(analysis: Analysis, changes: Mapping[str, object]) -> dict[int, float]:
    """By position in the headline's matrix, read as the cells of a new row are."""
    data, schema = analysis.data, analysis.screening.schema
    if not isinstance(changes, Mapping) or not changes:
        raise InputError('Name a column and its new value, such as {"plan": "gold"}.')
    if unknown := [str(name) for name in changes if name not in changeable_columns(analysis)]:
        raise InputError(
            f"{listed(unknown)} cannot be changed. The model reads these numbers, labels and "
            f"dates: {listed(changeable_columns(analysis), 20)}."
        )
    values: dict[int, float] = {}
    for name, value in changes.items():
        if not pd.api.types.is_scalar(value):
            raise InputError(f"{quoted(name)} takes one value, for all the rows.")
        entry = replace(schema.places[name][0], optional=False)
        own = replace(schema, inputs=(entry,), has_header=True)
        cells: Floats = own.encode(own.row({name: value}))[0][0]
        if value is not None and not (is_level(cells) if entry.levels else ~np.isnan(cells)).all():
            known = f"one of {listed(entry.levels)}" if entry.levels else f"a {entry.kind}"
            raise InputError(f"{quoted(name)} takes {known}, not {quoted(str(value))}.")
        values |= dict(zip(data.positions[name], cells.tolist(), strict=True))
    return values


def changeable_columns(analysis: Analysis) -> list[str]:
    """Not a text, nor one of several columns that together give the time."""
    inputs = analysis.screening.schema.inputs
    tied = {name for x in inputs for own in x.joined for name in (x.name, own.column)}
    return [x.name for x in inputs if x.name in set(analysis.used) - tied and x.kind != "text"]
