"""The mathematics of a stack of ReLU nets, written against the array API standard.

Every array has the members on its first axis, and nothing is ever summed over that axis, so a
member's results do not depend on the others. Signals are members × units × rows.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from bagging_core.arrays import Array
from bagging_core.engine.learners.nets.devices import Tensor

GATE_SLOPE = 0.25
# Adam's decay of its first moment, and what keeps it from dividing by zero.
MOMENTUM, EPSILON = 0.9, 1e-8


@dataclass(frozen=True)
class Network:
    """The shape that all members share. One member's weights are one flat row.

    Each layer is a matrix whose last column is its biases. Inputs end in a row of ones, so the
    first layer, whose signals are the largest, needs no separate passes for them.
    """

    n_inputs: int
    hidden: tuple[int, ...]
    # 0 for regression.
    n_classes: int
    # In place of ReLU, a unit's gate opens gradually (hard swish). Only `compiled.py` trains these.
    is_smooth: bool = False

    @property
    def n_outputs(self) -> int:
        """Two classes need one score: the log-odds of the second."""
        return self.n_classes if self.n_classes > 2 else 1

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        widths = (self.n_inputs, *self.hidden, self.n_outputs)
        return [(units, inputs + 1) for inputs, units in pairwise(widths)]

    @property
    def n_weights(self) -> int:
        return sum(map(math.prod, self.shapes))

    @property
    def n_signals(self) -> int:
        """The numbers that one member holds for one row."""
        return self.n_inputs + sum(self.hidden) + self.n_outputs

    def fan_ins(self) -> Array:
        """For each weight, how many feed the same unit."""
        return np.concatenate([np.full(units * fan_in, fan_in) for units, fan_in in self.shapes])

    def first_weights(self, generator: np.random.Generator) -> Array:
        bound = np.sqrt(3 / self.fan_ins())
        return (bound * generator.uniform(-1, 1, len(bound))).astype(np.float32)

    def is_bias(self) -> Array:
        return np.concatenate(
            [np.tile(np.arange(fan_in) == fan_in - 1, units) for units, fan_in in self.shapes]
        )

    def layers(self, xp: Any, weights: Tensor) -> list[Tensor]:
        layers, start = [], 0
        for units, fan_in in self.shapes:
            stop = start + units * fan_in
            layers.append(xp.reshape(weights[:, start:stop], (-1, units, fan_in)))
            start = stop
        return layers

    def forward(self, xp: Any, layers: list[Tensor], inputs: Tensor) -> list[Tensor]:
        """The inputs, each hidden layer's activations, and the scores."""
        signals = [inputs, layers[0] @ inputs]
        for layer in layers[1:]:
            # In place, and so faster than `maximum`, which the standard only offers as a copy.
            if self.is_smooth:
                gate = GATE_SLOPE * signals[-1]
                gate += 0.5
                signals[-1] *= gate.clip(0, 1, out=gate)
            else:
                signals[-1] *= xp.astype(signals[-1] > 0, inputs.dtype)
            above = layer[:, :, :-1] @ signals[-1]
            above += layer[:, :, -1:]
            signals.append(above)
        return signals

    def expected(self, xp: Any, scores: Tensor) -> Tensor:
        """The number, the second class's probability, or every class's."""
        if not self.n_classes:
            return scores
        if self.n_outputs == 1:
            return 0.5 + 0.5 * xp.tanh(0.5 * scores)
        odds = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
        return odds / xp.sum(odds, axis=1, keepdims=True)

    def gradient(self, xp: Any, weights: Tensor, inputs: Tensor, targets: Tensor) -> Tensor:
        """Of each member's mean loss: cross-entropy, or half the squared error."""
        layers = self.layers(xp, weights)
        *signals, scores = self.forward(xp, layers, inputs)
        gradient = (self.expected(xp, scores) - targets) / inputs.shape[-1]
        parts = []
        for layer, below in zip(layers[:0:-1], signals[:0:-1], strict=True):
            biases = xp.sum(gradient, axis=2, keepdims=True)
            parts.append(xp.concat([gradient @ below.mT, biases], axis=2))
            back = layer[:, :, :-1].mT
            # NumPy has no fast matrix product over a single term.
            gradient = back * gradient if layer.shape[1] == 1 else back @ gradient
            gradient *= xp.astype(below > 0, inputs.dtype)
        parts.append(gradient @ inputs.mT)
        flat = [xp.reshape(part, (weights.shape[0], -1)) for part in reversed(parts)]
        return xp.concat(flat, axis=1)
