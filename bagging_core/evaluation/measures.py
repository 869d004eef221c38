"""Measures beside accuracy and R², on the same held-out outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate, estimate
from bagging_core.evaluation.losses import Metric, rarest_class, row_errors, row_losses
from bagging_core.wording import amount, score_text


@dataclass(frozen=True)
class Measure:
    # As it is written inside a sentence.
    name: str
    # Of targets, outputs, weights and the position of the rarest class.
    compute: Callable[[Array, Floats, Floats, int], float]
    task: Task
    is_loss: bool = False
    is_share: bool = False

    def text(self, value: float) -> str:
        if self.name == "AUC":
            return f"{value:.3f}"
        return score_text(value, "classification") if self.is_share else amount(value)


def ranking_curve(
    is_hit: Bools, chances: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """From the top of the ranking down: the rows so far, and the hits. Ties count together."""
    ranks = np.unique(-chances, return_inverse=True)[1]
    weights = np.ones(len(ranks)) if weights is None else weights
    rows, hits = (np.append(0, np.bincount(ranks, x).cumsum()) for x in (weights, weights * is_hit))
    return rows, hits


def found_in_top(
    is_hit: Bools, chances: Floats, shares: Floats | float, weights: Floats | None = None
) -> Floats:
    """The share of the hits in these top shares of the ranking."""
    rows, hits = ranking_curve(is_hit, chances, weights)
    return np.asarray(np.interp(shares, rows / rows[-1], hits / hits[-1]))


def roc_area(is_hit: Bools, chances: Floats, weights: Floats | None = None) -> float:
    rows, hits = ranking_curve(is_hit, chances, weights)
    return float(np.trapezoid(hits / hits[-1], (rows - hits) / (rows - hits)[-1]))


def average_precision(is_hit: Bools, chances: Floats, weights: Floats | None = None) -> float:
    rows, hits = ranking_curve(is_hit, chances, weights)
    return float(np.diff(hits) @ (hits[1:] / rows[1:]) / hits[-1])


def _by_class(
    metric: Callable[[Bools, Floats, Floats], float],
    y: Ints,
    outputs: Floats,
    weights: Floats,
    rarest: int,
) -> float:
    """For the rarer of two classes, or the mean over more, each against the rest."""
    present = np.unique(y)
    if len(present) < 2:
        return np.nan
    judged = [rarest] if outputs.shape[1] == 2 else present
    return float(np.mean([metric(y == label, outputs[:, label], weights) for label in judged]))


def _balanced_accuracy(y: Ints, outputs: Floats, weights: Floats, rarest: int) -> float:
    is_right = 1 - row_errors(outputs, y, "classification", rarest if outputs.shape[1] == 2 else 0)
    sizes = np.bincount(y, weights)
    return float(np.mean(np.bincount(y, weights * is_right)[sizes > 0] / sizes[sizes > 0]))


def _top_tenth(y: Ints, outputs: Floats, weights: Floats, rarest: int) -> float:
    if outputs.shape[1] != 2 or rarest not in y:
        return np.nan
    return float(found_in_top(y == rarest, outputs[:, rarest], 0.1, weights))


def _mean_loss(metric: Metric, y: Array, outputs: Floats, weights: Floats, rarest: int) -> float:
    return float(np.average(row_losses(outputs, y, metric), weights=weights))


_Share = partial(Measure, task="classification", is_share=True)
MEASURES = {
    "auc": _Share("AUC", partial(_by_class, roc_area)),
    "average_precision": _Share("average precision", partial(_by_class, average_precision)),
    "balanced_accuracy": _Share("balanced accuracy", _balanced_accuracy),
    "top_tenth": _Share("share found in the top tenth", _top_tenth),
    "brier": Measure("Brier loss", partial(_mean_loss, "brier"), "classification", True),
    "log_loss": Measure("log loss", partial(_mean_loss, "log_loss"), "classification", True),
    "mean_absolute_error": Measure("mean miss", partial(_mean_loss, "mae"), "regression", True),
}

# A comparison of many methods asks for each one's many times over.
_BY_FOLD: WeakKeyDictionary[CrossValidation, dict[str, Floats]] = WeakKeyDictionary()


def measures_for(task: Task) -> dict[str, Measure]:
    return {key: measure for key, measure in MEASURES.items() if measure.task == task}


def by_fold(validation: CrossValidation, key: str) -> Floats:
    """NaN for a fold that has no such measure, as with one class only."""
    known, data = _BY_FOLD.setdefault(validation, {}), validation.data
    if key not in known:
        rarest = rarest_class(data) if data.classes else 0
        pairs = zip(validation.folds, validation.results, strict=True)
        compute = MEASURES[key].compute
        known[key] = np.array(
            [
                compute(data.y[test], x.outputs, data.weights_of(test), rarest)
                for (_, test), x in pairs
            ]
        )
    return known[key].copy()


def measured(validation: CrossValidation, key: str) -> Estimate:
    """The mean over the folds, each counting by its rows."""
    values = by_fold(validation, key)
    found, is_known = estimate(values, validation.folds), ~np.isnan(values)
    if not is_known.any():
        return found
    sizes = validation.fold_weights
    found = found.moved_to(float(np.average(values[is_known], weights=sizes[is_known])))
    return Estimate(
        found.mean, max(found.low, 0), min(found.high, 1 if MEASURES[key].is_share else np.inf)
    )


def measured_lead(
    first: CrossValidation, second: CrossValidation, key: str, comparisons: int = 1
) -> Estimate:
    """How much better `first` is, on the folds that both have."""
    count, sign = min(len(first.folds), len(second.folds)), -1 if MEASURES[key].is_loss else 1
    gaps = by_fold(first, key)[:count] - by_fold(second, key)[:count]
    lead = estimate(sign * gaps, first.folds[:count], comparisons)
    return lead.moved_to(sign * (measured(first, key).mean - measured(second, key).mean))
