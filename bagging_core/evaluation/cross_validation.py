"""Cross-validation of any fitter: the one loop over folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import thread_time
from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.units import units
from bagging_core.evaluation.folds import Fold, count_repeats
from bagging_core.evaluation.intervals import Estimate, as_accuracy, as_r2, estimate
from bagging_core.evaluation.losses import error_curve, error_scales
from bagging_core.jobs import Progress, part, run_batches, silent, steps

BATCH_ROWS = 20_000

# Gives a model with `outputs(X)` and, where sizes are asked for, `stages(X, sizes)`.
Fitter = Callable[[Dataset, Progress], Any]
# Takes what a caller needs of a fold's model, which is not kept.
Inspector = Callable[[Any, Fold, Progress], Any]


@dataclass(frozen=True, eq=False)
class FoldResult:
    # The mean error at each size. The last is that of the whole model.
    errors: Floats
    outputs: Floats
    # The processor time of the fit, where it had one core.
    seconds: float = np.nan
    inspected: Any = None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each tested row once, with the outputs of a model that did not train on it."""

    rows: Ints
    fold: Ints
    outputs: Floats


@dataclass(frozen=True, eq=False)
class CrossValidation:
    data: Dataset
    folds: Sequence[Fold]
    results: Sequence[FoldResult]
    sizes: Sequence[int] = ()

    @cached_property
    def n_folds(self) -> int:
        """How many of the folds, from the first, make up one pass over the rows."""
        return len(self.folds) // count_repeats(self.folds)

    @cached_property
    def scales(self) -> Floats:
        return error_scales(self.data, self.folds)

    def scores_of(self, errors: Sequence[Floats]) -> Floats:
        """Accuracy or R², from a row of mean errors for each fold."""
        return 1 - np.array(errors) / self.scales[:, None]

    @cached_property
    def curves(self) -> Floats:
        """Folds × sizes of accuracy or R²."""
        return self.scores_of([result.errors for result in self.results])

    @property
    def scores(self) -> Floats:
        return self.curves[:, -1]

    @cached_property
    def score(self) -> Estimate:
        found = estimate(self.scores, self.folds)
        return as_r2(found) if self.data.classes is None else as_accuracy(found, self.n_cases)

    @cached_property
    def n_cases(self) -> int:
        """How many separate things were tested: groups, or rows less their copies."""
        unit_of = units(self.data, "groups" if self.data.split == "groups" else "rows")
        return len(np.unique(unit_of[np.concatenate([test for _, test in self.folds])]))

    @property
    def seconds(self) -> float:
        return float(np.median([result.seconds for result in self.results]))

    @cached_property
    def held_out(self) -> HeldOut:
        tests = [test for _, test in self.folds[: self.n_folds]]
        fold = np.repeat(np.arange(self.n_folds), [len(test) for test in tests])
        outputs = np.vstack([result.outputs for result in self.results[: self.n_folds]])
        return HeldOut(np.concatenate(tests), fold, outputs)

    def lead_over(self, other: "CrossValidation", comparisons: int = 1) -> Estimate:
        """The paired difference. The intervals of that many comparisons hold together at 95%."""
        return estimate(self.scores - other.scores, self.folds, comparisons)

    def lead_over_guess(self, guess: "CrossValidation") -> Estimate:
        """For judging that lead only: for numbers, its unit is not R²."""
        lead = self.scores - guess.scores
        if self.data.classes is None and lead.mean() > 0:
            # A guess's R² has no floor. As a share of both errors, no one fold drowns the rest.
            lead /= np.maximum(2 - self.scores - guess.scores, np.finfo(float).tiny)
        return estimate(lead, self.folds)

    def always_beats(self, other: "CrossValidation") -> bool:
        return len(self.folds) > 1 and bool((self.scores > other.scores).all())


def cross_validate(
    fit: Fitter,
    data: Dataset,
    folds: Sequence[Fold],
    progress: Progress = silent,
    *,
    sizes: Sequence[int] = (),
    inspect: Inspector | None = None,
    batch_rows: int = BATCH_ROWS,
    one_core_each: bool = False,
) -> CrossValidation:
    """Folds take turns on all the cores or, which suits small fits, run side by side."""

    def run(fold: Fold, progress: Progress = silent) -> FoldResult:
        (train, test), start = fold, thread_time()
        model = fit(data.take(train), part(progress, 0, 0.9))
        seconds = thread_time() - start
        errors, outputs = [], []
        batches = np.array_split(test, -(-len(test) // batch_rows))
        for rows, _ in steps(batches, part(progress, 0.9, 0.97)):
            stages = model.stages(data.X[rows], sizes) if sizes else [model.outputs(data.X[rows])]
            curve, last = error_curve(stages, data.y[rows], data.task)
            errors.append(curve * (len(rows) / len(test)))
            outputs.append(last)
        inspected = inspect(model, fold, part(progress, 0.97, 1)) if inspect else None
        return FoldResult(np.sum(errors, axis=0), np.vstack(outputs), seconds, inspected)

    if one_core_each:
        results = run_batches(run, folds, progress=progress, shares_memory=True)
    else:
        results = [run(fold, step) for fold, step in steps(folds, progress)]
    return CrossValidation(data, folds, results, sizes)
