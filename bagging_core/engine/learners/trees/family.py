"""Fits the compiled tree on every bag."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Ints
from bagging_core.engine.compiled import as_input
from bagging_core.engine.jobs import Progress, chunks, run_batches, silent, thread_count
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.trees.forest import Forest, dense
from bagging_core.engine.learners.trees.growth import grow_batch
from bagging_core.engine.learners.trees.nodes import MIXTURE, STORED
from bagging_core.engine.learners.trees.ranking import rank_table
from bagging_core.engine.learners.trees.settings import is_readable, read_rules
from bagging_core.engine.learners.trees.workspace import RankedTable, Rules, allocate
from bagging_core.engine.sampling import Bags
from bagging_core.errors import InputError

# Members × rows × features in a batch: long enough to pay for a thread, short enough to cancel.
MIN_BATCH_CELLS = 150_000
MAX_BATCH_CELLS = 4_000_000
# A row's own upkeep costs about as much as this many of its features.
ROW_CELLS = 4
BATCHES_PER_THREAD = 5
# A split's score is the square of a sum over pairs of draws, which must stay within float64.
TARGET_RANGE = 1e-135, 1e135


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
