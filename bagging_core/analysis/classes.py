"""How the held-out predictions fare class by class, and at each threshold."""

from dataclasses import dataclass

import numpy as np
from sklearn import metrics

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate, estimate
from bagging_core.predictor.threshold import Threshold, choose_classes

MAX_CURVE_POINTS = 400
CALIBRATION_BINS = 10
# How many times as common as the rarest class the commonest is, where balanced bags may help.
LOPSIDED = 3


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: tuple[str, ...]
    # Actual × predicted.
    counts: Ints
    # For each class; NaN where it has no rows, or is never the answer.
    precision: Floats
    recall: Floats
    f1: Floats

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def balanced_accuracy(self) -> float:
        return float(np.nanmean(self.recall))


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """One class against all others."""

    label: str
    share: float
    # Each curve is points × (x, y).
    roc: Floats
    roc_area: float
    precision_recall: Floats
    average_precision: float
    # Bins × (mean probability given, share that had the class, rows).
    calibration: Floats


def rarest_class(data: Dataset) -> int:
    """Of classes that are equally rare, the last: "yes" rather than "no"."""
    sizes = np.bincount(data.y)
    return len(sizes) - 1 - int(sizes[::-1].argmin())


def is_lopsided(data: Dataset) -> bool:
    if data.classes is None:
        return False
    sizes = np.bincount(data.y)
    return bool(sizes.max() >= LOPSIDED * sizes.min())


def confusion(validation: CrossValidation, threshold: Threshold | None = None) -> Confusion:
    held, classes = validation.held_out, validation.data.classes or ()
    pair = validation.data.y[held.rows], choose_classes(held.outputs, classes, threshold)
    labels = np.arange(len(classes))
    *by_class, _ = metrics.precision_recall_fscore_support(
        *pair, labels=labels, zero_division=np.nan
    )
    return Confusion(classes, metrics.confusion_matrix(*pair, labels=labels), *by_class)


def class_curves(validation: CrossValidation, position: int) -> ClassCurves | None:
    """None where the tested rows all have the class, or all lack it."""
    held = validation.held_out
    actual, given = validation.data.y[held.rows] == position, held.outputs[:, position]
    if actual.all() or not actual.any():
        return None
    false_rate, true_rate, _ = metrics.roc_curve(actual, given)
    precision, recall, _ = metrics.precision_recall_curve(actual, given)
    bins = np.minimum(given * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    rows = np.bincount(bins)
    means = [np.bincount(bins, values) / rows.clip(1) for values in (given, actual)]
    return ClassCurves(
        (validation.data.classes or ())[position],
        float(actual.mean()),
        _thinned(false_rate, true_rate),
        float(metrics.auc(false_rate, true_rate)),
        _thinned(recall, precision),
        float(metrics.average_precision_score(actual, given)),
        np.column_stack([*means, rows])[rows > 0],
    )


def ranking_skill(validation: CrossValidation) -> Estimate | None:
    """For two classes, the area under the ROC curve, fold by fold."""
    data = validation.data
    if len(data.classes or ()) != 2:
        return None
    areas = [
        metrics.roc_auc_score(y, result.outputs[:, 1]) if np.ptp(y := data.y[test]) else np.nan
        for (_, test), result in zip(validation.folds, validation.results, strict=True)
    ]
    return estimate(areas, validation.folds)


def _thinned(xs: Floats, ys: Floats) -> Floats:
    kept = np.unique(np.linspace(0, len(xs) - 1, MAX_CURVE_POINTS).round().astype(np.intp))
    return np.column_stack([xs[kept], ys[kept]])
