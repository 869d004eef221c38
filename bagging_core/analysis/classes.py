"""How the held-out predictions fare class by class, and at each threshold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn import metrics

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.cross_validation import CrossValidation, HeldOut
from bagging_core.evaluation.folds import count_repeats
from bagging_core.evaluation.losses import RARE
from bagging_core.predictor.threshold import Threshold, choose_classes, even_threshold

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
    # How many times each row was tested.
    passes: int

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


def is_lopsided(data: Dataset) -> bool:
    if data.classes is None:
        return False
    sizes = np.bincount(data.y)
    return bool(sizes.max() >= LOPSIDED * sizes.min())


def confusion(validation: CrossValidation, threshold: Threshold | None = None) -> Confusion:
    """Of every pass over the rows, so that its accuracy is the headline's."""
    held, classes = validation.pooled, validation.data.classes or ()
    threshold = threshold or even_threshold(validation.data)
    pair = validation.data.y[held.rows], choose_classes(held.outputs, classes, threshold)
    labels = np.arange(len(classes))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        *pair, labels=labels, zero_division=np.nan
    )
    counts, passes = metrics.confusion_matrix(*pair, labels=labels), count_repeats(validation.folds)
    return Confusion(classes, counts, precision, recall, f1, passes)


def class_curves(validation: CrossValidation, position: int) -> ClassCurves | None:
    """None where the tested rows all have the class, or all lack it."""
    held = validation.pooled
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
        _measured(metrics.roc_auc_score, held, actual, given),
        _thinned(recall, precision),
        _measured(metrics.average_precision_score, held, actual, given),
        np.column_stack([*means, rows])[rows > 0],
    )


def _measured(
    metric: Callable[[Bools, Floats], float], held: HeldOut, actual: Bools, given: Floats
) -> float:
    """Fold by fold as the verdict's own figure is, where folds have both answers."""
    folds = [rows for fold in np.unique(held.fold) if np.ptp(1 * actual[rows := held.fold == fold])]
    if not folds:
        return float(metric(actual, given))
    values = [metric(actual[rows], given[rows]) for rows in folds]
    return float(np.average(values, weights=[rows.sum() for rows in folds]))


def _thinned(xs: Floats, ys: Floats) -> Floats:
    kept = np.unique(np.linspace(0, len(xs) - 1, MAX_CURVE_POINTS).round().astype(np.intp))
    return np.column_stack([xs[kept], ys[kept]])


def has_rare_class(data: Dataset, share: float = RARE) -> bool:
    return len(data.classes or ()) == 2 and np.bincount(data.y).min() < share * data.n_rows
