"""The fitted mix. It is made of plain arrays and `Members`, and holds no training row."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.datasets.texts import Texts
from bagging_core.engine.jobs import Progress, chunks, run_batches
from bagging_core.engine.learners.protocol import Members, StackedMembers
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.models.encoding import Encoding
from bagging_core.models.mix.inputs import Inputs, TargetScale, View
from bagging_core.models.protocol import Band
from bagging_core.models.ranges import Ranges
from bagging_core.models.series.members import Smoothers
from bagging_core.models.text import TextScorer
from bagging_core.wording import joined

# Rows × features or classes, and rows, that are predicted at a time.
BLOCK_CELLS, BLOCK_ROWS = 2**19, 4_096
# Shared out among the classes before calibration, so that none is ever ruled out.
DOUBT = 2e-4
# With a calibrating power this near to 1, a mix is nearly the mean of its bags.
MILD_CALIBRATION = 0.5
# Over so many steps ahead, the weights of a series' next step fade to 1/e.
NEAR_STEPS = 12

# What the parts read, and what the lines add beyond the range.
Views = dict[View | Literal["beyond"], Floats]


@dataclass(frozen=True, eq=False)
class Vote:
    # For each component. The weights sum to 1.
    weights: Floats
    # The mean of a logarithm, taken back, is too low. These factors make up for that.
    factors: Floats
    # Probabilities are raised to this power and scaled to a sum of 1 (temperature scaling).
    power: float
    # Where a number piles up at its least or largest value, it stops there.
    bounds: Floats | None = None
    # For a series: the weights of its next step, which fade into the others with the distance.
    near: Floats | None = None

    def mean(self, outputs: Iterable[tuple[int, Floats]], nearness: Floats | float = 0.0) -> Floats:
        """The weighted mean of some components' outputs, each given with its place."""
        total: Floats | float = 0.0
        weight: Floats | float = 0.0
        for place, output in outputs:
            # The tiny term makes the mean of components without any weight an even one.
            share = self.weights[place] + 1e-12
            if self.near is not None:
                share = share + nearness * (self.near[place] - self.weights[place])
            total, weight = total + share * self.factors[place] * output, weight + share
        return np.asarray(total / weight)

    def calibrated(self, outputs: Floats) -> Floats:
        if outputs.shape[1] > 1:
            return tempered(outputs, self.power)
        return outputs if self.bounds is None else outputs.clip(*self.bounds)


def tempered(chances: Floats, power: float) -> Floats:
    raised = (chances + DOUBT / chances.shape[1]) ** power
    return raised / raised.sum(axis=1, keepdims=True)


@dataclass(eq=False)
class KernelMembers(StackedMembers):
    landmarks: Floats
    reach: float
    linear: LinearMembers

    def __post_init__(self) -> None:
        self.n_members, self.n_classes = self.linear.n_members, self.linear.n_classes
        self.block_rows, self.block_members = 128, self.linear.block_members

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        return self.linear.stacks(cauchy_kernel(X, self.landmarks, self.reach), groups)


def cauchy_kernel(X: Array, landmarks: Array, reach: float) -> Array:
    """The Cauchy kernel, 1 / (1 + squared distance / reach). It needs no exponential."""
    cells = X @ (-2 * landmarks.T)
    cells += (X**2).sum(axis=1, keepdims=True)
    cells += (landmarks**2).sum(axis=1) + reach
    return np.divide(reach, cells, out=cells)


@dataclass(frozen=True, eq=False)
class Part:
    """One component's members on one bag."""

    members: Members
    view: View
    # None for classes, and for members that answer in the target's units.
    scale: TargetScale | None

    def outputs(self, views: Views, n_members: int | None = None) -> Floats:
        view = views[self.view]
        count, total = (
            n_members or self.members.n_members,
            np.zeros((len(view), self.members.width)),
        )
        self.members.add(total, view, range(count), np.full(count, 1 / count), False)
        return total if self.scale is None else self.scale.back(total, views.get("beyond", 0.0))


