"""The sum of a file's predictions, with a range, for all its rows or by category.

Rows' own errors cancel in a sum. What is left is the error that they share: that of the training
sample, the model's bias and, for later dates, its drift. Validation measures each.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bagging_core.arrays import Floats, Ints
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.residuals import LEVEL, Widths, level_name
from bagging_core.tables.table import Table, as_text
from bagging_core.wording import listed, quoted, within

MAX_CATEGORIES = 50
# Even a row that every member is sure of may turn out otherwise.
_LEAST_VARIANCE = 1e-3
LARGEST_MISS = 1e12


def _quantile(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


@dataclass(frozen=True, eq=False)
class Misses:
    """Held-out errors for each output, in units of the rows' `spreads`."""

    # Their root mean square.
    scale: Floats
    # How many rows err together, as those of one subject or one week do.
    together: Floats
    bias: Floats
    # The root mean square of the bias in each period that was tested.
    drift: Floats
    n_rows: float

    @classmethod
    def assumed(cls, n_outputs: int) -> "Misses":
        """For a model file that has none: independent rows, and a model without fault."""
        ones = np.ones(n_outputs)
        return cls(ones, ones, 0 * ones, 0 * ones, np.inf)


def spreads(predicted: Floats, widths: Widths | None) -> Floats:
    """The standard deviation that each probability or each interval implies."""
    if widths is None:
        return np.sqrt(np.maximum(predicted * (1 - predicted), _LEAST_VARIANCE))
    return widths.at(predicted) / _quantile(LEVEL)


def held_out_misses(validation: CrossValidation, widths: Widths | None) -> Misses:
    n_outputs = len(validation.data.classes or "y")
    with np.errstate(all="ignore"):
        found = np.array([_misses(validation, widths, k) for k in range(n_outputs)])
    scale, together, bias, drift = np.nan_to_num(found).clip(-LARGEST_MISS, LARGEST_MISS).T.copy()
    return Misses(scale, np.maximum(together, 1), bias, drift, float(validation.data.n_rows))


def _misses(validation: CrossValidation, widths: Widths | None, output: int) -> tuple[float, ...]:
    data, tests = validation.data, [test for _, test in validation.folds[: validation.n_folds]]
    actual = data.y == output if data.classes else data.y
    predicted = [result.outputs[:, output] for result in validation.results[: len(tests)]]
    errors = [actual[rows] - own for rows, own in zip(tests, predicted, strict=True)]
    units = [spreads(own, widths) for own in predicted]
    weights = [data.weights_of(rows) for rows in tests]
    is_by_time, drift = data.split == "time", 0.0
    if is_by_time:
        # The latest periods are most like the next. Each one's bias is taken out of its rows.
        weights = [own * np.sqrt(fold + 1) for fold, own in enumerate(weights)]
        biases = [w @ e / (w @ u) for w, e, u in zip(weights, errors, units, strict=True)]
        drift = np.sqrt(np.average(np.square(biases), weights=np.arange(len(tests)) + 1))
        errors = [e - bias * u for e, bias, u in zip(errors, biases, units, strict=True)]
    weight = np.concatenate(weights)
    error, unit = weight * np.concatenate(errors), weight * np.concatenate(units)
    # One wrong class is added, since a test without any does not show that there will be none.
    unseen = np.mean(weight**2) if data.classes else 0.0
    scale = np.sqrt((error @ error + unseen) / (unit @ unit))
    bias = validation.ratio(tests, errors, units).estimate
    together = 1.0
    if data.split != "rows" and bias.ends:
        together = (bias.margin / _quantile(0.95) * unit.sum()) ** 2 / (error @ error)
    return scale, together, 0.0 if is_by_time else bias.mean, drift


