"""Trained nets, held as NumPy arrays so that they pickle and load on any machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.learners.nets.devices import (
    DEVICES,
    Device,
    available_devices,
    explaining_memory,
)
from bagging_core.engine.learners.nets.network import Network
from bagging_core.engine.learners.protocol import StackedMembers, both_classes

# A matrix product rounds its last few rows differently, which shows in float32. Whole multiples of
# this leave none over, so a row gets the same output alone as in any batch.
ROW_MULTIPLE = 32
# Standard deviations. Inputs further out than this would overflow float32 on their way through.
MAX_INPUT = 1e12


@dataclass(frozen=True, eq=False)
class Scaling:
    means: Floats
    # 0 for a constant feature, about which the nets can have learnt nothing.
    factors: Floats

    @classmethod
    def of(cls, X: Floats) -> Self:
        spreads = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 0)
        return cls(X.mean(axis=0), 1 / np.where(spreads > 0, spreads, np.inf))

    def table(self, X: Floats, n_rows: int) -> Array:
        """Standardised before it is narrowed to float32, and filled out with ones."""
        table = np.ones((n_rows, X.shape[1] + 1), np.float32)
        standard = X - self.means
        standard *= self.factors
        table[: len(X), :-1] = standard.clip(-MAX_INPUT, MAX_INPUT, out=standard)
        return table


@dataclass(eq=False)
class Nets(StackedMembers):
    network: Network
    scaling: Scaling
    weights: Array
    # For each member: its columns of the table, and its target's mean and spread.
    columns: Array | None
    scales: Floats
    trained_on: str

    def __post_init__(self) -> None:
        self.n_members, self.n_classes = len(self.weights), self.network.n_classes

    @property
    def device(self) -> Device:
        """The device that trained them or, on a machine without it, the CPU."""
        is_here = self.trained_on != "cpu" and self.trained_on in available_devices()
        return DEVICES[self.trained_on if is_here else "cpu"]

    @property
    def block_rows(self) -> int:  # type: ignore[override]
        return self.device.cells // 2**9

    @property
    def block_members(self) -> int:  # type: ignore[override]
        return self.device.cells // (self.block_rows * self.network.n_signals)

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Array]:
        device, network = self.device, self.network
        xp, is_float32 = device.xp, self.weights.dtype == np.float32
        n_rows = len(X) + (-len(X) % ROW_MULTIPLE if is_float32 else 0)
        with explaining_memory():
            table = device.put(np.ascontiguousarray(self.scaling.table(X, n_rows).T))
            for group in groups:
                span, inputs = slice(group.start, group.stop), table
                if self.columns is not None:
                    picked = xp.take(table, device.put(self.columns[span].ravel()), axis=0)
                    inputs = xp.reshape(picked, (len(group), -1, n_rows))
                layers = network.layers(xp, device.put(self.weights[span]))
                scores = network.forward(xp, layers, inputs)[-1]
                outputs = device.fetch(network.expected(xp, scores))[:, :, : len(X)]
                yield self._in_units(outputs, span)

    def _in_units(self, outputs: Array, span: slice) -> Floats:
        if not self.n_classes:
            return self.scales[span, :1, None] + self.scales[span, 1:, None] * outputs
        if self.n_classes == 2:
            return both_classes(outputs)
        if self.n_classes == 1:
            return np.ones(outputs.shape)
        return outputs / outputs.sum(axis=1, keepdims=True, dtype=np.float64)
