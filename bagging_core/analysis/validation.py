"""Cross-validation of the ensemble, one model and guessing, all on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bagging_core.analysis.explain.importance import shuffle_losses
from bagging_core.analysis.measures import constant_error, error_scales, guess
from bagging_core.analysis.plan import SLOW_TEST_ROWS, Plan
from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.folds import Fold, folds
from bagging_core.evaluation.losses import row_errors
from bagging_core.jobs import Progress, part, silent, steps
from bagging_core.modelling.model import Model
from bagging_core.sampling import at_most

# A small table is dealt into folds several times, which steadies its scores at little cost.
SMALL_ROWS, SMALL_CELLS, SMALL_ROUNDS = 2_000, 100_000, 3
# Members × training rows, or training cells, above which a fold's model is not kept.
MAX_KEPT_SIZE = 3_000_000
PREDICTION_ROWS, SLOW_PREDICTION_ROWS = 20_000, 500
SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 2000, 5000)


@dataclass(frozen=True, eq=False)
class FoldResult:
    # Mean errors. The ensemble has one for each size, of which the last is that of all members.
    curve: Floats
    single: float
    baseline: float
    # By time, that of repeating the last training target; otherwise NaN.
    last_known: float
    outputs: Floats
    # Importance needs the model. One too large to keep leaves its `shuffle_losses` instead.
    explainer: Model | Floats | None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each tested row once, with the outputs of the model that did not train on it."""

    rows: Ints
    fold: Ints
    outputs: Floats


@dataclass(frozen=True, eq=False)
class Validation:
    data: Dataset
    folds: list[Fold]
    # How many of the folds, from the first, make up one pass over the rows.
    n_folds: int
    sizes: tuple[int, ...]
    results: list[FoldResult]

    @cached_property
    def scales(self) -> Floats:
        return error_scales(self.data, self.folds)

    def scores(self, errors: Sequence[Any]) -> Floats:
        """Accuracy or R², from a row of errors for each fold."""
        return 1 - np.array(errors) / self.scales[:, None]

    @cached_property
    def held_out(self) -> HeldOut:
        tests = [test for _, test in self.folds[: self.n_folds]]
        fold = np.repeat(np.arange(self.n_folds), [len(test) for test in tests])
        outputs = np.vstack([result.outputs for result in self.results[: self.n_folds]])
        return HeldOut(np.concatenate(tests), fold, outputs)


def validation_folds(data: Dataset) -> list[Fold]:
    """The folds behind the verdict: five, dealt three times over for a small table."""
    is_small = data.n_rows <= SMALL_ROWS and data.X.size <= SMALL_CELLS
    rounds = SMALL_ROUNDS if is_small and data.split != "time" else 1
    return [fold for seed in range(rounds) for fold in folds(data, seed=seed)]


def prediction_batches(n_rows: int, plan: Plan) -> list[slice]:
    """Stretches of rows that are short enough to report progress between."""
    size = SLOW_PREDICTION_ROWS if plan.slow_bound else PREDICTION_ROWS
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def cross_validate(
    data: Dataset, plan: Plan, progress: Progress = silent, *, explain: bool = False
) -> Validation:
    """`explain` keeps what importance will need."""
    all_folds = validation_folds(data)
    if plan.slow_bound and data.n_rows > plan.slow_bound:
        all_folds = [(train, at_most(test, SLOW_TEST_ROWS)) for train, test in all_folds]
    n_folds = len(folds(data))
    members = plan.recipe.members
    sizes = (*(size for size in SIZES if size < members), members)
    results = [
        _run_fold(data, plan, fold, sizes, explain and index < n_folds, step)
        for (index, fold), step in steps(list(enumerate(all_folds)), progress)
    ]
    return Validation(data, all_folds, n_folds, sizes, results)


def _run_fold(
    data: Dataset, plan: Plan, fold: Fold, sizes: tuple[int, ...], explain: bool, progress: Progress
) -> FoldResult:
    train, test = fold
    training = data.take(train)
    single = plan.fit_single(training, part(progress, 0, 0.04))
    single_error, _ = _errors(single, data, test, (1,), plan, part(progress, 0.04, 0.05))
    del single
    model = plan.fit(training, part(progress, 0.05, 0.9))
    errors, outputs = _errors(model, data, test, sizes, plan, part(progress, 0.9, 0.97))
    explainer: Model | Floats | None = None
    if explain and max(plan.recipe.members * len(train), training.X.size) > MAX_KEPT_SIZE:
        explainer = shuffle_losses(model, data, fold, part(progress, 0.97, 1))
    elif explain:
        explainer = replace(model, training=training.take(train[:0]), prepared=data.X[:0])
    last_error = np.nan
    if data.split == "time" and data.time is not None:
        latest = train[data.time[train] == np.nanmax(data.time[train])]
        last_error = constant_error(guess(data, latest), data, test)
    baseline = constant_error(guess(data, train), data, test)
    return FoldResult(errors, single_error[0], baseline, last_error, outputs, explainer)


def _errors(
    model: Model, data: Dataset, test: Ints, sizes: tuple[int, ...], plan: Plan, progress: Progress
) -> tuple[Floats, Floats]:
    """The mean error at each size, and the outputs at the last."""
    errors, last_outputs = np.zeros(len(sizes)), []
    for batch, _ in steps(prediction_batches(len(test), plan), progress):
        rows = test[batch]
        for stage, outputs in enumerate(model.stages(data.X[rows], sizes)):
            errors[stage] += row_errors(outputs, data.y[rows], data.task).sum()
        last_outputs.append(outputs)
    return errors / len(test), np.vstack(last_outputs)
