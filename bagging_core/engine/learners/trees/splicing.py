"""Trees after one training row has changed, with the branches that it never reaches kept.

A tree breaks ties from one random stream. Grown again, it would break them differently in every
branch after the changed one, although the rows there are the same.
"""

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT

_NONE = -1


def splice(old: Forest, new: Forest, row: Floats) -> Forest:
    """Follows the row down both versions of each tree for as long as their splits agree.

    What branches off on the way is the old tree's. What lies below is the new one's.
    """
    nodes = np.concatenate([old._nodes, new._nodes])
    mixtures = np.concatenate([old._mixtures, new._mixtures])
    starts = np.vstack([old._starts[:-1], new._starts + old._starts[-1]])
    members = np.arange(new.n_members)
    own, twin = starts[new.n_members + members, 0], starts[members, 0]
    levels = []
    while len(own):
        levels.append((own, members))
        is_split = nodes["test"][own] & IS_SPLIT > 0
        own, twin, members = own[is_split], twin[is_split], members[is_split]
        ours, theirs = nodes[own], nodes[twin]
        agree = (twin != _NONE) & (ours["test"] == theirs["test"])
        agree &= ours["value"] == theirs["value"]
        value = row[ours["test"] >> FLAG_BITS]
        goes_right = np.where(np.isnan(value), ours["test"] & MISSING_RIGHT, value > ours["value"])
        is_way = (goes_right > 0)[:, None] == np.array([False, True])
        children = (own + ours["jump"])[:, None] + np.arange(2)
        twins = (twin + theirs["jump"])[:, None] + np.arange(2)
        own = np.where(agree[:, None] & ~is_way, twins, children).ravel()
        twin = np.where(agree[:, None] & is_way, twins, _NONE).ravel()
        members = members.repeat(2)
    picked, owners = map(np.concatenate, zip(*levels, strict=True))
    order = np.argsort(owners, kind="stable")
    first_mixtures = starts[np.searchsorted(starts[:, 0], picked[order], "right") - 1, 1]
    return _packed(nodes[picked[order]], owners[order], mixtures, first_mixtures, new.n_classes)


def _packed(
    nodes: Array, owners: Ints, mixtures: Array, first_mixtures: Ints, n_classes: int
) -> Forest:
    """`nodes` run level by level. `first_mixtures` is where each one's former tree had its own."""
    starts = np.searchsorted(owners, np.arange(owners[-1] + 2))
    is_split = nodes["test"] & IS_SPLIT > 0
    splits = np.flatnonzero(is_split)
    # Before the k-th split's children come two for each earlier split, and the roots so far.
    nodes["jump"][splits] = 2 * np.arange(len(splits)) + owners[splits] + 1 - splits
    impure = np.flatnonzero(~is_split & (nodes["test"] > 0))
    firsts = first_mixtures[impure] + (nodes["test"][impure] >> FLAG_BITS) - 1
    lasts = np.flatnonzero(mixtures["is_last"])
    sizes = lasts[np.searchsorted(lasts, firsts)] + 1 - firsts
    places = np.append(0, sizes.cumsum())
    mixture_starts = places[np.searchsorted(impure, starts)]
    nodes["test"][impure] = places[:-1] - mixture_starts[owners[impure]] + 1 << FLAG_BITS
    kept = mixtures[np.arange(places[-1]) + np.repeat(firsts - places[:-1], sizes)]
    return Forest(nodes, starts, n_classes, kept, mixture_starts)
