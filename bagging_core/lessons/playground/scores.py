"""How good a model on a stage is, as it grows, and whether it beats another beyond chance."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.folds import bag_groups
from bagging_core.evaluation.intervals import t_quantile
from bagging_core.evaluation.losses import mean_error, row_errors, score
from bagging_core.jobs import Progress, silent, steps
from bagging_core.lessons.projection import Projection, split_rows
from bagging_core.modelling.model import Model, fit_model
from bagging_core.modelling.recipe import Recipe

CURVE_POINTS = 30


@dataclass(frozen=True, eq=False)
class HoldoutScore:
    """A model's result on some rows. `score` is accuracy or R², and NaN where there is none."""

    rows: Dataset
    score: float
    # At each ensemble size, the error rate or the mean squared error.
    curve: Floats
    # Each row's error under the whole ensemble.
    errors: Floats

    @property
    def margin(self) -> float:
        """Half the width of the score's 95% interval."""
        return _margin(self.errors, self.rows)


@dataclass(frozen=True, eq=False)
class ModelScores:
    sizes: list[int]
    training: HoldoutScore
    out_of_bag: HoldoutScore
    test: HoldoutScore
    fresh: HoldoutScore | None

    @property
    def best_evidence(self) -> HoldoutScore:
        return self.fresh or self.test


def growing_sizes(n_members: int, count: int) -> list[int]:
    """About `count` ensemble sizes up to `n_members`, evenly spaced on a logarithmic axis."""
    return np.unique(np.geomspace(1, n_members, count).round().astype(int)).tolist()


def score_model(model: Model, projection: Projection, progress: Progress = silent) -> ModelScores:
    sizes = growing_sizes(model.recipe.members, CURVE_POINTS)
    passes = [
        (projection.training, model.training_stages(sizes, out_of_bag=False)),
        (projection.training, model.training_stages(sizes)),
        *(
            (rows, model.stages(rows.X, sizes))
            for rows in (projection.test, projection.fresh)
            if rows
        ),
    ]
    results = []
    for (rows, stages), step in steps(passes, progress):
        curve = []
        for size, outputs in zip(sizes, stages, strict=True):
            curve.append(mean_error(outputs, rows.y, rows.task))
            step(size / sizes[-1])
        errors = row_errors(outputs, rows.y, rows.task)
        results.append(
            HoldoutScore(rows, score(outputs, rows.y, rows.task), np.array(curve), errors)
        )
    return ModelScores(
        sizes, results[0], results[1], results[2], results[3] if projection.fresh else None
    )


def gain(before: HoldoutScore, after: HoldoutScore) -> tuple[float, bool]:
    """The rise in score on the same rows, and whether it is beyond chance."""
    rise = after.score - before.score
    return rise, abs(rise) > _margin(before.errors - after.errors, after.rows)


def score_with_all_features(data: Dataset, recipe: Recipe, progress: Progress = silent) -> float:
    training, test = split_rows(data)
    return score(fit_model(recipe, training, progress).outputs(test.X), test.y, data.task)


def _margin(errors: Floats, rows: Dataset) -> float:
    """In units of the score. Rows of one subject or period count as one piece of evidence."""
    groups = bag_groups(rows)
    units = np.arange(rows.n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    sums = np.bincount(units, errors - errors.mean())
    scale = rows.y.var() if rows.classes is None else 1.0
    if len(sums) < 2 or not scale:
        return np.nan
    standard_error = np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / rows.n_rows
    return float(t_quantile(len(sums) - 1) * standard_error / scale)
