"""Cross-validation of any fitter: the one loop over folds, and the guesses to beat."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from time import thread_time
from typing import Any, Self

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, units
from bagging_core.engine.jobs import Progress, part, run_batches, silent, steps
from bagging_core.evaluation.folds import Fold, count_repeats
from bagging_core.evaluation.intervals import Estimate, as_accuracy, as_r2, estimate, evenness
from bagging_core.evaluation.losses import (
    class_shares,
    error_curve,
    error_scales,
    favoured_class,
    weighted_quantile,
)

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
    """Tested rows, with the outputs of a model that did not train on it."""

    rows: Ints
    fold: Ints
    outputs: Floats


@dataclass(frozen=True, eq=False)
class CrossValidation:
    data: Dataset
    folds: Sequence[Fold]
    results: Sequence[FoldResult]
    sizes: Sequence[int] = ()

    @classmethod
    def of_outputs(
        cls,
        data: Dataset,
        folds: Sequence[Fold],
        outputs: Sequence[Floats],
        models: Sequence[Any] = (),
    ) -> Self:
        """Of models that were fitted together, from their outputs on each fold's test rows."""
        favoured = favoured_class(data)
        results = [
            FoldResult(*_errors([own], data, test, favoured), inspected=model)
            for (_, test), own, model in zip_longest(folds, outputs, models)
        ]
        return cls(data, folds, results)

    @cached_property
    def n_folds(self) -> int:
        """How many of the folds, from the first, make up one pass over the rows."""
        return len(self.folds) // count_repeats(self.folds)

    @cached_property
    def scales(self) -> Floats:
        return error_scales(self.data, self.folds)

    @cached_property
    def fold_weights(self) -> Floats:
        """How much each fold's test rows count together."""
        return np.array([self.data.weights_of(test).sum() for _, test in self.folds])

    def scores_of(self, errors: Sequence[Floats]) -> Floats:
        """Each fold's accuracy or R², from a row of mean errors for each.

        Their mean is the score over all tested rows, however uneven the folds are, and their spread
        is that of a ratio of two sums (the delta method).
        """
        sizes = self.fold_weights[: len(errors), None]
        sums, scales = np.array(errors) * sizes, self.scales[: len(errors), None] * sizes
        ratio = sums.sum(axis=0) / scales.sum()
        return 1 - ratio - (sums - ratio * scales) / scales.mean()

    @property
    def errors(self) -> Floats:
        return np.array([result.errors[-1] for result in self.results])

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
        n_cases = self.n_cases * evenness(self.data.weights)
        return as_r2(found) if self.data.classes is None else as_accuracy(found, n_cases)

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
        """Each tested row once."""
        return self._stacked(self.n_folds)

    @property
    def pooled(self) -> HeldOut:
        """The rows of every pass, which are what the score counts."""
        return self.held_out if self.n_folds == len(self.folds) else self._stacked(len(self.folds))

    def lead_over(self, other: "CrossValidation", comparisons: int = 1) -> Estimate:
        """The paired difference. The intervals of that many comparisons hold together at 95%."""
        ours, theirs = self._paired(other)
        lead = estimate(ours.scores - theirs.scores, ours.folds, comparisons)
        return lead.moved_to(self.score.mean - other.score.mean)

    def lead_over_guess(self, guess: "CrossValidation") -> Estimate:
        """For judging that lead only: for numbers, its unit is not R²."""
        lead = self.lead_over(guess)
        if self.data.classes is not None:
            return lead
        # A guess's error has no ceiling. As a share of both errors, no one fold drowns the rest.
        ours, theirs = (one.errors for one in self._paired(guess))
        shares = estimate(
            (theirs - ours) / np.maximum(theirs + ours, np.finfo(float).tiny), self.folds
        )
        return shares if shares.mean * lead.mean > 0 else lead

    def always_beats(self, other: "CrossValidation") -> bool:
        ours, theirs = self._paired(other)
        return len(ours.folds) > 1 and bool((ours.errors < theirs.errors).all())

    def _paired(self, other: "CrossValidation") -> list["CrossValidation"]:
        """Both on the passes that they share."""
        count = min(len(self.folds), len(other.folds))
        return [replace(x, folds=x.folds[:count], results=x.results[:count]) for x in (self, other)]

    def _stacked(self, count: int) -> HeldOut:
        tests = [test for _, test in self.folds[:count]]
        fold = np.repeat(np.arange(count), [len(test) for test in tests])
        outputs = np.vstack([result.outputs for result in self.results[:count]])
        return HeldOut(np.concatenate(tests), fold, outputs)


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

    favoured = favoured_class(data)

    def run(fold: Fold, progress: Progress = silent) -> FoldResult:
        (train, test), start = fold, thread_time()
        model = fit(data.take(train), part(progress, 0, 0.9))
        seconds = thread_time() - start
        errors, outputs = [], []
        batches = np.array_split(test, -(-len(test) // batch_rows))
        for rows, _ in steps(batches, part(progress, 0.9, 0.97)):
            stages = model.stages(data.X[rows], sizes) if sizes else [model.outputs(data.X[rows])]
            curve, last = _errors(stages, data, rows, favoured)
            errors.append(curve * (data.weights_of(rows).sum() / data.weights_of(test).sum()))
            outputs.append(last)
        inspected = inspect(model, fold, part(progress, 0.97, 1)) if inspect else None
        return FoldResult(np.sum(errors, axis=0), np.vstack(outputs), seconds, inspected)

    if one_core_each:
        results = run_batches(run, folds, progress=progress, shares_memory=True)
    else:
        results = [run(fold, step) for fold, step in steps(folds, progress)]
    return CrossValidation(data, folds, results, sizes)


def _errors(
    stages: Iterable[Floats], data: Dataset, rows: Ints, favoured: int
) -> tuple[Floats, Floats]:
    return error_curve(stages, data.y[rows], data.task, favoured, data.weights_of(rows))


@dataclass(frozen=True, eq=False)
class Constant:
    output: Floats

    def outputs(self, X: Floats) -> Floats:
        return np.broadcast_to(self.output, (len(X), len(self.output)))


def fit_guess(training: Dataset, progress: Progress = silent) -> Constant:
    """Always the mean, or the classes' shares and so the commonest class."""
    if training.classes is None:
        return Constant(np.average(training.y, weights=training.weights, keepdims=True))
    return Constant(class_shares(training))


def fit_median(training: Dataset, progress: Progress = silent) -> Constant:
    """The guess with the least absolute error."""
    return Constant(weighted_quantile(training.y, np.array([0.5]), training.weights))


def fit_last_known(training: Dataset, progress: Progress = silent) -> Constant:
    """Always the target at the latest time."""
    assert training.time is not None
    return fit_guess(training.take(np.flatnonzero(training.time == np.nanmax(training.time))))


def commonest_class(data: Dataset, rows: Ints) -> int:
    return int(np.bincount(data.y[rows], data.weights_of(rows)).argmax())
