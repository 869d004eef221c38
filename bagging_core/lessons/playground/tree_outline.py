"""The top of one member's tree, in the data's own words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging_core.engine.learners.trees.nodes import LEAF
from bagging_core.models.model import Fit
from bagging_core.models.preparation import MAX_ONE_HOT

MAX_DEPTH = 4


@dataclass(frozen=True)
class TreeNode:
    # How the rows here answered the parent's question, and the feature that is asked about next.
    condition: str
    question: str
    draws: int
    n_leaves: int
    depth: int
    # A leaf's class position or number.
    answer: float | None
    # Empty at a leaf, and where the outline stops short of the leaves.
    children: tuple["TreeNode", ...]


def outline(model: Fit, member: int) -> TreeNode | None:
    """None for a learner that has no splits to show."""
    if not model.recipe.kind.shows_splits:
        return None
    forest: Any = model.committee.members
    one = range(member, member + 1)
    tree = forest.tree(member)
    leaves = forest.leaves(model.prepared, one)[0]
    draws = np.bincount(leaves, model.ensemble.bags_.counts(one)[0], len(tree)).astype(int)
    n_leaves, depths = (tree["feature"] == LEAF).astype(int), np.zeros(len(tree), int)
    # Children come after their parents, so going backwards sums each subtree before it is needed.
    for node in np.flatnonzero(n_leaves == 0)[::-1]:
        pair = slice(tree["child"][node], tree["child"][node] + 2)
        draws[node], n_leaves[node] = draws[pair].sum(), n_leaves[pair].sum()
        depths[node] = depths[pair].max() + 1

    def branch(node: int, condition: str, level: int) -> TreeNode:
        record = tree[node]
        answer, question, children = None, "", []
        if record["feature"] == LEAF:
            is_class = model.training.classes is not None
            answer = model.ensemble.classes_[int(record["value"])] if is_class else record["value"]
        elif level < MAX_DEPTH:
            question, *sides = _question(model, record["feature"], record["value"])
            children = [branch(record["child"] + k, sides[k], level + 1) for k in (0, 1)]
        sizes = int(draws[node]), int(n_leaves[node]), int(depths[node])
        return TreeNode(condition, question, *sizes, answer, tuple(children))

    return branch(0, "", 0)


def _question(model: Fit, column: int, threshold: float) -> tuple[str, str, str]:
    """A split's feature, and what holds on its left and on its right."""
    features = model.training.features
    feature = features[model.preparation.encoding.sources[column] if model.preparation else column]
    if np.isinf(threshold):
        return feature.name, "known", "missing"
    if feature.levels is None:
        return feature.name, f"≤ {threshold:.4g}", f"> {threshold:.4g}"
    if len(feature.levels) > MAX_ONE_HOT:
        return feature.name, "some", "others"
    codes = np.append(np.arange(len(feature.levels)), np.nan)
    values = model.prepare(np.tile(codes[:, None], len(features)))[:, column]
    right = np.flatnonzero(values > threshold)
    if len(right) != 1:
        return feature.name, "some", "others"
    if right[0] == len(feature.levels):
        return feature.name, "known", "missing"
    return feature.name, f"not {feature.levels[right[0]]}", feature.levels[right[0]]
