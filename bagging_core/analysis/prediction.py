"""Predictions for new rows: a whole table, or one row with the votes behind it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bagging_core.analysis.classes import choose
from bagging_core.analysis.residuals import LEVEL, Residuals
from bagging_core.analysis.validation import prediction_batches
from bagging_core.arrays import Array, Floats
from bagging_core.jobs import Progress, part, silent, steps
from bagging_core.tables import Ambiguity, ReadOptions, Schema, Source, Table
from bagging_core.wording import amount, quoted

if TYPE_CHECKING:
    from bagging_core.analysis.result import Analysis

FIT_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Predictions:
    # Every new row in order: its own cells as text, then the `added` columns.
    frame: pd.DataFrame
    added: list[str]
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Vote:
    sentence: str
    # Each member's class position or number, and the ensemble's output.
    answers: Floats
    output: Floats
    interval: tuple[float, float] | None
    notes: tuple[str, ...]


def read_new_rows(schema: Schema, source: Source, first: ReadOptions, name: str = "") -> Table:
    """New rows that the model can use. What the file leaves open is settled as for the `first`."""
    options = ReadOptions(encoding=first.encoding)
    while True:
        try:
            table = schema.read(source, name, options)
            schema.encode(table)
            return table
        except Ambiguity as doubt:
            settled = getattr(first, doubt.option)
            if settled == getattr(options, doubt.option):
                raise
            options = replace(options, **{doubt.option: settled})


def predict_table(analysis: "Analysis", table: Table, progress: Progress = silent) -> Predictions:
    X, notes = analysis.prepared.schema.encode(table)
    model = analysis.final_model(part(progress, 0, FIT_SHARE))
    batches = steps(prediction_batches(len(X), analysis.plan), part(progress, FIT_SHARE, 1))
    outputs = np.vstack([model.outputs(X[batch]) for batch, _ in batches])
    cells = table.cells()
    added: dict[str, Array] = {}
    for name, values in _columns(analysis, outputs).items():
        while name in cells or name in added:
            name += "_new"
        added[name] = values
    frame = pd.concat([cells, pd.DataFrame(added, index=cells.index)], axis=1)
    if analysis.classes is None:
        notes = (*notes, coverage_sentence(analysis.errors))
    return Predictions(frame, list(added), tuple(notes))


def predict_row(
    analysis: "Analysis", cells: Iterable[tuple[str, object]], progress: Progress = silent
) -> Vote:
    schema = analysis.prepared.schema
    X, notes = schema.encode(schema.row(dict(cells)))
    # How the cells are spelt was said of the table, and would bury an unseen category here.
    said = {note for column in analysis.prepared.columns for note in column.notes}
    notes = tuple(note for note in notes if not any(note.endswith(f", {x}.") for x in said))
    model = analysis.final_model(progress)
    outputs, answers = model.outputs(X), model.answers(X)[:, 0]
    target, classes = quoted(analysis.data.target), analysis.classes
    if classes is None:
        low, high = (float(end[0]) for end in analysis.errors.interval(outputs[:, 0]))
        sentence = (
            f"The ensemble predicts {amount(outputs[0, 0], high - low)} for {target}, with a "
            f"{LEVEL:.0%} interval from {amount(low, high - low)} to {amount(high, high - low)}."
        )
        return Vote(
            sentence, answers, outputs[0], (low, high), (*notes, coverage_sentence(analysis.errors))
        )
    answer = choose(outputs, classes, analysis.setup.threshold)[0]
    sentence = (
        f"The ensemble answers {quoted(classes[answer])}, with a probability of "
        f"{outputs[0, answer]:.0%}. It has {np.sum(answers == answer):,} of {len(answers):,} votes."
    )
    if (threshold := analysis.setup.threshold) and outputs[0, answer] < outputs[0].max():
        sentence += (
            f" The less likely class wins because the threshold for {quoted(threshold.label)} is "
            f"{threshold.value:.0%}."
        )
    return Vote(sentence, answers, outputs[0], None, notes)


def coverage_sentence(errors: Residuals) -> str:
    aim = f"The intervals aim to hold {LEVEL:.0%} of true values"
    if np.isnan(errors.coverage):
        return f"{aim}; there are too few dates to check that."
    return f"{aim}. On held-out rows that did not set them, they held {errors.coverage:.0%}."


def _columns(analysis: "Analysis", outputs: Floats) -> dict[str, Array]:
    classes = analysis.classes
    if classes is None:
        low, high = analysis.errors.interval(outputs[:, 0])
        return {"prediction": outputs[:, 0], "lower_90": low, "upper_90": high}
    answers = np.array(classes, dtype=object)[choose(outputs, classes, analysis.setup.threshold)]
    chances = {f"probability_{label}": outputs[:, place] for place, label in enumerate(classes)}
    return {"prediction": answers, **chances}
