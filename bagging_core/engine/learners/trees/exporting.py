"""Members as scikit-learn's own trees, over all the ensemble's features and classes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.dummy import DummyClassifier
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED, Tree

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.learners.protocol import Members
from bagging_core.engine.learners.scikit import ScikitMembers
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import LEAF, splits_by_level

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
