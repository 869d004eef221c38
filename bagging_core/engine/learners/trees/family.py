"""Reads a scikit-learn tree as settings for the compiled one, and fits that on every bag."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.compiled import as_input
from bagging_core.engine.jobs import Progress, chunks, run_batches, silent, thread_count
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.scikit import sets_only
from bagging_core.engine.learners.trees.forest import Forest, dense
from bagging_core.engine.learners.trees.growth import grow_batch
from bagging_core.engine.learners.trees.nodes import MIXTURE, STORED
from bagging_core.engine.learners.trees.ranking import rank_table
from bagging_core.engine.learners.trees.workspace import (
    ENTROPY,
    GINI,
    SQUARED_ERROR,
    RankedTable,
    Rules,
    allocate,
)
from bagging_core.engine.sampling import Bags, resolve_size
from bagging_core.errors import InputError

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
# Members × rows × features in a batch: long enough to pay for a thread, short enough to cancel.
MIN_BATCH_CELLS = 150_000
MAX_BATCH_CELLS = 4_000_000
# A row's own upkeep costs about as much as this many of its features.
ROW_CELLS = 4
BATCHES_PER_THREAD = 5
# A split's score is the square of a sum over pairs of draws, which must stay within float64.
TARGET_RANGE = 1e-135, 1e135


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


@dataclass(frozen=True)
class TreeFamily:
    template: Any

    supports = staticmethod(is_readable)

    def fit(self, training: Training) -> Forest:
        bags, used = training.bags, None
        if bags.n_members * bags.size < bags.n_rows:
            # Only the rows that some bag holds are worth sorting.
            used = np.flatnonzero(np.bincount(bags.contents(range(bags.n_members))[0]))
        return self.grower(training, used)(bags)

    def grower(self, training: Training, used: Ints | None = None) -> Callable[[Bags], Forest]:
        """Ranks the table, or its `used` rows, for any bags of the same size and subspace."""
        X, y = (training.X, training.y) if used is None else (training.X[used], training.y[used])
        if (largest := np.abs(y).max()) and not TARGET_RANGE[0] < largest < TARGET_RANGE[1]:
            raise InputError(
                "The target is too large or too small to square. Give it in other units."
            )
        rules = read_rules(self.template, training.bags, training.n_classes)
        table = rank_table(dense(X), y, rules.split_features / X.shape[1], training.n_jobs)
        return partial(_grow_forest, table, used, rules, training.n_jobs, training.progress)


def _grow_forest(
    table: RankedTable,
    used: Ints | None,
    rules: Rules,
    n_jobs: int | None,
    progress: Progress,
    bags: Bags,
) -> Forest:
    work = partial(grow_members, table, used, rules, bags)
    grown = run_batches(
        work, _batches(bags, rules, n_jobs, progress is not silent), n_jobs, progress
    )
    nodes, mixtures, sizes = (np.concatenate(parts) for parts in zip(*grown, strict=True))
    starts, mixture_starts = np.vstack([(0, 0), sizes.cumsum(axis=0)]).T
    return Forest(nodes, starts, rules.n_classes, mixtures, mixture_starts)


def _batches(bags: Bags, rules: Rules, n_jobs: int | None, is_watched: bool) -> list[range]:
    cells = bags.size * (rules.split_features + ROW_CELLS) + bags.n_features
    affordable, threads = max(1, cells * bags.n_members // MIN_BATCH_CELLS), thread_count(n_jobs)
    # Every thread gets the same number of batches.
    n_batches = threads * min(affordable // threads, BATCHES_PER_THREAD) or affordable
    size = -(-bags.n_members // n_batches) if threads > 1 or is_watched else bags.n_members
    return chunks(range(bags.n_members), min(size, MAX_BATCH_CELLS // cells))


def grow_members(
    table: RankedTable, used: Ints | None, rules: Rules, bags: Bags, members: range
) -> tuple[Array, Array, Ints]:
    """The nodes and mixtures of a batch of trees, and how many of each belong to each tree."""
    rows, times, starts = bags.contents(members)
    contents = (rows if used is None else np.searchsorted(used, rows), times, starts)
    features, seeds = bags.features(members), bags.learner_seeds(members)
    distinct = np.diff(starts)
    max_leaves = int(np.minimum(distinct, 2 ** min(rules.max_depth, 40)).sum())
    nodes = np.empty(2 * max_leaves, STORED)
    mixtures = np.empty(min(len(rows), max_leaves * max(1, rules.n_classes)), MIXTURE)
    sizes = np.empty((len(members), 2), np.int64)
    max_draws = int(np.add.reduceat(times, starts[:-1]).max())
    space = allocate(table, rules, features.shape[1], int(distinct.max()), max_draws)
    grow_batch(as_input(table), rules, contents, features, seeds, space, nodes, mixtures, sizes)
    n_nodes, n_mixtures = sizes.sum(axis=0)
    return nodes[:n_nodes].copy(), mixtures[:n_mixtures].copy(), sizes


@dataclass(frozen=True, eq=False, kw_only=True)
class _GivenBag(Bags):
    times: Ints

    def contents(self, members: range) -> tuple[Ints, Ints, Ints]:
        rows = np.flatnonzero(self.times)
        return rows, self.times[rows], np.array([0, len(rows)])


class WeightedTrees:
    """Trees grown one after another on one table, with other weights or targets each time.

    The table is sorted only once. `n_classes` is 0 for numbers.
    """

    def __init__(self, X: Floats, n_classes: int, depth: int) -> None:
        kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
        self._shape = len(X), X.shape[1], 1, len(X)
        self._rules = read_rules(kind(max_depth=depth), Bags(*self._shape), n_classes)
        self._table = rank_table(dense(X), np.zeros(len(X)), 1.0, 1)

    def grow(self, y: Array, times: Ints, seed: int = 0) -> Forest:
        """As if each row stood in the table so many `times`."""
        table = self._table._replace(y=np.array(y, np.float64))
        bag = _GivenBag(*self._shape, seed=seed, times=times)
        nodes, mixtures, _ = grow_members(table, None, self._rules, bag, range(1))
        starts, mixture_starts = np.array([[0, len(nodes)], [0, len(mixtures)]])
        return Forest(nodes, starts, self._rules.n_classes, mixtures, mixture_starts)


def answers_of(tree: Forest, X: Floats) -> Array:
    """Class positions or numbers."""
    answers = tree.answers(X, range(1))[0]
    return answers.astype(np.intp) if tree.n_classes else answers
