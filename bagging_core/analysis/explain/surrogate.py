"""One small tree that imitates the ensemble, and how faithfully it does."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.ensemble.committee import decide
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import holdout
from bagging_core.models.preparation import MAX_ONE_HOT, commonest_levels
from bagging_core.models.screening import screening_rows
from bagging_core.models.word_flags import FEWEST_TEXTS, flagged_word, with_word_flags
from bagging_core.predictor.privacy import FEW_ROWS
from bagging_core.tables.columns.display import feature_name, value_text
from bagging_core.wording import amount, quoted, split_sides

MAX_LEAVES, MAX_DEPTH, MIN_LEAF_SHARE = 8, 4, 0.01


@dataclass(frozen=True)
class Rule:
    depth: int
    condition: str
    # None where further branches follow.
    answer: str | None
    share: float


@dataclass(frozen=True)
class Surrogate:
    branches: tuple[Rule, ...]
    # On rows that the small tree was not fitted on: its agreement with the ensemble's classes,
    # or the share of the variation in the ensemble's numbers that it follows.
    fidelity: float
    # For classes, the agreement of always giving the ensemble's commonest answer.
    constant_fidelity: float | None

    @property
    def n_rules(self) -> int:
        return sum(branch.answer is not None for branch in self.branches)


@dataclass(frozen=True, eq=False)
class _Candidate:
    feature: Feature
    # The level that is asked about, or else the distinct values that the ranks stand for.
    level: int | None
    values: Floats
    has_missing: bool


def fit_surrogate(validation: CrossValidation, fewest_rows: int = 1) -> Surrogate:
    """It learns from held-out predictions: on its own training rows an ensemble only recites."""
    held = validation.held_out
    kept = screening_rows(validation.data, np.arange(len(held.rows)))
    fewest_texts = FEWEST_TEXTS if fewest_rows == 1 else FEW_ROWS
    data = with_word_flags(validation.data.take(held.rows[kept]), True, fewest_texts)
    is_classes = data.classes is not None
    answers = decide(validation.voted[kept], is_classes)
    candidates, columns = zip(
        *chain.from_iterable(map(_candidates, data.features, data.X.T)), strict=True
    )
    X = np.array(columns, np.float32).T
    has_two_dates = data.time is None or np.ptp(data.time) > 0
    train, test = holdout(data) if has_two_dates else np.array_split(np.arange(data.n_rows), 2)
    kind = DecisionTreeClassifier if is_classes else DecisionTreeRegressor
    model = kind(
        max_depth=MAX_DEPTH,
        max_leaf_nodes=MAX_LEAVES,
        min_samples_leaf=max(fewest_rows, int(np.ceil(MIN_LEAF_SHARE * len(train)))),
        random_state=0,
    ).fit(X[train], answers[train])
    imitation = model.predict(X[test])
    constant = None
    if is_classes:
        fidelity = np.mean(imitation == answers[test])
        constant = float(np.mean(np.bincount(answers[train]).argmax() == answers[test]))
        at_leaf = model.classes_[model.tree_.value[:, 0].argmax(1)]
        labels = [quoted((data.classes or ())[label]) for label in at_leaf]
    else:
        fidelity = 1 - np.mean((imitation - answers[test]) ** 2) / (answers.var() or 1.0)
        labels = [amount(value, answers.std()) for value in model.tree_.value[:, 0, 0]]
    branches = _branches(model.tree_, 0, -1, "Always", candidates, labels)
    shown = branches[1:] if len(branches) > 1 else [Rule(0, "Always", branches[0].answer, 1.0)]
    return Surrogate(tuple(shown), float(fidelity), constant)


def surrogate_bytes(data: Dataset) -> int:
    """The memory that `fit_surrogate` needs, with a column for each of the commonest labels."""
    n_columns = sum(min(len(x.levels or ()) + 1, MAX_ONE_HOT) for x in data.features)
    n_rows = len(screening_rows(data, np.arange(data.n_rows)))
    return n_rows * (10 * n_columns + 24 * (len(data.features) + len(data.classes or ())))


def _candidates(feature: Feature, values: Floats) -> Iterator[tuple[_Candidate, Array]]:
    missing = np.isnan(values)
    distinct, ranks = np.unique(values, return_inverse=True)
    if feature.levels is None or missing.all():
        # Ranks, because scikit-learn's float32 would merge values that differ far from zero.
        candidate = _Candidate(feature, None, distinct, bool(missing.any()))
        yield candidate, np.where(missing, np.nan, ranks)
        return
    for level in commonest_levels(values, MAX_ONE_HOT):
        yield _Candidate(feature, int(level), distinct, False), values == level


def _branches(
    tree: Any, node: int, depth: int, condition: str, candidates: Any, labels: list[str]
) -> list[Rule]:
    share = tree.n_node_samples[node] / tree.n_node_samples[0]
    children = tree.children_left[node], tree.children_right[node]
    if children[0] < 0:
        return [Rule(depth, condition, labels[node], share)]
    conditions = _conditions(
        candidates[tree.feature[node]], tree.threshold[node], tree.missing_go_to_left[node]
    )
    below = [
        branch
        for child, own in zip(children, conditions, strict=True)
        for branch in _branches(tree, child, depth + 1, own, candidates, labels)
    ]
    answers = {branch.answer for branch in below} - {None}
    # A question whose every answer is the same need not be asked.
    if len(answers) == 1:
        return [Rule(depth, condition, answers.pop(), share)]
    return [Rule(depth, condition, None, share), *below]


def _conditions(candidate: _Candidate, threshold: float, missing_left: bool) -> tuple[str, str]:
    feature, name = candidate.feature, quoted(feature_name(candidate.feature))
    if word := flagged_word(feature):
        lacks, has = (f"{quoted(feature.column)} {x} {quoted(word)}" for x in ("lacks", "has"))
        return (lacks, has) if candidate.level else (has, lacks)
    if candidate.level is not None or threshold >= len(candidate.values):
        level = None if candidate.level is None else quoted(value_text(feature, candidate.level))
        left, right = split_sides(level=level)
        return f"{name} is {left}", f"{name} is {right}"
    cut = value_text(feature, candidate.values[int(threshold)], float(np.nanstd(candidate.values)))
    left, right = (f"{name} {side}" for side in split_sides(cut))
    if not candidate.has_missing:
        return left, right
    return (f"{left} or missing", right) if missing_left else (left, f"{right} or missing")
