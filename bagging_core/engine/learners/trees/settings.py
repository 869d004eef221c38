"""Reads a scikit-learn tree as settings for the compiled one."""

import math
from numbers import Integral
from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.engine.learners.scikit import sets_only
from bagging_core.engine.learners.trees.workspace import ENTROPY, GINI, SQUARED_ERROR, Rules
from bagging_core.engine.sampling import Bags, resolve_size

_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY, "squared_error": SQUARED_ERROR}
_READ = ("criterion", "max_depth", "max_features", "min_samples_leaf", "min_samples_split")
# Larger limits mean the same, and would not fit the kernel's integers.
NO_BAG_REACHES = 2**40

# These choose among ways to find the same split, so they change only the time taken.
SMALL_NODE = 16
# Keeping every feature in order pays where a node reads enough of them, in a deep enough tree.
# Squared error asks for more, since its buckets cost less than the others' sort.
LISTS_PAY_FROM = {SQUARED_ERROR: (0.75, 5), GINI: (0.25, 2), ENTROPY: (0.25, 2)}
# Each thread has its own lists. Past this size, buckets are about as fast in far less memory.
MAX_LISTED_CELLS = 10_000_000


def is_readable(estimator: Any) -> bool:
    kinds = DecisionTreeClassifier, DecisionTreeRegressor
    is_plain = any(sets_only(estimator, kind, *_READ, "random_state") for kind in kinds)
    return is_plain and estimator.criterion in _CRITERIA


def read_rules(tree: Any, bags: Bags, n_classes: int) -> Rules:
    tree._validate_params()
    n_features = int(bags.subspace or bags.n_features)
    named = {None: n_features, "sqrt": math.sqrt(n_features), "log2": math.log2(n_features)}
    if tree.max_features in named:
        split_features = max(1, int(named[tree.max_features]))
    else:
        split_features = min(resolve_size(tree.max_features, n_features), n_features)
    criterion = _CRITERIA[tree.criterion]
    if criterion == GINI and n_classes <= 2:
        criterion = SQUARED_ERROR
    min_leaf, min_split = (
        min(int(limit), NO_BAG_REACHES)
        if isinstance(limit, Integral)
        else math.ceil(limit * bags.size)
        for limit in (tree.min_samples_leaf, tree.min_samples_split)
    )
    max_depth = min(int(tree.max_depth or bags.n_rows), NO_BAG_REACHES)
    least_share, least_depth = LISTS_PAY_FROM[criterion]
    lists_pay = split_features >= least_share * n_features and max_depth >= least_depth
    if criterion == SQUARED_ERROR and bags.size * n_features > MAX_LISTED_CELLS:
        lists_pay = False
    return Rules(
        n_classes=n_classes,
        criterion=criterion,
        max_depth=max_depth,
        min_split=max(min_split, 2 * min_leaf),
        min_leaf=min_leaf,
        split_features=split_features,
        max_unlisted=SMALL_NODE if lists_pay else bags.n_rows,
        max_small=SMALL_NODE if criterion == SQUARED_ERROR else 0,
    )
