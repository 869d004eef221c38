"""Categories and texts as numbers, by lookup tables, and the tables of mean targets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, bag_units
from bagging_core.datasets.texts import N_SIZES, Texts
from bagging_core.models.text import MAX_FLAGS, N_SCORES, TextScorer, fit_text

# The columns that all categories together get for their class shares. Each has at least one.
SHARE_COLUMNS = 64
# A level's mean starts from this many imagined rows at the overall mean.
PRIOR_ROWS = 5
# With fewer separate cases to a level, a training row's mean must not hold its own target.
CASES_PER_LEVEL, INNER_FOLDS = 20, 5
# A text is scored for at most this many classes, or blends of them.
TEXT_TARGETS = 24


@dataclass(frozen=True, eq=False)
class Encoding:
    # The features that pass as they are, which two levels can too, and those that are looked up.
    numbers: Ints
    categories: Ints
    # For each category, a row for each level and a last one for a missing value.
    tables: tuple[Floats, ...]
    # By the position of each text feature.
    scorers: Mapping[int, TextScorer] = field(default_factory=dict)

    @cached_property
    def sources(self) -> Ints:
        """The feature behind each encoded column."""
        widths = [table.shape[1] for table in self.tables]
        texts = [np.full(scorer.width, place) for place, scorer in self.scorers.items()]
        return np.concatenate([np.repeat(self.categories, widths), *texts, self.numbers])

    def encode(self, X: Floats) -> Floats:
        # A category's columns hold its codes until they are looked up.
        encoded, start = X.take(self.sources, axis=1), 0
        for table in self.tables:
            codes = _codes(encoded[:, start], len(table) - 1)
            if (is_unseen := encoded[:, start] < 0).any():
                # A label that training never saw is an average label, and no gap.
                table, codes[is_unseen] = np.vstack([table, table[:-1].mean(axis=0)]), len(table)
            encoded[:, start : (start := start + table.shape[1])] = table[codes]
        for place, scorer in self.scorers.items():
            encoded[:, start : (start := start + scorer.width)] = scorer.encode(X[:, place])
        return encoded

    def reading(self, texts: Mapping[int, Texts]) -> "Encoding":
        """For rows with these texts, which are given by the position of their feature."""
        scorers = {k: x.reading(texts[k]) if k in texts else x for k, x in self.scorers.items()}
        return replace(self, scorers=scorers)


def fit_encoding(
    training: Dataset,
    features: Ints,
    seed: int,
    X: Floats | None = None,
    n_columns: int = SHARE_COLUMNS,
    max_one_hot: int = 0,
) -> tuple[Encoding, Floats]:
    """The encoding, and the training rows in it; or `X`, which must begin with those rows.

    A category of up to `max_one_hot` levels gets a column for each, and any other its mean target.
    """
    n_levels = np.array([len(training.features[place].levels or ()) for place in features])
    categories, random = features[n_levels > 2], np.random.default_rng(seed)
    unit_of = bag_units(training)
    n_units = unit_of.max() + 1
    fold_of = random.permutation(n_units)[unit_of] % INNER_FOLDS
    tables, cross_fitted, weights = [], {}, training.weights_of() / training.weights_of().mean()
    n_averaged = int(np.sum(n_levels > max(2, max_one_hot)))
    for place, count in zip(categories, n_levels[n_levels > 2], strict=True):
        codes = _codes(training.X[:, place], count)
        if count <= max_one_hot:
            tables.append(np.eye(count + 1).take(np.unique(codes), axis=1))
            continue
        targets = target_columns(training, min(n_columns // n_averaged, count // 2), random)
        tables.append(_means(codes, targets, weights, count))
        if 1 < n_units < CASES_PER_LEVEL * count:
            means = cross_fitted[place] = np.empty(targets.shape)
            for own in (fold_of == fold for fold in range(INNER_FOLDS)):
                means[own] = _means(codes[~own], targets[~own], weights[~own], count)[codes[own]]
    scorers = {}
    for place in features.tolist():
        if texts := training.features[place].texts:
            targets = target_columns(training, TEXT_TARGETS, np.random.default_rng(0))
            found = fit_text(texts, training.X[:, place], targets, weights, unit_of)
            scorers[place], cross_fitted[place] = found
    numbers = features[(n_levels <= 2) & ~np.isin(features, list(scorers))]
    encoding = Encoding(numbers, categories, tuple(tables), scorers)
    encoded = encoding.encode(training.X if X is None else X)
    for place, means in cross_fitted.items():
        encoded[: training.n_rows, encoding.sources == place] = means
    return encoding, encoded


def text_columns(data: Dataset) -> int:
    """The most columns that encoding its texts adds."""
    n_classes = len(data.classes or ())
    n_scores = N_SCORES * (min(n_classes, TEXT_TARGETS) if n_classes > 2 else 1)
    return sum(feature.is_text for feature in data.features) * (n_scores + MAX_FLAGS + N_SIZES - 1)


def _codes(column: Floats, n_levels: int) -> Ints:
    return np.where((column >= 0) & (column < n_levels), column, n_levels).astype(np.intp)


def target_columns(training: Dataset, max_columns: int, random: np.random.Generator) -> Floats:
    """The number, a column for each class or, where those are too many, random blends of them."""
    n_classes, max_columns = len(training.classes or ()), max(1, max_columns)
    if n_classes <= 2:
        return training.y[:, None].astype(np.float64)
    if n_classes <= max_columns:
        return np.eye(n_classes)[training.y]
    return random.normal(size=(n_classes, max_columns))[training.y]


def _means(codes: Ints, targets: Floats, weights: Floats, n_levels: int) -> Floats:
    """Of the targets less their mean, so that an unseen level is at 0."""
    centred = (targets - np.average(targets, axis=0, weights=weights)) * weights[:, None]
    sums = np.column_stack([np.bincount(codes, column, n_levels + 1) for column in centred.T])
    return sums / (np.bincount(codes, weights, n_levels + 1)[:, None] + PRIOR_ROWS)
