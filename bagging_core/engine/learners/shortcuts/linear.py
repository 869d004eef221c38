"""Linear members as one stack of coefficients, so that they predict in one matrix product."""

from collections.abc import Iterator
from dataclasses import dataclass

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.learners.protocol import BLOCK_CELLS, StackedMembers, probabilities


@dataclass(eq=False)
class LinearMembers(StackedMembers):
    weights: Floats
    # None where every member reads every feature.
    features: Ints | None
    n_classes: int

    def __post_init__(self) -> None:
        self.n_members, self.block_rows = len(self.weights), 1024
        per_row = self.width + (0 if self.features is None else self.features.shape[1])
        self.block_members = BLOCK_CELLS // (4 * self.block_rows * per_row)

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        for group in groups:
            weights = self.weights[group.start : group.stop]
            if self.n_classes == 2:
                weights = weights[:, 1:] - weights[:, :1]
            if self.features is None:
                slopes = weights[:, :, :-1].reshape(-1, X.shape[1])
                scores = (slopes @ X.T).reshape(len(group), -1, len(X))
            else:
                scores = weights[:, :, :-1] @ X.T[self.features[group.start : group.stop]]
            scores += weights[:, :, -1:]
            yield probabilities(scores, self.n_classes) if self.n_classes else scores
