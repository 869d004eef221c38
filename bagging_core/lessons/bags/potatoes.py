"""Two draws from sacks of potatoes: independent with replacement, and not without."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.sampling.streams import draw, member_seeds
from bagging_core.evaluation.intervals import margin_of_mean

SMALLEST_SACK = 12
COPIES = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True, eq=False)
class Pairs:
    # Every ordered pair that can be drawn, as numbers of potatoes.
    pairs: Floats
    # For each pair, the product of the two distances from the mean. Their mean is the covariance.
    products: Floats

    @property
    def covariance(self) -> float:
        return float(self.products.mean())


@dataclass(frozen=True, eq=False)
class Fading:
    """The covariance as the same sacks are stocked in more and more copies."""

    populations: Ints
    exact: Floats
    simulated: Floats
    # Half the width of each simulated value's 95% interval.
    margins: Floats


def sacks(count: int) -> Floats:
    return SMALLEST_SACK + np.arange(count, dtype=np.float64)


def all_pairs(n_sacks: int, replace: bool) -> Pairs:
    potatoes = sacks(n_sacks)
    pairs = np.array(list(product(potatoes, repeat=2) if replace else permutations(potatoes, 2)))
    return Pairs(pairs, (pairs - potatoes.mean()).prod(axis=1))


def fading(n_sacks: int, replace: bool, n_pairs: int, seed: int) -> Fading:
    deviations = sacks(n_sacks) - sacks(n_sacks).mean()
    populations = n_sacks * np.array(COPIES)
    simulated, margins = [], []
    for copies, population in zip(COPIES, populations.tolist(), strict=True):
        drawn = draw(member_seeds(seed, copies, 0, n_pairs), population, 2, replace)
        products = np.tile(deviations, copies)[drawn].prod(axis=1)
        simulated.append(products.mean())
        margins.append(margin_of_mean(products))
    exact = np.zeros(len(COPIES)) if replace else -deviations.var() / (populations - 1)
    return Fading(populations, exact, np.array(simulated), np.array(margins))


def read_potatoes(bagging: Pairs, pasting: Pairs, fade: Fading) -> str:
    return (
        f"Over all {len(bagging.pairs)} pairs with replacement, the covariance of the two draws is "
        f"{bagging.covariance:.2f}. Over the {len(pasting.pairs)} without, it is "
        f"{pasting.covariance:.2f}: a heavy first sack leaves lighter ones. Among "
        f"{fade.populations[-1]} sacks it is only {fade.exact[-1]:.3f}."
    ).replace("-", "−")
