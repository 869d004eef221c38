"""What a learner needs done to the features first. It is fitted on training rows only."""

from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from bagging_core.datasets.dataset import Dataset
from bagging_core.learners.catalogue import LEARNERS

# Up to this many levels get a column each; more are replaced by their cross-fitted target mean.
MAX_ONE_HOT = 20
ENCODING_FOLDS = 5


def preparer(data: Dataset, learner: str) -> Any | None:
    """An unfitted scikit-learn transformer, or None where the matrix can be used as it is."""
    stages = []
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
        stages.append(ColumnTransformer(encoders, remainder="passthrough"))
    if LEARNERS[learner].needs_scaling:
        stages += [SimpleImputer(keep_empty_features=True), StandardScaler()]
    return make_pipeline(*stages) if stages else None


def _target_encoder(data: Dataset) -> Any:
    if data.classes is None:
        kind = "continuous"
    else:
        kind = "binary" if len(set(data.y)) <= 2 else "multiclass"
    folds = KFold(min(ENCODING_FOLDS, data.n_rows), shuffle=True, random_state=0)
    return TargetEncoder(target_type=kind, cv=folds)
