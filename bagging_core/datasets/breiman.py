"""The generated problems of Breiman's "Bagging Predictors": waveform and Friedman 1 to 3."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from bagging_core.arrays import Floats, Ints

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
