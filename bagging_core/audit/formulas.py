"""A target that is computed from other columns: their sum, product or weighted sum."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.subset import ForwardSubsetRegressor

Formula = Literal["sum", "product", "weighted sum"]

MAX_TERMS, MAX_WEIGHTED_TERMS = 30, 4
MIN_ROWS, ROWS_PER_TERM = 12, 3
# A formula holds in every row, so a few of them show it.
MAX_ROWS, MAX_CELLS = 5000, 300_000
# The largest miss in nine rows of ten, as a share of the target's spread. Rounding stays below
# it, and the noise of a measurement does not. Free weights fit more easily, so they get less.
TOLERANCE, WEIGHTED_TOLERANCE = 0.02, 0.002
WEIGHT_SLACK = 0.2


def find_formula(data: Dataset, positions: Sequence[int]) -> tuple[tuple[str, ...], Formula] | None:
    """The columns, among the features at `positions`, and how they combine into the target."""
    data = data.thinned(MAX_ROWS, MAX_CELLS)
    y = _as_numbers(data)
    numeric = np.array([p for p in positions if data.features[p].levels is None], dtype=np.intp)
    if y is None or len(numeric) < 2 or data.n_rows < MIN_ROWS:
        return None
    X = data.X[:, numeric]
    kind: Formula | None
    terms, kind = _linear_terms(X, y)
    if kind is None and (nonzero := y > 0).sum() >= max(MIN_ROWS, len(y) / 2):
        logs = np.log(np.where(X > 0, X, np.nan)[nonzero])
        terms, kind = _linear_terms(logs, np.log(y[nonzero]))
        kind = "product" if kind == "sum" else None
    if kind is None:
        return None
    return tuple(data.features[position].column for position in numeric[np.sort(terms)]), kind


def _as_numbers(data: Dataset) -> Floats | None:
    """A small count may be read as classes, and still be a sum."""
    if data.classes is None:
        return data.y
    values = pd.to_numeric(pd.Series(data.classes), errors="coerce").to_numpy(float)
    return values[data.y] if len(values) > 2 and np.isfinite(values).all() else None


def _linear_terms(X: Floats, y: Floats) -> tuple[Ints, Formula | None]:
    # A blank part of a sum counts as nothing, or else leaves its row out of the check.
    blank = np.isnan(X)
    filled = np.where(blank, 0, X)
    complete = ~blank.any(axis=1)
    attempts = [np.arange(len(y))]
    if blank.any() and complete.sum() >= MIN_ROWS:
        attempts.append(np.flatnonzero(complete))
    for rows in attempts:
        terms, kind = _check(filled[rows], y[rows])
        if kind is not None:
            break
    return terms, kind


def _check(X: Floats, y: Floats) -> tuple[Ints, Formula | None]:
    spread = _usual_miss(y)
    if not spread:
        return np.arange(0), None
    search = ForwardSubsetRegressor(min(MAX_TERMS, len(y) // ROWS_PER_TERM))
    # A second fit without the worst rows keeps a few mistyped totals from bending the weights.
    misses = np.abs(y - search.fit(X, y).predict(X))
    kept = misses <= np.quantile(misses, 0.95)
    weights = search.fit(X[kept], y[kept]).coef_
    terms = np.flatnonzero(np.abs(weights) * X.std(axis=0) > WEIGHTED_TOLERANCE * spread)
    units = terms[np.abs(np.abs(weights[terms]) - 1) < WEIGHT_SLACK]
    if len(units) > 1 and (
        _usual_miss(y - X[:, units] @ np.sign(weights[units])) <= TOLERANCE * spread
    ):
        return units, "sum"
    is_mean = len(terms) > 1 and np.allclose(weights[terms] * len(terms), 1, atol=WEIGHT_SLACK)
    tolerance = TOLERANCE if is_mean else WEIGHTED_TOLERANCE
    if (is_mean or 1 < len(terms) <= MAX_WEIGHTED_TERMS) and (
        _usual_miss(y - X[:, terms] @ weights[terms]) <= tolerance * spread
    ):
        return terms, "weighted sum"
    return terms, None


def _usual_miss(values: Floats) -> float:
    return float(np.quantile(np.abs(values - np.median(values)), 0.9))
