"""Which family fits the estimator that a user passes, and the base of this package's own."""

from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import silent
from bagging_core.engine.learners.protocol import Members, Training
from bagging_core.engine.learners.scikit import ScikitFamily
from bagging_core.engine.learners.shortcuts.neighbours import NeighboursFamily
from bagging_core.engine.learners.shortcuts.solving import LinearFamily
from bagging_core.engine.learners.shortcuts.svm import SvmFamily
from bagging_core.engine.learners.trees.family import TreeFamily
from bagging_core.engine.sampling import Bags, bag_seed

# They give scikit-learn's results, where the settings and the bags allow.
SHORTCUTS = (LinearFamily, SvmFamily, NeighboursFamily)


class Standalone(BaseEstimator):
    """A family's single member as a scikit-learn estimator, fitted on every row."""

    random_state: Any

    def _fit_members(self, training: Training) -> Members:
        """A member with this estimator's parameters on every bag."""
        raise NotImplementedError

    def _checked(self, *arrays: Any, **rules: Any) -> Any:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(self, *arrays, dtype=np.float64, ensure_all_finite=finite, **rules)

    def _fit_alone(self, X: Floats, y: Array, n_classes: int) -> Self:
        seed = bag_seed(self.random_state)
        every_row = Bags(len(X), X.shape[1], n_members=1, size=len(X), replace=False, seed=seed)
        self.members_ = self._fit_members(Training(X, y, n_classes, every_row, 1, silent))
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


def needs_numbers(estimator: Any) -> bool:
    """Any other member may encode text itself."""
    return TreeFamily.supports(estimator) or _is_standalone(estimator)


def fit_members(estimator: Any, training: Training) -> Members:
    # Sorting every column of a sparse table would make it dense.
    if TreeFamily.supports(estimator) and not issparse(training.X):
        return TreeFamily(estimator).fit(training)
    if _is_standalone(estimator):
        return estimator._fit_members(training)
    is_plain = isinstance(training.X, np.ndarray) and training.X.dtype == np.float64
    for shortcut in SHORTCUTS if is_plain else ():
        if shortcut.supports(estimator, training):
            return shortcut(estimator).fit(training)
    return ScikitFamily(estimator).fit(training)


def _is_standalone(estimator: Any) -> bool:
    """A user's subclass is not, since it may fit in a way of its own."""
    return isinstance(estimator, Standalone) and estimator.__module__.startswith(__package__)
