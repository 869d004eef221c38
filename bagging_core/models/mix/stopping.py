"""How long each member trains. That is decided by the out-of-bag rows of other bags."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import Progress, run_batches, silent, steps
from bagging_core.engine.learners.protocol import Members
from bagging_core.models.mix.bag import Bag
from bagging_core.models.mix.inputs import View


class Stage(NamedTuple):
    # The summed squared error of the watched rows after each step, and the members at any step.
    losses: Floats
    members_at: Callable[[int], Members]


@dataclass(frozen=True, kw_only=True)
class Component(ABC):
    """One learner at one setting, which is fitted on every bag."""

    kind: ClassVar[str]
    # Its rough share of the time, for the progress bar.
    cost: ClassVar[int] = 1
    # Training ends after this many stages in a row that lower the loss by less than `tolerance`.
    patience: ClassVar[int] = 1
    tolerance: ClassVar[float] = 0.001
    # Which of a bag's views it reads, and whether it learns a skewed target's logarithm.
    view: View = "encoded"
    logarithm: bool = False
    # The length of each stage, in the learner's own steps.
    stages: tuple[int, ...] = (1,)

    @abstractmethod
    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        """Ever more flexible members. `place` gives the component random numbers of its own."""


def growing_stages(total: int, shortest: int, longest: int) -> tuple[int, ...]:
    """Each adds a third to the steps so far, within these bounds."""
    stages: list[int] = []
    while sum(stages) < total:
        stages.append(max(1, min(max(shortest, sum(stages) // 3), longest)))
    return tuple(stages)


def fit_component(
    bags: Sequence[Bag],
    advisers: Sequence[Sequence[int]],
    job: tuple[int, Component],
    progress: Progress = silent,
) -> list[Members]:
    """All bags train side by side. Each keeps the step at which its advisers did best."""
    place, component = job
    paths = [component.train(bag, place) for bag in bags]
    bests: list[list[float]] = [[np.inf] * component.patience for _ in bags]
    chosen: dict[int, Callable[[], Members]] = {}
    undecided = list(range(len(bags)))
    for _, step in steps(component.stages, progress):
        stages = run_batches(next, paths, progress=step, shares_memory=True)
        for own in undecided.copy():
            losses, best = np.sum([stages[k].losses for k in advisers[own]], axis=0), bests[own]
            if own not in chosen or losses.min() < best[-1]:
                chosen[own] = partial(stages[own].members_at, int(losses.argmin()))
            best.append(min(best[-1], losses.min()))
            if best[-1] >= (1 - component.tolerance) * best[-1 - component.patience]:
                undecided.remove(own)
        if not undecided:
            break
    return run_batches(lambda own: chosen[own](), range(len(bags)), shares_memory=True)


def squared_error(outputs: Floats, y: Array) -> float:
    """Summed over the rows, and over the classes if there are any."""
    if outputs.shape[1] == 1:
        return float(((outputs[:, 0] - y) ** 2).sum())
    return float((outputs**2).sum() + (1 - 2 * outputs[np.arange(len(y)), y]).sum())
