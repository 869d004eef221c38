"""Gradient-boosted trees as scikit-learn estimators."""

from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.utils._param_validation import Interval

from bagging_core.engine.learners.boosting.binning import MAX_BINS
from bagging_core.engine.learners.boosting.family import BoostingFamily
from bagging_core.engine.learners.boosting.workspace import MAX_LEAVES
from bagging_core.engine.learners.standalone import (
    Standalone,
    StandaloneClassifier,
    StandaloneRegressor,
)

_SHARE = [Interval(Real, 0, 1, closed="right")]


class Boosting(Standalone):
    family = BoostingFamily
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_rounds": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": _SHARE,
        "max_leaves": [Interval(Integral, 2, MAX_LEAVES, closed="both")],
        "subsample": _SHARE,
        "max_features": _SHARE,
        "max_bins": [Interval(Integral, 1, MAX_BINS, closed="both")],
        "min_hessian": [Interval(Real, 0, None, closed="neither")],
        "l2": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_rounds: int = 100,
        *,
        learning_rate: float = 0.1,
        max_leaves: int = 12,
        subsample: float = 0.5,
        max_features: float = 0.5,
        max_bins: int = 32,
        min_hessian: float = 0.5,
        l2: float = 2.0,
        random_state: Any = None,
    ) -> None:
        self.n_rounds = n_rounds
        self.learning_rate = learning_rate
        self.max_leaves = max_leaves
        self.subsample = subsample
        self.max_features = max_features
        self.max_bins = max_bins
        self.min_hessian = min_hessian
        self.l2 = l2
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostingClassifier(StandaloneClassifier, Boosting):
    """Gradient-boosted trees on the cross-entropy. It takes missing values.

    Each of `n_rounds` adds one tree of up to `max_leaves`, which serves all classes. Its splits are
    found on a `subsample` of the rows, among a share `max_features` of the features, and between
    `max_bins` bins whose edges each tree shifts at random. A leaf needs a summed hessian of
    `min_hessian`, and takes Newton's step with `l2` added to it, times `learning_rate`.
    """


class BoostingRegressor(StandaloneRegressor, Boosting):
    """`BoostingClassifier` for numbers: the loss is the squared error, so a row's hessian is 1."""
