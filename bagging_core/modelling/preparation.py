"""What a learner needs done to the features first. It is fitted on training rows only."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler, StandardScaler, TargetEncoder

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.learners.catalogue import DEFAULT_LEARNER, LEARNERS

# Up to this many levels get a column each; more are replaced by their cross-fitted target mean.
MAX_ONE_HOT = 20
ENCODING_FOLDS = 5
LARGEST = 1e30


def preparer(data: Dataset, learner: str = DEFAULT_LEARNER) -> Any | None:
    """An unfitted scikit-learn transformer, or None where the matrix can be used as it is."""
    steps = []
    n_levels = [len(feature.levels or ()) for feature in data.features]
    # Two levels are already a 0/1 column.
    few = [place for place, count in enumerate(n_levels) if 2 < count <= MAX_ONE_HOT]
    many = [place for place, count in enumerate(n_levels) if count > MAX_ONE_HOT]
    encoders = []
    if few:
        encoders.append(("few", OneHotEncoder(handle_unknown="ignore", sparse_output=False), few))
    if many and data.n_rows > 1:
        encoders.append(("many", _target_encoder(data), many))
    if encoders:
        steps.append(ColumnTransformer(encoders, remainder="passthrough"))
    if LEARNERS[learner].needs_imputing:
        steps.append(SimpleImputer(keep_empty_features=True))
    if LEARNERS[learner].needs_scaling:
        steps.append(StandardScaler())
    return make_pipeline(*steps) if steps else None


def single_precision(X: Floats) -> Callable[[Floats], Array]:
    """Makes rows like these fit for scikit-learn's trees, in whose float32 large or tiny values
    would run together or overflow.
    """
    scaler = RobustScaler().fit(np.where(np.isnan(X).all(axis=0), 0, X))
    return lambda rows: scaler.transform(rows).clip(-LARGEST, LARGEST).astype(np.float32, order="C")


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
