"""What a learner needs done to the features first. It is fitted on training rows only."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS
from bagging_core.models.encoding import SHARE_COLUMNS, Encoding, fit_encoding

# Up to this many levels get a column each; more are replaced by their cross-fitted target mean.
MAX_ONE_HOT = 20
# What encoding may add to a table. A long one still gets SHARE_COLUMNS, or one for each class.
MAX_ADDED_CELLS = 20_000_000
# In standard deviations. The square of a value further out would overflow.
FARTHEST = 1e100


@dataclass(frozen=True, eq=False)
class Preparation:
    encoding: Encoding
    # For each encoded column, where the learner needs it: what stands in for a missing value, and
    # the mean and the standard deviation.
    fills: Floats | None = None
    means: Floats | None = None
    spreads: Floats | None = None

    @cached_property
    def n_columns(self) -> int:
        return len(self.encoding.sources)

    def apply(self, X: Floats) -> Floats:
        prepared = self.encoding.encode(X)
        if self.fills is not None:
            np.copyto(prepared, self.fills, where=np.isnan(prepared))
        if self.means is not None and self.spreads is not None:
            with np.errstate(over="ignore"):
                prepared -= self.means
                prepared /= self.spreads
            prepared.clip(-FARTHEST, FARTHEST, out=prepared)
        return prepared


def fit_preparation(
    training: Dataset, learner: str = DEFAULT_LEARNER
) -> tuple[Preparation | None, Floats]:
    """None where the matrix can be used as it is; and the training rows as they are prepared."""
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import StandardScaler

    kind, counts = LEARNERS[learner], level_counts(training)
    has_text = any(feature.is_text for feature in training.features)
    if not (counts or has_text or kind.needs_imputing or kind.needs_scaling):
        return None, training.X
    features, n_columns = np.arange(len(training.features)), _most_added(training) + len(counts)
    encoding, X = fit_encoding(training, features, 0, None, n_columns, max_one_hot(training))
    fills = means = spreads = None
    if kind.needs_imputing:
        imputer = SimpleImputer(keep_empty_features=True, copy=False)
        X, fills = imputer.fit_transform(X), imputer.statistics_
    if kind.needs_scaling:
        scaler = StandardScaler(copy=False)
        X, means, spreads = scaler.fit_transform(X), scaler.mean_, scaler.scale_
    return Preparation(encoding, fills, means, spreads), X


def level_counts(data: Dataset) -> dict[int, int]:
    """Of the features that need encoding, by position. Two levels are already a 0/1 column."""
    counts = {place: len(feature.levels or ()) for place, feature in enumerate(data.features)}
    return {place: count for place, count in counts.items() if count > 2}


def max_one_hot(data: Dataset) -> int:
    """The most levels that get a column each: none, where that would make the table too large."""
    per_category = max(1, len(data.classes or ()) - 1)
    widths = (x if x <= MAX_ONE_HOT else per_category for x in level_counts(data).values())
    return MAX_ONE_HOT if sum(width - 1 for width in widths) <= _most_added(data) else 0


def commonest_levels(codes: Floats, count: int) -> Floats:
    """A category's most frequent codes, the commonest first."""
    levels, sizes = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return levels[np.argsort(-sizes, kind="stable")[:count]]


def _most_added(data: Dataset) -> int:
    return max(MAX_ADDED_CELLS // data.n_rows, SHARE_COLUMNS, len(data.classes or ()))
