"""Conditions on one feature, and its bins, such that none names somebody or quotes one cell."""

import calendar
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from bagging_core.analysis.anonymous import FEWEST_ROWS
from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.models.preparation import commonest_levels
from bagging_core.models.word_flags import WORD_LEVELS, flagged_word, with_word_flags
from bagging_core.predictor.privacy import FEW_ROWS, identifying_labels
from bagging_core.tables.columns.display import feature_name, is_date, value_text
from bagging_core.wording import amount, quoted, shorten

FEWEST_GROUPS = 5
MAX_LABELS = 12
# A number with no more values than this gets a bin for each.
FEW_VALUES, BINS = 7, 5
CUT_SHARES = np.array([0.05, *np.arange(1, 10) / 10, 0.95])
_DATE_NAMES = {"weekday": tuple(calendar.day_name), "month": tuple(calendar.month_name)[1:]}


@dataclass(frozen=True)
class Condition:
    feature: Feature
    # Of the feature, in its data set.
    place: int
    test: Literal["=", "≠", "≤", ">", "is blank"]
    value: float = np.nan

    def holds(self, X: Floats) -> Bools:
        """A blank cell meets no comparison."""
        cells, value = X[:, self.place], self.value
        if self.test == "is blank":
            return np.isnan(cells)
        compare = {"=": np.equal, "≠": np.not_equal, "≤": np.less_equal, ">": np.greater}
        return compare[self.test](cells, value) & ~np.isnan(cells)

    def __str__(self) -> str:
        if self.feature.levels is WORD_LEVELS and (word := flagged_word(self.feature)):
            verb = "has" if self.value else "lacks"
            return f"{shorten(self.feature.column, 60)} {verb} {quoted(word)}"
        value = "" if self.test == "is blank" else f" {written(self.feature, self.value)}"
        return f"{shorten(feature_name(self.feature), 60)} {self.test}{value}"


@dataclass(frozen=True)
class Outcome:
    """What is averaged over rows: the target, or whether a row has one class."""

    data: Dataset
    # The class's position, or 0 for a number.
    position: int

    @property
    def values(self) -> Floats:
        return 1.0 * (self.data.y == self.position) if self.data.classes else self.data.y

    @property
    def name(self) -> str:
        classes = self.data.classes
        if classes is None:
            return f"the mean of {quoted(self.data.target)}"
        return f"the rate of {quoted(self.data.target)} = {quoted(classes[self.position])}"

    def mean(self, rows: Bools | slice = slice(None)) -> float:
        return float(np.average(self.values[rows], weights=self.data.weights_of()[rows]))

    def text(self, mean: float) -> str:
        if self.data.classes is None:
            # To three figures of the mean or of the spread, whichever is finer.
            scale = min(abs(mean), self.data.y.std()) or 1
            return amount(round(mean, 2 - int(np.floor(np.log10(scale)))), scale)
        return f"{mean:.1%}" if 0 < mean < 0.095 or 0.995 <= mean < 1 else f"{mean:.0%}"


def readable(data: Dataset, seen: Ints | None = None) -> Dataset:
    """Weekdays and months become labels, and labels that may name somebody become -1.

    A text gives way to the common words that tell most in the rows `seen`, by default in all.
    """
    X, features = data.X.copy(), list(data.features)
    for place, feature in enumerate(data.features):
        part = feature.name.removeprefix(feature.column).strip(" ()")
        if feature.levels is not None:
            hidden = identifying_labels(feature.column, len(feature.levels), data)
            X[np.isin(X[:, place], np.flatnonzero(hidden)), place] = -1
        elif names := _DATE_NAMES.get(part):
            X[:, place] -= 1
            features[place] = replace(feature, levels=names)
    seen = np.arange(data.n_rows) if seen is None else seen
    return with_word_flags(replace(data, X=X, features=tuple(features)), seen, FEW_ROWS)


