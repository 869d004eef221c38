"""Measures beside accuracy and R², on the same held-out outputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Comparison, Estimate, Statistic
from bagging_core.evaluation.losses import (
    Metric,
    class_shares,
    rarest_class,
    row_errors,
    row_losses,
)
from bagging_core.wording import amount, score_text

# A measure of some rows, and how far each moves it: its weight times the slope in that weight.
Valued = tuple[float, Floats]


@dataclass(frozen=True)
class Measure:
    # As it is written inside a sentence.
    name: str
    # Of targets, outputs, weights and the position of the rarest class.
    compute: Callable[[Array, Floats, Floats, int], Valued]
    task: Task
    # Otherwise it is a share.
    is_loss: bool = False

    def text(self, value: float) -> str:
        if self.name == "AUC":
            return f"{value:z.3f}".replace("-", "−")
        return amount(value) if self.is_loss else score_text(value, "classification")


def ranking_curve(is_hit: Bools, chances: Floats, weights: Floats) -> tuple[Floats, Floats, Ints]:
    """From the top of the ranking down: the rows so far and the hits, and each row's step.

    Ties count together.
    """
    ranks = np.unique(-chances, return_inverse=True)[1]
    rows, hits = (np.append(0, np.bincount(ranks, x).cumsum()) for x in (weights, weights * is_hit))
    return rows, hits, ranks


def hits_in_top(is_hit: Bools, chances: Floats, share: float, weights: Floats) -> Floats:
    """What each row adds to the hits in this top share of the ranking.

    A picked row also pushes another out, which would have been a hit at the rate near the cut.
    """
    rows, hits, ranks = ranking_curve(is_hit, chances, weights)
    cut = share * rows[-1]
    picked = ((cut - rows[ranks]) / (rows[ranks + 1] - rows[ranks]).clip(1e-300)).clip(0, 1)
    rate = np.ptp(np.interp([cut / 2, 3 * cut / 2], rows, hits)) / cut
    return picked * is_hit - rate * (picked - share)


def roc_area(is_hit: Bools, chances: Floats, weights: Floats) -> Valued:
    rows, hits, ranks = ranking_curve(is_hit, chances, weights)
    others = rows - hits
    hits_above, others_above = ((x[:-1] + x[1:])[ranks] / (2 * x[-1]) for x in (hits, others))
    area = float((weights * is_hit) @ (1 - others_above) / hits[-1])
    slopes = np.where(
        is_hit, (1 - others_above - area) / hits[-1], (hits_above - area) / others[-1]
    )
    return area, weights * slopes


def average_precision(is_hit: Bools, chances: Floats, weights: Floats) -> Valued:
    rows, hits, ranks = ranking_curve(is_hit, chances, weights)
    new, precision = np.diff(hits), hits[1:] / rows[1:]
    value = float(new @ precision / hits[-1])
    # A row changes the precision at every hit from its own place down.
    raised, lowered = ((new * x / rows[1:])[::-1].cumsum()[::-1] for x in (1, precision))
    slopes = is_hit * (precision + raised - value)[ranks] - lowered[ranks]
    return value, weights * slopes / hits[-1]


def _by_class(
    metric: Callable[[Bools, Floats, Floats], Valued],
    y: Ints,
    outputs: Floats,
    weights: Floats,
    rarest: int,
) -> Valued:
    """For the rarer of two classes, or the mean over more, each against the rest."""
    present = np.flatnonzero(np.bincount(y))
    if len(present) < 2:
        return np.nan, 0 * weights
    judged = [rarest] if outputs.shape[1] == 2 else present
    total, moves = 0.0, 0 * weights
    for label in judged:
        value, own = metric(y == label, outputs[:, label], weights)
        total, moves = total + value, moves + own
    return total / len(judged), moves / len(judged)


def _balanced_accuracy(y: Ints, outputs: Floats, weights: Floats, rarest: int) -> Valued:
    is_right = 1 - row_errors(outputs, y, "classification", rarest if outputs.shape[1] == 2 else 0)
    sizes = np.bincount(y, weights)
    shares, count = weights / sizes[y], np.count_nonzero(sizes)
    recalls = np.bincount(y, shares * is_right)
    return float(recalls.sum() / count), shares * (is_right - recalls[y]) / count


def _top_tenth(y: Ints, outputs: Floats, weights: Floats, rarest: int) -> Valued:
    if outputs.shape[1] != 2 or rarest not in y:
        return np.nan, 0 * weights
    is_hit = y == rarest
    added = weights * hits_in_top(is_hit, outputs[:, rarest], 0.1, weights) / (weights @ is_hit)
    return float(added.sum()), added - added.sum() * weights * is_hit / (weights @ is_hit)


def _mean_loss(metric: Metric, y: Array, outputs: Floats, weights: Floats, rarest: int) -> Valued:
    losses, shares = row_losses(outputs, y, metric), weights / weights.sum()
    return float(shares @ losses), shares * (losses - shares @ losses)


_Share = partial(Measure, task="classification")
MEASURES = {
    "auc": _Share("AUC", partial(_by_class, roc_area)),
    "average_precision": _Share("average precision", partial(_by_class, average_precision)),
    "balanced_accuracy": _Share("balanced accuracy", _balanced_accuracy),
    "top_tenth": _Share("share found in a fold's top tenth", _top_tenth),
    "brier": Measure("Brier loss", partial(_mean_loss, "brier"), "classification", True),
    "log_loss": Measure("log loss", partial(_mean_loss, "log_loss"), "classification", True),
    "mean_absolute_error": Measure("mean miss", partial(_mean_loss, "mae"), "regression", True),
}

# A comparison of many methods asks for each one's many times over.
_KNOWN: WeakKeyDictionary[CrossValidation, dict[str, tuple[Floats, Statistic]]] = (
    WeakKeyDictionary()
)


def measures_for(task: Task) -> dict[str, Measure]:
    return {key: measure for key, measure in MEASURES.items() if measure.task == task}


def by_fold(validation: CrossValidation, key: str) -> Floats:
    """NaN for a fold that has no such measure, as with one class only."""
    return _measure(validation, key)[0]


def measured(validation: CrossValidation, key: str) -> Estimate:
    """The mean over the folds, each counting by its rows."""
    return _measure(validation, key)[1].estimate


def measured_lead(
    first: CrossValidation, second: CrossValidation, key: str | None, comparisons: int = 1
) -> Comparison:
    """How much better `first` is. Without a key, in accuracy or R²."""
    if key is None:
        return first.lead_over(second, comparisons)
    return _measure(first, key)[1].lead_over(_measure(second, key)[1], comparisons)


def _measure(validation: CrossValidation, key: str) -> tuple[Floats, Statistic]:
    known, data, measure = _KNOWN.setdefault(validation, {}), validation.data, MEASURES[key]
    if key in known:
        return known[key]
    rarest, tests = rarest_class(data) if data.classes else 0, [x for _, x in validation.folds]
    found = [
        measure.compute(
            data.y[test],
            result.voted if key == "balanced_accuracy" else result.outputs,
            data.weights_of(test),
            rarest,
        )
        for test, result in zip(tests, validation.results, strict=True)
    ]
    values = np.array([value for value, _ in found])
    sizes = validation.fold_weights * ~np.isnan(values)
    mean = np.nansum(sizes * values) / sizes.sum() if sizes.any() else np.nan
    rows, moves = [], []
    for test, (value, own), share in zip(tests, found, sizes / (sizes.sum() or 1), strict=True):
        # A fold's own distance from the mean is put down to its rows: for a share, the rare ones.
        parts = data.weights_of(test)
        if not measure.is_loss:
            parts = parts / np.bincount(data.y[test], parts)[data.y[test]] ** 2
        kept = slice(None if share else 0)
        rows.append(test[kept])
        moves.append(share * (own + (value - mean) * parts / parts.sum())[kept])
    whole = validation.statistic(mean, rows, moves)
    if not measure.is_loss:
        whole = replace(
            whole, n_cases=whole.n_cases * class_shares(data).min().clip(1 / data.n_rows)
        )
    scale: Literal["loss", "share"] = "loss" if measure.is_loss else "share"
    known[key] = values, replace(whole, scale=scale, text=measure.text)
    return known[key]
