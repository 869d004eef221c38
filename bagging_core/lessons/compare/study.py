"""Bagging, its variants and boosting, ranked on the folds that the verdict on a table uses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.engine.jobs import Progress, silent, steps, thread_count
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.engine.sampling import share_for
from bagging_core.evaluation.cross_validation import (
    CrossValidation,
    Fitter,
    cross_validate,
    fit_guess,
)
from bagging_core.evaluation.folds import validation_folds
from bagging_core.evaluation.intervals import Comparison, Estimate
from bagging_core.evaluation.measures import (
    MEASURES,
    by_fold,
    measured,
    measured_lead,
    measures_for,
)
from bagging_core.lessons.boosting.adaboost import fit_adaboost
from bagging_core.lessons.readings import folds_text
from bagging_core.models.memory import (
    fit_bytes,
    mix_bytes,
    scoring_bytes,
)
from bagging_core.models.mix.fitting import validate_mix
from bagging_core.models.plan import is_wide, make_plan
from bagging_core.models.recipe import Recipe
from bagging_core.wording import (
    METRIC_NAMES,
    gap_text,
    joined,
    score_text,
    sentence_case,
)

SCORE = "score"
_MEANINGS = {
    "auc": "AUC is the chance that a row of a class is ranked above a row that is not.",
    "average_precision": "Average precision is high when the top of the ranking is mostly hits.",
    "brier": "The Brier loss is the squared error of the predicted probabilities. Lower is better.",
    "mean_absolute_error": "The mean miss is the mean absolute error. Lower is better.",
}
_SCORE_MEANINGS: dict[Task, str] = {
    "classification": "Accuracy is the share of right answers.",
    "regression": "R² is 1 for no error, and 0 for always guessing the mean.",
}

MAX_ROWS, MAX_CELLS = 50_000, 2_000_000
BAG_SHARES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0)
GRADIENT_ROUNDS = 100
_FITTERS: dict[str, Fitter] = {"adaboost": fit_adaboost, "guess": fit_guess}

# More tied methods than this are counted rather than named.
MAX_NAMED = 3


@dataclass(frozen=True)
class Criterion:
    task: Task
    key: str = SCORE

    @property
    def name(self) -> str:
        return METRIC_NAMES[self.task] if self.key == SCORE else MEASURES[self.key].name

    @property
    def meaning(self) -> str:
        return _MEANINGS.get(self.key, _SCORE_MEANINGS[self.task])

    @property
    def sign(self) -> int:
        """−1 where less is better."""
        return -1 if self.key != SCORE and MEASURES[self.key].is_loss else 1

    @property
    def is_share(self) -> bool:
        """Whether it is written as a percentage."""
        return self.text(0.5).endswith("%")

    def text(self, value: float) -> str:
        return score_text(value, self.task) if self.key == SCORE else MEASURES[self.key].text(value)

    def of(self, validation: CrossValidation) -> Estimate:
        return validation.score if self.key == SCORE else measured(validation, self.key)

    def by_fold(self, validation: CrossValidation) -> Floats:
        return validation.scores if self.key == SCORE else by_fold(validation, self.key)

    def lead(
        self, first: CrossValidation, second: CrossValidation, comparisons: int = 1
    ) -> Comparison:
        """How much better `first` is."""
        return measured_lead(first, second, None if self.key == SCORE else self.key, comparisons)


def criteria_for(task: Task) -> dict[str, Criterion]:
    keys = [SCORE, *(key for key in measures_for(task) if key in _MEANINGS)]
    return {key: Criterion(task, key) for key in keys}


class Method(NamedTuple):
    key: str
    # As it is written inside a sentence, and what it is in a few words.
    noun: str
    summary: str = ""
    # None for AdaBoost, the mix and guessing.
    recipe: Recipe | None = None

    @property
    def name(self) -> str:
        return sentence_case(self.noun)

    @property
    def is_bagged(self) -> bool:
        return self.recipe is not None and self.key not in ("single", "gradient")

    @property
    def is_mix(self) -> bool:
        return self.key == "mix"

    def bytes_on(self, data: Dataset) -> int:
        """The memory that `validate_method` needs. Each core has a fold of its own."""
        if self.is_mix:
            return mix_bytes(data)
        fitting = fit_bytes(self.recipe or Recipe().single(), data)
        return thread_count(-1) * (fitting + scoring_bytes(data))


GUESSING = Method("guess", "guessing")
MIX = Method("mix", "the mix", "several kinds of learner, bagged")


@dataclass(frozen=True, eq=False)
class Ranking:
    """The methods that have been tried so far, from the best down."""

    validations: Mapping[Method, CrossValidation]
    # With those still to come.
    n_methods: int
    criterion: Criterion

    @cached_property
    def scores(self) -> dict[Method, Estimate]:
        return {method: self.criterion.of(one) for method, one in self.validations.items()}

    @property
    def ranked(self) -> list[Method]:
        return sorted(self.scores, key=lambda one: -self.criterion.sign * self.scores[one].mean)

    def lead(self, method: Method, over: Method) -> Comparison:
        """Allowing for all of a method's rivals. Then, whichever is truly best, the chance is under
        5% that another is clearly ahead of it.
        """
        n_rivals = self.n_methods - 1
        return self.criterion.lead(self.validations[method], self.validations[over], n_rivals)

    @property
    def tied_for_best(self) -> list[Method]:
        """The best, and those that are not clearly behind it."""
        best = self.ranked[0]
        return [method for method in self.ranked if not self.lead(best, method).beyond_chance]


@dataclass(frozen=True, eq=False)
class BagSizeSweep:
    """One for each of BAG_SHARES."""

    bagging: list[CrossValidation]
    pasting: list[CrossValidation]


def compared_rows(data: Dataset) -> Dataset:
    """The rows that the methods are compared on."""
    return data.thinned(MAX_ROWS, MAX_CELLS)


def methods(data: Dataset, bagging: Recipe) -> list[Method]:
    """The variants differ from `bagging` only in what they draw. A forest is always of trees."""
    n_features = len(data.features)
    root = share_for(math.isqrt(n_features), n_features)
    third = share_for(max(1, n_features // 3), n_features)
    pasting = replace(bagging, bag_size=0.5, replace=False)
    patches = replace(pasting, feature_share=root if is_wide(data) else 0.5)
    trees = bagging if "split_share" in bagging.kind.settings else Recipe(members=bagging.members)
    forest = replace(trees, split_share=root if data.classes else third)
    few = "few" if is_wide(data) else "half the"
    by_features = [
        Method("subspaces", "subspaces", f"{few} features each", replace(patches, bag_size=1.0)),
        Method("patches", "patches", f"half the rows, {few} features", patches),
        Method("forest", "random forest", "a few features at each split", forest),
    ]
    gradient = Recipe("boosting", GRADIENT_ROUNDS).single()
    return [
        Method("single", bagging.single_text, "no ensemble", bagging.single()),
        Method("bagging", "bagging", "bootstrap samples", bagging),
        Method("pasting", "pasting", "half the rows each", pasting),
        *(by_features if n_features > 1 else []),
        Method("adaboost", "AdaBoost", "reweighs the rows"),
        Method("gradient", "gradient boosting", "fits the residuals", gradient),
        MIX,
    ]


def validate_method(
    data: Dataset, method: Method, learner: str, progress: Progress = silent
) -> CrossValidation:
    """`learner` is that of the whole comparison: a slow one limits the others' test rows too."""
    if method.is_mix:
        validation = validate_mix(data, progress).validation
        return replace(validation, results=[replace(x, inspected=None) for x in validation.results])
    recipe, folds = method.recipe, validation_folds(data, LEARNERS[learner].max_bag)
    fit: Fitter = make_plan(recipe, data, subspaces=False).fit if recipe else _FITTERS[method.key]
    # Every method is timed on one core.
    return cross_validate(fit, data, folds, progress, one_core_each=True)


