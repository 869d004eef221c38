"""Predictions as a baseline and a contribution for each of the user's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.auto.mix import Mix
from bagging_core.ensemble.committee import decide
from bagging_core.jobs import Progress, chunks, part, silent
from bagging_core.modelling.model import Model
from bagging_core.predictor.shapley import Walks
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import with_free_names
from bagging_core.wording import amount, counted, quoted

# To measure the error, one row in so many is explained again with other orders, up to a limit.
CHECK_EVERY, MAX_CHECKED = 8, 32


class Assignment(NamedTuple):
    """A model, its features as positions in the schema's matrix, and the rows that it answers."""

    model: Model | Mix
    features: tuple[int, ...]
    rows: Ints


@dataclass(frozen=True, eq=False)
class Explanation:
    schema: Schema
    columns: tuple[str, ...]
    # For each row: the position of the class whose probability is explained, or 0 for a number.
    shown: Ints
    baselines: Floats
    # Rows × columns. A row's sum takes its baseline to its prediction.
    contributions: Floats
    # For each row that was checked, the largest standard error among its contributions.
    errors: Floats

    @property
    def frame(self) -> pd.DataFrame:
        names = [*with_free_names({"baseline": None}, self.columns), *self.columns]
        return pd.DataFrame(np.column_stack([self.baselines, self.contributions]), columns=names)

    @property
    def error(self) -> float:
        return float(np.hypot.reduce(self.errors) / np.sqrt(len(self.errors)))

    @property
    def error_sentence(self) -> str:
        start = "Contributions are sampled Shapley values. A second sample"
        is_alone = len(self.shown) == 1
        start += "" if is_alone else f", of {counted(len(self.errors), 'row')},"
        if self.error <= 1e-6 * np.abs(self.contributions).max():
            return f"{start} gave the same values."
        whose = "the" if is_alone else "a row's"
        return f"{start} puts {whose} largest error at about {self.size_text(self.error, 1)}."

    def subject(self, row: int) -> str:
        """What the row's contributions move."""
        target = self.schema.target
        if target.levels is None:
            return quoted(target.name)
        return f"the chance of {quoted(target.levels[self.shown[row]])}"

    def size_text(self, change: float, figures: int = 2) -> str:
        is_number = self.schema.target.levels is None
        size = amount(float(f"{abs(change) * (1 if is_number else 100):.{figures}g}"))
        return size if is_number else f"{size} point{'s' * (size != '1')}"


def explain(
    schema: Schema,
    background: Floats,
    X: Floats,
    assignments: Sequence[Assignment],
    position: int | None,
    progress: Progress = silent,
) -> Explanation:
    """Of the output at `position`, or of each row's likeliest class."""
    read = {schema.features[place].column for own in assignments for place in own.features}
    columns = pd.Index([entry.name for entry in schema.inputs if entry.name in read])
    shown, baselines = np.zeros(len(X), np.intp), np.zeros(len(X))
    contributions, errors, done = np.zeros((len(X), len(columns))), [], 0.0
    for model, features, rows in assignments:
        share, own = len(rows) / len(X), X[rows[:, None], features]
        step, done = part(progress, done, done + share), done + share
        column_of, names = pd.factorize(pd.Index([schema.features[k].column for k in features]))
        is_read = np.isin(range(len(features)), model.sources) if isinstance(model, Mix) else True
        walks = partial(Walks, model.outputs, background[:, features], column_of, is_read)
        first, outputs = walks(), _outputs(model, own, step)
        picked = decide(outputs, True) if position is None else np.full(len(rows), position)
        ends = outputs[np.arange(len(rows)), picked].astype(np.float64)
        n_checked = min(-(-len(rows) // CHECK_EVERY), int(np.ceil(share * MAX_CHECKED)))
        again = np.arange(n_checked) * len(rows) // n_checked
        between = len(rows) / (len(rows) + n_checked)
        values = first.values(own, picked, ends, part(step, 0, between))
        other = walks(seed=1).values(own[again], picked[again], ends[again], part(step, between, 1))
        errors.append(np.abs(values[again] - other).max(axis=1) / np.sqrt(2))
        shown[rows], baselines[rows] = picked, first.starts.mean(axis=0, dtype=np.float64)[picked]
        contributions[np.ix_(rows, columns.get_indexer(names))] = values
    return Explanation(
        schema, tuple(columns), shown, baselines, contributions, np.concatenate(errors)
    )


def _outputs(model: Model | Mix, X: Floats, progress: Progress) -> Floats:
    found = []
    for span in chunks(range(len(X)), model.batch_rows):
        # Too small a share of the work to show, but a chance to cancel it.
        progress(0)
        found.append(model.outputs(X[span.start : span.stop]))
    return np.vstack(found)
