"""One fold's training rows, prepared for every kind of learner, and its rows out of bag."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.dataset import Dataset, bag_groups, bag_units
from bagging_core.engine.learners.boosting.binning import BinnedTable, bin_table
from bagging_core.engine.learners.boosting.booster import Booster
from bagging_core.engine.learners.boosting.workspace import Rules
from bagging_core.engine.sampling import Bags, at_most
from bagging_core.evaluation.folds import Fold
from bagging_core.evaluation.losses import Metric, row_losses
from bagging_core.models.encoding import Encoding, fit_encoding, text_columns
from bagging_core.models.mix.inputs import MAX_FLAGS, Inputs, TargetScale, View, fit_inputs
from bagging_core.models.ranges import Ranges, fit_lines, without_refuted
from bagging_core.models.screening import strongest_features

# Of a wider table, only the most telling features are used.
MAX_FEATURES = 500
# Boosting trains on this many rows × features, or rows × classes; the other learners on this many
# rows × inputs, of which steps and class shares add about so many.
BOOSTED_CELLS, CLASS_CELLS, SAMPLED_CELLS, ADDED_INPUTS = 20_000_000, 4_000_000, 5_000_000, 60
# Validation rows are at most this much fewer, and their targets this many spreads from the mean.
VALIDATION_ONE_IN, VALIDATION_SPREADS = 8, 10
# Few enough rows for their intermediate arrays to stay in the cache.
BLOCK_ROWS = 1_024
# A short run of boosting says which columns matter. Their relevance is a root of their gain.
SCOUT, SCOUT_ROUNDS = Rules(16, 0.15, 0.5, 1.0, 0.5, 16, 1.0, 5.0), 30
RELEVANCE_POWER, LEAST_GAIN = 0.33, 0.01


@dataclass(frozen=True, eq=False)
class PreparedFold:
    """Every array has training rows first, and then the validation rows, which are out of bag."""

    n_classes: int
    metric: Metric
    seed: int
    encoding: Encoding
    inputs: Inputs
    lines: Ranges | None
    # For a number: its scale without and with the logarithm, which only a skewed target takes.
    scales: tuple[TargetScale, TargetScale] | None
    n_validation: int
    tables: dict[View, BinnedTable]
    y: Array
    # None where all rows count alike. The training rows' mean is 1.
    weights: Floats | None
    # The rows of `tables` that the other learners get, what bags draw whole there, and their views.
    sampled: Ints
    groups: Ints | None
    views: dict[View, Array]
    # The training rows as they are, where smoothers will follow them.
    dated: Dataset | None

    @property
    def n_sampled(self) -> int:
        return len(self.sampled) - self.n_validation

    def targets(self, logarithm: bool) -> Array:
        if self.scales is None:
            return self.y
        targets = self.scales[logarithm].forward(self.y)
        # A wild value among the validation rows would hide all progress on the others.
        limit = max(VALIDATION_SPREADS, np.abs(targets[: len(targets) - self.n_validation]).max())
        return targets.clip(-limit, limit)

    @property
    def sampled_weights(self) -> Floats | None:
        return None if self.weights is None else self.weights[self.sampled]

    def validation_loss(self, outputs: Floats, targets: Array) -> float:
        """`targets` are those of the validation rows."""
        losses = row_losses(outputs, targets, self.metric)
        rows = slice(len(self.y) - self.n_validation, None)
        return float(losses.sum() if self.weights is None else losses @ self.weights[rows])

    def bags(self, place: int, share: float = 1.0) -> Bags:
        """Some of the sampled training rows, for the component at this place."""
        n_rows, n_features = self.n_sampled, len(self.encoding.sources)
        size, seed = max(1, round(share * n_rows)), self.seed + place
        return Bags(n_rows, n_features, 1, size, False, seed, groups=self.groups)


@dataclass(frozen=True)
class Shape:
    """What a bag of a data set holds, at most."""

    n_classes: int
    n_features: int
    # Rows × classes of the whole data set.
    n_outputs: int
    # Training rows: for boosting, and for the other learners.
    n_boosted: int
    n_sampled: int
    n_validation: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        n_classes, n_features = len(data.classes or ()), min(len(data.features), MAX_FEATURES)
        n_features += text_columns(data)
        n_levels = sum(len(feature.levels or ()) for feature in data.features)
        boosted = min(BOOSTED_CELLS // n_features, CLASS_CELLS // max(1, n_classes))
        sampled = min(
            boosted, SAMPLED_CELLS // (n_features + min(n_levels, MAX_FLAGS) + ADDED_INPUTS)
        )
        rows = (
            min(data.n_rows, bound) for bound in (boosted, sampled, sampled // VALIDATION_ONE_IN)
        )
        return cls(n_classes, n_features, data.n_rows * n_classes, *rows)


def prepare_fold(
    data: Dataset, shape: Shape, metric: Metric, shift: float | None, job: tuple[Fold, int]
) -> PreparedFold:
    (train, test), seed = job
    train, validation = at_most(train, shape.n_boosted), at_most(test, shape.n_validation)
    both, n_training, scales = data.take(np.append(train, validation)), len(train), None
    training, y = both.take(slice(n_training)), both.y
    weights = None if both.weights is None else both.weights / both.weights[:n_training].mean()
    if not shape.n_classes:
        scales = TargetScale.of(training.y, None), TargetScale.of(training.y, shift)
        training = replace(training, y=scales[True].forward(training.y))
    encoding, encoded = fit_encoding(
        training, strongest_features(training, MAX_FEATURES, seed), seed, both.X
    )
    lines = None
    if scales:
        lines = fit_lines(both.take(slice(n_training)), encoded[:n_training], encoding.sources)
        lines = without_refuted(lines, encoding.sources, data, job[0])
    rows = at_most(np.arange(n_training), shape.n_sampled)
    sampled = np.append(rows, np.arange(n_training, len(y)))
    X, sample = both.X[sampled], training.take(rows)
    del both, training

    table = bin_table(encoded, n_training)
    relevance = _relevance(table.take(rows), sample, seed)
    inputs = fit_inputs(sample, encoded[rows], encoding.sources, relevance)
    pairs = np.vstack([inputs.pair_columns(encoded[block]) for block in _blocks(len(y))])
    pair_table = bin_table(pairs, n_training)
    paired = BinnedTable(*map(np.concatenate, zip(table, pair_table, strict=True)))
    return PreparedFold(
        n_classes=shape.n_classes,
        metric=metric,
        seed=seed,
        encoding=encoding,
        inputs=inputs,
        lines=lines,
        scales=scales,
        n_validation=len(validation),
        tables={"paired": paired, "encoded": paired.select(slice(len(table.bins)))},
        y=y,
        weights=weights,
        sampled=sampled,
        groups=None if bag_groups(sample) is None else bag_units(sample),
        views=_smooth_views(inputs, X, encoded[sampled]),
        dated=data.take(train) if data.is_dated else None,
    )


def _smooth_views(inputs: Inputs, X: Floats, encoded: Floats) -> dict[View, Array]:
    widths = {"plain": len(inputs.relevance), "stepped": len(inputs.relevance) + len(inputs.knots)}
    found: dict[Any, Array] = {
        name: np.empty((len(X), n), np.float32) for name, n in widths.items()
    }
    for rows in _blocks(len(X)):
        views = inputs.views(X[rows], encoded[rows], found)
        for name, whole in found.items():
            whole[rows] = views[name]
    return found | {"bent": found["stepped"][:, : widths["plain"]]}


def _blocks(n_rows: int) -> list[slice]:
    return [slice(first, first + BLOCK_ROWS) for first in range(0, n_rows, BLOCK_ROWS)]


def _relevance(table: BinnedTable, sample: Dataset, seed: int) -> Floats:
    n_classes = len(sample.classes or ())
    scout = Booster.start(table, sample.y, sample.n_rows, n_classes, SCOUT, seed, sample.weights)
    gains = scout.advance(SCOUT_ROUNDS)[0].importance + 1e-12
    relevance = (gains / gains.mean() + LEAST_GAIN) ** RELEVANCE_POWER
    return relevance / np.sqrt(np.mean(relevance**2))
