"""From probabilities to classes, and to the rows that are picked."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.ensemble.committee import decide
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import rarest_class
from bagging_core.wording import counted, listed, quoted

EVEN = 0.5


def reaches(chances: Floats, threshold: float) -> Bools:
    """A threshold of 100% stands for "none", even where every member is sure."""
    return (chances >= threshold) & (threshold < 1)


@dataclass(frozen=True)
class Threshold:
    """Of two classes, answer `label` wherever its probability is at least `value`."""

    label: Annotated[str, Field(alias="class")]
    value: float

    def __post_init__(self) -> None:
        if not 0 <= self.value <= 1:
            raise InputError(f"The threshold must be from 0 to 1, not {self.value!r:.60}.")

    @property
    def is_even(self) -> bool:
        """Whether it just answers the likelier class."""
        return self.value == EVEN

    @property
    def sentence(self) -> str:
        if self.value == 1:
            return f"It never answers {quoted(self.label)}."
        return f"It answers {quoted(self.label)} from a probability of {100 * self.value:.3g}% up."


def even_threshold(data: Dataset) -> Threshold | None:
    """What answers the likelier of two classes."""
    classes = data.classes or ()
    return Threshold(classes[rarest_class(data)], EVEN) if len(classes) == 2 else None


def choose_classes(outputs: Floats, classes: tuple[str, ...], threshold: Threshold | None) -> Ints:
    """Each row's class position."""
    if threshold is None:
        return decide(outputs, is_classification=True)
    positive = classes.index(threshold.label)
    is_positive = reaches(outputs[:, positive], round(threshold.value, 12))
    return np.where(is_positive, positive, 1 - positive)


def check_class(label: str, target: str, classes: tuple[str, ...] | None) -> None:
    if classes is None:
        raise InputError(f"Rows are picked by class, and {quoted(target)} is a number.")
    if label not in classes:
        raise InputError(f"There is no class {quoted(label)}, only {listed(classes)}.")


def check_threshold(threshold: Threshold | None, data: Dataset) -> None:
    if threshold is None:
        return
    if data.classes is None or len(data.classes) != 2:
        raise InputError(f"A threshold needs two classes, which {quoted(data.target)} lacks.")
    if threshold.label not in data.classes:
        first, second = map(quoted, data.classes)
        raise InputError(
            f"The threshold is for {quoted(threshold.label)}, but the classes are {first} and "
            f"{second}."
        )


@dataclass(frozen=True)
class Selection:
    label: str
    threshold: float
    # If set, this many of the likeliest rows are picked, whatever their probability.
    budget: int | None = None

    @property
    def sentence(self) -> str:
        label = quoted(self.label)
        if self.budget is not None:
            return f"It selects the {counted(self.budget, 'row')} likeliest to be {label}."
        if self.threshold == 1:
            return f"It selects no row: at these costs, none is likely enough to be {label}."
        return f"It selects rows whose probability of {label} is at least {self.threshold:.1%}."

    def columns(self, chances: Floats) -> dict[str, Array]:
        """Each row's rank from 1, and whether it is picked. Of equal rows, the earlier is first."""
        ranks = np.empty(len(chances), np.int64)
        ranks[np.argsort(-chances, kind="stable")] = np.arange(1, len(chances) + 1)
        picked = reaches(chances, self.threshold) if self.budget is None else ranks <= self.budget
        return {"rank": ranks, "selected": picked}
