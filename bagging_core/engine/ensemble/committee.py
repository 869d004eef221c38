"""Members, a voting rule and weights: the one place where outputs are combined."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.engine.jobs import chunks, run_batches, thread_count
from bagging_core.engine.learners.protocol import Matrix, Members

# Which of these members may vote on which rows: members × rows.
Voters = Callable[[range], Bools]

VOTING_RULES = {
    "classification": ("average", "majority", "weighted"),
    "regression": ("average", "median", "weighted"),
}
# The most members × rows that are held at once.
MAX_CELLS = 2**23
# In nanoseconds: the least work that is worth a thread, and reading one value.
MIN_THREAD_TIME, CELL_TIME = 500_000, 0.4
# Sums in another order differ in their last bits. Rounding those off keeps a tie a tie.
PRECISION = 1e12


@dataclass(frozen=True, eq=False)
class Committee:
    """An output is rows × classes of probabilities, or one column of numbers."""

    members: Members
    rule: str
    # One for each of `members`, sitting or not.
    weights: Floats
    sitting: range
    n_jobs: int | None = -1

    @property
    def hard(self) -> bool:
        return self.rule != "average"

    def only(self, sitting: range) -> "Committee":
        return replace(self, sitting=sitting)

    def outputs(self, X: Matrix, voters: Voters | None = None) -> Floats:
        """The combined output; NaN for a row on which nobody votes."""
        if voters is not None or self.rule == "median":
            return next(self.stages(X, [len(self.sitting)], voters))
        total = np.zeros((X.shape[0], self.members.width))

        def combine(rows: slice) -> None:
            own = total[rows]
            self.members.add(own, X[rows], self.sitting, self._weights(self.sitting), self.hard)
            self._normalised(own, self._sitting_weight, out=own)

        self._share_rows(combine, X, self.sitting)
        return total

    def stages(
        self, X: Matrix, sizes: Sequence[int], voters: Voters | None = None
    ) -> Iterator[Floats]:
        """The output of the first `size` members, for each of the ascending sizes, in one pass."""
        if self.rule == "median":
            yield from self._medians(X, sizes, voters)
            return
        n_rows = X.shape[0]
        total, weight = np.zeros((n_rows, self.members.width)), np.zeros((n_rows, 1))
        for done, size in zip([0, *sizes], sizes, strict=False):
            step = size if voters is None else MAX_CELLS // n_rows
            for members in chunks(self.sitting[done:size], step):
                weights = self._weights(members)
                mask = None if voters is None else voters(members)
                self._add(total, X, members, mask)
                weight[:, 0] += weights.sum() if mask is None else np.einsum("m,mr", weights, mask)
            yield self._normalised(total, np.where(weight > 0, weight, np.nan))

    def paint(self, xs: Floats, ys: Floats) -> Floats | None:
        """The output over an ascending grid, if the members have a fast way to it."""
        if self.rule == "median":
            return None
        weights = self._weights(self.sitting)
        total = self.members.paint(xs, ys, self.sitting, weights, self.hard)
        return None if total is None else self._normalised(total, self._sitting_weight)

    @cached_property
    def _sitting_weight(self) -> float:
        return float(self._weights(self.sitting).sum())

    def _weights(self, members: range) -> Floats:
        return self.weights[members.start : members.stop]

    def _add(self, total: Floats, X: Matrix, members: range, mask: Bools | None) -> None:
        def add_rows(rows: slice) -> None:
            weights, own_mask = self._weights(members), None if mask is None else mask[:, rows]
            self.members.add(total[rows], X[rows], members, weights, self.hard, own_mask)

        self._share_rows(add_rows, X, members)

    def _share_rows(self, work: Callable[[slice], None], X: Matrix, members: range) -> None:
        """Threads share out the rows, so each row adds its members in one order on any machine."""
        n_rows, n_features = X.shape
        row_time = len(members) * self.members.row_time + n_features * CELL_TIME
        n_parts = int(n_rows * row_time / MIN_THREAD_TIME)
        if n_parts < 2:
            work(slice(None))
            return
        parts = chunks(range(n_rows), -(-n_rows // min(n_parts, thread_count(self.n_jobs))))
        spans = [slice(part.start, part.stop) for part in parts]
        run_batches(work, spans, self.n_jobs, shares_memory=True)

    def _normalised(self, total: Floats, weight: Floats | float, out: Any = None) -> Floats:
        if not self.members.n_classes:
            return np.divide(total, weight, out)
        output = np.multiply(total, PRECISION / weight, out)
        # The absolute value turns the -0.0 of a painted zero into 0.0.
        np.abs(np.rint(output, output), output)
        return np.divide(output, PRECISION, output)

    def _medians(self, X: Matrix, sizes: Sequence[int], voters: Voters | None) -> Floats:
        n_rows = X.shape[0]
        members = self.sitting[: sizes[-1]]
        medians = np.empty((len(sizes), n_rows, 1))
        if voters is not None:
            # Packed into bits, the whole mask is small enough to keep while the rows go by.
            batches = chunks(members, MAX_CELLS // n_rows)
            packed = np.vstack([np.packbits(voters(batch), axis=1) for batch in batches])
        for rows in chunks(range(n_rows), 8 * max(1, MAX_CELLS // (8 * len(members)))):
            span = slice(rows.start, rows.stop)
            answers = self.members.answers(X[span], members)
            if voters is not None:
                mask = np.unpackbits(packed[:, rows.start // 8 :], axis=1, count=len(rows))
                answers[mask == 0] = np.nan
            for stage, size in enumerate(sizes):
                medians[stage, span, 0] = _median_of_present(answers[:size])
        return medians


def _median_of_present(answers: Floats) -> Floats:
    """`np.nanmedian` down the columns, without its loop over them."""
    ordered = np.sort(answers, axis=0)
    present = np.count_nonzero(~np.isnan(answers), axis=0)
    columns = np.arange(answers.shape[1])
    return (ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]) / 2


def decide(outputs: Floats, is_classification: bool) -> Array:
    """Class positions or numbers. A tied vote goes to the class that comes first."""
    if is_classification and outputs.shape[-1] == 2:
        # Several times faster than `argmax` over so short an axis.
        return (outputs[..., 1] > outputs[..., 0]).astype(np.intp)
    return outputs.argmax(axis=-1) if is_classification else outputs[..., 0]
