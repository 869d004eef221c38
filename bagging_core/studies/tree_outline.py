"""The top of one member's tree, in the data's own words."""

import re
from dataclasses import dataclass

import numpy as np

from bagging_core.learners.trees.forest import Forest
from bagging_core.learners.trees.nodes import LEAF
from bagging_core.modelling.model import Model

MAX_DEPTH = 5


@dataclass(frozen=True)
class Branch:
    # What the rows here have in common, beyond what holds for the parent.
    condition: str
    draws: int
    n_leaves: int
    depth: int
    # A leaf's class position or number.
    answer: float | None
    # Empty at a leaf, and where the outline stops short of the leaves.
    children: tuple["Branch", ...]


def outline(model: Model, member: int) -> Branch | None:
    """None where the members are not compiled trees."""
    forest = model.ensemble.committee_.members
    if not isinstance(forest, Forest):
        return None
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

    def branch(node: int, condition: str, level: int) -> Branch:
        record = tree[node]
        answer, children = None, []
        if record["feature"] == LEAF:
            is_class = model.training.classes is not None
            answer = model.ensemble.classes_[int(record["value"])] if is_class else record["value"]
        elif level < MAX_DEPTH:
            sides = enumerate(_conditions(model, record["feature"], record["value"]))
            children = [branch(record["child"] + side, text, level + 1) for side, text in sides]
        sizes = int(draws[node]), int(n_leaves[node]), int(depths[node])
        return Branch(condition, *sizes, answer, tuple(children))

    return branch(0, "", 0)


def _conditions(model: Model, column: int, threshold: float) -> tuple[str, str]:
    """What holds on the left and on the right of a split."""
    place, level = column, ""
    if model.preparer is not None:
        # The encoders call their columns "few__x0_2.0", "many__x0" and so on.
        place, level = re.findall(
            r"__x(\d+)_?(.*)", model.preparer.get_feature_names_out()[column]
        )[0]
        level = level if model.preparer.get_feature_names_out()[column].startswith("few") else ""
    feature = model.training.features[int(place)]
    if np.isinf(threshold) or level == "nan":
        return f"{feature.name} known", f"{feature.name} missing"
    if feature.levels is None:
        return f"{feature.name} ≤ {threshold:.4g}", f"{feature.name} > {threshold:.4g}"
    if level or len(feature.levels) == 2:
        name = feature.levels[int(float(level or 1))]
        return f"not {name}", name
    return f"{feature.name}: low", f"{feature.name}: high"
