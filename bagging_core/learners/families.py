"""Which family fits the estimator that a user passes."""

from typing import Any

from scipy.sparse import issparse

from bagging_core.learners.nets.estimators import NetClassifier, NetRegressor
from bagging_core.learners.nets.family import NetFamily
from bagging_core.learners.scikit import ScikitFamily
from bagging_core.learners.seam import Family, Matrix
from bagging_core.learners.trees.family import TreeFamily


def family_of(estimator: Any, X: Matrix) -> Family:
    # Sorting every column of a sparse table would make it dense.
    if TreeFamily.supports(estimator) and not issparse(X):
        return TreeFamily(estimator)
    if type(estimator) in (NetClassifier, NetRegressor):
        return NetFamily(estimator)
    return ScikitFamily(estimator)