def sweep_bag_size(data: Dataset, bagging: Recipe, progress: Progress = silent) -> BagSizeSweep:
    recipes = [
        replace(bagging, bag_size=share, replace=with_replacement)
        for share in BAG_SHARES
        for with_replacement in (True, False)
    ]
    validations = [
        validate_method(data, Method("bagging", "bagging", recipe=recipe), bagging.learner, step)
        for recipe, step in steps(recipes, progress)
    ]
    return BagSizeSweep(validations[::2], validations[1::2])


def swept_rows(data: Dataset, learner: str) -> Dataset:
    """Few enough rows that no bag of the sweep is cut short by the learner's limit."""
    return compared_rows(data).thinned(LEARNERS[learner].max_bag or MAX_ROWS)


def tested_text(ranking: Ranking, used: Dataset, whole: Dataset) -> str:
    first, mix = next(iter(ranking.validations.values())), ranking.validations.get(MIX)
    sentence = folds_text(first, used, whole)
    if mix is None or len(mix.folds) == len(first.folds):
        return sentence
    return f"{sentence[:-1]}, except that the mix gets only the first {len(mix.folds)}."


def recommendation(ranking: Ranking, guessing: CrossValidation) -> str:
    criterion, validations = ranking.criterion, ranking.validations
    if np.isnan([score.mean for score in ranking.scores.values()]).any():
        return f"The {criterion.name} cannot be worked out on these folds."
    best, *others = ranking.tied_for_best
    score = criterion.text(ranking.scores[best].mean)
    if not criterion.lead(validations[best], guessing).low > 0:
        return (
            f"No clear winner: not even {best.noun}, the best at {score}, clearly beats guessing, "
            f"which scores {criterion.text(criterion.of(guessing).mean)}."
        )
    if not others:
        second = ranking.ranked[1]
        return (
            f"Choose {best.noun}: at {score} it is clearly ahead of all the others. Next comes "
            f"{second.noun}, at {criterion.text(ranking.scores[second].mean)}."
        )
    names = [method.noun for method in others]
    close = joined(names) if len(names) <= MAX_NAMED else f"{len(names)} others"
    if len(names) == len(validations) - 1:
        close = "all the others"
    return (
        f"No clear winner: the best {criterion.name} is {score}, by {best.noun}, but {close} "
        f"{'is' if len(names) == 1 else 'are'} within chance of it."
    )