class Total(NamedTuple):
    # By weight, where the rows have one.
    rows: float
    expected: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Totals:
    """What each new row adds to a sum, and to its error."""

    target: str
    # The class that is counted. None for a number.
    label: str | None
    level: float
    predicted: Floats
    spreads: Floats
    # For each row, its variant's position among `misses`.
    chosen: Ints
    misses: tuple[Misses, ...]
    output: int
    weights: Floats
    # The column that the weights are from, if any.
    weight: str | None = None

    @property
    def whole(self) -> Total:
        return self.of(np.zeros(len(self.predicted), int))[0]

    def of(self, groups: Ints) -> list[Total]:
        """For rows numbered by their group, from 0."""

        def summed(values: Floats) -> Floats:
            return np.bincount(groups, values).astype(float)

        def measured(name: str) -> Floats:
            return np.array([getattr(x, name)[self.output] for x in self.misses])[self.chosen]

        units = self.weights * self.spreads
        together = np.minimum(measured("together"), np.bincount(groups)[groups])
        # The training rows' luck stays in the model, and counts the more the larger this file is.
        learned = len(groups) / np.array([x.n_rows for x in self.misses])[self.chosen]
        own = (units * measured("scale")) ** 2 * (together + learned * measured("together"))
        error = np.sqrt(summed(own) + summed(units * measured("drift")) ** 2)
        # Not even rows that all err together miss by more than the sum of their own errors.
        error = np.minimum(error, summed(units * np.maximum(measured("scale"), 1)))
        reach = _quantile(self.level) * error
        rows, expected = summed(self.weights), summed(self.weights * self.predicted)
        centre = expected + summed(units * measured("bias"))
        low, high = np.minimum(centre - reach, expected), np.maximum(centre + reach, expected)
        if self.label is not None:
            low, high = np.maximum(low, 0), np.minimum(high, rows)
        return [Total(*map(float, x)) for x in zip(rows, expected, low, high, strict=True)]

    def by(self, table: Table, column: str) -> dict[str, Total]:
        """For each value of one of the predicted table's columns, the largest total first."""
        if (place := table.find(column)) is None:
            raise InputError(
                f"The new rows have no {quoted(column)}, only {listed(table.columns)}."
            )
        cells = pc.utf8_trim_whitespace(as_text(table.contents[place])).fill_null("")
        groups, values = pd.factorize(cells.to_pandas())
        if len(values) > MAX_CATEGORIES:
            raise InputError(
                f"Totals are for up to {MAX_CATEGORIES} categories, and {quoted(column)} has "
                f"{len(values):,}."
            )
        pairs = zip(values, self.of(groups), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1].expected))

    def figures(self, total: Total) -> tuple[str, str, str]:
        """The rows, the sum and its range, rounded to whole rows or to what the range supports."""
        rows, expected, low, high = total
        if self.label is None:
            expected_text, *ends = (within(x, (high - low) / 2) for x in (expected, low, high))
        else:
            expected_text, *ends = (f"{x:,.0f}" for x in (expected, low, high))
        return f"{rows:,.0f}", expected_text, " to ".join(ends)

    @property
    def sentence(self) -> str:
        rows, expected, ends = self.figures(total := self.whole)
        span, target = f"({level_name(self.level)}% range {ends})", quoted(self.target)
        weighed = f" Each row counts by its {quoted(self.weight)}." if self.weight else ""
        if self.label is not None:
            return (
                f"Expect about {expected} of {rows} to have {target} = {quoted(self.label)} "
                f"{span}.{weighed}"
            )
        mean = within(total.expected / total.rows, (total.high - total.low) / 2 / total.rows)
        return (
            f"Expect {target} to add up to about {expected} {span}, an average of {mean}.{weighed}"
        )

    def sentences_by(self, table: Table, column: str) -> list[str]:
        written = {value: self.figures(total) for value, total in self.by(table, column).items()}
        return [
            f"Where {quoted(column)} is {quoted(value) if value else 'blank'}: about {expected} "
            f"{'of' if self.label else 'from'} {rows} ({ends})."
            for value, (rows, expected, ends) in written.items()
        ]


def categories(table: Table) -> list[str]:
    """The columns by which a total can be split."""
    most = min(MAX_CATEGORIES, table.n_rows // 2)
    return [
        name
        for name, cells in zip(table.columns, table.contents, strict=True)
        if len(pc.unique(cells[: 20 * most])) <= most and 1 < len(pc.unique(cells)) <= most
    ]