@dataclass(frozen=True, eq=False)
class BagModel:
    """All that was fitted on one bag, with a part for each component."""

    encoding: Encoding
    inputs: Inputs
    parts: tuple[Part, ...]
    # Past these ends, every part answers as at the end itself, and a straight line is added.
    lines: Ranges | None = None

    def views(self, X: Floats) -> Views:
        encoded, views = self.encoding.encode(X), Views()
        if self.lines:
            encoded, beyond = self.lines.split(encoded)
            views["beyond"] = beyond[:, None]
        views.update(self.inputs.views(X, encoded, {part.view for part in self.parts}).items())
        return views

    def nearness(self, X: Floats) -> Floats | float:
        """A column: 1 for a series' next step, and less for later ones."""
        for part in self.parts:
            if isinstance(part.members, Smoothers):
                ahead = part.members.grid.ahead(X)[:, None]
                return (ahead > 0) * np.exp((1 - ahead.clip(1)) / NEAR_STEPS)
        return 0.0


@dataclass(frozen=True, eq=False)
class Mix:
    bags: tuple[BagModel, ...]
    # Each component's kind, in plain words.
    kinds: tuple[str, ...]
    vote: Vote
    batch_rows: ClassVar[int] = 4 * BLOCK_ROWS
    affordable_rows: ClassVar[int] = 12_000
    holds_rows: ClassVar[bool] = False
    class_factors: ClassVar[None] = None

    @classmethod
    def of(cls, bags: Sequence[BagModel], kinds: Sequence[str], vote: Vote) -> "Mix":
        """Without the components that have no weight."""
        kept = np.flatnonzero(vote.weights + (0 if vote.near is None else vote.near)).tolist()
        near = None if vote.near is None else vote.near[kept]
        return cls(
            tuple(replace(b, parts=tuple(b.parts[k] for k in kept)) for b in bags),
            tuple(kinds[k] for k in kept),
            replace(vote, weights=vote.weights[kept], factors=vote.factors[kept], near=near),
        )

    @property
    def weights(self) -> dict[str, float]:
        """Each kind's weight."""
        kinds = np.array(self.kinds)
        return {kind: float(self.vote.weights[kinds == kind].sum()) for kind in self.kinds}

    @property
    def description(self) -> str:
        return f"a mix of {joined([kind.lower() for kind in self.weights])}"

    def reads(self, n_features: int) -> Bools:
        return np.isin(range(n_features), np.concatenate([x.encoding.sources for x in self.bags]))

    def reading(self, texts: Mapping[int, Texts]) -> "Mix":
        bags = (replace(bag, encoding=bag.encoding.reading(texts)) for bag in self.bags)
        return replace(self, bags=tuple(bags))

    def scorers(self, place: int) -> Sequence[TextScorer]:
        return [bag.encoding.scorers[place] for bag in self.bags if place in bag.encoding.scorers]

    def terms(self) -> Sequence["Mix"]:
        if abs(self.vote.power - 1) > MILD_CALIBRATION:
            return [self]
        return [replace(self, bags=(bag,)) for bag in self.bags]

    def votes(self, row: Floats) -> dict[str, Floats]:
        return {kind: outputs[0] for kind, outputs in self.kind_outputs(row).items()}

    def band(self, X: Floats, summarise: Callable[[Floats], Floats], progress: Progress) -> Band:
        summaries = [summarise(x) for x in (self.outputs(X), *self.kind_outputs(X).values())]
        return Band(np.min(summaries, axis=0), np.max(summaries, axis=0), "Range of the kinds")

    def outputs(self, X: Floats) -> Floats:
        """Rows × classes of probabilities, or one column of numbers."""
        return self.vote.calibrated(self._mean(X, self.kinds))

    def kind_outputs(self, X: Floats) -> dict[str, Floats]:
        """The outputs of each kind that has weight, before calibration."""
        return {kind: self._mean(X, (kind,)) for kind in self.weights}

    def _mean(self, X: Floats, kinds: Sequence[str]) -> Floats:
        def of_block(rows: range) -> Floats:
            own = X[rows.start : rows.stop]
            return self.vote.mean(self._part_outputs(own, kinds), self.bags[0].nearness(own))

        blocks = row_blocks(len(X), X.shape[1] + self.bags[0].parts[0].members.width)
        return np.vstack(run_batches(of_block, blocks or [range(0)], shares_memory=True))

    def _part_outputs(self, X: Floats, kinds: Sequence[str]) -> Iterator[tuple[int, Floats]]:
        for bag in self.bags:
            views = bag.views(X)
            for place, part in enumerate(bag.parts):
                if self.kinds[place] in kinds:
                    yield place, part.outputs(views)


def row_blocks(n_rows: int, n_columns: int) -> list[range]:
    return chunks(range(n_rows), min(BLOCK_ROWS, BLOCK_CELLS // n_columns))
