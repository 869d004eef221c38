"""Forests and boosted trees in a model file."""

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import LEAF, NODE
from bagging_core.predictor.saved.archive import Entries
from bagging_core.predictor.saved.record import Record


def write_forest(forest: Forest) -> Entries:
    members = range(forest.n_members)
    trees = [forest.tree(member) for member in members]
    nodes = np.concatenate(trees)
    is_split = nodes["feature"] != LEAF
    entries = {
        "sizes": np.array(list(map(len, trees))),
        "features": nodes["feature"],
        "values": nodes["value"],
        "children": nodes["child"][is_split],
        "missing_right": nodes["missing_right"][is_split],
    }
    if forest.n_classes:
        shares = zip(*map(forest.leaf_shares, members), strict=True)
        counts, classes, amounts = map(np.concatenate, shares)
        entries |= {"share_counts": counts[~is_split], "classes": classes, "shares": amounts}
    return entries


def read_forest(record: Record, n_inputs: int, n_classes: int, has_scores: bool = False) -> Forest:
    """With `has_scores`, a leaf's amounts for the classes are not probabilities."""
    features = record.ints("features", (None,), n_inputs, LEAF)
    n_nodes, is_split = len(features), features != LEAF
    sizes = record.ints("sizes", (None,), n_nodes + 1, 1)
    record.require(len(sizes) > 0 and sizes.sum() == n_nodes, "sizes")
    starts, splits = np.append(0, sizes.cumsum()), np.flatnonzero(is_split)

    children = record.ints("children", splits.shape, n_nodes)
    tree_of = np.searchsorted(starts, splits, "right") - 1
    lefts = starts[tree_of] + children
    # Children come after their parent, so no path runs in a circle.
    record.require(
        (lefts > splits) & (children + 1 < sizes[tree_of]), "children", "leaves its tree"
    )
    entered = np.bincount(np.concatenate([starts[:-1], lefts, lefts + 1]), minlength=n_nodes)
    record.require(entered == 1, "children", "does not make trees")

    # Only an infinite threshold parts the missing values from all others.
    values = record.floats("values", (n_nodes,), -np.inf, np.inf)
    answers = values[~is_split]
    record.require(
        np.isin(answers, range(n_classes)) if n_classes else np.isfinite(answers), "values"
    )
    nodes = np.zeros(n_nodes, NODE)
    nodes["feature"], nodes["value"], nodes["child"] = features, values, LEAF
    nodes["child"][splits] = children
    nodes["missing_right"][splits] = record.bools("missing_right", splits.shape)

    classes: Ints
    counts, classes, shares = np.zeros(n_nodes, np.int64), splits[:0], np.zeros(0)
    if n_classes:
        counts[~is_split] = record.ints("share_counts", answers.shape, n_classes + 1)
        classes = record.ints("classes", (counts.sum(),), n_classes)
        shares = record.floats("shares", classes.shape)
    if len(shares) and not has_scores:
        record.require((shares >= 0) & (shares <= 1), "shares", "has a number out of range")
        sums = np.add.reduceat(shares, (counts.cumsum() - counts)[counts > 0])
        record.require(np.isclose(sums, 1), "shares", "does not add up to 1")
    return Forest.of(nodes, starts, n_classes, (counts, classes, shares))


def write_boosted(members: BoostedTrees) -> Entries:
    return {
        "trees": write_forest(members.forest),
        "rounds": np.diff(members.firsts),
        "bases": members.bases,
    }


def read_boosted(record: Record, n_inputs: int, n_classes: int) -> BoostedTrees:
    n_scored = n_classes if n_classes > 2 else 0
    forest = read_forest(record.part("trees"), n_inputs, n_scored, has_scores=True)
    rounds = record.ints("rounds", (None,), forest.n_members + 1, 1)
    record.require(rounds.sum() == forest.n_members, "rounds")
    bases = record.floats("bases", (len(rounds), forest.width))
    return BoostedTrees(forest, np.append(0, rounds.cumsum()), bases, n_classes)
