"""The fitted mix. It is made of plain arrays and `Members`, and holds no training row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.protocol import Members
from bagging_core.models.encoding import Encoding
from bagging_core.models.mix.inputs import Inputs, View
from bagging_core.models.mix.target import TargetScale
from bagging_core.models.mix.vote import Vote

# Rows × features or classes, and rows, that are predicted at a time.
BLOCK_CELLS, BLOCK_ROWS = 2**19, 4_096


@dataclass(frozen=True, eq=False)
class Part:
    """One component's members on one bag."""

    members: Members
    view: View
    # None for classes.
    scale: TargetScale | None

    def outputs(self, view: Floats, n_members: int | None = None) -> Floats:
        count, total = (
            n_members or self.members.n_members,
            np.zeros((len(view), self.members.width)),
        )
        self.members.add(total, view, range(count), np.full(count, 1 / count), False)
        return total if self.scale is None else self.scale.back(total)


@dataclass(frozen=True, eq=False)
class BagModel:
    """All that was fitted on one bag, with a part for each component."""

    encoding: Encoding
    inputs: Inputs
    parts: tuple[Part, ...]

    def views(self, X: Floats) -> dict[View, Floats]:
        return self.inputs.views(X, self.encoding.encode(X), {part.view for part in self.parts})


@dataclass(frozen=True, eq=False)
class Mix:
    bags: tuple[BagModel, ...]
    # Each component's kind, in plain words.
    kinds: tuple[str, ...]
    vote: Vote
    # How many rows to predict between two reports of progress.
    batch_rows: ClassVar[int] = 4 * BLOCK_ROWS

    @classmethod
    def of(cls, bags: Sequence[BagModel], kinds: Sequence[str], vote: Vote) -> "Mix":
        """Without the components that have no say."""
        kept = np.flatnonzero(vote.weights).tolist()
        return cls(
            tuple(BagModel(b.encoding, b.inputs, tuple(b.parts[k] for k in kept)) for b in bags),
            tuple(kinds[k] for k in kept),
            Vote(vote.weights[kept], vote.factors[kept], vote.power),
        )

    @property
    def weights(self) -> dict[str, float]:
        """Each kind's say."""
        kinds = np.array(self.kinds)
        return {kind: float(self.vote.weights[kinds == kind].sum()) for kind in self.kinds}

    @property
    def sources(self) -> Ints:
        """The features that it reads, which of a wide table are not all."""
        return np.unique(np.concatenate([bag.encoding.sources for bag in self.bags]))

    def outputs(self, X: Floats) -> Floats:
        """Rows × classes of probabilities, or one column of numbers."""
        return self.vote.calibrated(self._mean(X, self.kinds))

    def kind_outputs(self, X: Floats) -> dict[str, Floats]:
        """The outputs of each kind that has a say, before calibration."""
        return {kind: self._mean(X, (kind,)) for kind in self.weights}

    def _mean(self, X: Floats, kinds: Sequence[str]) -> Floats:
        def of_block(rows: range) -> Floats:
            return self.vote.mean(self._part_outputs(X[rows.start : rows.stop], kinds))

        blocks = row_blocks(len(X), X.shape[1] + self.bags[0].parts[0].members.width)
        return np.vstack(run_batches(of_block, blocks or [range(0)], shares_memory=True))

    def _part_outputs(self, X: Floats, kinds: Sequence[str]) -> Iterator[tuple[int, Floats]]:
        for bag in self.bags:
            views = bag.views(X)
            for place, part in enumerate(bag.parts):
                if self.kinds[place] in kinds:
                    yield place, part.outputs(views[part.view])


def row_blocks(n_rows: int, n_columns: int) -> list[range]:
    return chunks(range(n_rows), min(BLOCK_ROWS, BLOCK_CELLS // n_columns))
