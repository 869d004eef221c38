"""Any way of fitting, scored on given folds exactly as the verdict on a table scores its own."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bagging_core.analysis.measures import error_scales
from bagging_core.analysis.scoring import score_interval
from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.evaluation.folds import Fold
from bagging_core.evaluation.intervals import Estimate, difference, t_quantile
from bagging_core.jobs import Progress, run_batches, silent

# However wide a table is, thinning leaves it this many rows.
LEAST_ROWS = 200


class Predictor(Protocol):
    def predict(self, X: Floats) -> Array: ...


Fitter = Callable[[Dataset], Predictor]


@dataclass(frozen=True, eq=False)
class Trial:
    folds: Sequence[Fold]
    # Accuracy or R², on each fold and over all of them.
    scores: Floats
    score: Estimate
    # The median processor time of one fit.
    seconds: float

    def lead_over(self, other: "Trial", comparisons: int = 1) -> Estimate:
        """The paired difference. The intervals of that many comparisons hold together at 95%."""
        return difference(self.scores, other.scores, self.folds, comparisons)


def run_trial(
    fit: Fitter, data: Dataset, folds: Sequence[Fold], progress: Progress = silent
) -> Trial:
    """The folds share out the cores, so that every method is timed on one."""

    def run(fold: Fold) -> tuple[float, float]:
        (train, test), start = fold, time.thread_time()
        model = fit(data.take(train))
        seconds = time.thread_time() - start
        return loss(model.predict(data.X[test]), data.y[test], data.task).mean(), seconds

    errors, seconds = np.transpose(run_batches(run, folds, progress=progress, shares_memory=True))
    scores = 1 - errors / error_scales(data, folds)
    tested = np.concatenate([test for _, test in folds])
    score = score_interval(scores, folds, data, tested)
    return Trial(folds, scores, score, float(np.median(seconds)))


def losses(answers: Array, data: Dataset) -> Floats:
    """Rows × columns of answers: 1 for a wrong class, or the squared error."""
    return loss(answers, data.y[:, None], data.task)


def loss(answers: Array, others: Array, task: Task) -> Floats:
    return (answers - others) ** 2 if task == "regression" else 1.0 * (answers != others)


def affordable(data: Dataset, max_rows: int, max_cells: int) -> Dataset:
    """At most so many rows, and fewer of a wide table, picked at random."""
    return data.thinned(max(min(max_rows, max_cells // len(data.features)), LEAST_ROWS))


def around(mean: float, variance: float, freedom: int) -> Estimate:
    """Student's 95% interval, from the variance of an estimate."""
    margin = t_quantile(freedom) * float(np.sqrt(variance))
    return Estimate(float(mean), float(mean - margin), float(mean + margin))
