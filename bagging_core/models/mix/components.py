"""The learners of the mix, and how long each trains: other folds' validation rows decide that."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.compiled import as_input
from bagging_core.engine.jobs import Progress, run_batches, silent, steps
from bagging_core.engine.learners.boosting.booster import Booster, Trees
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.boosting.workspace import Rules
from bagging_core.engine.learners.nets.compiled import Adam, descend
from bagging_core.engine.learners.nets.members import Nets, Scaling
from bagging_core.engine.learners.nets.network import Network
from bagging_core.engine.learners.protocol import Members
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.models.mix.fold import PreparedFold
from bagging_core.models.mix.inputs import TargetScale, View
from bagging_core.models.mix.model import KernelMembers, cauchy_kernel
from bagging_core.models.mix.ridge import ridge_path

# Keeps the landmarks' kernel matrix positive definite in float32.
JITTER = 1e-4
# The rows that landmarks are blended from, and their spread as a multiple of those rows'.
BLENDED_ROWS, LANDMARK_SPREAD = 2_048, 1.3
# In the target's spreads: the misses for which a net's absolute error is rounded off.
NET_SMOOTHING = 0.03

# The features of some rows of inputs, and the members that have given weights for them.
Basis = tuple[Callable[[Array], Array], Callable[[Floats], Members]]


class Stage(NamedTuple):
    # The summed loss of the validation rows after each step, and the members at any step.
    losses: Floats
    members_at: Callable[[int], Members]


@dataclass(frozen=True, kw_only=True)
class Component(ABC):
    """One learner at one setting, which is fitted on every fold."""

    kind: ClassVar[str]
    extrapolates: ClassVar[bool] = True
    # Its rough share of the time, for the progress bar.
    cost: ClassVar[int] = 1
    # Training ends after this many stages in a row that lower the loss by less than `tolerance`.
    patience: int = 1
    tolerance: ClassVar[float] = 0.001
    # Which of a fold's views it reads, and whether it learns a skewed target's logarithm.
    view: View = "encoded"
    logarithm: bool = False
    # The length of each stage, in the learner's own steps.
    stages: tuple[int, ...] = (1,)

    def scale(self, fold: PreparedFold) -> TargetScale | None:
        """What takes its members' outputs back to the target's units."""
        return fold.scales and fold.scales[self.logarithm]

    @abstractmethod
    def train(self, fold: PreparedFold, place: int) -> Iterator[Stage]:
        """Ever more flexible members. `place` gives the component random numbers of its own."""


def growing_stages(total: int, shortest: int, longest: int) -> tuple[int, ...]:
    """Each adds a third to the steps so far, within these bounds."""
    stages: list[int] = []
    while sum(stages) < total:
        stages.append(max(1, min(max(shortest, sum(stages) // 3), longest)))
    return tuple(stages)


def fit_component(
    folds: Sequence[PreparedFold],
    tuning: Sequence[Sequence[int]],
    job: tuple[int, Component],
    progress: Progress = silent,
) -> list[Members]:
    """All folds train side by side. Each keeps the step at which its `tuning` folds did best."""
    place, component = job
    paths = [component.train(fold, place) for fold in folds]
    bests: list[list[float]] = [[np.inf] * component.patience for _ in folds]
    chosen: dict[int, Callable[[], Members]] = {}
    undecided = list(range(len(folds)))
    for _, step in steps(component.stages, progress):
        stages = run_batches(next, paths, progress=step, shares_memory=True)
        for own in undecided.copy():
            losses, best = np.sum([stages[k].losses for k in tuning[own]], axis=0), bests[own]
            if own not in chosen or losses.min() < best[-1]:
                chosen[own] = partial(stages[own].members_at, int(losses.argmin()))
            best.append(min(best[-1], losses.min()))
            if best[-1] >= (1 - component.tolerance) * best[-1 - component.patience]:
                undecided.remove(own)
        if not undecided:
            break
    return run_batches(lambda own: chosen[own](), range(len(folds)), shares_memory=True)


@dataclass(frozen=True, kw_only=True)
class Boosted(Component):
    kind, extrapolates, cost = "Boosted trees", False, 4
    patience: int = 2
    rules: Rules

    def train(self, fold: PreparedFold, place: int) -> Iterator[Stage]:
        y, seed = fold.targets(self.logarithm), fold.bags(place).learner_seeds(range(1))[0]
        rules = self.rules._replace(is_unsquared=fold.metric in ("mae", "log_loss"))
        n_training = len(y) - fold.n_validation
        booster = Booster.start(
            fold.tables[self.view], y, n_training, fold.n_classes, rules, seed, fold.weights
        )
        base, grown = booster.base, list[Trees]()

        def members_at(n_stages: int, step: int) -> BoostedTrees:
            trees = Trees.join([*grown[:n_stages], grown[n_stages].first(step + 1)])
            return BoostedTrees.of([(base, trees)], fold.n_classes)

        for n_stages, n_rounds in enumerate(self.stages):
            booster, trees = booster.advance(n_rounds)
            grown.append(trees)
            yield Stage(trees.losses, partial(members_at, n_stages))


@dataclass(frozen=True, kw_only=True)
class Net(Component):
    kind, cost, tolerance = "Neural nets", 2, 0.003
    patience: int = 2
    view: View = "bent"
    hidden: tuple[int, ...]
    batch_size: int
    learning_rate: float = 0.1

    def train(self, fold: PreparedFold, place: int) -> Iterator[Stage]:
        X, y = as_input(fold.views[self.view]), fold.targets(self.logarithm)[fold.sampled]
        network = Network(X.shape[1], self.hidden, fold.n_classes, is_smooth=True)
        random = np.random.default_rng(fold.bags(place).learner_seeds(range(1)))
        first = network.first_weights(random)
        strides = (network.fan_ins() ** -0.5).astype(np.float32)
        adam = Adam(first, first.copy(), 0 * first, 0 * first, strides)
        targets, shapes, done = y.astype(np.float32), np.array(network.shapes), 0
        validation = np.vstack([X[fold.n_sampled :].T, np.ones((1, fold.n_validation), np.float32)])
        smoothing = NET_SMOOTHING * (fold.metric == "mae")
        for n_steps in self.stages:
            batches = _laps(fold, n_steps * self.batch_size, random).reshape(n_steps, -1)
            descend(
                X,
                targets,
                fold.n_classes,
                batches,
                shapes,
                adam,
                done,
                self.learning_rate,
                smoothing,
            )
            done, weights = done + n_steps, adam.average[None].copy()
            scores = network.forward(np, network.layers(np, weights), validation)[-1]
            loss = fold.validation_loss(network.expected(np, scores)[0].T, y[fold.n_sampled :])
            yield Stage(np.array([loss]), partial(_as_members, network, weights))


def _laps(fold: PreparedFold, n_draws: int, random: np.random.Generator) -> Ints:
    """Rows to train on, in shuffled laps, each of which has every row as often as it weighs."""
    n_rows, n_laps = fold.n_sampled, n_draws // fold.n_sampled + 1
    laps = np.tile(np.arange(n_rows), (n_laps, 1))
    if (weights := fold.sampled_weights) is not None:
        ends = weights[:n_rows].cumsum()
        laps = np.searchsorted(ends[:-1], (laps + random.random((n_laps, 1))) * ends[-1] / n_rows)
    return random.permuted(laps, axis=1).ravel()[:n_draws]


def _as_members(network: Network, weights: Array, step: int) -> Nets:
    as_given = Scaling(np.zeros(network.n_inputs), np.ones(network.n_inputs))
    # In float32, a matrix product rounds a row differently with its place in the batch.
    return Nets(network, as_given, weights.astype(np.float64), None, np.array([[0, 1.0]]), "cpu")


@dataclass(frozen=True, kw_only=True)
class Linear(Component):
    kind, tolerance = "Linear models", 0.0005
    view: View = "plain"
    stages: tuple[int, ...] = (4, 2, 2, 2, 2)
    # Of the sampled rows, drawn without replacement.
    share: float

    def train(self, fold: PreparedFold, place: int) -> Iterator[Stage]:
        X, y = fold.views[self.view], fold.targets(self.logarithm)[fold.sampled]
        bags, validation = (
            fold.bags(place, self.share),
            slice(fold.n_sampled, None),
        )
        rows = bags.draws(0)
        random = np.random.default_rng(bags.learner_seeds(range(1)))
        weights = None if fold.sampled_weights is None else fold.sampled_weights[rows]
        features, members = self._basis(X[rows], fold.n_classes, random)
        path = ridge_path(
            features(X[rows]), y[rows], fold.n_classes, features(X[validation]), weights
        )
        for n_steps in self.stages:
            solved = [
                (w, fold.validation_loss(out, y[validation])) for w, out in islice(path, n_steps)
            ]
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
    # The squared distance at which the kernel has halved, in units of the inputs' summed variance.
    reach: float = 2.0

    def _basis(self, X: Array, n_classes: int, random: np.random.Generator) -> Basis:
        landmarks = _landmarks(X, self.n_landmarks, random)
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


def _landmarks(X: Array, count: int, random: np.random.Generator) -> Floats:
    """Random points with the rows' mean and covariance. None stands for a row or a subject."""
    X = X[random.permutation(len(X))[:BLENDED_ROWS]]
    # Seeded by the rows, so that whoever has only the model cannot solve the blends for them.
    digest = hashlib.sha256(X.astype(np.float16).tobytes()).digest()
    secret = np.random.default_rng(int.from_bytes(digest))
    blends = secret.standard_normal((max(1, min(count, len(X) // 2)), len(X)), np.float32)
    centre = X.mean(axis=0)
    return (centre + LANDMARK_SPREAD / np.sqrt(len(X)) * (blends @ (X - centre))).astype(np.float64)


def _linear_member(weights: Floats, n_classes: int) -> LinearMembers:
    weights = np.vstack([0 * weights, weights]) if n_classes == 2 else weights
    return LinearMembers(weights[None], None, n_classes)
