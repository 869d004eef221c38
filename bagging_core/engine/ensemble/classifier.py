"""Bagging for classes."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.multiclass import check_classification_targets

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.ensemble.base import BaggedEstimator
from bagging_core.engine.ensemble.committee import decide


class BaggedClassifier(ClassifierMixin, BaggedEstimator):
    """An ensemble of classifiers, each fitted on its own bag of rows and features.

    It takes the parameters of scikit-learn's `BaggingClassifier`, and two more. `voting` is
    "average" (of the members' probabilities), "majority", or "weighted" (votes count by each
    member's out-of-bag skill); a tie goes to the first of `classes_`. `balanced=True` draws
    equally from every class. `estimator=None` is a fully grown compiled tree.

    With `oob_score=True`, `oob_decision_function_` holds each training row's probabilities from
    the members that did not see it, and `oob_score_` their accuracy. Rows that are in every bag
    are NaN there, left out of the score, and counted in `oob_unscored_`.
    """

    voting_rules = ("average", "majority", "weighted")
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaggedEstimator._parameter_constraints,
        "voting": [StrOptions(set(voting_rules))],
    }
    _full_tree = DecisionTreeClassifier

    def predict_proba(self, X: Any) -> Floats:
        """The mean probability of each class or, under a vote, its share of the votes."""
        return self._outputs(X)

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._outputs(X))

    def predict(self, X: Any) -> Array:
        positions = decide(self._outputs(X), is_classification=True)
        return self.classes_[positions]

    def _encode(self, y: Array) -> tuple[Array, int]:
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        return positions, self.n_classes_

    def _keep_out_of_bag(
        self, outputs: Floats, y: Array, scored: Ints, weights: Floats | None
    ) -> None:
        self.oob_decision_function_ = outputs
        is_right = decide(outputs, is_classification=True)[scored] == y[scored]
        self.oob_score_ = float(np.average(is_right, weights=weights))
