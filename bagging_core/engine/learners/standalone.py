"""A family's single member as a scikit-learn estimator, fitted on every row."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import silent
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.sampling import Bags, bag_seed


class Standalone(BaseEstimator):
    # Makes the family from the estimator, whose parameters are its settings.
    family: ClassVar[Any]
    random_state: Any

    def _checked(self, *arrays: Any, **rules: Any) -> Any:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(self, *arrays, dtype=np.float64, ensure_all_finite=finite, **rules)

    def _fit_alone(self, X: Floats, y: Array, n_classes: int) -> Self:
        seed = bag_seed(self.random_state)
        every_row = Bags(len(X), X.shape[1], n_members=1, size=len(X), replace=False, seed=seed)
        self.members_ = self.family(self).fit(Training(X, y, n_classes, every_row, 1, silent))
        return self

    def _output(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.members_.output(self._checked(X, reset=False), 0)


class StandaloneClassifier(ClassifierMixin, Standalone):
    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        return self._fit_alone(X, positions, len(self.classes_))

    def predict_proba(self, X: Any) -> Floats:
        return self._output(X)

    def predict(self, X: Any) -> Array:
        positions = self._output(X).argmax(axis=1)
        return self.classes_[positions]


class StandaloneRegressor(RegressorMixin, Standalone):
    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y, y_numeric=True)
        return self._fit_alone(X, y.astype(np.float64), 0)

    def predict(self, X: Any) -> Floats:
        return self._output(X)[:, 0]
