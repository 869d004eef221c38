"""Whom to call: the gains of a ranking, and the best place to cut it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import tuning_folds
from bagging_core.evaluation.intervals import Estimate, estimate
from bagging_core.evaluation.losses import class_shares
from bagging_core.evaluation.measures import found_in_top
from bagging_core.predictor.threshold import Selection
from bagging_core.stored import to_plain
from bagging_core.wording import amount, quoted

# Values are given for this many rows.
PER_ROWS = 1_000
GAINS_POINTS = 201

Amount = Annotated[float, Field(ge=0, le=1e15)]


@dataclass(frozen=True)
class Stakes:
    """What picking rows of one class is worth, or how many can be picked."""

    label: Annotated[str, Field(alias="class")]
    hit: Amount = 0.0
    false_alarm: Amount = 0.0
    miss: Amount = 0.0
    budget: Annotated[int, Field(ge=1, le=2**31)] | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and (self.hit or self.false_alarm or self.miss):
            raise InputError("Give either a budget of rows, or values and costs.")
        if self.budget is None and not (self.hit + self.miss > 0 and self.false_alarm > 0):
            raise InputError(
                "Give what a false alarm costs, and what a hit is worth or a miss costs. With "
                "either at 0, it is best to pick every row or none."
            )

    def values(self, is_hit: Bools, picked: Bools | bool) -> Floats:
        """What each row brings in."""
        return np.where(picked, np.where(is_hit, self.hit, -self.false_alarm), -self.miss * is_hit)


@dataclass(frozen=True, eq=False)
class GainsCurve:
    label: str
    # The class's share of all rows.
    share: float
    # For each top share of the ranking, the share of the class's rows that it holds.
    picked: Floats
    found: Floats

    def at(self, picked: float) -> float:
        return float(np.interp(picked, self.picked, self.found))


@dataclass(frozen=True)
class Decision:
    stakes: Stakes
    threshold: float
    # On rows that did not choose the threshold: the share that is picked, and that of the class's.
    picked: float
    found: float
    # With costs, the value of PER_ROWS rows. With a budget, the hits among those picked.
    value: Estimate
    # The same without the model: by picking all or none, whichever is better, or at random.
    value_without: float

    @property
    def selection(self) -> Selection:
        return Selection(self.stakes.label, self.threshold, self.stakes.budget)

    def to_dict(self) -> dict[str, Any]:
        ends = [self.value.low, self.value.high] if np.isfinite(self.value.margin) else None
        return asdict(self) | {
            "stakes": to_plain(self.stakes),
            "value": self.value.mean,
            "value_interval": ends,
        }


class Ranked(NamedTuple):
    """Tested rows, as they bear on picking those of one class."""

    is_hit: Bools
    chances: Floats
    weights: Floats

    @classmethod
    def joined(cls, parts: Iterable["Ranked"]) -> "Ranked":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def found(self, shares: Floats | float) -> Floats:
        return found_in_top(self.is_hit, self.chances, shares, self.weights)


def gains_curve(validation: CrossValidation, position: int) -> GainsCurve | None:
    """Ranked within each fold, whose models differ. None if no tested row has the class."""
    folds = [fold for fold in _tested(validation, position) if fold.is_hit.any()]
    if not folds:
        return None
    picked, data = np.linspace(0, 1, GAINS_POINTS), validation.data
    sizes = [fold.weights.sum() for fold in folds]
    found = np.average([fold.found(picked) for fold in folds], axis=0, weights=sizes)
    return GainsCurve((data.classes or ())[position], class_shares(data)[position], picked, found)


def make_decision(validation: CrossValidation, stakes: Stakes) -> Decision:
    data = validation.data
    folds = _tested(validation, (data.classes or ()).index(stakes.label))
    every = Ranked.joined(folds)
    if stakes.budget is not None:
        share = min(1.0, stakes.budget / data.n_rows)
        found = np.array(
            [x.is_hit.any() and x.mean(x.is_hit) * x.found(share) for x in folds], float
        )
        hits, n_picked = estimate(data.n_rows * found, validation.folds), share * data.n_rows
        rate = every.mean(every.is_hit)
        return Decision(
            stakes,
            float(np.quantile(every.chances, 1 - share, method="higher")),
            share,
            rate and float(np.average(found, weights=validation.fold_weights) / rate),
            Estimate(hits.mean, max(hits.low, 0), min(hits.high, n_picked)),
            n_picked * rate,
        )
    tested, picks = [], []
    for fold, others in zip(folds, tuning_folds(validation.folds, data.split), strict=True):
        if others:
            tested.append(fold)
            threshold = best_threshold(Ranked.joined(folds[k] for k in others), stakes)
            picks.append(fold.chances >= threshold)
    if not tested:
        raise InputError(
            "There are too few dates to choose a threshold on some and test it on others."
        )

    def worth(rows: Ranked, picked: Bools | bool) -> float:
        return PER_ROWS * rows.mean(stakes.values(rows.is_hit, picked))

    rows, picked = Ranked.joined(tested), np.concatenate(picks)
    return Decision(
        stakes,
        best_threshold(every, stakes),
        rows.mean(picked),
        rows.mean(picked & rows.is_hit) / (rows.mean(rows.is_hit) or 1),
        estimate(list(map(worth, tested, picks)), validation.folds).moved_to(worth(rows, picked)),
        max(worth(rows, True), worth(rows, False)),
    )


def best_threshold(rows: Ranked, stakes: Stakes) -> float:
    """Midway between the last row that is worth picking and the next."""
    levels, ranks = np.unique(-rows.chances, return_inverse=True)
    gains = stakes.values(rows.is_hit, True) - stakes.values(rows.is_hit, False)
    count = int(np.append(0, np.bincount(ranks, rows.weights * gains).cumsum()).argmax())
    if count in (0, len(levels)):
        return float(count == 0)
    return float(-levels[count - 1 : count + 1].mean())


def _tested(validation: CrossValidation, position: int) -> list[Ranked]:
    data, pairs = validation.data, zip(validation.folds, validation.results, strict=True)
    return [
        Ranked(data.y[test] == position, result.outputs[:, position], data.weights_of(test))
        for (_, test), result in pairs
    ]


def decision_sentence(decision: Decision, n_rows: int) -> str:
    stakes, value = decision.stakes, decision.value
    label, scale = quoted(stakes.label), 10 * value.margin if 0 < value.margin < np.inf else np.inf
    mean, low, high, without = (
        amount(x, scale) for x in (value.mean, value.low, value.high, decision.value_without)
    )
    span = f" (probably {low} to {high})" if np.isfinite(value.margin) else ""
    if stakes.budget is not None and stakes.budget >= n_rows:
        return f"The budget covers all {n_rows:,} rows, so it finds every row of {label}."
    if stakes.budget is not None:
        return (
            f"Of {n_rows:,} rows, a budget of {stakes.budget:,} reaches down to a probability of "
            f"{decision.threshold:.1%} and finds about {mean} of {label}{span}, against {without} "
            "at random."
        )
    return (
        f"Picking from a probability of {decision.threshold:.1%} takes {decision.picked:.0%} of "
        f"the rows and finds {decision.found:.0%} of {label}. That is worth {mean} for every "
        f"{PER_ROWS:,} rows{span}, against {without} without the model, on rows that did not "
        "choose the threshold."
    )
