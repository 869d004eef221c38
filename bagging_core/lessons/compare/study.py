"""Bagging, its variants and boosting, on the folds that the verdict on a table uses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, silent, steps, thread_count
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.engine.sampling import share_for
from bagging_core.evaluation.baselines import fit_guess
from bagging_core.evaluation.cross_validation import CrossValidation, Fitter, cross_validate
from bagging_core.evaluation.folds import validation_folds
from bagging_core.evaluation.intervals import Estimate
from bagging_core.lessons.boosting.adaboost import fit_adaboost
from bagging_core.lessons.compare.criterion import Criterion
from bagging_core.models.mix.validation import validate_mix
from bagging_core.models.plan import is_wide, make_plan
from bagging_core.models.recipe import Recipe
from bagging_core.wording import sentence_case

MAX_ROWS, MAX_CELLS = 50_000, 2_000_000
BAG_SHARES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0)
GRADIENT_ROUNDS = 100
_FITTERS: dict[str, Fitter] = {"adaboost": fit_adaboost, "guess": fit_guess}


class Method(NamedTuple):
    key: str
    # As it is written inside a sentence, and what it is in a few words.
    noun: str
    gist: str = ""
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

    @property
    def fits_at_once(self) -> int:
        """Each fold has a core of its own."""
        return thread_count(-1)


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

    def lead(self, method: Method, over: Method) -> Estimate:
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
