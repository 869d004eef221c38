"""Measures beside accuracy and R², on the same held-out outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from sklearn import metrics

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate, estimate
from bagging_core.evaluation.losses import rarest_class, row_errors
from bagging_core.wording import amount, score_text


@dataclass(frozen=True)
class Measure:
    # As it is written inside a sentence.
    name: str
    # Of targets, outputs and the position of the rarest class.
    compute: Callable[[Array, Floats, int], float]
    task: Task
    is_loss: bool = False
    is_share: bool = False

    def text(self, value: float) -> str:
        if self.name == "AUC":
            return f"{value:.3f}"
        return score_text(value, "classification") if self.is_share else amount(value)


def _by_class(
    metric: Callable[[Bools, Floats], float], y: Ints, outputs: Floats, rarest: int
) -> float:
    """For the rarer of two classes, or the mean over more, each against the rest."""
    present = np.unique(y)
    if len(present) < 2:
        return np.nan
    judged = [rarest] if outputs.shape[1] == 2 else present
    return float(np.mean([metric(y == label, outputs[:, label]) for label in judged]))


def _balanced_accuracy(y: Ints, outputs: Floats, rarest: int) -> float:
    is_right = 1 - row_errors(outputs, y, "classification", rarest if outputs.shape[1] == 2 else 0)
    sizes = np.bincount(y)
    return float(np.mean(np.bincount(y, is_right)[sizes > 0] / sizes[sizes > 0]))


def found_in_top(is_hit: Bools, chances: Floats, shares: Floats | float) -> Floats:
    """The share of the hits in these top shares of the ranking. Ties share their places."""
    _, ranks, sizes = np.unique(-chances, return_inverse=True, return_counts=True)
    rows, hits = (np.append(0, x.cumsum()) / x.sum() for x in (sizes, np.bincount(ranks, is_hit)))
    return np.asarray(np.interp(shares, rows, hits))


def _top_tenth(y: Ints, outputs: Floats, rarest: int) -> float:
    is_defined = outputs.shape[1] == 2 and rarest in y
    return float(found_in_top(y == rarest, outputs[:, rarest], 0.1)) if is_defined else np.nan


def _brier(y: Ints, outputs: Floats, rarest: int) -> float:
    """Summed over the classes."""
    labels = np.arange(outputs.shape[1])
    return float(
        metrics.brier_score_loss(y, outputs.clip(0, 1), labels=labels, scale_by_half=False)
    )


MEASURES = {
    "auc": Measure(
        "AUC", partial(_by_class, metrics.roc_auc_score), "classification", is_share=True
    ),
    "average_precision": Measure(
        "average precision",
        partial(_by_class, metrics.average_precision_score),
        "classification",
        is_share=True,
    ),
    "balanced_accuracy": Measure(
        "balanced accuracy", _balanced_accuracy, "classification", is_share=True
    ),
    "top_tenth": Measure(
        "share found in the top tenth", _top_tenth, "classification", is_share=True
    ),
    "brier": Measure("Brier loss", _brier, "classification", is_loss=True),
    "mean_absolute_error": Measure(
        "mean miss",
        lambda y, outputs, _: metrics.mean_absolute_error(y, outputs[:, 0]),
        "regression",
        is_loss=True,
    ),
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
        known[key] = np.array([compute(data.y[test], x.outputs, rarest) for (_, test), x in pairs])
    return known[key].copy()


def measured(validation: CrossValidation, key: str) -> Estimate:
    """The mean over the folds, each counting by its rows."""
    values = by_fold(validation, key)
    found, is_known = estimate(values, validation.folds), ~np.isnan(values)
    if not is_known.any():
        return found
    sizes = np.array([len(test) for _, test in validation.folds])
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
