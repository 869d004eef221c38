"""Reads a scikit-learn tree as settings, and fits the compiled tree on every bag."""

import math
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.jobs import chunks, run_batches, thread_count
from bagging_core.learners.seam import Training
from bagging_core.learners.trees.forest import Forest, dense
from bagging_core.learners.trees.growth import Rules, Workspace, grow_batch
from bagging_core.learners.trees.nodes import NODE
from bagging_core.learners.trees.ranking import RankedTable, rank_table
from bagging_core.learners.trees.splits import ENTROPY, GINI, SQUARED_ERROR, Tallies
from bagging_core.sampling import Bags, resolve_size

_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY, "squared_error": SQUARED_ERROR}
_UNDERSTOOD = {
    "criterion",
    "max_depth",
    "max_features",
    "min_samples_leaf",
    "min_samples_split",
    "random_state",
}
_DEFAULTS = {kind: vars(kind()) for kind in (DecisionTreeClassifier, DecisionTreeRegressor)}
# Members × rows × features in a batch: long enough to pay for a thread, short enough to cancel.
MIN_BATCH_CELLS = 1_000_000
MAX_BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class TreeFamily:
    template: Any

    @staticmethod
    def supports(estimator: Any) -> bool:
        defaults = _DEFAULTS.get(type(estimator))
        return (
            defaults is not None
            and estimator.criterion in _CRITERIA
            and all(
                name in _UNDERSTOOD or np.array_equal(getattr(estimator, name), default)
                for name, default in defaults.items()
            )
        )

    def fit(self, training: Training) -> Forest:
        self.template._validate_params()
        bags = training.bags
        table = rank_table(dense(training.X), training.y, training.n_jobs)
        work = partial(_grow, table, self._rules(training), bags)
        grown = run_batches(work, _batches(training), training.n_jobs, training.progress)
        nodes, shares, sizes = (np.concatenate(parts) for parts in zip(*grown, strict=True))
        return Forest(nodes, shares, np.vstack([(0, 0), sizes.cumsum(axis=0)]))

    def _rules(self, training: Training) -> Rules:
        tree, bags = self.template, training.bags
        n_features = bags.subspace or bags.n_features
        named = {None: n_features, "sqrt": math.sqrt(n_features), "log2": math.log2(n_features)}
        if tree.max_features in named:
            split_features = max(1, int(named[tree.max_features]))
        else:
            split_features = resolve_size(tree.max_features, n_features)
        criterion = _CRITERIA[tree.criterion]
        min_leaf, min_split = (
            int(limit) if isinstance(limit, Integral) else math.ceil(limit * bags.size)
            for limit in (tree.min_samples_leaf, tree.min_samples_split)
        )
        return Rules(
            n_classes=training.n_classes,
            criterion=SQUARED_ERROR if criterion == GINI and training.n_classes <= 2 else criterion,
            max_depth=int(tree.max_depth or bags.n_rows),
            min_split=max(min_split, 2 * min_leaf),
            min_leaf=min_leaf,
            split_features=split_features,
        )


def _batches(training: Training) -> list[range]:
    bags = training.bags
    cells = bags.n_rows * (bags.subspace or bags.n_features)
    even_share = cells * bags.n_members // (4 * thread_count(training.n_jobs))
    batch_cells = min(max(even_share, MIN_BATCH_CELLS), MAX_BATCH_CELLS)
    return chunks(range(bags.n_members), batch_cells // cells)


def _grow(
    table: RankedTable, rules: Rules, bags: Bags, members: range
) -> tuple[Array, Floats, Ints]:
    """The nodes and class shares of a batch of trees, and how many of each belong to each tree."""
    counts, features = bags.counts(members), bags.features(members)
    distinct = np.count_nonzero(counts, axis=1)
    max_leaves = int(np.minimum(distinct, 2 ** min(rules.max_depth, 40)).sum())
    nodes = np.zeros(2 * max_leaves, NODE)
    shares = np.empty((max_leaves, rules.n_classes))
    ends = np.zeros((len(members) + 1, 2), np.int64)
    max_draws = int(counts.sum(axis=1).max()) if rules.criterion == ENTROPY else 0
    space = _workspace(table, rules, features.shape[1], int(distinct.max()), max_draws)
    seeds = bags.learner_seeds(members)
    grow_batch(table, rules, counts, features, seeds, space, nodes, shares, ends[1:])
    return nodes[: ends[-1, 0]].copy(), shares[: ends[-1, 1]].copy(), np.diff(ends, axis=0)


def _workspace(
    table: RankedTable, rules: Rules, n_features: int, max_rows: int, max_draws: int
) -> Workspace:
    whole_numbers = np.arange(max_draws + 1.0)
    return Workspace(
        lists=np.empty((n_features, max_rows + 1), np.uint32),
        spare=np.empty(max_rows + 1, np.uint32),
        goes_right=np.empty(len(table.y), np.bool_),
        slots=np.empty(n_features, np.int64),
        stack=np.empty((max_rows + 1, 5), np.int64),
        stream=np.empty(1, np.uint64),
        tallies=Tallies(
            rows=np.empty((len(table.y), 2)),
            labels=(table.y if rules.n_classes else table.y[:0]).astype(np.uint32),
            class_draws=np.empty(rules.n_classes),
            left_draws=np.empty(rules.n_classes),
            n_log_n=xlogy(whole_numbers, whole_numbers),
        ),
    )
