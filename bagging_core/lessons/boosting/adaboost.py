"""AdaBoost on trees, keeping the weights of every round: SAMME for classes, R2 for numbers.

The rounds are those of scikit-learn's AdaBoost, which does not keep its weights and refuses
missing values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.arrays import Array, Floats
from bagging_core.jobs import Progress, silent
from bagging_core.modelling.preparation import single_precision

# Why boosting ended early: a tree made no mistake, or the next one was too poor to be of use.
Ending = Literal["perfect", "stuck"] | None


@dataclass(frozen=True, eq=False)
class AdaBoost:
    trees: list[Any]
    # Each tree's weight in the vote.
    tree_weights: Floats
    # Rounds × rows: the weights that each tree was given, which add up to 1, and its losses, from
    # 0 to 1.
    weights: Floats
    losses: Floats
    # 0 for regression.
    n_classes: int
    ending: Ending
    narrowed: Callable[[Floats], Array]

    def answers(self, X: Floats, rounds: Sequence[int]) -> Iterator[Array]:
        """Each of these trees' class positions or numbers."""
        narrow = self.narrowed(X)
        return (_predict(self.trees[number], narrow) for number in rounds)

    def stages(self, X: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
        """Outputs after each of the ascending numbers of rounds; past the last, the last ones."""
        sizes = [min(size, len(self.trees)) for size in sizes]
        answers = self.answers(X, range(sizes[-1]))
        if not self.n_classes:
            yield from _weighted_medians(np.column_stack(list(answers)), self.tree_weights, sizes)
            return
        votes, rows = np.zeros((self.n_classes, len(X))), np.arange(len(X))
        for done, size in zip([0, *sizes], sizes, strict=False):
            for tree_weight in self.tree_weights[done:size]:
                votes[next(answers), rows] += tree_weight
            # The weights are log-odds, so this is the probability that their sum stands for.
            yield softmax(votes, axis=0).T


def boost(
    X: Floats,
    y: Array,
    n_classes: int,
    rounds: int,
    depth: int,
    seed: int = 0,
    progress: Progress = silent,
) -> AdaBoost:
    generator = np.random.RandomState(seed)
    narrowed = single_precision(X)
    narrow = narrowed(X)
    # A guess among k classes is wrong k - 1 times for each time that it is right.
    guessing_odds = max(1, len(np.unique(y)) - 1) if n_classes else 1
    weights = np.full(len(y), 1 / len(y))
    history: list[tuple[Any, float, Floats, Floats]] = []
    ending: Ending = None
    for number in range(rounds):
        progress(number / rounds)
        weights = weights.clip(min=np.finfo(float).eps)
        tree, losses = _fit_round(narrow, y, weights, n_classes > 0, depth, generator)
        error = float(weights @ losses)
        if error <= 0 or error >= guessing_odds / (guessing_odds + 1) - 1e-12:
            ending = "perfect" if error <= 0 else "stuck"
            if ending == "perfect" or not history:
                history.append((tree, 1.0, weights, losses))
            break
        tree_weight = np.log((1 - error) / error * guessing_odds)
        history.append((tree, tree_weight, weights, losses))
        weights = weights * np.exp(tree_weight * losses)
        weights /= weights.sum()
    trees, tree_weights, given, lost = zip(*history, strict=True)
    return AdaBoost(
        list(trees),
        np.array(tree_weights),
        np.array(given),
        np.array(lost),
        n_classes,
        ending,
        narrowed,
    )


def _fit_round(
    X: Array, y: Array, weights: Floats, has_classes: bool, depth: int, generator: Any
) -> tuple[Any, Floats]:
    kind = DecisionTreeClassifier if has_classes else DecisionTreeRegressor
    tree = kind(max_depth=depth, random_state=generator.randint(2**31 - 1))
    # The check takes longer than a small tree does, but it is where missing values are found.
    check = bool(np.isnan(X).any())
    with config_context(skip_parameter_validation=True):
        if has_classes:
            tree.fit(X, y, sample_weight=weights, check_input=check)
            return tree, (_predict(tree, X) != y).astype(np.float64)
        drawn = generator.choice(len(y), len(y), p=weights)
        misses = np.abs(_predict(tree.fit(X[drawn], y[drawn], check_input=check), X) - y)
    return tree, misses / (misses.max() or 1)


def _predict(tree: Any, X: Array) -> Array:
    """`tree.predict`, deciding once for each leaf instead of once for each row."""
    values = tree.tree_.value[:, 0]
    at_leaf = tree.classes_[values.argmax(axis=1)] if hasattr(tree, "classes_") else values[:, 0]
    return at_leaf[tree.tree_.apply(X)]


def _weighted_medians(
    answers: Floats, tree_weights: Floats, sizes: Sequence[int]
) -> Iterator[Floats]:
    order = np.argsort(answers, axis=1)
    ordered = np.take_along_axis(answers, order, axis=1)
    for size in sizes:
        below = np.where(np.arange(len(tree_weights)) < size, tree_weights, 0)[order].cumsum(axis=1)
        middle = (below >= below[:, -1:] / 2).argmax(axis=1)
        yield np.take_along_axis(ordered, middle[:, None], axis=1)
