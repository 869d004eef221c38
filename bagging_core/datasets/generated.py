"""The processes behind generated data, whose true probabilities or means are known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp, softmax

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
    """Classes in the plane. Each is a path blurred by Gaussian noise."""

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


CURVES: dict[str, Callable[[Floats], Floats]] = {
    "sine": np.sin,
    "steps": lambda x: np.array([-1.0, 0.6, -0.3, 1.0])[np.digitize(x, (1.5, 3.0, 4.8))],
    "chirp": lambda x: np.sin(x**2 / 2.5),
}
OUTLIER_SPREAD = 2.0


@dataclass(frozen=True)
class Curve:
    """Regression on one feature: a known curve plus noise."""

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


_TRIANGLES = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[7], [11], [15]])), 0)
# Classes × 2 × features: the two triangles that each class mixes.
_MIXED = _TRIANGLES[[(0, 1), (0, 2), (1, 2)], :]
MIX_STEPS = 60


@dataclass(frozen=True)
class Waveform:
    """Each of three classes is a random mix of two triangles, plus unit noise on 21 features."""

    def sample(self, n_rows: int, seed: int) -> tuple[Floats, Ints]:
        generator = np.random.default_rng(seed)
        y = generator.integers(len(_MIXED), size=n_rows)
        mix = generator.random((n_rows, 1))
        return generator.normal(mix * _MIXED[y, 0] + (1 - mix) * _MIXED[y, 1]), y

    def expected(self, X: Floats) -> Floats:
        mix = (np.arange(MIX_STEPS)[:, None] + 0.5) / MIX_STEPS
        densities = [
            logsumexp(-cdist(X, mix * first + (1 - mix) * second, "sqeuclidean") / 2, axis=1)
            for first, second in _MIXED
        ]
        return softmax(np.column_stack(densities), axis=1)

    def noise(self, X: Floats) -> Floats:
        return 1 - (self.expected(X) ** 2).sum(axis=1)


class _Formula(NamedTuple):
    # Takes the features, one argument each.
    formula: Callable[..., Floats]
    ranges: tuple[tuple[float, float], ...]
    spread: float


def _five_of_ten(*x: Floats) -> Floats:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def _reactance(frequency: Floats, inductance: Floats, capacitance: Floats) -> Floats:
    return frequency * inductance - 1 / (frequency * capacitance)


# Friedman 2 and 3 are the impedance and the phase of an electric circuit.
_CIRCUIT = ((0, 100), (40 * np.pi, 560 * np.pi), (0, 1), (1, 11))
_FRIEDMAN = {
    1: _Formula(_five_of_ten, ((0, 1),) * 10, 1.0),
    2: _Formula(lambda resistance, *rest: np.hypot(resistance, _reactance(*rest)), _CIRCUIT, 125.0),
    3: _Formula(lambda resistance, *rest: np.arctan2(_reactance(*rest), resistance), _CIRCUIT, 0.1),
}


@dataclass(frozen=True)
class Friedman:
    """The regression problems of Breiman's "Bagging Predictors"."""

    number: int

    def sample(self, n_rows: int, seed: int) -> tuple[Floats, Floats]:
        problem, generator = _FRIEDMAN[self.number], np.random.default_rng(seed)
        low, high = np.transpose(problem.ranges)
        X = generator.uniform(low, high, (n_rows, len(low)))
        return X, generator.normal(problem.formula(*X.T), problem.spread)

    def expected(self, X: Floats) -> Floats:
        return _FRIEDMAN[self.number].formula(*X.T)[:, None]

    def noise(self, X: Floats) -> Floats:
        return np.full(len(X), _FRIEDMAN[self.number].spread ** 2)


# How far apart the classes lie on each feature, in standard deviations of its noise.
GAPS = np.array([1.6] + [0.5] * 24)


@dataclass(frozen=True)
class Dominant:
    """Two classes that differ much on one feature, and a little on each of many others."""

    def sample(self, n_rows: int, seed: int) -> tuple[Floats, Ints]:
        generator = np.random.default_rng(seed)
        y = generator.permutation(n_rows) % 2
        return generator.normal(np.outer(y - 0.5, GAPS)), y

    def expected(self, X: Floats) -> Floats:
        second = expit(X @ GAPS)
        return np.column_stack([1 - second, second])

    def noise(self, X: Floats) -> Floats:
        return 2 * self.expected(X).prod(axis=1)
