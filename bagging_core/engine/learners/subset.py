"""Linear regression on a few features chosen one at a time: Breiman's unstable linear learner."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bagging_core.arrays import Floats


class ForwardSubsetRegressor(RegressorMixin, BaseEstimator):
    """Least squares that adds, `n_terms` times, the feature that cuts the residuals most."""

    def __init__(self, n_terms: int = 3) -> None:
        self.n_terms = n_terms

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        centred, target = X - X.mean(axis=0), y - y.mean()
        # What each feature still has to offer, once the chosen ones are projected out of it.
        novel = centred.copy()
        negligible = 1e-12 * (centred**2).sum(axis=0)
        chosen = []
        for _ in range(min(self.n_terms, X.shape[1])):
            length = (novel**2).sum(axis=0)
            usable = np.flatnonzero(length > negligible)
            if not len(usable):
                break
            best = usable[np.argmax((target @ novel[:, usable]) ** 2 / length[usable])]
            chosen.append(best)
            direction = novel[:, best] / np.sqrt(length[best])
            novel -= np.outer(direction, direction @ novel)
        self.chosen_ = np.array(chosen, dtype=np.intp)
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[self.chosen_] = np.linalg.lstsq(centred[:, self.chosen_], target)[0]
        self.intercept_ = y.mean() - X.mean(axis=0) @ self.coef_
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_ + self.intercept_
