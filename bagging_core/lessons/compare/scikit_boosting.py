"""scikit-learn's two kinds of boosting, made to take any data set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.jobs import Progress, silent
from bagging_core.modelling.plan import is_wide
from bagging_core.modelling.preparation import Preparation, fit_preparation, single_precision

ADABOOST_ROUNDS, GRADIENT_ROUNDS, DEPTH = 50, 100, 3
# From this many rows, boosting on histograms is much the quicker. Below, its leaves are too large.
HISTOGRAM_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class ScikitBooster:
    preparation: Preparation | None
    # Narrows to float32, and fills the gaps.
    steps: Any
    estimator: Any
    n_classes: int

    def outputs(self, X: Floats) -> Floats:
        X = self.steps.transform(self.preparation.apply(X) if self.preparation else X)
        if not self.n_classes:
            return self.estimator.predict(X)[:, None]
        return self.estimator.predict_proba(X) @ np.eye(self.n_classes)[self.estimator.classes_]


def fit_adaboost(training: Dataset, progress: Progress = silent) -> ScikitBooster:
    is_classes = training.classes is not None
    tree = DecisionTreeClassifier if is_classes else DecisionTreeRegressor
    kind = ensemble.AdaBoostClassifier if is_classes else ensemble.AdaBoostRegressor
    booster = kind(tree(**_tree_settings(training)), n_estimators=ADABOOST_ROUNDS)
    try:
        return _fit(booster, training)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        return _fit(DummyClassifier(), training)


def fit_gradient_boosting(training: Dataset, progress: Progress = silent) -> ScikitBooster:
    is_classes = training.classes is not None
    if is_classes and np.ptp(training.y) == 0:
        return _fit(DummyClassifier(), training)
    if training.n_rows >= HISTOGRAM_ROWS and not is_wide(training):
        kind = (
            ensemble.HistGradientBoostingClassifier
            if is_classes
            else ensemble.HistGradientBoostingRegressor
        )
        return _fit(kind(max_iter=GRADIENT_ROUNDS, early_stopping=False), training)
    kind = ensemble.GradientBoostingClassifier if is_classes else ensemble.GradientBoostingRegressor
    booster = kind(n_estimators=GRADIENT_ROUNDS, **_tree_settings(training))
    return _fit(booster, training)


def _tree_settings(training: Dataset) -> dict[str, Any]:
    return {"max_depth": DEPTH, "max_features": "sqrt" if is_wide(training) else None}


def _fit(estimator: Any, training: Dataset) -> ScikitBooster:
    # The marks of missing values let a tree split on them, as the bagged trees can.
    filler = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    preparation, X = fit_preparation(training)
    steps = make_pipeline(FunctionTransformer(single_precision(X)), filler)
    estimator.set_params(random_state=0).fit(steps.fit_transform(X), training.y)
    return ScikitBooster(preparation, steps, estimator, len(training.classes or ()))
