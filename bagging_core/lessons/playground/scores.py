"""A model's scores on each set of rows in the picture, as it grows."""

from dataclasses import dataclass
from functools import partial

from bagging_core.datasets.dataset import Dataset
from bagging_core.ensemble.out_of_bag import blank_if_too_few
from bagging_core.evaluation.holdout import (
    CURVE_POINTS,
    HoldoutScore,
    growing_sizes,
    live_split,
    score_stages,
)
from bagging_core.evaluation.losses import score
from bagging_core.jobs import Progress, silent, steps
from bagging_core.lessons.projection import Projection
from bagging_core.modelling.model import Fit, fit_model
from bagging_core.modelling.recipe import Recipe


@dataclass(frozen=True, eq=False)
class ModelScores:
    sizes: list[int]
    training: HoldoutScore
    out_of_bag: HoldoutScore
    test: HoldoutScore
    fresh: HoldoutScore | None

    @property
    def unseen(self) -> HoldoutScore:
        return self.fresh or self.test


def score_model(model: Fit, projection: Projection, progress: Progress = silent) -> ModelScores:
    sizes = growing_sizes(model.recipe.members, CURVE_POINTS)
    out_of_bag = partial(blank_if_too_few, model.ensemble.bags_)
    passes = [
        (projection.training, model.training_stages(sizes, out_of_bag=False)),
        (projection.training, map(out_of_bag, model.training_stages(sizes))),
        *(
            (rows, model.stages(rows.X, sizes))
            for rows in (projection.test, projection.fresh)
            if rows
        ),
    ]
    results = []
    for (rows, stages), step in steps(passes, progress):
        watched = zip(steps(sizes, step), stages, strict=True)
        results.append(score_stages((outputs for _, outputs in watched), rows))
    return ModelScores(
        sizes, results[0], results[1], results[2], results[3] if projection.fresh else None
    )


def score_with_all_features(data: Dataset, recipe: Recipe, progress: Progress = silent) -> float:
    training, test = live_split(data)
    return score(fit_model(recipe, training, progress).outputs(test.X), test.y, data.task)
