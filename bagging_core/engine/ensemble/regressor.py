"""Bagging for numbers."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils._param_validation import StrOptions

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.ensemble.base import BaggedEstimator


class BaggedRegressor(RegressorMixin, BaggedEstimator):
    """An ensemble of regressors, each fitted on its own bag of rows and features.

    It takes the parameters of scikit-learn's `BaggingRegressor`, and `voting`: "average",
    "median", or "weighted" (by the inverse of each member's out-of-bag squared error).
    `estimator=None` is a fully grown compiled tree.

    With `oob_score=True`, `oob_prediction_` holds each training row's prediction from the members
    that did not see it, and `oob_score_` their R². Rows that are in every bag are NaN there, left
    out of the score, and counted in `oob_unscored_`.
    """

    voting_rules = ("average", "median", "weighted")
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaggedEstimator._parameter_constraints,
        "voting": [StrOptions(set(voting_rules))],
    }
    _full_tree = DecisionTreeRegressor

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)[:, 0]

    def _encode(self, y: Array) -> tuple[Array, int]:
        return np.asarray(y, dtype=np.float64), 0

    def _keep_out_of_bag(
        self, outputs: Floats, y: Array, scored: Ints, weights: Floats | None
    ) -> None:
        self.oob_prediction_ = outputs[:, 0]
        self.oob_score_ = float(r2_score(y[scored], outputs[scored, 0], sample_weight=weights))
