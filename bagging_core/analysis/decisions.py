"""Whom to call: the gains of a ranking, and the best place to cut it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate, estimate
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


def gains_curve(validation: CrossValidation, position: int) -> GainsCurve | None:
    """Ranked within each fold, whose models differ. None if no tested row has the class."""
    folds = [(hits, chances) for hits, chances in _tested(validation, position) if hits.any()]
    if not folds:
        return None
    picked = np.linspace(0, 1, GAINS_POINTS)
    curves = [found_in_top(hits, chances, picked) for hits, chances in folds]
    found = np.average(curves, axis=0, weights=[len(hits) for hits, _ in folds])
    data = validation.data
    return GainsCurve(
        (data.classes or ())[position], float(np.mean(data.y == position)), picked, found
    )


def make_decision(validation: CrossValidation, stakes: Stakes) -> Decision:
    data = validation.data
    folds = _tested(validation, (data.classes or ()).index(stakes.label))
    every_hit, every_chance = _joined(folds)
    if stakes.budget is not None:
        share = min(1.0, stakes.budget / data.n_rows)
        found = [
            hits.sum() and hits.sum() * found_in_top(hits, chances, share)
            for hits, chances in folds
        ]
        rates = [count / (share * len(hits)) for count, (hits, _) in zip(found, folds, strict=True)]
        n_picked = share * data.n_rows
        hits = estimate(n_picked * np.array(rates), validation.folds)
        return Decision(
            stakes,
            float(np.quantile(every_chance, 1 - share, method="higher")),
            share,
            float(sum(found) / max(1, every_hit.sum())),
            Estimate(hits.mean, max(hits.low, 0), min(hits.high, n_picked)),
            float(n_picked * every_hit.mean()),
        )
    outcomes = []
    for place, (is_hit, chances) in enumerate(folds):
        if others := _advisers(validation, place):
            outcomes.append(
                (is_hit, chances >= best_threshold(*_joined([folds[k] for k in others]), stakes))
            )
    if not outcomes:
        raise InputError(
            "There are too few dates to choose a threshold on some and test it on others."
        )
    is_hit, picked = _joined(outcomes)
    value = estimate(
        [PER_ROWS * stakes.values(*fold).mean() for fold in outcomes], validation.folds
    )
    return Decision(
        stakes,
        best_threshold(every_hit, every_chance, stakes),
        float(picked.mean()),
        float((picked & is_hit).sum() / max(1, is_hit.sum())),
        value.moved_to(float(PER_ROWS * stakes.values(is_hit, picked).mean())),
        PER_ROWS * max(float(stakes.values(is_hit, way).mean()) for way in (True, False)),
    )


def best_threshold(is_hit: Bools, chances: Floats, stakes: Stakes) -> float:
    """Midway between the last row that is worth picking and the next."""
    levels, ranks = np.unique(-chances, return_inverse=True)
    gains = np.bincount(ranks, stakes.values(is_hit, True) - stakes.values(is_hit, False))
    count = int(np.append(0, gains.cumsum()).argmax())
    if count in (0, len(levels)):
        return float(count == 0)
    return float(-levels[count - 1 : count + 1].mean())


def _tested(validation: CrossValidation, position: int) -> list[tuple[Bools, Floats]]:
    pairs = zip(validation.folds, validation.results, strict=True)
    return [(validation.data.y[test] == position, x.outputs[:, position]) for (_, test), x in pairs]


def _advisers(validation: CrossValidation, fold: int) -> list[int]:
    """The folds that may choose for this one: the others of its pass or, by time, the earlier."""
    first = fold - fold % validation.n_folds
    last = fold if validation.data.split == "time" else first + validation.n_folds
    return [other for other in range(first, last) if other != fold]


def _joined(folds: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    first, second = map(np.concatenate, zip(*folds, strict=True))
    return first, second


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
