"""Segments with a high outcome: rules that are found on half the rows and tested on the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bagging_core.analysis.anonymous import FEWEST_ROWS
from bagging_core.analysis.summary.conditions import (
    Condition,
    Outcome,
    conditions_on,
    is_crowd,
    readable,
)
from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset, bag_units
from bagging_core.engine.sampling import at_most
from bagging_core.models.screening import strongest_features
from bagging_core.tables.columns.display import is_date
from bagging_core.wording import counted

MAX_SEGMENTS, MAX_CONDITIONS, MAX_SEARCHES = 3, 3, 6
SEARCHED_ROWS, SEARCHED_FEATURES, BEAM = 10_000, 40, 10
# Of the searched rows, a segment has at least this share.
LEAST_SHARE = 0.01
# A further condition must raise the search's score by this factor.
WORTHWHILE = 1.05
# In standard errors on the other rows: for a segment (one-sided 0.5%), and each condition (5%).
CONFIRMED, NEEDED = 2.58, 1.64


@dataclass(frozen=True, eq=False)
class Segment:
    rule: str
    # All the rows of the data set that meet it.
    rows: Ints
    # Their mean outcome, and that of those among them that the search did not see.
    mean: float
    confirmed_mean: float
    # Of the class's rows or the target's total; None where the target can be negative.
    share: float | None

    @property
    def key(self) -> str:
        """What stands for it in a cache, beside its analysis."""
        return self.rule


def find_segments(outcome: Outcome) -> tuple[Segment, ...]:
    """Each lies mostly in the rows that the earlier ones leave, but is counted in all rows."""
    whole, unit_of = outcome.data, bag_units(outcome.data)
    is_searched = np.random.default_rng(0).permutation(unit_of.max() + 1)[unit_of] % 2 == 0
    if min(is_searched.sum(), (~is_searched).sum()) < 2 * FEWEST_ROWS:
        return ()
    searched = at_most(np.flatnonzero(is_searched), SEARCHED_ROWS)
    places = strongest_features(whole.take(searched), SEARCHED_FEATURES).tolist()
    data = readable(whole.select(places), searched)
    conditions = _candidates(data, searched)
    if not conditions:
        return ()
    X, weights = data.X[searched], data.weights_of()
    meets = np.array([condition.holds(X) for condition in conditions], np.float32)
    values = outcome.values
    if data.classes is None:
        # One huge value must neither make a segment nor hide one.
        values = values.clip(*np.quantile(values, (0.005, 0.995)))
    excess = (values - np.average(values, weights=weights)) / (values.std() or 1)
    test = _Test(data.X, excess, weights / weights.mean(), unit_of)
    is_free, is_shown = np.ones(data.n_rows, np.bool_), np.zeros(data.n_rows, np.bool_)
    segments, n_tested = [], 0
    for _ in range(MAX_SEARCHES):
        own, among = test.weights[searched] * is_free[searched], is_free & ~is_searched
        rule = test.pruned([conditions[k] for k in _search(meets, excess[searched], own)], among)
        if not rule or n_tested == MAX_SEGMENTS:
            break
        rows = _meeting(rule, data.X)
        is_free &= ~rows
        if is_shown[rows].mean() >= 0.5:
            continue
        n_tested += 1
        lead = min(test.lead(rows, among), test.lead(rows, ~is_searched))
        if lead >= CONFIRMED and is_crowd(data, rows & among):
            segments.append(_segment(outcome, rule, rows, rows & ~is_searched))
            is_shown |= rows
    return tuple(segments)


def _candidates(data: Dataset, searched: Ints) -> list[Condition]:
    sample = data.take(searched)
    # A stretch of the past does not come again.
    places = [k for k, x in enumerate(data.features) if not (is_date(x) and data.split == "time")]
    return [condition for place in places for condition in conditions_on(sample, place)]


def _search(meets: Array, excess: Floats, weights: Floats) -> tuple[int, ...]:
    """A beam search for the rule with the largest mean excess × √rows. Weight 0 hides a row."""
    fewest = max(FEWEST_ROWS, LEAST_SHARE * len(excess))
    summed = np.array([weights > 0, weights * excess, weights**2], np.float32)
    beam: list[tuple[int, ...]] = [()]
    best, best_score = beam[0], 0.0
    for _ in range(MAX_CONDITIONS):
        inside = np.array([meets[list(rule)].prod(axis=0) for rule in beam])
        counts, sums, squares = (inside * summed[:, None]) @ meets.T
        scores = np.where(counts >= fewest, sums / np.sqrt(squares + 1e-12), 0)
        # Each pair of conditions comes up twice.
        order = np.argsort(-scores, axis=None, kind="stable")[: 2 * BEAM]
        rules = [(*beam[k // len(meets)], int(k % len(meets))) for k in order]
        if scores.max() > WORTHWHILE * best_score:
            best, best_score = rules[0], scores.max()
        beam = list({frozenset(rule): rule for rule in rules}.values())[:BEAM]
    return best


@dataclass(frozen=True, eq=False)
class _Test:
    X: Floats
    # Each row's outcome less the mean of all.
    excess: Floats
    weights: Floats
    # Copies, a subject's rows and a stretch of time are one piece of evidence.
    unit_of: Ints

    def pruned(self, rule: list[Condition], among: Bools) -> list[Condition]:
        """Without the conditions that add nothing to the others in these rows."""
        while len(rule) > 1:
            rests = [rule[:k] + rule[k + 1 :] for k in range(len(rule))]
            inside = _meeting(rule, self.X)
            leads = [self.lead(inside, among & _meeting(rest, self.X)) for rest in rests]
            if min(leads) >= NEEDED:
                break
            rule = rests[int(np.argmin(leads))]
        return rule

    def lead(self, inside: Bools, among: Bools) -> float:
        """Of the rows inside over the others, in standard errors: a robust score test."""
        if not among.any():
            return 0.0
        weights = self.weights[among]
        x, y = (v[among] - np.average(v[among], weights=weights) for v in (inside, self.excess))
        sums = np.bincount(self.unit_of[among], weights * x * y)
        return float(sums.sum() / (np.linalg.norm(sums) + 1e-9))


def _meeting(rule: Sequence[Condition], X: Floats) -> Bools:
    return np.logical_and.reduce([condition.holds(X) for condition in rule])


def _segment(outcome: Outcome, rule: Sequence[Condition], rows: Bools, unseen: Bools) -> Segment:
    amounts = outcome.values * outcome.data.weights_of()
    share = float(amounts[rows].sum() / amounts.sum()) if amounts.min() >= 0 else None
    text = " and ".join(map(str, rule))
    return Segment(text, np.flatnonzero(rows), outcome.mean(rows), outcome.mean(unseen), share)


def whole_name(data: Dataset) -> str:
    """What a segment has a share of."""
    return "all cases" if data.classes else "the total"


def segment_sentence(segment: Segment, outcome: Outcome) -> str:
    share = (
        ""
        if segment.share is None
        else f" They hold {segment.share:.0%} of {whole_name(outcome.data)}."
    )
    return (
        f"{segment.rule}: in {counted(len(segment.rows), 'row')}, {outcome.name} is "
        f"{outcome.text(segment.mean)}, against {outcome.text(outcome.mean())} overall.{share}"
    )
