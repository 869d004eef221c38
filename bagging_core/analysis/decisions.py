"""Whom to call: the gains of a ranking, and the best place to cut it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from bagging_core.arrays import Bools, Floats
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import tuning_folds
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.measures import hits_in_top, ranking_curve
from bagging_core.predictor.threshold import Selection, reaches
from bagging_core.stored import to_plain
from bagging_core.wording import amount, counted, quoted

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


@dataclass(frozen=True)
class Top:
    """The first rows of the ranked list."""

    rows: int
    hits: int
    # Of the whole list's scored rows.
    all_rows: int
    all_hits: int
    # The same as shares, by weight where rows have one: of the rows, and of the class's rows.
    picked: float
    found: float
    # The class's share of all rows.
    share: float
    is_weighted: bool


@dataclass(frozen=True)
class Decision:
    stakes: Stakes
    threshold: float
    top: Top
    # Cross-checked: each fold is cut by a threshold from other folds, or by its part of the budget.
    # With costs, the value of PER_ROWS rows. With a budget, the hits among those picked.
    value: Estimate
    # The same without the model: by picking all or none, whichever is better, or at random.
    value_without: float

    @property
    def selection(self) -> Selection:
        return Selection(self.stakes.label, self.threshold, self.stakes.budget)

    def to_dict(self) -> dict[str, Any]:
        return {
            "stakes": to_plain(self.stakes),
            "threshold": self.threshold,
            "rows_picked": self.top.rows,
            "hits": self.top.hits,
            "picked": self.top.picked,
            "found": self.top.found,
            "value": self.value.mean,
            "value_interval": self.value.ends,
            "value_without": self.value_without,
        }


class Ranked(NamedTuple):
    """Tested rows, as they bear on picking those of one class."""

    is_hit: Bools
    chances: Floats
    weights: Floats

    @classmethod
    def joined(cls, parts: Iterable["Ranked"]) -> "Ranked":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def top(self, count: int | None = None) -> Top:
        """Of rows that are in order; by default, a tenth of them."""
        count = max(1, round(len(self.is_hit) / 10)) if count is None else count
        is_hit, weights = self.is_hit[:count], self.weights[:count]
        total, hits = self.weights.sum(), self.weights @ self.is_hit
        counts = len(is_hit), int(is_hit.sum()), len(self.is_hit), int(self.is_hit.sum())
        shares = weights.sum() / total, weights @ is_hit / (hits or 1), hits / total
        picked, found, share = map(float, shares)
        return Top(*counts, picked, found, share, bool(np.ptp(self.weights)))

    def cut(self, threshold: float) -> Top:
        return self.top(int(np.count_nonzero(reaches(self.chances, threshold))))

    def gains(self) -> tuple[Floats, Floats]:
        """Top shares of the ranking, and the share of the class's rows that each holds."""
        rows, hits, _ = ranking_curve(*self)
        picked = np.linspace(0, 1, GAINS_POINTS)
        return picked, np.interp(picked, rows / rows[-1], hits / hits[-1])


def ranked_list(validation: CrossValidation, position: int) -> Ranked:
    """The scored rows of the list that a user downloads, in its order."""
    held, data = validation.held_out, validation.data
    order = np.lexsort((held.rows, -held.outputs[:, position]))
    rows = held.rows[order]
    return Ranked(data.y[rows] == position, held.outputs[order, position], data.weights_of(rows))


def make_decision(validation: CrossValidation, stakes: Stakes) -> Decision:
    data, tests = validation.data, [test for _, test in validation.folds]
    position = (data.classes or ()).index(stakes.label)
    folds, listed = _tested(validation, position), ranked_list(validation, position)
    if stakes.budget is not None:
        top = listed.top(stakes.budget)
        added = [
            hits_in_top(x.is_hit, x.chances, top.rows / top.all_rows, x.weights) for x in folds
        ]
        rate = validation.ratio(tests, added, repeat(top.rows / top.all_rows))
        hit_rate = replace(rate, scale="share", n_cases=top.rows).estimate
        hits = Estimate(*(top.rows * x for x in (hit_rate.mean, hit_rate.low, hit_rate.high)))
        return Decision(
            stakes, float(listed.chances[top.rows - 1]), top, hits, top.rows * top.share
        )
    cuts = {
        fold: best_threshold(Ranked.joined(folds[k] for k in others), stakes)
        for fold, others in enumerate(tuning_folds(validation.folds, data.split))
        if others
    }
    if not cuts:
        raise InputError(
            "There are too few dates to choose a threshold on some and test it on others."
        )

    def worth(cut_of: dict[int, float]) -> Estimate:
        rows, values = [test[:0] for test in tests], [np.zeros(0)] * len(tests)
        for fold, cut in cut_of.items():
            own = folds[fold]
            rows[fold] = tests[fold]
            values[fold] = stakes.values(own.is_hit, reaches(own.chances, cut))
        return validation.ratio(rows, values, repeat(1 / PER_ROWS)).estimate

    threshold = best_threshold(Ranked.joined(folds), stakes)
    top = listed.cut(threshold)
    without = max(worth(dict.fromkeys(cuts, cut)).mean for cut in (-np.inf, np.inf))
    return Decision(stakes, threshold, top, worth(cuts), without)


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


def top_text(top: Top, target: str, label: str) -> str:
    """To follow "Of" or "of"."""
    rate, weighed = top.found * top.share / top.picked, "by weight " * top.is_weighted
    return (
        f"the {counted(top.rows, 'row')} ranked highest, {top.hits:,} "
        f"{'has' if top.hits == 1 else 'have'} {quoted(target)} = {quoted(label)} "
        f"({weighed}{rate:.0%}, against {top.share:.0%} overall)"
    )


def picked_sentence(top: Top, label: str, threshold: float) -> str:
    weighed = " by weight" * top.is_weighted
    return (
        f"Looking back, a threshold of {threshold:.1%} picks {top.rows:,} of "
        f"{top.all_rows:,} scored rows ({top.picked:.1%}{weighed}) and finds {top.hits:,} of the "
        f"{top.all_hits:,} with {quoted(label)} ({top.found:.0%}{weighed})."
    )


def decision_sentence(decision: Decision) -> str:
    stakes, value, top = decision.stakes, decision.value, decision.top
    label, scale = quoted(stakes.label), 10 * value.margin if 0 < value.margin < np.inf else np.inf
    mean, low, high, without = (
        amount(x, scale) if stakes.budget is None else f"{x:,.0f}"
        for x in (value.mean, value.low, value.high, decision.value_without)
    )
    span = f" (probably {low} to {high})" if value.ends else ""
    if stakes.budget is not None and stakes.budget >= top.all_rows:
        return f"The budget covers all {top.all_rows:,} scored rows, so it finds every {label}."
    listed = picked_sentence(top, stakes.label, decision.threshold)
    if not top.rows:
        listed = "At these costs, it is best to pick no row."
    if stakes.budget is not None:
        return (
            f"{listed} Cross-checked fold by fold, the budget finds about {mean}{span}, against "
            f"{without} at random."
        )
    return (
        f"{listed} Cross-checked on rows that did not choose the threshold, picking is worth "
        f"{mean} for every {PER_ROWS:,} rows{span}, against {without} without the model."
    )
