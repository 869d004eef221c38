"""Other training sets that could have been: what an experiment on instability varies."""

from bagging_core.datasets.dataset import Dataset, fresh_rows
from bagging_core.datasets.units import bag_groups, bag_units
from bagging_core.sampling import Bags

MAX_ROUNDS = 1000


def training_set(training: Dataset, turn: int, seed: int = 0) -> Dataset:
    """Fresh rows where the data is generated; otherwise a bootstrap sample of whole groups."""
    fresh = fresh_rows(training, training.n_rows, 1 + turn + MAX_ROUNDS * seed)
    if fresh is not None:
        return fresh
    groups = None if bag_groups(training) is None else bag_units(training)
    bags = Bags(training.n_rows, 1, turn + 1, training.n_rows, seed=seed, groups=groups)
    return training.take(bags.draws(turn))
