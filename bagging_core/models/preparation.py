"""What a learner needs done to the features first. It is fitted on training rows only."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS
from bagging_core.models.encoding import SHARE_COLUMNS, Encoding, fit_encoding

# Up to this many levels get a column each; more are replaced by their cross-fitted target mean.
MAX_ONE_HOT = 20
ENCODING_FOLDS = 5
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
    encoding, X = Encoding(np.arange(len(training.features)), np.arange(0), ()), training.X
    pipeline = preparer(training, learner)
    if is_compact(training):
        n_columns = _most_added(training) + sum(map(len, _categories(training)))
        encoding, X = fit_encoding(training, encoding.numbers, 0, n_columns=n_columns)
    elif pipeline is None:
        return None, X
    fills = means = spreads = None
    X = X if pipeline is None else pipeline.fit_transform(X, training.y)
    for step in pipeline or ():
        if isinstance(step, ColumnTransformer):
            encoding = _as_tables(step, training)
        elif isinstance(step, SimpleImputer):
            fills = step.statistics_
        else:
            means, spreads = step.mean_, step.scale_
    return Preparation(encoding, fills, means, spreads), X


def preparer(data: Dataset, learner: str = DEFAULT_LEARNER) -> Any | None:
    """The steps as an unfitted scikit-learn pipeline, if any. A compact encoding comes before."""
    steps, (few, many) = [], _categories(data)
    encoders = []
    if few:
        encoders.append(("few", OneHotEncoder(handle_unknown="ignore", sparse_output=False), few))
    if many and data.n_rows > 1:
        encoders.append(("many", _target_encoder(data), many))
    if encoders and not is_compact(data):
        steps.append(ColumnTransformer(encoders, remainder="passthrough"))
    if LEARNERS[learner].needs_imputing:
        steps.append(SimpleImputer(keep_empty_features=True))
    if LEARNERS[learner].needs_scaling:
        steps.append(StandardScaler())
    return make_pipeline(*steps) if steps else None


def is_compact(data: Dataset) -> bool:
    """Whether a column for each level or class would make the table too large."""
    few, many = _categories(data)
    n_added = sum(len(data.features[place].levels or ()) - 1 for place in few)
    if len(data.classes or ()) > 2:
        n_added += len(many) * (len(data.classes or ()) - 1)
    return n_added > _most_added(data)


def commonest_levels(codes: Floats, count: int) -> Floats:
    """A category's most frequent codes, the commonest first."""
    levels, sizes = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return levels[np.argsort(-sizes, kind="stable")[:count]]


def _target_encoder(data: Dataset) -> Any:
    if data.classes is None:
        kind = "continuous"
    else:
        kind = "binary" if len(set(data.y)) <= 2 else "multiclass"
    folds = KFold(min(ENCODING_FOLDS, data.n_rows), shuffle=True, random_state=0)
    return TargetEncoder(target_type=kind, cv=folds)


def _most_added(data: Dataset) -> int:
    return max(MAX_ADDED_CELLS // data.n_rows, SHARE_COLUMNS, len(data.classes or ()))


def _categories(data: Dataset) -> tuple[list[int], list[int]]:
    """Those with few levels and those with many. Two levels are already a 0/1 column."""
    n_levels = [len(feature.levels or ()) for feature in data.features]
    few = [place for place, count in enumerate(n_levels) if 2 < count <= MAX_ONE_HOT]
    return few, [place for place, count in enumerate(n_levels) if count > MAX_ONE_HOT]


def _as_tables(fitted: Any, data: Dataset) -> Encoding:
    """What the fitted encoders give for each level, and for a missing value."""
    tables: dict[int, Floats] = {}
    for name, encoder, places in fitted.transformers_:
        for turn, place in enumerate(places if name != "remainder" else ()):
            n_levels = len(data.features[place].levels or ())
            seen = np.nan_to_num(encoder.categories_[turn], nan=n_levels).astype(np.intp)
            if name == "few":
                tables[place] = np.eye(n_levels + 1).take(seen, axis=1)
                continue
            width = np.size(encoder.target_mean_)
            tables[place] = np.tile(encoder.target_mean_, (n_levels + 1, 1))
            tables[place][seen] = np.transpose(encoder.encodings_[turn * width :][:width])
    categories = np.array(list(tables))
    numbers = np.delete(np.arange(len(data.features)), categories)
    return Encoding(numbers, categories, tuple(tables.values()))
