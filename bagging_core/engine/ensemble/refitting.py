"""One ensemble of trees, fitted again on many bootstrap samples of one table."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.ensemble.committee import Committee
from bagging_core.engine.ensemble.estimators import (
    BaggedClassifier,
    BaggedEstimator,
    BaggedRegressor,
)
from bagging_core.engine.jobs import silent
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.trees.family import TreeFamily
from bagging_core.engine.sampling import Bags, ResampledBags, bag_seed


def shares_work(model: Any, X: Any) -> bool:
    """Balanced bags and weighted votes depend on each resample's targets, so they do not."""
    return (
        type(model) in (BaggedClassifier, BaggedRegressor)
        and TreeFamily.supports(model._learner())
        and not (issparse(X) or model.balanced or model.voting == "weighted")
    )


class SharedRefit:
    """The table is checked and ranked once, and a row's repeats count as one with more draws.

    The trees are those of a plain fit, except in which of several equally good splits is drawn.
    """

    def __init__(self, model: BaggedEstimator, X: Any, y: Array, X_test: Any) -> None:
        model._validate_params()
        first = clone(model).set_params(n_estimators=1, oob_score=False).fit(X, y)
        X, self._X_test = (
            validate_data(first, own, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
            for own in (X, X_test)
        )
        settings = {field.name: getattr(first.bags_, field.name) for field in fields(Bags)}
        settings["n_members"] = int(model.n_estimators)
        self._bags = ResampledBags(**settings, resample=np.arange(len(X)))
        y, n_classes = first._encode(y)
        training = Training(X, y, n_classes, self._bags, first.n_jobs, silent)
        self._grow = TreeFamily(first.estimator_).grower(training)
        self._voting, self._classes = first.voting, getattr(first, "classes_", None)

    def __call__(self, rows: Ints, random_state: int) -> tuple[Floats, Array | None]:
        """The outputs at `X_test` after a fit on `rows`, and their columns' classes."""
        bags = replace(self._bags, seed=bag_seed(random_state), resample=rows)
        members = range(bags.n_members)
        committee = Committee(self._grow(bags), self._voting, np.ones(len(members)), members)
        return committee.outputs(self._X_test), self._classes
