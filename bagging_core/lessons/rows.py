"""A lesson's rows: split for a picture, or resampled for an experiment with many fits."""

from dataclasses import dataclass

import numpy as np

from bagging_core.datasets.dataset import Dataset, bag_groups, bag_units, fresh_rows
from bagging_core.engine.sampling import Bags, at_most
from bagging_core.evaluation.holdout import live_split
from bagging_core.models.plane import Plane, plane_of

FRESH_ROWS = 4_000

MAX_ROUNDS = 1000
MAX_TRAINING_ROWS, MAX_TEST_ROWS, MAX_FEATURES, MAX_CELLS = 1_000, 2_000, 2_500, 200_000


@dataclass(frozen=True, eq=False)
class Projection:
    training: Dataset
    test: Dataset
    # A large new sample, where the data is generated.
    fresh: Dataset | None
    plane: Plane

    @property
    def key(self) -> tuple[str, str]:
        return self.training.key, self.test.key


def project(data: Dataset, features: tuple[int, ...]) -> Projection:
    shown = data.select(features)
    fresh = fresh_rows(data, FRESH_ROWS)
    return Projection(*live_split(shown), fresh and fresh.select(features), plane_of(shown))


def narrowed(data: Dataset) -> Dataset:
    """Few enough features, picked at random, for all the models to be kept in memory."""
    return data.select(at_most(np.arange(len(data.features)), MAX_FEATURES).tolist())


def experiment_rows(data: Dataset) -> tuple[Dataset, Dataset]:
    """The rows that training sets are modelled on, and the rows that all models are tested on."""
    training, test = live_split(data)
    test = fresh_rows(data, MAX_TEST_ROWS) or test.thinned(MAX_TEST_ROWS, MAX_CELLS)
    return training.thinned(MAX_TRAINING_ROWS, MAX_CELLS), test


def training_set(training: Dataset, turn: int, seed: int = 0) -> Dataset:
    """Fresh rows where the data is generated; otherwise a bootstrap sample of whole groups."""
    fresh = fresh_rows(training, training.n_rows, 1 + turn + MAX_ROUNDS * seed)
    if fresh is not None:
        return fresh
    groups = None if bag_groups(training) is None else bag_units(training)
    bags = Bags(training.n_rows, 1, turn + 1, training.n_rows, seed=seed, groups=groups)
    return training.take(bags.draws(turn))
