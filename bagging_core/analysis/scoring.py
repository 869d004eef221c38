"""The ensemble, one model and guessing, cross-validated on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset, Split
from bagging_core.evaluation.baselines import fit_guess, fit_last_known
from bagging_core.evaluation.cross_validation import CrossValidation, Inspector, cross_validate
from bagging_core.evaluation.folds import validation_folds
from bagging_core.evaluation.intervals import Estimate
from bagging_core.jobs import Progress, part, silent
from bagging_core.modelling.plan import Plan

# Members are enough once all the others add no more than this, or a quarter of the score's margin.
NEGLIGIBLE, MAX_NEGLIGIBLE = 0.005, 0.02
SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 2000, 5000)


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
    sizes: Sequence[int]
    scores: Floats
    enough: int
    # What the members after `enough` add to the score.
    rest: float


def score_plan(
    data: Dataset,
    plan: Plan,
    without: tuple[str, ...] = (),
    progress: Progress = silent,
    inspect: Inspector | None = None,
) -> tuple[Score, CrossValidation]:
    """The scores, and the ensemble's own results."""
    learner, members = plan.recipe.kind, plan.recipe.members
    folds = validation_folds(data, learner.max_bag)
    validate = partial(cross_validate, data=data, folds=folds, batch_rows=learner.batch_rows)
    single = validate(plan.fit_single, progress=part(progress, 0, 0.05))
    sizes = (*(size for size in SIZES if size < members), members)
    bagged = validate(plan.fit, progress=part(progress, 0.05, 1), sizes=sizes, inspect=inspect)
    guesses = [validate(fit_guess), *([validate(fit_last_known)] if data.split == "time" else [])]
    best_guess = max(guesses, key=lambda guess: guess.score.mean)
    score = Score(
        data.split,
        without,
        bagged.score.mean,
        single.score.mean,
        guesses[0].score.mean,
        guesses[1].score.mean if data.split == "time" else None,
        bagged.score,
        single.score,
        bagged.lead_over(single),
        bagged.lead_over_guess(best_guess),
        bagged.always_beats(best_guess),
        bagged.always_beats(single),
    )
    return score, bagged


def size_curve(validation: CrossValidation, score: Score) -> SizeCurve:
    scores = validation.curves.mean(axis=0)
    # Below zero, R² moves in proportion to the error.
    scale = max(1.0, 1 - score.bagged)
    tolerance = scale * np.clip(score.interval.margin / 4, NEGLIGIBLE, MAX_NEGLIGIBLE)
    short = np.flatnonzero(scores < scores[-1] - tolerance)
    place = short[-1] + 1 if len(short) else 0
    rest = float(scores[-1] - scores[place])
    return SizeCurve(validation.sizes, scores, validation.sizes[place], rest)
