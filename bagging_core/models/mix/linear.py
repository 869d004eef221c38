"""The mix's linear models: on the inputs themselves, or on their likeness to cluster centres."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.linalg import solve_triangular

from bagging_core.arrays import Array, Floats
from bagging_core.engine.learners.protocol import Members
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.engine.learners.stacked import StackedMembers
from bagging_core.models.mix.bag import Bag
from bagging_core.models.mix.inputs import View
from bagging_core.models.mix.ridge import ridge_path
from bagging_core.models.mix.stopping import Component, Stage, squared_error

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
        among = likeness(landmarks, landmarks, reach) + JITTER * np.eye(len(landmarks))
        whiten = solve_triangular(np.linalg.cholesky(among), np.eye(len(among)), lower=True)

        def features(rows: Array) -> Array:
            return likeness(rows, landmarks.astype(np.float32), reach) @ whiten.T.astype(np.float32)

        def members(weights: Floats) -> Members:
            weights = np.hstack([weights[:, :-1] @ whiten, weights[:, -1:]])
            return KernelMembers(landmarks, reach, _linear_member(weights, n_classes))

        return features, members


@dataclass(eq=False)
class KernelMembers(StackedMembers):
    landmarks: Floats
    reach: float
    linear: LinearMembers

    def __post_init__(self) -> None:
        self.n_members, self.n_classes = self.linear.n_members, self.linear.n_classes
        self.block_rows, self.block_members = 128, self.linear.block_members

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        return self.linear.stacks(likeness(X, self.landmarks, self.reach), groups)


def likeness(X: Array, landmarks: Array, reach: float) -> Array:
    """The Cauchy kernel, 1 / (1 + squared distance / reach). It needs no exponential."""
    cells = X @ (-2 * landmarks.T)
    cells += (X**2).sum(axis=1, keepdims=True)
    cells += (landmarks**2).sum(axis=1) + reach
    return np.divide(reach, cells, out=cells)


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
