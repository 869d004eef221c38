"""Classes in the plane. Each is a path blurred by Gaussian noise, so its truth is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from bagging_core.arrays import Floats, Ints

# (class, number of classes, positions from 0 to 1) -> x and y
Path = Callable[[int, int, Floats], tuple[Floats, Floats]]

PATH_POINTS = 200
MIN_BLUR = 1e-3


def _moon(label: int, n_classes: int, along: Floats) -> tuple[Floats, Floats]:
    x, y = np.cos(np.pi * along), np.sin(np.pi * along)
    return (1 - x, 1 - y - 0.5) if label else (x, y)


def _polar(radius: Floats | float, turns: Floats) -> tuple[Floats, Floats]:
    return radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)


PATHS: dict[str, Path] = {
    "moons": _moon,
    "circles": lambda label, _, along: _polar(1.8 - label, along),
    "spirals": lambda label, _, along: _polar(
        0.4 + 3.6 * along**0.5, 1.25 * along**0.5 + label / 2
    ),
    "xor": lambda label, _, along: _polar(0.8, 1 / 8 + label / 4 + (along >= 0.5) / 2),
    "blobs": lambda label, n, along: _polar(0.3 + 0.1 * n, np.full_like(along, 1 / 4 + label / n)),
}


@dataclass(frozen=True)
class Shape:
    path: str
    n_classes: int
    blur: float
    # The share of rows that get one of the other labels.
    label_noise: float
    # How many times as common the first class is as each other one.
    imbalance: float

    def sample(self, n_rows: int, seed: int) -> tuple[Floats, Ints]:
        # The draws come in the order of scikit-learn's make_moons, to give its very points.
        generator = np.random.RandomState(seed)
        ends = (self._priors().cumsum() * n_rows).round().astype(int)
        sizes = np.maximum(1, np.diff(ends, prepend=0))
        sizes[0] = n_rows - sizes[1:].sum()
        X = np.vstack([self._points(label, size) for label, size in enumerate(sizes)])
        order = generator.permutation(n_rows)
        X = X[order] + generator.normal(scale=self.blur, size=X.shape)
        y = np.repeat(np.arange(self.n_classes), sizes)[order]
        is_flipped = generator.random(n_rows) < self.label_noise
        return X, (y + is_flipped * generator.randint(1, self.n_classes, n_rows)) % self.n_classes

    def expected(self, X: Floats) -> Floats:
        scale = -0.5 / max(self.blur, MIN_BLUR) ** 2
        densities = [
            logsumexp(scale * cdist(X, self._points(label, PATH_POINTS), "sqeuclidean"), axis=1)
            for label in range(self.n_classes)
        ]
        clean = softmax(np.column_stack(densities) + np.log(self._priors()), axis=1)
        flipped_in = (1 - clean) / (self.n_classes - 1)
        return (1 - self.label_noise) * clean + self.label_noise * flipped_in

    def noise(self, X: Floats) -> Floats:
        return 1 - (self.expected(X) ** 2).sum(axis=1)

    def _priors(self) -> Floats:
        weights = np.array([self.imbalance] + [1.0] * (self.n_classes - 1))
        return weights / weights.sum()

    def _points(self, label: int, count: int) -> Floats:
        return np.column_stack(PATHS[self.path](label, self.n_classes, np.linspace(0, 1, count)))
