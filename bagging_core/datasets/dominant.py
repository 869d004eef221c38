"""Two classes that differ much on one feature, and a little on each of many others."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bagging_core.arrays import Floats, Ints

# How far apart the classes lie on each feature, in standard deviations of its noise.
GAPS = np.array([1.6] + [0.5] * 24)


@dataclass(frozen=True)
class Dominant:
    def sample(self, n_rows: int, seed: int) -> tuple[Floats, Ints]:
        generator = np.random.default_rng(seed)
        y = generator.permutation(n_rows) % 2
        return generator.normal(np.outer(y - 0.5, GAPS)), y

    def expected(self, X: Floats) -> Floats:
        second = expit(X @ GAPS)
        return np.column_stack([1 - second, second])

    def noise(self, X: Floats) -> Floats:
        return 2 * self.expected(X).prod(axis=1)
