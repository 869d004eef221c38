"""A target that is computed from other columns, and the formula that computes it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.subset import ForwardSubsetRegressor
from bagging_core.wording import quoted

# A sum or a mean may be long. Free weights fit more easily, so they get fewer terms.
MAX_TERMS, MAX_WEIGHTED_TERMS = 30, 6
MIN_ROWS, ROWS_PER_TERM = 12, 3
# A formula holds in most rows, so a few of them show it.
MAX_ROWS, MAX_CELLS = 1000, 200_000
# The share of the rows in which it must hold. One column alone needs more, since last month's
# value often equals this month's.
MOST, NEARLY_ALL = 0.8, 0.99
# As shares of the target's spread: the most that rounding may excuse, and a term worth keeping.
ROUNDING, NEGLIGIBLE = 0.02, 0.001
DIGITS = 7

# A product of features, as pairs of a position and a power.
Term = tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class Formula:
    terms: tuple[Term, ...]
    weights: tuple[float, ...]
    constant: float

    @property
    def positions(self) -> list[int]:
        return sorted({place for term in self.terms for place, _ in term})

    def values(self, X: Floats) -> Floats:
        return _design(X, self.terms) @ self.weights + self.constant

    def text(self, names: Sequence[str]) -> str:
        parts = []
        for weight, term in sorted(
            zip(self.weights, self.terms, strict=True), key=lambda x: (x[0] < 0, x[1])
        ):
            factors = [
                f"{'×' if power > 0 else '/'} {quoted(names[place])}"
                + f"^{abs(power):g}" * (abs(power) != 1)
                for place, power in sorted(term, key=lambda x: x[1] < 0)
            ]
            product = f"{abs(weight):.{DIGITS}g} {' '.join(factors)}".removeprefix("1 × ")
            parts.append(f"{'−' if weight < 0 else '+'} {product}")
        if self.constant:
            parts.append(f"{'−' if self.constant < 0 else '+'} {abs(self.constant):.{DIGITS}g}")
        return " ".join(parts).removeprefix("+ ")


def find_formula(data: Dataset, positions: Sequence[int]) -> tuple[tuple[str, ...], str] | None:
    """The columns, among the features at `positions`, and a statement that is true of the rows."""
    numeric = [place for place in positions if data.features[place].is_number]
    sample = data.thinned(MAX_ROWS, MAX_CELLS)
    X, y = sample.X, _as_numbers(sample)
    if y is None or not numeric or len(y) < MIN_ROWS:
        return None
    # A blank part of a sum counts as nothing, or else leaves its row out of the check.
    complete = ~np.isnan(X[:, numeric]).any(axis=1)
    attempts = [(X, y), (X[complete], y[complete])][: 1 + (MIN_ROWS <= complete.sum() < len(y))]
    with np.errstate(all="ignore"):
        for X, y in attempts:
            for formula in _candidates(X, y, numeric):
                if formula and (formula := _simplest(formula, X, y)):
                    columns = (data.features[place].column for place in formula.positions)
                    return tuple(columns), _statement(formula, data)
    return None


def _as_numbers(data: Dataset) -> Floats | None:
    """A small count may be read as classes, and still be a sum."""
    if data.classes is None:
        return data.y
    values = pd.to_numeric(pd.Series(data.classes), errors="coerce").to_numpy(float)
    return values[data.y] if len(values) > 2 and np.isfinite(values).all() else None


def _candidates(X: Floats, y: Floats, positions: list[int]) -> Iterator[Formula | None]:
    """A sum; a product or ratio, from the logarithms; then sums of ever longer products."""
    singles: list[Term] = [((place, 1),) for place in positions]
    yield (linear := _fit(X, y, singles))
    if (positive := y > 0).sum() >= max(MIN_ROWS, len(y) / 2):
        logs = _fit(np.log(np.where(X > 0, X, np.nan)[positive]), np.log(y[positive]), singles)
        powers = (
            zip(logs.terms, np.round(np.multiply(logs.weights, 2)) / 2, strict=True) if logs else ()
        )
        product = tuple((term[0][0], float(power)) for term, power in powers if power)
        yield _fit(X, y, [product]) if 0 < len(product) <= MAX_WEIGHTED_TERMS else None
    best, factors = linear, linear.terms[: 2 * MAX_WEIGHTED_TERMS] if linear else ()
    for _ in range(2):
        terms = best.terms[:MAX_WEIGHTED_TERMS] if best else ()
        products = (tuple(sorted(term + factor)) for term in terms for factor in factors)
        best = _fit(X, y, list(dict.fromkeys([*factors, *terms, *products])))
        # Price times quantity plus postage has no other weights than units and per cents do.
        tens = np.log10(np.abs(best.weights)) if best else np.nan
        yield best if np.all(np.abs(tens - np.round(tens)) < 0.01) else None


def _design(X: Floats, terms: Sequence[Term]) -> Floats:
    products = [math.prod(X[:, place] ** power for place, power in term) for term in terms]
    return np.nan_to_num(np.column_stack(products), posinf=0, neginf=0).clip(-1e100, 1e100)


def _fit(X: Floats, y: Floats, terms: list[Term]) -> Formula | None:
    """Least squares on the terms that matter, the strongest first."""
    if not terms:
        return None
    design, kept = _design(X, terms), np.arange(len(y))
    search = ForwardSubsetRegressor(min(MAX_TERMS, len(y) // ROWS_PER_TERM))
    # Fitting again without the worst rows keeps mistyped totals from bending the weights.
    for share in (0.95, MOST):
        misses = np.abs(y - search.fit(design[kept], y[kept]).predict(design))
        if np.quantile(misses, 0.95) <= NEGLIGIBLE * _spread(y):
            break
        kept = np.flatnonzero(misses <= np.quantile(misses, share))
    sizes = np.abs(search.fit(design[kept], y[kept]).coef_) * design.std(axis=0)
    chosen: Ints = search.chosen_[sizes[search.chosen_] > NEGLIGIBLE * _spread(y)]
    if not len(chosen):
        return None
    search.fit(design[np.ix_(kept, chosen)], y[kept])
    return Formula(tuple(terms[k] for k in chosen), tuple(search.coef_), search.intercept_)


def _simplest(formula: Formula, X: Floats, y: Floats) -> Formula | None:
    """With the fewest digits that hold in as many rows as any do; None if those are too few."""
    # The commonest target, such as 0, is too easy to get right.
    values, counts = np.unique(y, return_counts=True)
    telling = (y != values[counts.argmax()]) | (counts.max() < len(y) / 10)
    is_close = np.median(np.abs(y - formula.values(X))) <= ROUNDING * _spread(y)
    if not is_close or telling.sum() < MIN_ROWS:
        return None
    rounded = []
    for digits in range(1, DIGITS + 1):
        # The terms that least squares took for the rounding's noise become 0.
        scale = max(map(abs, formula.weights))
        weights = [float(f"{weight:.{digits}g}") for weight in formula.weights]
        for least in (0.05 * scale, 0):
            pairs = [x for x in zip(formula.terms, weights, strict=True) if abs(x[1]) > least]
            terms, own = zip(*pairs, strict=True)
            constant = np.median(y - _design(X, terms) @ own)
            rounded += [Formula(terms, own, c) for c in (0, float(f"{constant:.{digits}g}"))]
    shares = [np.mean(_holds(x, X, y)[telling]) for x in rounded]
    best = next(x for x, share in zip(rounded, shares, strict=True) if share >= max(shares) - 0.01)
    is_short = len(best.terms) <= MAX_WEIGHTED_TERMS or not np.ptp(np.abs(best.weights))
    return (
        best if is_short and max(shares) >= (MOST if best.positions[1:] else NEARLY_ALL) else None
    )


def _holds(formula: Formula, X: Floats, y: Floats) -> Bools:
    """For each row, whether it misses by no more than the rounding of its numbers explains."""
    values, slack = formula.values(X), np.full(len(y), _last_digit(y))
    for place in formula.positions:
        # Whole numbers are counts, unless the target is rounded like them.
        if (digit := _last_digit(X[:, place])) < 1:
            moved = X.copy()
            moved[:, place] += digit / 2
            slack += np.abs(formula.values(moved) - values)
    slack = np.minimum(slack + np.abs(y) * 10.0 ** (1 - DIGITS), ROUNDING * _spread(y))
    return np.abs(y - values) <= slack


def _last_digit(values: Floats) -> float:
    """The unit to which they are rounded, from 1 down."""
    units = (10.0**-decimals for decimals in range(DIGITS))
    return next(
        (x for x in units if not (np.abs(values / x - np.rint(values / x)) > 1e-3).any()), 0.0
    )


def _statement(formula: Formula, data: Dataset) -> str:
    y = _as_numbers(data)
    assert y is not None
    holds = _holds(formula, data.X, y)
    text = f"{quoted(data.target)} = {formula.text([x.column for x in data.features])}"
    if not holds.all():
        text += f" in {math.floor(100 * holds.mean())}% of the rows"
    is_exact = np.allclose(formula.values(data.X)[holds], y[holds], 1e-9, 1e-9 * _spread(y))
    return text if is_exact else f"{text}, up to rounding"


def _spread(values: Floats) -> float:
    return float(np.quantile(np.abs(values - np.median(values)), 0.9))
