"""Predictions as a baseline and a contribution for each of the user's columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.ensemble.committee import decide
from bagging_core.engine.jobs import Progress, chunks, part, silent, steps
from bagging_core.models.protocol import Predictive
from bagging_core.predictor.shapley import shapley_values
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import with_free_names
from bagging_core.wording import amount, counted, quoted

# To measure the error, one row in so many is explained again with other orders, within limits.
CHECK_EVERY, CHECKED_ROWS = 8, (4, 32)
# The fewest background rows that one term of a model is given.
FEWEST_STARTS = 3


class Assignment(NamedTuple):
    """A model, its features as positions in the schema's matrix, and the rows that it answers."""

    model: Predictive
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
        outputs, starts = _outputs(model, own, step), background[:, features]
        picked = decide(outputs, True) if position is None else np.full(len(rows), position)
        shown[rows], baselines[rows] = picked, model.outputs(starts).mean(axis=0)[picked]
        totals = outputs[np.arange(len(rows)), picked] - baselines[rows]
        n_checked = min(len(rows), math.ceil(share * np.clip(len(X) / CHECK_EVERY, *CHECKED_ROWS)))
        again = np.arange(n_checked) * len(rows) // n_checked
        between = len(rows) / (len(rows) + n_checked)
        sample = partial(sample_values, model, starts, column_of)
        values = sample(own, picked, totals, 0, part(step, 0, between))
        other = sample(own[again], picked[again], totals[again], 1, part(step, between, 1))
        errors.append(np.abs(values[again] - other).max(axis=1) / np.sqrt(2))
        contributions[np.ix_(rows, columns.get_indexer(names))] = values
    return Explanation(
        schema, tuple(columns), shown, baselines, contributions, np.concatenate(errors)
    )


def sample_values(
    model: Predictive,
    background: Floats,
    column_of: Ints,
    X: Floats,
    shown: Ints,
    totals: Floats,
    sample: int,
    progress: Progress = silent,
) -> Floats:
    """Shapley values that add up to `totals`: each row's output less the baseline.

    Those of a mean are the mean of its terms' values, and the terms of a model are much alike. So
    the background is dealt out among them, and each `sample` deals it differently.
    """
    terms = model.terms()
    n_shares = max(1, min(len(terms), len(background) // FEWEST_STARTS))
    # In the order of their outputs, so that every share has low and high rows.
    ordered = background[model.outputs(background)[:, -1].argsort(kind="stable")]
    n_terms = np.bincount((np.arange(len(terms)) + sample) % n_shares)
    values = np.zeros((len(X), column_of.max() + 1))
    for place, (term, step) in enumerate(steps(terms, progress)):
        share, seed = (place + sample) % n_shares, sample * len(terms) + place
        starts, is_read = ordered[share::n_shares], term.reads(X.shape[1])
        own = shapley_values(term.outputs, X, shown, starts, column_of, is_read, seed, step)
        values += own * len(starts) / (len(background) * n_terms[share])
    # What calibration and rounding leave is shared out by size.
    sizes = np.abs(values)
    shares = sizes / sizes.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
    return values + shares * (totals - values.sum(axis=1))[:, None]


def _outputs(model: Predictive, X: Floats, progress: Progress) -> Floats:
    found = []
    for span in chunks(range(len(X)), model.batch_rows):
        # Too small a share of the work to show, but a chance to cancel it.
        progress(0)
        found.append(model.outputs(X[span.start : span.stop]))
    return np.vstack(found)
