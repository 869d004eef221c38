"""Cross-validation of any fitter: the one loop over folds, and the guesses to beat."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import repeat, zip_longest
from time import thread_time
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, units
from bagging_core.engine.jobs import Progress, part, run_batches, silent, steps
from bagging_core.evaluation.folds import Fold, count_repeats
from bagging_core.evaluation.intervals import Comparison, Estimate, Statistic, evenness
from bagging_core.evaluation.losses import (
    as_voted,
    class_shares,
    error_curve,
    error_scales,
    favoured_class,
    reweighted,
    row_errors,
    weighted_quantile,
)
from bagging_core.wording import score_text

BATCH_ROWS = 20_000
# More cases than this are pooled at random. Time is cut into three stretches for each period.
MAX_BLOCKS, TIME_STRETCHES = 2_000, 18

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
    # By which the outputs were corrected for balanced bags, if they were.
    class_factors: Floats | None = None

    @property
    def voted(self) -> Floats:
        """The outputs that give the answers."""
        return as_voted(self.outputs, self.class_factors)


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
        """Each fold's mean error that scores zero."""
        pairs = zip(self.folds, error_scales(self.data, self.folds), strict=True)
        return np.array(
            [np.average(x, weights=self.data.weights_of(test)) for (_, test), x in pairs]
        )

    @cached_property
    def fold_weights(self) -> Floats:
        """How much each fold's test rows count together."""
        return np.array([self.data.weights_of(test).sum() for _, test in self.folds])

    def scores_of(self, errors: Sequence[Floats]) -> Floats:
        """Each fold's accuracy or R², from a row of mean errors for each.

        Their mean is the score over all tested rows, however uneven the folds are.
        """
        sizes = self.fold_weights[: len(errors), None]
        sums, scales = np.array(errors) * sizes, self.scales[: len(errors), None] * sizes
        ratio = sums.sum(axis=0) / scales.sum()
        return 1 - ratio - (sums - ratio * scales) / scales.mean()

    @cached_property
    def curves(self) -> Floats:
        """Folds × sizes of accuracy or R²."""
        return self.scores_of([result.errors for result in self.results])

    @property
    def scores(self) -> Floats:
        return self.curves[:, -1]

    @cached_property
    def score(self) -> Estimate:
        return self._score.estimate

    def lead_over(self, other: "CrossValidation", comparisons: int = 1) -> Comparison:
        return self._score.lead_over(other._score, comparisons)

    @cached_property
    def _score(self) -> Statistic:
        data, favoured = self.data, favoured_class(self.data)
        tests = [test for _, test in self.folds]
        errors = [
            row_errors(result.voted, data.y[test], data.task, favoured)
            for test, result in zip(tests, self.results, strict=True)
        ]
        lost = self.ratio(tests, errors, error_scales(data, self.folds))
        return replace(
            lost,
            mean=1 - lost.mean,
            influence=-lost.influence,
            scale="share" if data.classes else "r2",
            text=partial(score_text, task=data.task),
        )

    def ratio(
        self, rows: Sequence[Ints], amounts: Sequence[Floats], scales: Iterable[Any] = repeat(1.0)
    ) -> Statistic:
        """The mean of `amounts` over that of `scales`, for some rows of each of the first folds.

        Those rows stand for their whole fold. A fold with none is left out.
        """
        weights = [self.data.weights_of(own) for own in rows]
        sizes = zip(weights, self.fold_weights, strict=False)
        weights = [own * (size / own.sum()) if len(own) else own for own, size in sizes]
        parts = [(w * a, w * s) for w, a, s in zip(weights, amounts, scales, strict=False)]
        top, bottom = np.sum([(above.sum(), below.sum()) for above, below in parts], axis=0)
        moves = [(above - top / bottom * below) / bottom for above, below in parts]
        return self.statistic(top / bottom, rows, moves)

    def statistic(self, mean: float, rows: Sequence[Ints], moves: Sequence[Floats]) -> Statistic:
        """From how far some rows of each of the first folds move the `mean` of all passes."""
        block_of, passes = _blocks(self.data)[1], -(-len(rows) // self.n_folds)
        sums, sizes = np.zeros((2, passes, block_of.max() + 1))
        for fold, (own, move) in enumerate(zip(rows, moves, strict=True)):
            for total, values in ((sums, move), (sizes, self.data.weights_of(own))):
                total[fold // self.n_folds] += np.bincount(block_of[own], values, sums.shape[1])
        # A large block draws the mean towards itself, which hides part of its move.
        rest = 1 - sizes / sizes.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        influence = np.where(sizes > 0, passes * sums / np.sqrt(rest.clip(1e-12)), np.nan)
        n_cases = self.n_cases * evenness(self.data.weights)
        return Statistic(float(mean), influence, self.data.split == "time", n_cases)

    @cached_property
    def n_cases(self) -> int:
        """How many separate things were tested: groups, or rows less their copies."""
        tested = np.concatenate([test for _, test in self.folds])
        return int(np.count_nonzero(np.bincount(_blocks(self.data)[0][tested])))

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

    @property
    def voted(self) -> Floats:
        """For the `pooled` rows, the outputs that give the answers."""
        return np.vstack([result.voted for result in self.results])

    def _stacked(self, count: int) -> HeldOut:
        tests = [test for _, test in self.folds[:count]]
        fold = np.repeat(np.arange(count), [len(test) for test in tests])
        outputs = np.vstack([result.outputs for result in self.results[:count]])
        return HeldOut(np.concatenate(tests), fold, outputs)


_BLOCKS: WeakKeyDictionary[Dataset, tuple[Ints, Ints]] = WeakKeyDictionary()


def _blocks(data: Dataset) -> tuple[Ints, Ints]:
    """Each row's case, and the block of rows with which it counts as one piece of evidence."""
    if data not in _BLOCKS:
        case_of = block_of = units(data, "groups" if data.split == "groups" else "rows")
        if data.split == "time":
            moments = units(data, "time")
            block_of = moments * TIME_STRETCHES // (moments.max() + 1)
        elif (count := case_of.max() + 1) > MAX_BLOCKS:
            block_of = np.random.default_rng(0).integers(MAX_BLOCKS, size=count)[case_of]
        _BLOCKS[data] = case_of, block_of
    return _BLOCKS[data]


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
        errors, outputs, factors = [], [], getattr(model, "class_factors", None)
        batches = np.array_split(test, -(-len(test) // batch_rows))
        for rows, _ in steps(batches, part(progress, 0.9, 0.97)):
            stages = model.stages(data.X[rows], sizes) if sizes else [model.outputs(data.X[rows])]
            curve, last = _errors((as_voted(x, factors) for x in stages), data, rows, favoured)
            errors.append(curve * (data.weights_of(rows).sum() / data.weights_of(test).sum()))
            outputs.append(last if factors is None else reweighted(last, factors))
        inspected = inspect(model, fold, part(progress, 0.97, 1)) if inspect else None
        return FoldResult(np.sum(errors, axis=0), np.vstack(outputs), seconds, inspected, factors)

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


@dataclass(frozen=True, eq=False)
class BySeries:
    # The features that tell series apart, and a row of outputs for each of their combinations.
    places: list[int]
    known: pd.DataFrame
    otherwise: Floats

    def outputs(self, X: Floats) -> Floats:
        found = self.known.reindex(pd.MultiIndex.from_arrays(list(X[:, self.places].T)))
        return np.where(found.isna(), self.otherwise, found)


def fit_last_known(training: Dataset, progress: Progress = silent) -> Constant | BySeries:
    """Always the target at the latest time, of the row's own series if there are several."""
    assert training.time is not None
    latest = fit_guess(training.take(np.flatnonzero(training.time == np.nanmax(training.time))))
    if not (places := [training.positions[name][0] for name in training.series_columns]):
        return latest
    data = training.take(np.argsort(training.time, kind="stable"))
    outputs = data.y[:, None] if data.classes is None else np.eye(len(data.classes))[data.y]
    known = pd.DataFrame(outputs, pd.MultiIndex.from_arrays(list(data.X[:, places].T)))
    return BySeries(places, known[~known.index.duplicated("last")], latest.output)


def commonest_class(data: Dataset, rows: Ints) -> int:
    return int(np.bincount(data.y[rows], data.weights_of(rows)).argmax())
