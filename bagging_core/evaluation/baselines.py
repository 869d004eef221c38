"""The guesses that a model has to beat, as fitters."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, silent


@dataclass(frozen=True, eq=False)
class Constant:
    output: Floats

    def outputs(self, X: Floats) -> Floats:
        return np.broadcast_to(self.output, (len(X), len(self.output)))


def fit_guess(training: Dataset, progress: Progress = silent) -> Constant:
    """Always the mean, or the classes' shares and so the commonest class."""
    if training.classes is None:
        return Constant(training.y.mean(keepdims=True))
    return Constant(np.bincount(training.y, minlength=len(training.classes)) / training.n_rows)


def fit_last_known(training: Dataset, progress: Progress = silent) -> Constant:
    """Always the target at the latest time."""
    assert training.time is not None
    return fit_guess(training.take(np.flatnonzero(training.time == np.nanmax(training.time))))


def commonest_class(data: Dataset, rows: Ints) -> int:
    return int(np.bincount(data.y[rows]).argmax())
