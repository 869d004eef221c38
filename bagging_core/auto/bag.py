"""One fold's training rows, prepared for every kind of learner, and its rows out of bag."""

from dataclasses import dataclass, replace

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.auto.encoding import (
    MAX_FEATURES,
    Encoding,
    fit_encoding,
    screen_features,
)
from bagging_core.auto.inputs import Inputs, fit_inputs
from bagging_core.auto.target import TargetScale
from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.units import bag_groups, bag_units
from bagging_core.evaluation.folds import Fold
from bagging_core.learners.boosting.binning import BinnedTable, bin_table
from bagging_core.learners.boosting.booster import Booster
from bagging_core.learners.boosting.workspace import Rules
from bagging_core.sampling import Bags, at_most

# Rows × features, or rows × classes, that boosting trains on; and rows × features for the others.
BOOSTED_CELLS, CLASS_CELLS, SAMPLED_CELLS = 20_000_000, 4_000_000, 2_000_000
# The out-of-bag rows that are watched during training, as a share of those bounds and at most.
WATCHED_SHARE, MAX_WATCHED = 0.25, 20_000
# A short run of boosting says which columns matter. Their relevance is a root of their gain.
SCOUT, SCOUT_ROUNDS = Rules(16, 0.15, 0.5, 1.0, 0.5, 16, 1.0, 5.0), 30
RELEVANCE_POWER, LEAST_GAIN = 0.25, 0.003


@dataclass(frozen=True, eq=False)
class Bag:
    """Every array has training rows first, and then the watched rows, which are out of bag."""

    n_classes: int
    seed: int
    encoding: Encoding
    inputs: dict[str, Inputs]
    # For a number: its scale without and with the logarithm, which only a skewed target takes.
    scales: tuple[TargetScale, TargetScale] | None
    n_watched: int
    table: BinnedTable
    y: Array
    # The rows of `table` that the other learners get, what bags draw whole there, and those rows
    # "encoded" and as each of `inputs`.
    sampled: Ints
    groups: Ints | None
    views: dict[str, Array]

    @property
    def n_sampled(self) -> int:
        return len(self.sampled) - self.n_watched

    def targets(self, logarithm: bool) -> Array:
        return self.y if self.scales is None else self.scales[logarithm].forward(self.y)

    def bags(
        self, place: int, n_members: int = 1, share: float = 1.0, replace: bool = True
    ) -> Bags:
        """Of the sampled training rows, for the component at this place."""
        n_rows, n_features = self.n_sampled, len(self.table.bins)
        size, seed = max(1, round(share * n_rows)), self.seed + place
        return Bags(n_rows, n_features, n_members, size, replace, seed, groups=self.groups)


def row_bounds(data: Dataset) -> tuple[int, int]:
    """The most training rows of a bag: for boosting, and for the other learners."""
    n_features = min(len(data.features), MAX_FEATURES)
    boosted = min(BOOSTED_CELLS // n_features, CLASS_CELLS // len(data.classes or "y"))
    return boosted, min(boosted, SAMPLED_CELLS // max(n_features, 20))


def prepare_bag(data: Dataset, shift: float | None, job: tuple[Fold, int]) -> Bag:
    (train, test), seed = job
    max_boosted, max_sampled = row_bounds(data)
    training = data.take(at_most(train, max_boosted))
    watched = at_most(test, min(MAX_WATCHED, int(WATCHED_SHARE * max_sampled)))
    y, n_classes, scales = np.append(training.y, data.y[watched]), len(data.classes or ()), None
    if not n_classes:
        scales = TargetScale.of(training.y, None), TargetScale.of(training.y, shift)
        training = replace(training, y=scales[True].forward(training.y))
    encoding, encoded = fit_encoding(training, screen_features(training, seed), seed)
    encoded = np.vstack([encoded, encoding.encode(data.X[watched])])
    table = bin_table(encoded, training.n_rows)

    rows = at_most(np.arange(training.n_rows), max_sampled)
    sampled = np.append(rows, np.arange(training.n_rows, len(y)))
    sample, encoded = training.take(rows), encoded[sampled]
    relevance = _relevance(table.take(rows), sample, seed)
    inputs = fit_inputs(sample, encoded[: len(rows)], encoding.sources, relevance)
    X = np.vstack([sample.X, data.X[watched]])
    views = {name: one.transform(X, encoded).astype(np.float32) for name, one in inputs.items()}
    groups = None if bag_groups(sample) is None else bag_units(sample)
    return Bag(
        n_classes,
        seed,
        encoding,
        inputs,
        scales,
        len(watched),
        table,
        y,
        sampled,
        groups,
        views | {"encoded": encoded},
    )


def _relevance(table: BinnedTable, sample: Dataset, seed: int) -> Floats:
    scout = Booster.start(table, sample.y, sample.n_rows, len(sample.classes or ()), SCOUT, seed)
    gains = scout.advance(SCOUT_ROUNDS)[0].importance + 1e-12
    relevance = (gains / gains.mean() + LEAST_GAIN) ** RELEVANCE_POWER
    return relevance / np.sqrt(np.mean(relevance**2))
