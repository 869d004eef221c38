"""Regression on one feature: a known curve plus noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats

CURVES: dict[str, Callable[[Floats], Floats]] = {
    "sine": np.sin,
    "steps": lambda x: np.array([-1.0, 0.6, -0.3, 1.0])[np.digitize(x, (1.5, 3.0, 4.8))],
    "chirp": lambda x: np.sin(x**2 / 2.5),
}
OUTLIER_SPREAD = 2.0


@dataclass(frozen=True)
class Curve:
    name: str
    spread: float
    # The share of rows that get a second, much larger error.
    outliers: float

    def sample(self, n_rows: int, seed: int) -> tuple[Floats, Floats]:
        generator = np.random.default_rng(seed)
        x = generator.uniform(0, 2 * np.pi, n_rows)
        y = CURVES[self.name](x) + generator.normal(0, self.spread, n_rows)
        is_outlier = generator.random(n_rows) < self.outliers
        return x[:, None], y + is_outlier * generator.normal(0, OUTLIER_SPREAD, n_rows)

    def expected(self, X: Floats) -> Floats:
        return CURVES[self.name](X[:, :1])

    def noise(self, X: Floats) -> Floats:
        return np.full(len(X), self.spread**2 + self.outliers * OUTLIER_SPREAD**2)
