"""What a fitted ensemble of trees shares with scikit-learn's random forests."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED, Tree
from sklearn.utils.validation import check_is_fitted

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.learners.protocol import Members
from bagging_core.engine.learners.scikit import ScikitMembers
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import LEAF, splits_by_level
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


# scikit-learn's node records, each node's class shares or mean, and the tree's depth.
Parts = tuple[Array, Floats, int]


def scikit_trees(members: Members, n_features: int, criterion: str) -> Iterator[Any]:
    """What `DecisionTreeClassifier.tree_` holds, for members that are trees."""
    for member in range(members.n_members):
        if isinstance(members, Forest):
            nodes, values, depth = _of_compiled(members, member, criterion)
        else:
            assert isinstance(members, ScikitMembers)
            fitted, features = members.estimators[member], members.features[member]
            nodes, values, depth = _of_fitted(fitted, features, members.width)
        tree = Tree(n_features, np.array([members.width], np.intp), 1)
        tree.__setstate__(
            {
                "max_depth": depth,
                "node_count": len(nodes),
                "nodes": nodes,
                "values": values[:, None],
            }
        )
        yield tree


def _of_compiled(forest: Forest, member: int, criterion: str) -> Parts:
    own = forest.tree(member)
    draws, values, variances = forest.leaf_contents(member)
    levels = splits_by_level(own)
    for splits, left in reversed(levels):
        draws[splits] = draws[left] + draws[left + 1]
        share, gap = draws[left + 1] / draws[splits], values[left + 1] - values[left]
        values[splits] = values[left] + share[:, None] * gap
        within = (1 - share) * variances[left] + share * variances[left + 1]
        variances[splits] = within + share * (1 - share) * gap[:, 0] ** 2
    nodes, is_split = _leaves(len(own)), own["feature"] != LEAF
    for name, column in {
        "left_child": own["child"],
        "right_child": own["child"] + 1,
        "feature": own["feature"],
        "threshold": own["value"],
        "missing_go_to_left": ~own["missing_right"],
    }.items():
        nodes[name][is_split] = column[is_split]
    nodes["n_node_samples"] = nodes["weighted_n_node_samples"] = draws
    if not forest.n_classes:
        nodes["impurity"] = variances
    elif criterion == "gini":
        nodes["impurity"] = (values * (1 - values)).sum(axis=1)
    else:
        nodes["impurity"] = entr(values).sum(axis=1) / np.log(2) + 0.0
    return nodes, values, len(levels)


def _of_fitted(fitted: Any, features: Ints, width: int) -> Parts:
    if isinstance(fitted, DummyClassifier):
        return _leaves(1), np.eye(width)[fitted.classes_], 0
    state = fitted.tree_.__getstate__()
    nodes = state["nodes"].copy()
    is_split = nodes["left_child"] != TREE_LEAF
    nodes["feature"][is_split] = features[nodes["feature"][is_split]]
    values = np.zeros((len(nodes), width))
    values[:, getattr(fitted, "classes_", [0])] = state["values"][:, 0]
    return nodes, values, state["max_depth"]


def _leaves(count: int) -> Array:
    nodes = np.zeros(count, NODE_DTYPE)
    nodes["left_child"] = nodes["right_child"] = TREE_LEAF
    nodes["feature"] = nodes["threshold"] = TREE_UNDEFINED
    nodes["n_node_samples"] = nodes["weighted_n_node_samples"] = 1
    return nodes