def sweep_reading(sweep: BagSizeSweep, task: Task) -> str:
    bagging, pasting = (
        f"{BAG_SHARES[best]:.0%} of the rows ({score_text(validations[best].score.mean, task)})"
        for validations in (sweep.bagging, sweep.pasting)
        for best in [int(np.argmax([validation.score.mean for validation in validations]))]
    )
    apart = [
        f"{share:.0%}"
        for share, first, second in zip(BAG_SHARES, sweep.bagging, sweep.pasting, strict=True)
        if first.lead_over(second, len(BAG_SHARES)).beyond_chance
    ]
    where = f"only at {joined(apart)}" if apart else "at no size"
    return (
        f"Bagging does best with {bagging} and pasting with {pasting}. The two differ by more "
        f"than chance {where}."
    )


def lead_text(ranking: Ranking, method: Method, reference: Method) -> str:
    """The gap between the two scores as they are written, so that the figures add up."""
    lead, criterion = ranking.lead(method, reference), ranking.criterion
    gap = f"{'−' if lead.mean < 0 and not lead.is_level else ''}{lead.gap}"
    ends = [
        gap_text(x, criterion.task) if criterion.is_share else criterion.text(x)
        for x in lead.ends or ()
    ]
    return f"{gap} ({' to '.join(ends).replace(' points', '')})" if ends else gap


def duration_text(seconds: float) -> str:
    if np.isnan(seconds):
        return "–"
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{max(1, 1000 * seconds):.0f} ms"
