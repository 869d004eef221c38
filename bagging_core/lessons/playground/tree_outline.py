"""The top of one member's tree, in the data's own words."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging_core.learners.trees.nodes import LEAF
from bagging_core.modelling.model import Fit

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
    encoder, place, level = "", column, ""
    if model.preparer is not None:
        # The encoders call their columns "few__x0_2.0", "many__x0" and so on.
        name = model.preparer.get_feature_names_out()[column]
        encoder, place, level = re.findall(r"(\w+)__x(\d+)_?(.*)", name)[0]
    feature = model.training.features[int(place)]
    if np.isinf(threshold) or level == "nan":
        return feature.name, "known", "missing"
    if feature.levels is None:
        return feature.name, f"≤ {threshold:.4g}", f"> {threshold:.4g}"
    if encoder == "many":
        return feature.name, "some", "others"
    name = feature.levels[int(float(level or 1))]
    return feature.name, f"not {name}", name