def is_crowd(data: Dataset, rows: Bools) -> bool:
    """Whether these are enough rows, and of enough subjects, to say something about."""
    if rows.sum() < FEWEST_ROWS or data.groups is None:
        return bool(rows.sum() >= FEWEST_ROWS)
    # Of very few subjects, two must do.
    fewest = np.clip(data.groups.max() // 2, 2, FEWEST_GROUPS)
    return bool(len(np.unique(data.groups[rows])) >= fewest)


def conditions_on(data: Dataset, place: int) -> list[Condition]:
    feature, cells = data.features[place], data.X[:, place]
    found = [Condition(feature, place, "is blank")] * bool(np.isnan(cells).any())
    if feature.levels is None:
        is_stepped = len(np.unique(cells)) <= min(2 * len(CUT_SHARES), len(cells) / FEWEST_ROWS)
        cuts = round_cuts(feature, cells, np.arange(1, 100) / 100 if is_stepped else CUT_SHARES)
        return found + [Condition(feature, place, test, x) for x in cuts for test in ("≤", ">")]
    labels = [x for x in _labels(cells) if is_crowd(data, cells == x)]
    found += [Condition(feature, place, "=", x) for x in labels]
    return found + [Condition(feature, place, "≠", x) for x in labels if len(feature.levels) > 2]


def bins_of(data: Dataset, place: int) -> dict[str, Bools]:
    """By name and in order, the rows of each bin that is large enough to show."""
    feature, cells = data.features[place], data.X[:, place]
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if feature.levels is not None:
        bins = {written(feature, x): cells == x for x in _labels(cells)}
    elif len(values) <= FEW_VALUES and (counts >= FEWEST_ROWS).all():
        bins = {written(feature, x): cells == x for x in values}
    else:
        cuts = round_cuts(feature, cells, np.arange(1, BINS) / BINS)
        bins = {}
        for low, high in pairwise([-np.inf, *cuts, np.inf]):
            own = values[(values > low) & (values <= high)]
            name = written(feature, own[0]) if len(own) == 1 else _span(feature, low, high)
            bins[name] = (cells > low) & (cells <= high)
    bins["(blank)"] = np.isnan(cells)
    return {name: rows for name, rows in bins.items() if is_crowd(data, rows)}


def round_cuts(feature: Feature, cells: Floats, shares: Floats) -> list[float]:
    """Quantiles, each rounded up by less than its distance from its neighbours."""
    known = cells[~np.isnan(cells)]
    if not len(known) or not np.ptp(known):
        return []
    points = np.unique(np.quantile(known, [0, *shares, 1], method="lower"))
    gaps = np.diff(points)
    steps = 10 ** np.floor(np.log10(np.minimum(gaps, np.append(np.inf, gaps[:-1]))))
    steps = steps.clip(1) if is_date(feature) else steps
    cuts = np.ceil(np.round(points[:-1] / steps, 6)) * steps
    # The least value is a cut only where many rows have it.
    cuts = cuts[int(np.mean(known == points[0]) < shares[0] / 2) :]
    return sorted({float(f"{cut:.12g}") + 0.0 for cut in cuts})


def written(feature: Feature, value: float) -> str:
    """In full, so that a rule picks the same rows in a spreadsheet."""
    if feature.levels is not None or is_date(feature):
        return shorten(value_text(feature, value), 60)
    return f"{value:,.12g}" if abs(value) >= 10_000 else f"{value:.12g}"


def _labels(cells: Floats) -> Floats:
    known = cells[cells >= 0]
    return np.sort(commonest_levels(known, MAX_LABELS)) if len(known) else known


def _span(feature: Feature, low: float, high: float) -> str:
    if np.isinf(low):
        return f"≤ {written(feature, high)}" if np.isfinite(high) else "(filled)"
    if np.isinf(high):
        return f"> {written(feature, low)}"
    return f"> {written(feature, low)} to {written(feature, high)}"


def in_words(span: str) -> str:
    """The name of a number's bin, for a sentence."""
    match span.split(" "):
        case ["≤", high]:
            return f"at {high} or less"
        case [">", low]:
            return f"above {low}"
        case [">", low, "to", high]:
            return f"between {low} and {high}"
    return f"at {span}"
