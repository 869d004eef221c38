"""The ensemble, one model and guessing, cross-validated on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bagging_core.analysis.scenarios import Scenario
from bagging_core.analysis.setup import Setup
from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Split
from bagging_core.engine.jobs import Deferred, Progress, part, silent
from bagging_core.evaluation.cross_validation import (
    CrossValidation,
    Inspector,
    cross_validate,
    fit_guess,
    fit_last_known,
)
from bagging_core.evaluation.folds import validation_folds
from bagging_core.evaluation.intervals import Comparison, Estimate
from bagging_core.evaluation.measures import MEASURES, measured, measures_for
from bagging_core.models.mix.fitting import validate_mix
from bagging_core.models.plan import Plan
from bagging_core.models.protocol import KindResult

# Members are enough once all the others add no more than this, or a quarter of the score's margin.
NEGLIGIBLE, MAX_NEGLIGIBLE = 0.005, 0.02
SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 2000, 5000)


@dataclass(frozen=True)
class Score:
    """Over the same held-out rows: accuracy for classes, R² for numbers."""

    split: Split
    without: tuple[str, ...]
    known_groups: bool
    with_extremes: bool
    # The model that predicts, one member on all rows, and the commonest class or the mean.
    bagged: float
    single: float
    baseline: float
    # By time only: always answering the last target that training saw.
    last_known: float | None
    interval: Estimate
    single_interval: Estimate
    # Of the model over one member.
    gain: Comparison
    # Over the better guess.
    lead: Comparison


@dataclass(frozen=True, eq=False)
class Tested:
    """A scenario, cross-validated."""

    scenario: Scenario
    # The plain ensemble, one of its members on all rows, guessing and, by time, the last value.
    ensemble: CrossValidation
    single: CrossValidation
    guesses: tuple[CrossValidation, ...]
    # The model that predicts: its held-out results, and itself on all rows.
    validation: CrossValidation
    model: Deferred[Any]
    kinds: tuple[KindResult, ...] = ()
    # The same with the mix, where that is fitted only for whoever asks for its model.
    postponed: "Deferred[Tested] | None" = None

    @property
    def improves_on_ensemble(self) -> bool:
        """Whether the model that predicts is another than the plain ensemble."""
        return self.validation is not self.ensemble

    @cached_property
    def score(self) -> Score:
        scenario, model = self.scenario, self.validation
        best_guess = max(self.guesses, key=lambda guess: guess.score.mean)
        return Score(
            scenario.data.split,
            scenario.without,
            scenario.known_groups,
            scenario.with_extremes,
            model.score.mean,
            self.single.score.mean,
            self.guesses[0].score.mean,
            self.guesses[1].score.mean if self.guesses[1:] else None,
            model.score,
            self.single.score,
            model.lead_over(self.single),
            model.lead_over(best_guess),
        )

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        return {
            key: measured(self.validation, key) for key in measures_for(self.scenario.data.task)
        }

    def to_dict(self) -> dict[str, Any]:
        score = self.score
        plain = (
            "split",
            "known_groups",
            "with_extremes",
            "bagged",
            "single",
            "baseline",
            "last_known",
        )
        known = {key: x.mean for key, x in self.measures.items() if not np.isnan(x.mean)}
        return {
            **{name: getattr(score, name) for name in plain},
            "plain_ensemble": self.ensemble.score.mean,
            "without": list(score.without),
            "bagged_interval": score.interval.ends,
            "gain_interval": score.gain.ends,
            "lead_interval": score.lead.ends,
            **{key: known.get(key) for key in MEASURES},
        }


@dataclass(frozen=True, eq=False)
class SizeCurve:
    sizes: Sequence[int]
    scores: Floats
    enough: int
    # What the members after `enough` add to the score.
    rest: float


def validate_plan(
    scenario: Scenario, plan: Plan, progress: Progress = silent, inspect: Inspector | None = None
) -> Tested:
    data, learner, members = scenario.data, plan.recipe.kind, plan.recipe.members
    folds = validation_folds(data, learner.max_bag)
    validate = partial(cross_validate, data=data, folds=folds, batch_rows=learner.batch_rows)
    single = validate(plan.fit_single, progress=part(progress, 0, 0.05))
    sizes = (*(size for size in SIZES if size < members), members)
    ensemble = validate(plan.fit, progress=part(progress, 0.05, 1), sizes=sizes, inspect=inspect)
    guesses = tuple(map(validate, [fit_guess, fit_last_known][: 1 + (data.split == "time")]))
    model = Deferred(lambda progress: plan.fit(data, progress).without_rows())
    return Tested(scenario, ensemble, single, guesses, ensemble, model)


def with_mix(tested: Tested, setup: Setup, progress: Progress = silent) -> Tested:
    """The same scenario, predicted by the mix of several kinds of learner."""
    settings = {"effort": setup.effort, "metric": setup.metric, "seed": setup.recipe.seed}
    mix = validate_mix(tested.scenario.data, progress, dealt=tested.ensemble.folds, **settings)
    return replace(tested, **mix._asdict())


def size_curve(validation: CrossValidation) -> SizeCurve:
    score = validation.score
    scores = validation.curves.mean(axis=0)
    # Below zero, R² moves in proportion to the error.
    scale = max(1.0, 1 - score.mean)
    tolerance = scale * np.clip(score.margin / 4, NEGLIGIBLE, MAX_NEGLIGIBLE)
    short = np.flatnonzero(scores < scores[-1] - tolerance)
    place = short[-1] + 1 if len(short) else 0
    rest = float(scores[-1] - scores[place])
    return SizeCurve(validation.sizes, scores, validation.sizes[place], rest)
