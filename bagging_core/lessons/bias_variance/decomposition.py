"""A model's squared or Brier loss, split into bias² and variance over many training sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing, check_consistent_length, column_or_1d

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.ensemble.refitting import SharedRefit, shares_work
from bagging_core.engine.jobs import Progress, chunks, run_batches, silent
from bagging_core.engine.sampling import Bags, bag_seed
from bagging_core.errors import InputError

BATCHES = 50


@dataclass(frozen=True, eq=False)
class Decomposition:
    """`error = bias + variance + noise`, where `bias` is the squared bias.

    `noise` is 0 unless the truth is known: against observed targets, it is part of `bias`.
    """

    row_bias: Floats
    row_variance: Floats
    noise: float
    # The loss of each round's model, noise included.
    round_errors: Floats

    @property
    def bias(self) -> float:
        return float(self.row_bias.mean())

    @property
    def variance(self) -> float:
        return float(self.row_variance.mean())

    @property
    def error(self) -> float:
        return float(self.round_errors.mean())

    def __repr__(self) -> str:
        parts = f"error={self.error:.4g}, bias={self.bias:.4g}, variance={self.variance:.4g}"
        return f"Decomposition({parts})"


def bias_variance(
    model: Any,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    rounds: int = 100,
    random_state: Any = None,
    progress: Progress = silent,
) -> Decomposition:
    """Refit any scikit-learn model on bootstrap samples, and split its loss on the test rows.

    The loss is the squared error or, for a classifier, the Brier loss summed over the classes.
    Each round also gives the model new seeds, so that its own randomness counts as variance.
    """
    check_consistent_length(X_train, y_train)
    check_consistent_length(X_test, y_test)
    y_train, y_test = column_or_1d(y_train), column_or_1d(y_test)
    classes = np.union1d(y_train, y_test) if is_classifier(model) else None
    bags = Bags(len(y_train), 1, rounds, len(y_train), seed=bag_seed(random_state))
    inputs = model, X_train, y_train, X_test
    refit = SharedRefit(*inputs) if shares_work(model, X_train) else partial(_refit, *inputs)
    outputs_in = partial(_round_outputs, refit, bags, classes)
    targets = y_test[:, None] if classes is None else y_test[:, None] == classes
    return decompose(outputs_in, targets.astype(np.float64), rounds, progress=progress)[0]


def decompose(
    outputs_in: Callable[[int], Sequence[Floats]],
    targets: Floats,
    rounds: int,
    noise: float = 0.0,
    progress: Progress = silent,
    holds_gil: bool = False,
) -> list[Decomposition]:
    """`outputs_in(turn)` gives the outputs, shaped like `targets`, of each model in that round."""
    if rounds < 2:
        raise InputError("A variance needs at least 2 rounds.")
    batches = chunks(range(rounds), -(-rounds // BATCHES))
    sums = run_batches(
        partial(_sums, outputs_in, targets), batches, -1, progress, holds_gil=holds_gil
    )
    residuals, squares = (np.sum([batch[part] for batch in sums], axis=0) for part in (0, 1))
    round_errors = np.vstack([batch[2] for batch in sums]).T + noise
    variances = np.maximum(squares - (residuals**2).sum(axis=2) / rounds, 0) / (rounds - 1)
    # With the unbiased variance, what remains is bias² less variance / rounds: the part of the
    # mean's distance from the target that more rounds would not remove.
    biases = squares / rounds - variances
    return [
        Decomposition(bias, variance, noise, errors)
        for bias, variance, errors in zip(biases, variances, round_errors, strict=True)
    ]


def _sums(
    outputs_in: Callable[[int], Sequence[Floats]], targets: Floats, turns: range
) -> tuple[Floats, Floats, Floats]:
    """For each model: the sums of its misses and of their squares, and each round's loss."""
    residuals: Any = 0.0
    squares: Any = 0.0
    errors = []
    for turn in turns:
        residual = np.array(outputs_in(turn)) - targets
        square = (residual**2).sum(axis=2)
        residuals, squares = residuals + residual, squares + square
        errors.append(square.mean(axis=1))
    return residuals, squares, np.array(errors)


def _round_outputs(
    refit: Callable[[Ints, int], tuple[Floats, Array | None]],
    bags: Bags,
    classes: Array | None,
    turn: int,
) -> list[Floats]:
    seed = int(bags.learner_seeds(range(turn, turn + 1))[0] >> np.uint64(33))
    outputs, own_classes = refit(bags.draws(turn), seed)
    # A sample may lack a class, so the model's columns are placed by its own list.
    return [outputs if own_classes is None else outputs @ (own_classes[:, None] == classes)]


def _refit(
    model: Any, X: Any, y: Array, X_test: Any, rows: Ints, seed: int
) -> tuple[Floats, Array | None]:
    seeds = {name: seed for name in model.get_params() if name.endswith("random_state")}
    fitted = clone(model).set_params(**seeds).fit(_safe_indexing(X, rows), y[rows])
    if not is_classifier(model):
        return np.reshape(fitted.predict(X_test), (-1, 1)), None
    if not hasattr(fitted, "predict_proba"):
        return fitted.predict(X_test)[:, None] == np.unique(y), np.unique(y)
    return fitted.predict_proba(X_test), fitted.classes_
