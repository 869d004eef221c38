"""Random subspaces: every member sees all the rows, but only a few of the features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.engine.jobs import Progress, silent, steps, thread_count
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS, learners_for
from bagging_core.engine.sampling import share_for
from bagging_core.evaluation.cross_validation import CrossValidation, cross_validate
from bagging_core.evaluation.folds import Fold, validation_folds
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.losses import loss
from bagging_core.models.memory import (
    fit_bytes,
)
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.plan import make_plan
from bagging_core.models.preparation import fit_preparation
from bagging_core.models.recipe import Recipe
from bagging_core.wording import counted, joined, score_text

MAX_ROWS, MAX_CELLS = 1_000, 2_000_000
_FINE_SIZES = (1, 2, 3, 5, 10, 20, 50)
_COARSE_SIZES = (1, 3, 10, 30, 100, 300, 1_000)


@dataclass(frozen=True, eq=False)
class Contrast:
    """An ensemble on subspaces, and one model that sees every feature, on the same folds."""

    ensemble: CrossValidation
    single: CrossValidation

    @cached_property
    def lead(self) -> Estimate:
        return self.ensemble.lead_over(self.single)

    def score_texts(self, task: Task) -> list[str]:
        return [score_text(one.score.mean, task) for one in (self.single, self.ensemble)]


@dataclass(frozen=True, eq=False)
class MemberScores(Contrast):
    """An ensemble of trees, member by member."""

    n_features: int
    # Members × subspace size: the features that each one sees.
    seen: Ints
    # Each member's own score, over the same folds as the ensemble.
    member_scores: Floats


def count_features(data: Dataset) -> int:
    """As the members get them: a category with a few levels is one feature for each."""
    return fit_preparation(data)[1].shape[1]


def subspace_sizes(n_features: int) -> tuple[int, ...]:
    """Short of all the features, where every member would be the same."""
    sizes = _FINE_SIZES if n_features <= 100 else _COARSE_SIZES
    return tuple(size for size in sizes if size < n_features)


def usual_size(n_features: int) -> int:
    """The size nearest to the square root of the number of features."""
    return min(subspace_sizes(n_features), key=lambda size: abs(np.log(size**2 / n_features)))


def subspace_recipe(learner: str, members: int, size: int, n_features: int) -> Recipe:
    return Recipe(
        learner, members=members, replace=False, feature_share=share_for(size, n_features)
    )


def swept_learners(data: Dataset) -> list[str]:
    return [key for key, learner in learners_for(data.task).items() if learner.speed != "slow"]


def plural(learner: str) -> str:
    return f"{LEARNERS[learner].noun}s"


def contrast_bytes(data: Dataset, members: int) -> int:
    """The memory for any of the contrasts. Each core has a fold, and some learners scale it."""
    return thread_count(-1) * (fit_bytes(Recipe(members=members), data) + 4 * data.X.nbytes)


def score_members(
    data: Dataset, members: int, size: int, progress: Progress = silent
) -> MemberScores:
    def members_errors(model: Fit, fold: Fold, progress: Progress) -> tuple[Floats, Ints]:
        errors = loss(model.answers(data.X[fold[1]]), data.y[fold[1]], data.task)
        return errors.mean(axis=1), np.array(model.ensemble.estimators_features_)

    n_features = count_features(data)
    recipe = subspace_recipe(DEFAULT_LEARNER, members, size, n_features)
    validate = partial(cross_validate, data=data, folds=validation_folds(data), one_core_each=True)
    ensemble = validate(partial(fit_model, recipe), progress=progress, inspect=members_errors)
    errors, seen = zip(*(result.inspected for result in ensemble.results), strict=True)
    single = validate(partial(fit_model, recipe.single()))
    member_scores = ensemble.scores_of(errors).mean(axis=0)
    return MemberScores(ensemble, single, n_features, seen[-1], member_scores)


def by_learner(
    data: Dataset, members: int, size: int, progress: Progress = silent
) -> dict[str, Contrast]:
    """By the learners' plural names."""
    return {
        plural(learner): _contrasts(data, learner, members, [size], step)[size]
        for learner, step in steps(swept_learners(data), progress)
    }


def by_size(
    data: Dataset, learner: str, members: int, progress: Progress = silent
) -> dict[int, Contrast]:
    return _contrasts(data, learner, members, subspace_sizes(count_features(data)), progress)


def _contrasts(
    data: Dataset, learner: str, members: int, sizes: Sequence[int], progress: Progress
) -> dict[int, Contrast]:
    n_features, folds = count_features(data), validation_folds(data)
    recipes = [subspace_recipe(learner, members, size, n_features) for size in sizes]
    *ensembles, single = (
        cross_validate(make_plan(recipe, data, False).fit, data, folds, step, one_core_each=True)
        for recipe, step in steps([*recipes, Recipe(learner).single()], progress)
    )
    return {size: Contrast(one, single) for size, one in zip(sizes, ensembles, strict=True)}


def members_reading(scored: MemberScores, task: Task) -> str:
    members, size = scored.seen.shape
    each = score_text(scored.member_scores.mean(), task)
    single, together = scored.score_texts(task)
    chance = "" if scored.lead.beyond_chance else ", a gap that chance could explain"
    return (
        f"Trees that see {size:,} of the {counted(scored.n_features, 'feature')} score {each} on "
        f"average. Together, {members} of them score {together}, against {single} for one tree "
        f"that sees them all{chance}."
    )


def learners_reading(contrasts: Mapping[str, Contrast], size: int) -> str:
    subject, clear = f"Subspaces of {counted(size, 'feature')}", _clear_effects(contrasts)
    if not clear:
        return f"{subject} change no learner's score by more than chance could explain."
    unclear = [name for name, one in contrasts.items() if not one.lead.beyond_chance]
    rest = f" For {joined(unclear)}, the change could be luck." if unclear else ""
    return f"{subject} {' and '.join(f'{verb} {joined(x)}' for verb, x in clear.items())}.{rest}"


def sizes_reading(contrasts: Mapping[int, Contrast], learner: str) -> str:
    clear = _clear_effects({f"{size:,}": one for size, one in contrasts.items()})
    if not clear:
        return f"For {plural(learner)}, the change could be luck at every size."
    effects = " and ".join(f"{verb} with {joined(sizes)}" for verb, sizes in clear.items())
    return f"For {plural(learner)}, subspaces clearly {effects} features for each member."


def _clear_effects(contrasts: Mapping[str, Contrast]) -> dict[str, list[str]]:
    effects = {
        "help": [name for name, one in contrasts.items() if one.lead.low > 0],
        "hurt": [name for name, one in contrasts.items() if one.lead.high < 0],
    }
    return {verb: names for verb, names in effects.items() if names}
