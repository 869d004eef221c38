"""The mix's neural nets."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from bagging_core.arrays import Array
from bagging_core.engine.compiled import as_input
from bagging_core.engine.learners.nets.compiled import Adam, descend
from bagging_core.engine.learners.nets.members import Nets, Scaling
from bagging_core.engine.learners.nets.network import Network
from bagging_core.models.mix.bag import Bag
from bagging_core.models.mix.inputs import View
from bagging_core.models.mix.stopping import Component, Stage, squared_error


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
