"""A model's scores on each set of rows in the picture, as it grows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.ensemble.out_of_bag import blank_if_too_few
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.evaluation.holdout import (
    CURVE_POINTS,
    HoldoutScore,
    growing_sizes,
    live_split,
    score_stages,
)
from bagging_core.evaluation.losses import score
from bagging_core.lessons.projection import Projection
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.recipe import Recipe


@dataclass(frozen=True, eq=False)
class ModelScores:
    sizes: list[int]
    training: HoldoutScore
    out_of_bag: HoldoutScore
    test: HoldoutScore
    fresh: HoldoutScore | None = None

    @property
    def unseen(self) -> HoldoutScore:
        return self.fresh or self.test


def score_model(model: Fit, projection: Projection, progress: Progress = silent) -> ModelScores:
    sizes = growing_sizes(model.recipe.members, CURVE_POINTS)

    def scored(rows: Dataset, stages: Iterable[Floats], step: Progress) -> HoldoutScore:
        return score_stages((x for _, x in zip(steps(sizes, step), stages, strict=True)), rows)

    out_of_bag = map(partial(blank_if_too_few, model.ensemble.bags_), model.training_stages(sizes))
    passes = [(projection.training, x) for x in (model.training_stages(sizes, False), out_of_bag)]
    passes += [(x, model.stages(x.X, sizes)) for x in (projection.test, projection.fresh) if x]
    return ModelScores(sizes, *(scored(*one, step) for one, step in steps(passes, progress)))


def score_with_all_features(data: Dataset, recipe: Recipe, progress: Progress = silent) -> float:
    training, test = live_split(data)
    return score(fit_model(recipe, training, progress).outputs(test.X), test.y, data.task)
