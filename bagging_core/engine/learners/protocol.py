"""What a family of learners gives the ensemble. All voting is written against this protocol."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.engine.jobs import Progress, chunks
from bagging_core.engine.sampling import Bags
from bagging_core.errors import InputError

# A float64 array or a sparse matrix in rows. With text, a frame or an array of objects.
Matrix = Any
# The numbers in one block of work.
BLOCK_CELLS = 2**18
# Well short of where the exponential overflows.
MAX_EXPONENT = 600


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


class StackedMembers(Members):
    """Members whose outputs are computed many at a time, in blocks of bounded size."""

    # The rows, and the members, of one block.
    block_rows: int
    block_members: int

    @abstractmethod
    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Array]:
        """For each group of members, their soft outputs on a block: members × width × rows."""

    def add(
        self,
        total: Floats,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools | None = None,
    ) -> None:
        for places, rows, outputs in self._blocks(X, members):
            if hard and self.n_classes:
                outputs = hardened(outputs)
            if mask is not None:
                outputs = outputs * mask[places, None, rows]
            total[rows] += np.einsum("m,mwr->wr", weights[places], outputs).T

    def answers(self, X: Matrix, members: range) -> Floats:
        answers = np.empty((len(members), X.shape[0]), np.intp if self.n_classes else np.float64)
        for places, rows, outputs in self._blocks(X, members):
            answers[places, rows] = _winners(outputs) if self.n_classes else outputs[:, 0]
        return answers

    def _blocks(self, X: Matrix, members: range) -> Iterator[tuple[slice, slice, Array]]:
        groups = chunks(members, self.block_members)
        for start in range(0, X.shape[0], self.block_rows):
            rows = slice(start, start + self.block_rows)
            for group, outputs in zip(groups, self.stacks(_finite(X[rows]), groups), strict=True):
                yield slice(group.start - members.start, group.stop - members.start), rows, outputs


def _finite(X: Matrix) -> Floats:
    X = X if isinstance(X, np.ndarray) else X.toarray()
    if not np.isfinite(X).all():
        found = "NaN" if np.isnan(X).any() else "infinity"
        raise InputError(f"Input X contains {found}, which these members cannot take.")
    return X


def _winners(outputs: Array) -> Array:
    if outputs.shape[1] == 2:
        # Many times faster than `argmax` over so short an axis.
        return outputs[:, 1] > outputs[:, 0]
    return outputs.argmax(axis=1)


def hardened(outputs: Array) -> Bools:
    """True for the class with the largest output, the first among equals."""
    return _winners(outputs)[:, None, :] == np.arange(outputs.shape[1])[:, None]


def both_classes(second: Array, axis: int = 1) -> Floats:
    """From the second class's share, which has one place on the classes' axis."""
    second = second.astype(np.float64, copy=False)
    return np.concatenate([1 - second, second], axis)


def probabilities(scores: Floats, n_classes: int, axis: int = 1) -> Floats:
    """From a score for each class or, of two, the second one's log-odds.

    SciPy has these functions too, but importing them would add a sixth to a saved model's start.
    """
    if n_classes == 2:
        return both_classes(1 / (1 + np.exp(np.minimum(-scores, MAX_EXPONENT))), axis)
    odds = np.exp(scores - scores.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)
