"""What a fitted ensemble of trees shares with scikit-learn's random forests."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import BaseDecisionTree
from sklearn.utils.validation import check_is_fitted

from bagging_core.arrays import Floats
from bagging_core.engine.learners.trees.exporting import scikit_trees
from bagging_core.errors import InputError


class NotTrees(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr` tells which ensembles have importances."""


def feature_importances(ensemble: Any) -> Floats:
    trees = _trees(ensemble)
    weighted = zip(ensemble.estimator_weights_, trees, strict=True)
    total = np.sum([weight * tree.compute_feature_importances() for weight, tree in weighted], 0)
    return total / (total.sum() or 1)


def random_forest(ensemble: Any) -> Any:
    trees, blank = _trees(ensemble), ensemble.estimator_
    if ensemble.committee_.rule != "average":
        raise InputError(
            f'A random forest averages its trees, and here voting is "{ensemble.committee_.rule}". '
            'With voting="average" and the same random_state, the trees are the same.'
        )
    forest = (RandomForestClassifier if is_classifier(ensemble) else RandomForestRegressor)()
    settings = {name: getattr(blank, name) for name in forest.estimator_params}
    forest.set_params(**settings, n_estimators=ensemble.bags_.n_members)
    forest.estimator_, forest.estimators_, forest.n_outputs_ = clone(blank), [], 1
    for name in ("n_features_in_", "feature_names_in_", "classes_", "n_classes_"):
        if hasattr(ensemble, name):
            setattr(forest, name, getattr(ensemble, name))
    for tree in trees:
        member = clone(blank)
        member.tree_, member.n_features_in_, member.n_outputs_ = tree, tree.n_features, 1
        if is_classifier(ensemble):
            member.classes_, member.n_classes_ = np.arange(forest.n_classes_), forest.n_classes_
        forest.estimators_.append(member)
    return forest


def _trees(ensemble: Any) -> Iterator[Any]:
    check_is_fitted(ensemble)
    member = ensemble.estimator_
    if not isinstance(member, BaseDecisionTree):
        raise NotTrees(
            "feature_importances_ and to_sklearn() are for ensembles of decision trees, and these "
            f"members are {type(member).__name__}. sklearn.inspection has permutation_importance."
        )
    return scikit_trees(ensemble.committee_.members, ensemble.n_features_in_, member.criterion)
