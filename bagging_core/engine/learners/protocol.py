"""What a family of learners gives the ensemble. All voting is written above this seam."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.engine.jobs import Progress
from bagging_core.engine.sampling import Bags

# A float64 array or a sparse matrix in rows. With text, a frame or an array of objects.
Matrix = Any


@dataclass(frozen=True, eq=False)
class Training:
    X: Matrix
    # Class positions from 0, or numbers where `n_classes` is 0.
    y: Array
    n_classes: int
    bags: Bags
    n_jobs: int | None
    progress: Progress


class Members(ABC):
    """The fitted members of one ensemble."""

    n_members: int
    # 0 for regression.
    n_classes: int
    # Roughly the nanoseconds that one member takes for one row. It decides when threads pay.
    row_time: float = 4

    @property
    def width(self) -> int:
        """The columns of an output: one for each class, or one for a number."""
        return max(1, self.n_classes)

    @abstractmethod
    def add(
        self,
        total: Floats,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools | None = None,
    ) -> None:
        """Add each member's output, times its weight, into `total` (rows × width).

        A hard output is 1 for the member's class; a soft one is its probabilities. `weights` and
        `mask` (members × rows, true where the member votes) line up with `members`.
        """

    def output(self, X: Matrix, member: int, hard: bool = False) -> Floats:
        """One member's output, rows × width."""
        total = np.zeros((X.shape[0], self.width))
        self.add(total, X, range(member, member + 1), np.ones(1), hard)
        return total

    def answers(self, X: Matrix, members: range) -> Floats:
        """Members × rows: each member's class position or number."""
        outputs = (self.output(X, member, hard=True) for member in members)
        return np.array([out.argmax(axis=1) if self.n_classes else out[:, 0] for out in outputs])

    def paint(
        self, xs: Floats, ys: Floats, members: range, weights: Floats, hard: bool
    ) -> Floats | None:
        """What `add` gives on an ascending grid (ys × xs × width), if there is a faster way."""
        return None


class Family(Protocol):
    def fit(self, training: Training) -> Members: ...
