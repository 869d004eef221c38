"""A cross-validation, summed up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging_core.analysis.validation import Validation
from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Split, Task
from bagging_core.evaluation.folds import Fold, units
from bagging_core.evaluation.intervals import Estimate, as_accuracy, as_r2, difference, estimate

# Members are enough once all the others add no more than this, or a quarter of the score's margin.
NEGLIGIBLE, MAX_NEGLIGIBLE = 0.005, 0.02


@dataclass(frozen=True)
class Score:
    """Means over the same folds: accuracy for classes, R² for numbers."""

    split: Split
    without: tuple[str, ...]
    # The ensemble, one model, and always answering the commonest class or the mean.
    bagged: float
    single: float
    baseline: float
    # By time only: always answering the last target that training saw.
    last_known: float | None
    interval: Estimate
    single_interval: Estimate
    # Of the ensemble over one model.
    gain: Estimate
    # Over the better guess. It is for judging that lead; for numbers its unit is not R².
    lead: Estimate
    # Whether the ensemble is ahead in every fold: of the better guess, and of one model.
    always_leads: bool
    always_gains: bool

    def to_dict(self) -> dict[str, Any]:
        def ends(interval: Estimate) -> list[float] | None:
            return [interval.low, interval.high] if np.isfinite(interval.margin) else None

        return {
            "split": self.split,
            "without": list(self.without),
            "bagged": self.bagged,
            "single": self.single,
            "baseline": self.baseline,
            "last_known": self.last_known,
            "bagged_interval": ends(self.interval),
            "gain_interval": ends(self.gain),
        }


@dataclass(frozen=True, eq=False)
class SizeCurve:
    sizes: tuple[int, ...]
    scores: Floats
    enough: int
    # What the members after `enough` add to the score.
    rest: float


def summarise(validation: Validation, without: tuple[str, ...] = ()) -> Score:
    data, folds = validation.data, validation.folds
    bagged, single, baseline, last_known = validation.scores(
        [(r.curve[-1], r.single, r.baseline, r.last_known) for r in validation.results]
    ).T

    tested = validation.held_out.rows
    best_guess = last_known if last_known.mean() > baseline.mean() else baseline
    return Score(
        data.split,
        without,
        float(bagged.mean()),
        float(single.mean()),
        float(baseline.mean()),
        float(last_known.mean()) if data.split == "time" else None,
        score_interval(bagged, folds, data, tested),
        score_interval(single, folds, data, tested),
        difference(bagged, single, folds),
        lead_over_guess(bagged, best_guess, folds, data.task),
        len(folds) > 1 and bool((bagged > best_guess).all()),
        len(folds) > 1 and bool((bagged > single).all()),
    )


def score_interval(scores: Floats, folds: Sequence[Fold], data: Dataset, tested: Ints) -> Estimate:
    found = estimate(scores, folds)
    return as_r2(found) if data.classes is None else as_accuracy(found, count_cases(data, tested))


def lead_over_guess(scores: Floats, guess: Floats, folds: Sequence[Fold], task: Task) -> Estimate:
    lead = scores - guess
    if task == "regression" and lead.mean() > 0:
        # A guess's R² has no floor. As a share of both errors, no one fold drowns the rest.
        lead /= np.maximum(2 - scores - guess, np.finfo(float).tiny)
    return estimate(lead, folds)


def count_cases(data: Dataset, tested: Ints) -> int:
    """How many separate things were tested: groups, or rows less their copies."""
    return len(np.unique(units(data, "groups" if data.split == "groups" else "rows")[tested]))


def size_curve(validation: Validation, score: Score) -> SizeCurve:
    scores = validation.scores([result.curve for result in validation.results]).mean(axis=0)
    # Below zero, R² moves in proportion to the error.
    scale = max(1.0, 1 - score.bagged)
    tolerance = scale * np.clip(score.interval.margin / 4, NEGLIGIBLE, MAX_NEGLIGIBLE)
    short = np.flatnonzero(scores < scores[-1] - tolerance)
    place = short[-1] + 1 if len(short) else 0
    rest = float(scores[-1] - scores[place])
    return SizeCurve(validation.sizes, scores, validation.sizes[place], rest)
