"""How long each member trains. That is decided by the out-of-bag rows of other bags."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import as_input
from bagging_core.engine.jobs import Progress, run_batches, silent, steps
from bagging_core.engine.learners.boosting.booster import Booster, Trees
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.boosting.workspace import Rules
from bagging_core.engine.learners.nets.compiled import Adam, descend
from bagging_core.engine.learners.nets.members import Nets, Scaling
from bagging_core.engine.learners.nets.network import Network
from bagging_core.engine.learners.protocol import Members, Training
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.engine.learners.trees.family import TreeFamily
from bagging_core.models.mix.fold import Bag
from bagging_core.models.mix.inputs import View
from bagging_core.models.mix.model import KernelMembers, cauchy_kernel
from bagging_core.models.mix.ridge import ridge_path


class Stage(NamedTuple):
    # The summed squared error of the watched rows after each step, and the members at any step.
    losses: Floats
    members_at: Callable[[int], Members]


@dataclass(frozen=True, kw_only=True)
class Component(ABC):
    """One learner at one setting, which is fitted on every bag."""

    kind: ClassVar[str]
    # Its rough share of the time, for the progress bar.
    cost: ClassVar[int] = 1
    # Training ends after this many stages in a row that lower the loss by less than `tolerance`.
    patience: ClassVar[int] = 1
    tolerance: ClassVar[float] = 0.001
    # Which of a bag's views it reads, and whether it learns a skewed target's logarithm.
    view: View = "encoded"
    logarithm: bool = False
    # The length of each stage, in the learner's own steps.
    stages: tuple[int, ...] = (1,)

    @abstractmethod
    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        """Ever more flexible members. `place` gives the component random numbers of its own."""


def growing_stages(total: int, shortest: int, longest: int) -> tuple[int, ...]:
    """Each adds a third to the steps so far, within these bounds."""
    stages: list[int] = []
    while sum(stages) < total:
        stages.append(max(1, min(max(shortest, sum(stages) // 3), longest)))
    return tuple(stages)


def fit_component(
    bags: Sequence[Bag],
    advisers: Sequence[Sequence[int]],
    job: tuple[int, Component],
    progress: Progress = silent,
) -> list[Members]:
    """All bags train side by side. Each keeps the step at which its advisers did best."""
    place, component = job
    paths = [component.train(bag, place) for bag in bags]
    bests: list[list[float]] = [[np.inf] * component.patience for _ in bags]
    chosen: dict[int, Callable[[], Members]] = {}
    undecided = list(range(len(bags)))
    for _, step in steps(component.stages, progress):
        stages = run_batches(next, paths, progress=step, shares_memory=True)
        for own in undecided.copy():
            losses, best = np.sum([stages[k].losses for k in advisers[own]], axis=0), bests[own]
            if own not in chosen or losses.min() < best[-1]:
                chosen[own] = partial(stages[own].members_at, int(losses.argmin()))
            best.append(min(best[-1], losses.min()))
            if best[-1] >= (1 - component.tolerance) * best[-1 - component.patience]:
                undecided.remove(own)
        if not undecided:
            break
    return run_batches(lambda own: chosen[own](), range(len(bags)), shares_memory=True)


def squared_error(outputs: Floats, y: Array) -> float:
    """Summed over the rows, and over the classes if there are any."""
    if outputs.shape[1] == 1:
        return float(((outputs[:, 0] - y) ** 2).sum())
    return float((outputs**2).sum() + (1 - 2 * outputs[np.arange(len(y)), y]).sum())


@dataclass(frozen=True, kw_only=True)
class Boosted(Component):
    kind, cost, patience = "Boosted trees", 4, 2
    rules: Rules

    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        y, seed = bag.targets(self.logarithm), bag.bags(place).learner_seeds(range(1))[0]
        booster = Booster.start(
            bag.tables[self.view], y, len(y) - bag.n_watched, bag.n_classes, self.rules, seed
        )
        base, grown = booster.base, list[Trees]()

        def members_at(n_stages: int, step: int) -> BoostedTrees:
            trees = Trees.join([*grown[:n_stages], grown[n_stages].first(step + 1)])
            return BoostedTrees.of([(base, trees)], bag.n_classes)

        for n_stages, n_rounds in enumerate(self.stages):
            booster, trees = booster.advance(n_rounds)
            grown.append(trees)
            yield Stage(trees.losses, partial(members_at, n_stages))


@dataclass(frozen=True, kw_only=True)
class RandomForest(Component):
    kind = "Random forests"
    n_trees: int
    # A bag's draws, as a share of the sampled rows.
    share: float
    min_leaf: int
    split_share: float

    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        kind = DecisionTreeClassifier if bag.n_classes else DecisionTreeRegressor
        tree, rows = (
            kind(min_samples_leaf=self.min_leaf, max_features=self.split_share),
            bag.n_sampled,
        )
        X, y = bag.views[self.view][:rows], bag.targets(self.logarithm)[bag.sampled[:rows]]
        bags = bag.bags(place, self.n_trees, self.share)
        forest = TreeFamily(tree).fit(Training(X, y, bag.n_classes, bags, 1, silent))
        yield Stage(np.zeros(1), lambda _: forest)


@dataclass(frozen=True, kw_only=True)
class Net(Component):
    kind, cost, patience, tolerance = "Neural nets", 2, 2, 0.003
    view: View = "bent"
    hidden: tuple[int, ...]
    batch_size: int
    learning_rate: float = 0.1

    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        X, y = as_input(bag.views[self.view]), bag.targets(self.logarithm)[bag.sampled]
        network = Network(X.shape[1], self.hidden, bag.n_classes, is_smooth=True)
        random = np.random.default_rng(bag.bags(place).learner_seeds(range(1)))
        first = network.first_weights(random)
        strides = (network.fan_ins() ** -0.5).astype(np.float32)
        adam = Adam(first, first.copy(), 0 * first, 0 * first, strides)
        targets, shapes, done = y.astype(np.float32), np.array(network.shapes), 0
        watched = np.vstack([X[bag.n_sampled :].T, np.ones((1, bag.n_watched), np.float32)])
        for n_steps in self.stages:
            n_draws = n_steps * self.batch_size
            laps = np.tile(np.arange(bag.n_sampled), (n_draws // bag.n_sampled + 1, 1))
            batches = random.permuted(laps, axis=1).ravel()[:n_draws].reshape(n_steps, -1)
            descend(X, targets, bag.n_classes, batches, shapes, adam, done, self.learning_rate, 0.0)
            done, weights = done + n_steps, adam.average[None].copy()
            scores = network.forward(np, network.layers(np, weights), watched)[-1]
            loss = squared_error(network.expected(np, scores)[0].T, y[bag.n_sampled :])
            yield Stage(np.array([loss]), partial(_as_members, network, weights))


def _as_members(network: Network, weights: Array, step: int) -> Nets:
    as_given = Scaling(np.zeros(network.n_inputs), np.ones(network.n_inputs))
    # In float32, a matrix product rounds a row differently with its place in the batch.
    return Nets(network, as_given, weights.astype(np.float64), None, np.array([[0, 1.0]]), "cpu")


# Keeps the landmarks' kernel matrix positive definite in float32.
JITTER = 1e-4
# The rows that are clustered, for each landmark.
CLUSTER_ROWS = 8

# The features of some rows of inputs, and the members that have given weights for them.
Basis = tuple[Callable[[Array], Array], Callable[[Floats], Members]]


@dataclass(frozen=True, kw_only=True)
class Linear(Component):
    kind, tolerance = "Linear models", 0.0005
    view: View = "plain"
    stages: tuple[int, ...] = (4, 2, 2, 2, 2)
    # Of the sampled rows, drawn without replacement.
    share: float

    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        X, y = bag.views[self.view], bag.targets(self.logarithm)[bag.sampled]
        bags, watched = bag.bags(place, 1, self.share, replace=False), slice(bag.n_sampled, None)
        rows = bags.draws(0)
        random = np.random.default_rng(bags.learner_seeds(range(1)))
        features, members = self._basis(X[rows], bag.n_classes, random)
        path = ridge_path(features(X[rows]), y[rows], bag.n_classes, features(X[watched]))
        for n_steps in self.stages:
            solved = [(w, squared_error(out, y[watched])) for w, out in islice(path, n_steps)]
            losses = np.array([loss for _, loss in solved])
            yield Stage(losses, lambda step, solved=solved: members(solved[step][0]))  # type: ignore[misc]

    def _basis(self, X: Array, n_classes: int, random: np.random.Generator) -> Basis:
        return lambda rows: rows, lambda weights: _linear_member(weights, n_classes)


@dataclass(frozen=True, kw_only=True)
class Kernel(Linear):
    """Nyström's approximation of a kernel model."""

    kind = "Kernel models"
    view: View = "bent"
    n_landmarks: int
    # The squared distance at which likeness has halved, in units of the inputs' summed variance.
    reach: float = 2.0

    def _basis(self, X: Array, n_classes: int, random: np.random.Generator) -> Basis:
        landmarks = _cluster_centres(X, self.n_landmarks, random)
        reach = self.reach * float(X.var(axis=0).sum() + 1e-9)
        among = cauchy_kernel(landmarks, landmarks, reach) + JITTER * np.eye(len(landmarks))
        whiten = solve_triangular(np.linalg.cholesky(among), np.eye(len(among)), lower=True)

        def features(rows: Array) -> Array:
            return cauchy_kernel(rows, landmarks.astype(np.float32), reach) @ whiten.T.astype(
                np.float32
            )

        def members(weights: Floats) -> Members:
            weights = np.hstack([weights[:, :-1] @ whiten, weights[:, -1:]])
            return KernelMembers(landmarks, reach, _linear_member(weights, n_classes))

        return features, members


def _cluster_centres(X: Array, count: int, random: np.random.Generator) -> Floats:
    """One step of k-means. A cluster of one row is left out, so that no model holds a row."""
    # Equal rows have equal projections, which are quicker to sort than the rows are.
    X = X[np.unique((X * random.normal(size=X.shape[1])).sum(axis=1), return_index=True)[1]]
    X = X[random.permutation(len(X))[: CLUSTER_ROWS * count]]
    seeds = X[: max(1, min(count, len(X) // 2))]
    nearest = (X @ (2 * seeds.T) - (seeds**2).sum(axis=1)).argmax(axis=1)
    sums = np.zeros(seeds.shape)
    np.add.at(sums, nearest, X.astype(np.float64))
    sizes = np.bincount(nearest, minlength=len(seeds))
    is_kept = sizes >= min(2, sizes.max())
    return sums[is_kept] / sizes[is_kept, None]


def _linear_member(weights: Floats, n_classes: int) -> LinearMembers:
    weights = np.vstack([0 * weights, weights]) if n_classes == 2 else weights
    return LinearMembers(weights[None], None, n_classes)
