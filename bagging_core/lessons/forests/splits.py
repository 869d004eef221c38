"""How a tree chooses its first split: the impurity that each cut of each feature leaves."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.wording import amount, quoted


@dataclass(frozen=True, eq=False)
class Cuts:
    """Every cut between two neighbouring values of one feature. A constant has none."""

    places: Floats
    impurities: Floats

    @property
    def best(self) -> int:
        return int(self.impurities.argmin())


def impurity_name(data: Dataset) -> str:
    return "Variance" if data.classes is None else "Gini impurity"


def uncut_impurity(data: Dataset) -> float:
    return float(_targets(data).var(axis=0).sum())


def cuts_of(data: Dataset, feature: int) -> Cuts:
    """The mean impurity of the two sides, by their rows. Missing values join the better side."""
    order = np.argsort(data.X[:, feature], kind="stable")
    values, targets = data.X[order, feature], _targets(data)[order]
    sums = (targets - targets.mean(axis=0)).cumsum(axis=0)
    last_left, n_known = (
        np.flatnonzero(values[:-1] < values[1:]),
        np.count_nonzero(~np.isnan(values)),
    )

    def removed(left_sums: Floats, n_left: Ints) -> Floats:
        return (left_sums**2).sum(axis=1) / (n_left * (data.n_rows - n_left))

    without_gaps = removed(sums[last_left], last_left + 1)
    with_gaps = removed(sums[last_left] - sums[n_known - 1], last_left + 1 + data.n_rows - n_known)
    places = values[last_left] / 2 + values[last_left + 1] / 2
    return Cuts(places, (uncut_impurity(data) - np.maximum(without_gaps, with_gaps)).clip(0))


def least_impurities(data: Dataset) -> Floats:
    """What the best cut of each feature leaves."""
    uncut, features = uncut_impurity(data), range(len(data.features))
    return np.array([cuts_of(data, place).impurities.min(initial=uncut) for place in features])


def reading(data: Dataset, least: Floats, feature: int, cuts: Cuts) -> str:
    name, best = quoted(data.features[feature].name), int(least.argmin())
    if not len(cuts.places):
        return f"{name} has only one value, so it cannot be cut."
    sentence = (
        f"The best cut of {name}, at {amount(cuts.places[cuts.best])}, lowers the impurity from "
        f"{amount(uncut_impurity(data))} to {amount(least[feature])}."
    )
    if least[best] < least[feature]:
        better = f"{quoted(data.features[best].name)} reaches {amount(least[best])}"
        return f"{sentence} But {better}, so a tree starts there."
    if len(least) == 1:
        return sentence
    rival = amount(np.delete(least, feature).min())
    return f"{sentence} No other feature gets below {rival}, so a tree starts here."


def _targets(data: Dataset) -> Floats:
    """Gini impurity is the summed variance of a 0/1 column for each class."""
    return data.y[:, None] if data.classes is None else 1.0 * (data.y[:, None] == np.unique(data.y))
