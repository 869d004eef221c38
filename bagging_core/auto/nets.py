"""The mix's neural nets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bagging_core.auto.bag import Bag
from bagging_core.auto.stopping import Component, Stage, squared_error
from bagging_core.learners.nets.compiled import Adam, descend
from bagging_core.learners.nets.members import Nets, Scaling
from bagging_core.learners.nets.network import Network


@dataclass(frozen=True, kw_only=True)
class Net(Component):
    kind, patience, tolerance = "Neural nets", 3, 0.003
    view: str = "bent"
    hidden: tuple[int, ...]
    batch_size: int
    learning_rate: float

    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        X, y = bag.views[self.view], bag.targets(self.logarithm)[bag.sampled]
        network = Network(X.shape[1], self.hidden, bag.n_classes, is_smooth=True)
        random = np.random.default_rng(bag.bags(place).learner_seeds(range(1)))
        first = network.first_weights(random)
        strides = (network.fan_ins() ** -0.5).astype(np.float32)
        adam = Adam(first, first.copy(), 0 * first, 0 * first, strides)
        as_given = Scaling(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        targets, shapes, done = y.astype(np.float32), np.array(network.shapes), 0
        for n_steps in self.stages:
            n_draws = n_steps * self.batch_size
            laps = [random.permutation(bag.n_sampled) for _ in range(n_draws // bag.n_sampled + 1)]
            batches = np.concatenate(laps)[:n_draws].reshape(n_steps, -1)
            descend(X, targets, bag.n_classes, batches, shapes, adam, done, self.learning_rate)
            done += n_steps
            nets = Nets(
                network,
                as_given,
                adam.average[None].astype(np.float64),
                None,
                np.array([[0, 1.0]]),
                "cpu",
            )
            loss = squared_error(nets.output(X[bag.n_sampled :], 0), y[bag.n_sampled :])
            yield Stage(np.array([loss]), lambda _, nets=nets: nets)  # type: ignore[misc]
