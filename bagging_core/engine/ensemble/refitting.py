"""An ensemble fitted again, after edits to its rows or on resamples, keeping what it can."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.ensemble.committee import Committee
from bagging_core.engine.ensemble.estimators import (
    BaggedClassifier,
    BaggedEstimator,
    BaggedRegressor,
)
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.learners.families import fit_members
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.trees.family import TreeFamily
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import FLAG_BITS, IS_SPLIT, MISSING_RIGHT
from bagging_core.engine.sampling import Bags, ResampledBags, bag_seed
from bagging_core.errors import InputError

# A row's position and its new target, or a new row's features and its target.
RowEdit = tuple[int | tuple[float, ...], Any]
_NONE = -1


def refit_edited(
    model: BaggedEstimator,
    X: Floats,
    y: Array,
    edits: Sequence[RowEdit],
    progress: Progress = silent,
) -> BaggedEstimator:
    """A copy of a model that was fitted on the arrays `X` and `y`, with the edits made in turn.

    Every bag keeps its draws, and holds a new row about as often as any other. A tree keeps the
    branches that an edited row does not reach.
    """
    if model.bags_.chances is not None:
        raise InputError("A model that was fitted with sample_weight cannot take edits.")
    model, members = copy.copy(model), model.committee_.members
    classes = np.unique(y) if members.n_classes else np.empty(0)
    X, y = np.asarray(X, np.float64), np.array(y, None if members.n_classes else np.float64)
    for (place, (row, target)), step in steps(list(enumerate(edits, start=1)), progress):
        if isinstance(row, tuple):
            row, X = len(X), np.vstack([X, row])
            y = np.append(y, target)
            model.bags_ = append_row(model.bags_, int(np.searchsorted(classes, target)))
        else:
            y[row] = target
        # Other members owe nothing to their earlier selves, so only their last fit counts.
        if isinstance(members, Forest) or place == len(edits):
            labels, n_classes = model._encode(y)
            training = Training(X, labels, n_classes, model.bags_, model.n_jobs, step)
            old, members = members, fit_members(model.estimator_, training)
            is_alike = old.n_classes == n_classes
            if is_alike and isinstance(old, Forest) and isinstance(members, Forest):
                members = splice(old, members, X[row])
    model._set_committee(members, X, model._encode(y)[0])
    return model


@dataclass(frozen=True, eq=False, kw_only=True)
class AppendedBags(Bags):
    """Bags after a row has joined the table: every earlier draw stays as it was."""

    before: Bags
    # How often each member draws the last row.
    times: Ints

    def draws(self, member: int) -> Ints:
        return np.append(self.before.draws(member), np.full(self.times[member], self.n_rows - 1))

    def counts(self, members: range) -> Ints:
        return np.column_stack([self.before.counts(members), self.times[members]])

    def contents(self, members: range) -> tuple[Ints, Ints, Ints]:
        (rows, times, starts), own = self.before.contents(members), self.times[members]
        ends, moves = starts[1:][own > 0], np.append(0, np.cumsum(own > 0))
        rows, times = np.insert(rows, ends, self.n_rows - 1), np.insert(times, ends, own[own > 0])
        return rows, times, starts + moves

    def left_out(self, members: range) -> Bools:
        return np.column_stack([self.before.left_out(members), self.times[members] == 0])


def append_row(bags: Bags, stratum: int = 0) -> AppendedBags:
    """The new row is a group of its own, and is drawn as often as any other of its stratum."""
    first = bags
    while isinstance(first, AppendedBags):
        first = first.before
    settings = {field.name: getattr(bags, field.name) for field in fields(Bags)}
    settings["n_rows"] += 1
    size, pool = first.size, first.n_rows
    if bags.groups is not None:
        settings["groups"] = np.append(bags.groups, bags.groups.max() + 1)
    if bags.strata is not None and first.strata is not None:
        settings["strata"] = np.append(bags.strata, stratum)
        size = max(1, size // len(np.unique(first.strata)))
        pool = max(1, int(np.count_nonzero(first.strata == stratum)))
    tries, chance = (size, 1 / pool) if bags.replace else (1, min(1.0, size / pool))
    times = np.random.default_rng([bags.seed, bags.n_rows]).binomial(tries, chance, bags.n_members)
    return AppendedBags(**settings, before=bags, times=times.astype(np.int32))


def splice(old: Forest, new: Forest, row: Floats) -> Forest:
    """Follows the row down both versions of each tree for as long as their splits agree.

    What branches off on the way is the old tree's, and what lies below is the new one's. A tree
    breaks ties from one random stream, so the new one differs even where its rows are the same.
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


def shares_work(model: Any, X: Any) -> bool:
    """Balanced bags and weighted votes depend on each resample's targets, so they do not."""
    return (
        type(model) in (BaggedClassifier, BaggedRegressor)
        and TreeFamily.supports(model._learner())
        and not (issparse(X) or model.balanced or model.voting == "weighted")
    )


class SharedRefit:
    """The table is checked and ranked once, and a row's repeats count as one with more draws.

    The trees are those of a plain fit, except in which of several equally good splits is drawn.
    """

    def __init__(self, model: BaggedEstimator, X: Any, y: Array, X_test: Any) -> None:
        model._validate_params()
        first = clone(model).set_params(n_estimators=1, oob_score=False).fit(X, y)
        X, self._X_test = (
            validate_data(first, own, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
            for own in (X, X_test)
        )
        settings = {field.name: getattr(first.bags_, field.name) for field in fields(Bags)}
        settings["n_members"] = int(model.n_estimators)
        self._bags = ResampledBags(**settings, resample=np.arange(len(X)))
        y, n_classes = first._encode(y)
        training = Training(X, y, n_classes, self._bags, first.n_jobs, silent)
        self._grow = TreeFamily(first.estimator_).grower(training)
        self._voting, self._classes = first.voting, getattr(first, "classes_", None)

    def __call__(self, rows: Ints, random_state: int) -> tuple[Floats, Array | None]:
        """The outputs at `X_test` after a fit on `rows`, and their columns' classes."""
        bags = replace(self._bags, seed=bag_seed(random_state), resample=rows)
        members = range(bags.n_members)
        committee = Committee(self._grow(bags), self._voting, np.ones(len(members)), members)
        return committee.outputs(self._X_test), self._classes
